import pytest

from tests.recordings import write_recording


@pytest.fixture
def stick(tmp_path):
    """Writes 12 s recordings that all differ."""
    seeds = iter(range(100))
    return lambda *names, duration_s=12: [
        write_recording(tmp_path / "stick" / name, duration_s, next(seeds)) for name in names
    ]
