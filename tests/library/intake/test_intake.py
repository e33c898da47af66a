import os
import shutil
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile

from core.data.records import SpanKind
from core.errors import HubbubError
from core.formats.clock import parse_start
from core.library.upkeep.worker import work
from tests.adding import CHICAGO, NINE, PAUSED, add, layout, names
from tests.recordings import stamp_like_audiomoth, write_audio, write_its


def test_the_public_its_places_audio_after_its_pauses(study, test_data, tmp_path):
    shutil.copy(test_data / "formats" / "its" / "test.its", tmp_path / "day.its")
    path = write_audio(tmp_path / "day.wav", np.zeros(979_740), 1000)
    (session,) = add(study, [path], timezone="Europe/Paris").sessions
    assert session.local_start.isoformat() == "2017-11-07T11:16:13+01:00"
    second_400 = session.start + timedelta(seconds=400 + session.parts[1].shift_s)
    assert second_400 == datetime(2017, 11, 7, 10, 26, 48, 150_000, UTC)
    assert (len(session.parts), session.recordings[0].notes) == (3, ())


def test_each_source_of_the_start_yields_to_the_one_before(study, stick):
    def planned(**details):
        batch = study.intake.from_files([path], "007", timezone=CHICAGO, **details)
        session = study.intake.preview(batch).plans[0].session
        return (
            session.start_source,
            session.local_start and f"{session.local_start:%d %H:%M}",
            session.elapsed_s,
        )

    (path,) = stick("20260301_060000.wav")
    assert planned() == ("unknown", None, 12)
    assert planned(trusts_file_names=True) == ("file-name", "01 06:00", 12)
    stamp_like_audiomoth(path, "13:00:00 02/03/2026 (UTC)")
    assert planned(trusts_file_names=True) == ("metadata-with-zone", "02 07:00", 12)
    assert planned(start=datetime(2026, 3, 3, 8)) == ("person", "03 08:00", 12)
    write_its(path.with_suffix(".its"), PAUSED)
    assert planned(start=datetime(2026, 3, 3, 8)) == ("its", "07 09:00", 607)
    assert planned(start=datetime(2026, 3, 3, 8), overrides_its=True) == ("its-shifted", "03 08:00", 607)
    write_its(path.with_suffix(".its"), [("1000-01-01T23:55:00", 0, 5), ("1000-01-01T00:05:00", 5, 12)])
    assert planned(start=datetime(2026, 3, 3, 8)) == ("person", "03 08:00", 607)


def test_a_lena_name_is_never_a_start_and_nothing_else_is_kept_from_an_its(study, library, stick):
    plain, paired = stick("e20260307_090000_012345.wav", "day.wav")
    write_its(paired.with_suffix(".its"), PAUSED)
    sessions = add(study, [plain.parent], trusts_file_names=True).sessions
    assert {session.name: session.start_source for session in sessions} == {
        "day": "its",
        plain.stem: "unknown",
    }
    assert b"2025-11-23" not in library.folders.catalog.read_bytes()


@pytest.mark.parametrize(("duration_s", "last"), [(20, (5, 20, 600)), (8, (5, 8, 600)), (2, (0, 2, 0))])
def test_audio_that_its_its_does_not_fit_is_all_kept_and_flagged(study, stick, duration_s, last):
    (path,) = stick("day.wav", duration_s=duration_s)
    write_its(path.with_suffix(".its"), PAUSED)
    (session,) = add(study, [path]).sessions
    assert (layout(session)[-1][1:], session.recorded_s) == (last, duration_s)
    assert "belong together" in session.recordings[0].notes[0]


def test_one_its_covers_split_files(study, stick):
    first, _ = stick("a.wav", "b.wav", duration_s=6)
    write_its(first.with_name("export.its"), PAUSED)
    (session,) = add(study, [first.parent]).sessions
    assert layout(session) == [("a.wav", 0, 5, 0), ("a.wav", 5, 6, 600), ("b.wav", 0, 6, 601)]


def test_a_new_familys_zone_is_not_assumed_against_its_its(study, stick):
    study.families.create("other", "Asia/Tokyo")
    (path,) = stick("day.wav")
    write_its(path.with_suffix(".its"), PAUSED)
    assert "Give the time zone of family 007" in add(study, [path], timezone="").problems[0]
    assert "is in Asia/Tokyo" in add(study, [path], "other").problems[0]


