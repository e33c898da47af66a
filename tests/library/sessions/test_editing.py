import re
import shutil
from datetime import datetime

import numpy as np
import pytest

from core.data.records import SpanKind
from core.errors import AccessError, HubbubError
from core.library.intake.uploads import Upload
from core.library.upkeep.worker import work
from tests.library.people import uploader_of
from tests.recordings import sound, write_audio, write_its, write_recording

NINE = datetime(2026, 3, 7, 9)


@pytest.fixture
def family(study):
    return study.families.create("007", "America/Chicago")


@pytest.fixture
def lena(study, family, tmp_path):
    write_its(tmp_path / "lena.its", [("2026-03-07T15:00:00", 0, 5), ("2026-03-07T15:10:00", 5, 12)])
    return study.sessions.add(write_recording(tmp_path / "lena.wav", seed=1), family)


@pytest.fixture
def typed(study, family, tmp_path):
    return study.sessions.add(
        write_recording(tmp_path / "audio" / "typed.wav"), family, NINE.replace(hour=11)
    )


def clock(study, session):
    session = study.sessions.get(session.id)
    return f"{session.local_start:%H:%M}", session.start_source, [part.elapsed_s for part in session.parts]


def test_overriding_an_its_is_explicit_keeps_pauses_and_rescores_nothing(study, library, lena):
    work(library)
    lena.recordings[0].path.unlink()
    with pytest.raises(HubbubError, match=r"comes from its \.its"):
        study.editing.set_start(lena, NINE.replace(hour=10))
    study.editing.set_start(lena, NINE.replace(hour=10), overrides_its=True)
    assert clock(study, lena) == ("10:00", "its-shifted", [0, 600])
    assert study.results.timeline(lena).segments["utc_time"].dt.strftime("%T").to_list() == [
        "16:00:00",
        "16:10:00",
        "16:10:05",
    ]


def test_a_new_zone_keeps_typed_times_on_the_wall_and_its_times_in_utc(study, family, lena, typed):
    study.editing.edit_family(family, name="NA", timezone="America/New_York")
    assert (clock(study, lena)[0], clock(study, typed)[0], study.sessions.get(lena.id).family.name) == (
        "10:00",
        "11:00",
        "NA",
    )
    other = study.families.create("008", "America/Denver")
    for session in (lena, typed):
        study.editing.move(session, "008", create=True)
    assert (clock(study, lena), clock(study, typed)[0]) == (("08:00", "its", [0, 600]), "11:00")
    with pytest.raises(HubbubError, match="already a family 'NA'"):
        study.editing.edit_family(other, name="NA")


def test_joining_keeps_the_gap(study, library, lena, typed):
    start = typed.local_start
    study.editing.set_start(typed, lena.local_start)
    with pytest.raises(HubbubError, match="starts before"):
        study.editing.join(lena, typed)
    study.editing.set_start(typed, start)
    study.editing.join(typed, lena)
    work(library)
    assert clock(study, lena) == ("09:00", "its", [0, 600, 7200])
    assert (len(study.sessions.all()), study.results.timeline(lena).segments.height) == (1, 6)


def test_moved_audio_is_relinked_by_content_not_by_name(study, typed, tmp_path):
    shutil.move(tmp_path / "audio", tmp_path / "moved")
    renamed = (tmp_path / "moved" / "typed.wav").rename(tmp_path / "moved" / "z.wav")
    write_recording(tmp_path / "moved" / "typed.wav", seed=5)
    assert study.editing.relink(tmp_path / "moved") == typed.recordings
    assert (study.sessions.get(typed.id).recordings[0].path, study.editing.missing_audio()) == (renamed, [])


def test_deleting_a_family_clears_the_disk_and_lists_what_remains(study, library, family, typed, tmp_path):
    for seed in (3, 4):
        content = write_recording(tmp_path / "up.wav", seed=seed).read_bytes()
        study.uploads.receive(Upload("up.wav", len(content), str(seed)), 0, content)
        study.intake.queue(
            study.intake.preview(study.intake.from_files(study.uploads.waiting(), "007")).plans
        )
        if seed == 3:  # the other is still in the queue
            work(library)
    other = library.create_study("other")
    other.sessions.add(typed.recordings[0].path, other.families.create("x", "UTC"))
    remains = study.removal.delete_family(family)
    assert (remains.server_files, remains.other_studies) == ([typed.recordings[0].path], 1)
    assert (list(library.folders.audio.rglob("*.wav")), study.jobs.all()) == ([], [])
    assert [folder.name for folder in library.folders.scores.iterdir()] == [typed.recordings[0].content_hash]
    other.removal.delete_study()
    assert (list(library.folders.scores.iterdir()), library.study_names()) == ([], ["main"])
    assert typed.recordings[0].path.exists()


def test_an_uploader_cannot_touch_what_others_added(study, library, family, typed):
    uploader = uploader_of(study)
    assert uploader.jobs.all() == []
    for attempt in (
        lambda: uploader.editing.set_start(typed, NINE),
        lambda: uploader.editing.edit_family(family, name="x"),
        lambda: uploader.removal.delete_sessions(typed),
        lambda: uploader.removal.delete_family(family),
        lambda: uploader.jobs.cancel(study.jobs.all()[0].id),
        uploader.removal.delete_study,
    ):
        with pytest.raises(AccessError):
            attempt()


@pytest.mark.parametrize(
    ("samples", "flags"),
    [(sound(30), []), (np.zeros(960_000), ["No signal"]), ((sound(30) * 30).clip(-1, 1), ["Clipped"])],
    ids=["fine", "flat", "clipped"],
)
def test_flags_on_the_sound(study, library, family, tmp_path, samples, flags):
    session = study.sessions.add(write_audio(tmp_path / "a.wav", samples), family)
    work(library)
    (found,) = study.sessions.flags([study.sessions.get(session.id)]).values()
    assert [re.split(":| for ", flag)[0] for flag in found] == ["Very short", *flags]


def test_sessions_overlap_only_where_both_recorded(study, lena, typed):
    for start, overlaps in ((NINE.replace(minute=5), False), (NINE.replace(minute=10), True)):
        study.editing.set_start(typed, start)
        flags = study.sessions.flags(study.sessions.all())
        assert [any("Overlaps" in flag for flag in found) for found in flags.values()] == [overlaps] * 2


def test_only_the_first_overlaps_are_named(study, family, tmp_path):
    for number in range(6):
        study.sessions.add(write_recording(tmp_path / f"{number}.wav", 1, number), family, NINE)
    for flags in study.sessions.flags(study.sessions.all()).values():
        assert [flag.split()[1] for flag in flags if "Overlaps" in flag] == ["session"] * 3 + ["more"]


@pytest.mark.slow
def test_still_daytime_hours_are_flagged_but_not_nights_or_naps(study, library, family, tmp_path):
    hum = np.random.default_rng(0).normal(0, 0.003, 125 * 60_000)
    path = write_audio(tmp_path / "a.wav", np.concatenate([sound(300, 1000), hum]), 1000)
    session = study.sessions.add(path, family, NINE)
    work(library)
    (flag,) = study.sessions.get(session.id).flags
    assert flag.startswith("May not have been worn: the level hardly moves for 2 h")
    study.editing.set_start(session, NINE.replace(hour=23))
    assert study.sessions.get(session.id).flags == ()
    study.spans.mark(session, SpanKind.SLEEP, 600, 4000)
    study.editing.set_start(session, NINE)
    assert study.sessions.get(session.id).flags == ()
