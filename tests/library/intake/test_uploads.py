from pathlib import Path

import pytest

from core.library.intake import uploads


@pytest.fixture
def open_upload(tmp_path, monkeypatch):
    """A file that is refused three times, in the way that Windows refuses one that is open."""
    error, unlink, refusals = PermissionError(13, "It is being used by another process"), Path.unlink, [1] * 3
    error.winerror = 32

    def refuse(path, **options):
        if refusals and refusals.pop():
            raise error
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse)
    (tmp_path / "day.wav").touch()
    return tmp_path / "day.wav"


def test_an_open_upload_is_removed_once_it_is_closed(open_upload):
    uploads.remove_upload(open_upload, open_upload.parent)
    assert not open_upload.exists()


def test_an_upload_that_stays_open_is_not_reported_as_removed(open_upload, monkeypatch):
    monkeypatch.setattr(uploads, "IN_USE_WAIT_S", 0)
    with pytest.raises(PermissionError):
        uploads.remove_upload(open_upload, open_upload.parent)