def test_split_files_join_in_natural_order(study, stick):
    (session,) = add(study, stick("rec10.wav", "rec9.wav", "rec8.wav"), start=NINE).sessions
    assert layout(session) == [("rec8.wav", 0, 12, 0), ("rec9.wav", 0, 12, 12), ("rec10.wav", 0, 12, 24)]
    assert session.start == datetime(2026, 3, 7, 15, tzinfo=UTC)


def test_without_a_start_only_files_that_look_split_are_joined(study, stick, tmp_path):
    stick("a_part1.wav", "a_part2.wav", "day1.wav", "day2.wav", "REC3.wav")
    for number in (1, 2):
        write_audio(tmp_path / "stick" / f"REC{number}.wav", np.full(900_000, number / 10), 1000)
    assert names(add(study, [tmp_path / "stick"])) == [
        ["a_part1.wav", "a_part2.wav"],
        ["day1.wav"],
        ["day2.wav"],
        ["REC1.wav", "REC2.wav", "REC3.wav"],
    ]


def test_recorders_stamps_give_order_pauses_and_separate_days(study, stick):
    stamps = ["15:01:00 07/03/2026", "15:00:00 07/03/2026", "15:01:13 07/03/2026", "15:00:00 08/03/2026"]
    for path, stamp in zip(paths := stick("a.wav", "b.wav", "c.wav", "d.wav"), stamps, strict=True):
        stamp_like_audiomoth(path, stamp)
    first, second = add(study, paths).sessions
    assert layout(first) == [("b.wav", 0, 12, 0), ("a.wav", 0, 12, 60), ("c.wav", 0, 12, 72)]
    assert second.local_start.isoformat() == "2026-03-08T10:00:00-05:00"


def test_audio_after_an_unreadable_piece_is_not_moved_up(study, stick):
    paths = stick("rec1.wav", "rec2.wav", "rec3.wav")
    paths[1].write_bytes(b"")
    added = add(study, paths, start=NINE)
    assert [(session.name, session.start_source) for session in added.sessions] == [
        ("rec1", "person"),
        ("rec3", "unknown"),
    ]
    assert "rec2.wav is empty" in added.problems[0]


def test_a_piece_that_is_cut_short_still_takes_its_full_time(study, stick):
    first, second = stick("rec1.wav", "rec2.wav")
    os.truncate(first, 44 + 4 * 32_000)
    (session,) = add(study, [first, second], start=NINE).sessions
    assert layout(session) == [("rec1.wav", 0, 4, 0), ("rec2.wav", 0, 12, 12)]


def test_clock_changes_and_midnight(study, library, stick, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    spring, autumn = stick("spring.wav", "autumn.wav")
    for start, message in [
        ("2026-03-08 02:30", "clocks went forward"),
        ("2026-11-01 01:30", "01:30-06:00 for the second"),
    ]:
        assert message in add(study, [spring], start=parse_start(start)).problems[0]
    sessions = add(study, [spring], start=parse_start("2026-03-08 01:59:55")).sessions
    sessions += add(study, [autumn], start=parse_start("2026-10-31 23:59:55-05:00")).sessions
    work(library)
    times = [
        study.results.timeline(one).segments["utc_time"].dt.convert_time_zone(CHICAGO) for one in sessions
    ]
    assert [column.dt.strftime("%d %T").to_list()[:2] for column in times] == [
        ["08 01:59:55", "08 03:00:00"],
        ["31 23:59:55", "01 00:00:00"],
    ]


def test_the_same_audio_is_recognised_under_any_name_tag_or_lossless_format(study, stick, tmp_path):
    (path,) = stick("day.wav")
    (session,) = add(study, [path]).sessions
    renamed, tagged = shutil.copy(path, tmp_path / "copy.wav"), shutil.copy(path, tmp_path / "tagged.wav")
    stamp_like_audiomoth(tagged, "15:00:00 07/03/2026")
    samples = soundfile.read(path, dtype="int16")[0]
    for copy in (path, renamed, tagged, write_audio(tmp_path / "day.flac", samples)):
        assert (
            "seems to be here already"
            in study.intake.preview(study.intake.from_files([copy], "007")).plans[0].notes[0]
        )
        added = add(study, [copy])
        assert (added.sessions, added.already_there, added.problems) == ([], [session], [])
    assert "session 'day' of family 007" in add(study, [path], "NA").problems[0]
    samples[:100] = 0
    assert len(add(study, [write_audio(tmp_path / "edited.wav", samples)]).sessions) == 1


def test_copies_among_split_files_take_no_time_and_late_files_keep_their_place(study, stick):
    first, second, third = stick("rec1.wav", "rec2.wav", "rec3.wav")
    copy = shutil.copy(first, first.with_name("rec1 (copy).wav"))
    assert add(study, [first, copy, second], start=NINE).sessions[0].recorded_s == 24
    (late,) = add(study, [first, second, third], start=NINE).sessions
    assert (late.name, f"{late.local_start:%T}") == ("rec3", "09:00:24")


def test_identical_files_in_a_series_keep_later_ones_in_place(study, stick):
    first, second, third = stick("rec1.wav", "rec2.wav", "rec3.wav")
    shutil.copy(first, second)
    (session,) = add(study, [first, second, third], start=NINE).sessions
    assert layout(session) == [("rec1.wav", 0, 12, 0), ("rec3.wav", 0, 12, 24)]


def test_an_its_is_found_in_a_folder_of_its_own_but_never_taken_from_other_audio(study, stick, tmp_path):
    _, owner, _, renamed = stick("wav/a.wav", "x/b.wav", "y/b.wav", "../renamed.wav")
    (tmp_path / "stick" / "its").mkdir()
    for path in (tmp_path / "stick" / "its" / "a.its", owner.with_suffix(".its")):
        write_its(path, PAUSED)
    assert [one.start_source for one in add(study, [tmp_path / "stick"]).sessions] == [
        "its",
        "its",
        "unknown",
    ]
    assert "b.its fits none" in add(study, [renamed, owner.with_suffix(".its")], "008").problems[0]


def test_naps_times_off_the_child_and_notes(study, tmp_path):
    path = write_audio(tmp_path / "day.wav", np.zeros(3600 * 1000), 1000)
    details = {"start": datetime(2026, 3, 7, 23, 30), "off_child": "11:20 pm to 11:35 pm", "notes": "A cold"}
    assert (
        "Nothing of 'day' was recorded at 13:00-14:00"
        in add(study, [path], naps="13:00-14:00", **details).problems[0]
    )
    assert "not a stretch of time" in add(study, [path], naps="11:40-11:50pm", **details).problems[0]
    (session,) = add(study, [path], naps="23:50-0:10, 0:20–0:25", **details).sessions
    assert session.recordings[0].intervals(SpanKind.SLEEP) == [(1200, 2400), (3000, 3300)]
    assert (session.recordings[0].intervals(SpanKind.EXCLUDED), session.notes) == ([(0, 300)], "A cold")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_that_is_not_unicode_goes_through_the_queue(study, library, stick):
    batch = study.intake.from_files(stick(os.fsdecode(b"caf\xe9.wav")), "007", timezone=CHICAGO)
    study.intake.queue(study.intake.preview(batch).plans)
    assert work(library).problems == []
    assert study.results.timeline(study.sessions.all()[0]).segments["file"].to_list() == ["caf?.wav"] * 3


@pytest.mark.parametrize("family", ["007", "012"])
def test_a_stray_copy_does_not_take_the_typed_start(study, stick, family):
    old, new = stick("day1.wav", "unlisted.wav")
    add(study, [old], start=NINE - timedelta(5))
    batch = study.intake.from_files(
        [shutil.copy(old, old.with_name("day1 copy.wav")), new], family, start=NINE, timezone=CHICAGO
    )
    (_, plan), (session,) = study.intake.preview(batch).plans, study.intake.add(batch).sessions
    for shown in plan.session, session:
        assert (shown.name, f"{shown.local_start:%T}") == ("unlisted", "09:00:00")
        assert layout(shown) == [("unlisted.wav", 0, 12, 0)]


def test_slips_in_mending_are_refused_or_flagged(study, stick):
    (undated,), (dated,) = (
        add(study, [path], start=start, notes="split").sessions
        for path, start in zip(stick("b.wav", "a.wav"), (None, NINE), strict=True)
    )
    with pytest.raises(HubbubError, match="no family '7'"):
        study.editing.move(dated, "7")
    joined = study.editing.join(undated, dated)
    assert (layout(joined), joined.notes) == ([("a.wav", 0, 12, 0), ("b.wav", 0, 12, 12)], "split")
    study.editing.set_start(joined, datetime(2099, 3, 7, 9))
    assert "Starts in the future. Check the date." in study.sessions.flags(study.sessions.all())[joined.id]
