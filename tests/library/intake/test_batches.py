"""A batch becomes the right sessions, and no clock time is made up."""

import shutil
from datetime import datetime

import pytest
import soundfile

from core.errors import HubbubError
from core.library.intake.uploads import Upload
from core.library.upkeep.worker import work
from tests.adding import CHICAGO, NINE, PAUSED, add, layout, names
from tests.recordings import stamp_like_audiomoth, write_audio, write_its

PARTS = [f"day_part{number}.wav" for number in (1, 2, 3)]


def starts(added):
    return [one.local_start and f"{one.local_start:%d %T}" for one in added.sessions]


@pytest.mark.parametrize("start", [NINE, None])
@pytest.mark.parametrize(
    "copy", ["Copy of day_part2.wav", "day_part2 (1).wav", "a/day_part2.wav", "Kopie.wav", "day_part2.flac"]
)
def test_a_copy_is_left_out_before_the_files_are_grouped(study, stick, copy, start):
    second = stick(*PARTS, duration_s=2)[1]
    (target := second.parent / copy).parent.mkdir(exist_ok=True)
    if target.suffix == ".flac":
        write_audio(target, soundfile.read(second, dtype="int16")[0])
    else:
        shutil.copy(second, target)
    batch = study.intake.from_files([second.parent], "007", start=start, timezone=CHICAGO)
    preview, added = study.intake.preview(batch), study.intake.add(batch)
    for (session,) in [plan.session for plan in preview.plans], added.sessions:
        assert layout(session) == [(name, 0, 2, 2 * index) for index, name in enumerate(PARTS)]
    assert preview.notes[0].startswith(f"{copy} is the same as")


def test_a_part_that_exists_only_as_a_copy_keeps_its_place(study, stick):
    chosen = ["day_part1.wav", "day_part2 (1).wav", "Copy of day_part3.wav", "day_part4.wav"]
    assert names(add(study, stick(*chosen, duration_s=1))) == [chosen]


def test_an_uploaded_copy_does_not_stay_behind(study, stick):
    content = stick("day.wav", duration_s=1)[0].read_bytes()
    for name in ("day.wav", "day (1).wav"):
        study.uploads.receive(Upload(name, len(content), "0"), 0, content)
    batch = study.intake.from_files(study.uploads.waiting(), "007", timezone=CHICAGO)
    study.intake.queue(study.intake.preview(batch).plans)
    assert [path.name for path in study.uploads.folder.rglob("*.wav")] == ["day.wav"]


@pytest.mark.parametrize("parts", [PARTS, ["REC001.wav", "REC002.wav"], ["x 1of2.wav", "x 2of2.wav"]])
def test_a_start_goes_to_the_split_day_and_not_to_a_file_beside_it(study, stick, parts):
    added = add(study, stick("bath.mp3", *parts, duration_s=2), start=NINE)
    assert (names(added), starts(added)) == ([["bath.mp3"], parts], [None, "07 09:00:00"])


@pytest.mark.parametrize(
    "chosen",
    [("bath.wav", "day.wav"), ("day1.wav", "day2.wav"), ("2026-03-07.wav", "2026-03-08.wav")],
)
def test_one_start_for_unrelated_files_is_a_question(study, stick, chosen):
    paths = stick(*chosen, duration_s=1)
    with pytest.raises(HubbubError, match="--join"):
        add(study, paths, start=NINE)
    assert names(add(study, paths, start=NINE, join=True)) == [list(chosen)]


@pytest.mark.parametrize(("stem", "word"), [("day_part", "Part"), ("REC00", "File")])
def test_a_missing_part_is_named_and_not_closed_up(study, library, stick, stem, word):
    paths = stick(*(f"{stem}{number}.wav" for number in (1, 3, 4)), duration_s=1)
    added = add(study, paths, start=NINE)
    assert ([len(one) for one in names(added)], starts(added)) == ([1, 2], ["07 09:00:00", None])
    assert added.notes[0].startswith(f"{word} 2 is missing")
    (insisted,) = add(library.create_study("other"), paths, start=NINE, join=True).sessions
    assert insisted.recordings[0].notes[0].startswith(f"{word} 2 is missing")


@pytest.mark.parametrize("start", [None, NINE])
@pytest.mark.parametrize("pair", [("001_Tr1", "001_Tr2"), ("mic1", "mic2"), ("rec1", "rec2"), ("a_L", "a_R")])
def test_simultaneous_files_are_not_laid_end_to_end(study, stick, pair, start):
    paths = stick(*(f"{name}.wav" for name in pair), duration_s=5)
    for path in paths:
        stamp_like_audiomoth(path, "15:00:00 07/03/2026 (UTC)")
    added = add(study, paths, start=start)
    assert (starts(added), [one.elapsed_s for one in added.sessions]) == (["07 09:00:00"] * 2, [5, 5])
    assert "at the same time" in added.notes[0]


def test_each_of_two_recorders_keeps_its_own_pieces(study, stick):
    stamps = {"mum_a": "00", "baby_a": "01", "mum_b": "05", "baby_b": "06"}
    for path in (paths := stick(*(f"{name}.wav" for name in stamps), duration_s=5)):
        stamp_like_audiomoth(path, f"15:00:{stamps[path.stem]} 07/03/2026")
    assert names(add(study, paths)) == [["mum_a.wav", "mum_b.wav"], ["baby_a.wav", "baby_b.wav"]]


def test_tracks_without_a_clock_are_known_by_their_names(study, stick):
    paths = stick("ZOOM0001_Tr1.wav", "ZOOM0001_Tr2.wav", duration_s=1)
    assert "cannot follow each other" in add(study, paths, start=NINE, join=True).problems[0]
    assert starts(add(study, paths, start=NINE)) == ["07 09:00:00"] * 2


def test_split_files_that_repeat_a_stamp_are_still_joined(study, stick):
    paths = stick("rec1.wav", "rec2.wav", duration_s=4) + stick("rec3.wav", duration_s=1)
    for path in paths:
        stamp_like_audiomoth(path, "15:00:00 07/03/2026")
    assert [one.elapsed_s for one in add(study, paths).sessions] == [9]


def test_files_can_be_arranged_by_hand(study, stick):
    evening, morning, other = paths = stick("evening.wav", "morning.wav", "other.wav", duration_s=1)
    added = add(study, paths, start=NINE, arranged=[[morning, evening]])
    assert (names(added), starts(added)) == (
        [[morning.name, evening.name], [other.name]],
        ["07 09:00:00", None],
    )


@pytest.mark.parametrize(
    ("stems", "expected"),
    [
        (["260707_0012"], [None]),
        (["20260707_0001", "20260708_0002"], [None, None]),
        (["260707_0912", "260707_0913"], [None, None]),  # the first is too long for that
        (["260707_0912", "260708_0913"], ["07 09:12:00", "08 09:13:00"]),
        (["260707_2359", "260708_0001"], ["07 23:59:00"]),
    ],
)
def test_a_counter_is_not_a_time(study, stick, stems, expected):
    added = add(study, stick(*(f"{stem}.wav" for stem in stems), duration_s=70), trusts_file_names=True)
    assert starts(added) == expected
    assert any("count files" in note for note in added.notes) == (None in expected)


@pytest.mark.parametrize(
    ("audio", "its"), [("{}_007", "{}"), ("{}", "{}_007"), ("e{}_12", "{}"), ("x_{}_007_b", "{}")]
)
def test_a_lena_name_with_a_suffix_keeps_its_its(study, stick, audio, its):
    for day in (7, 8):
        name = f"2026031{day}_120000_000001"
        (path,) = stick(f"{audio.format(name)}.wav", duration_s=3)
        write_its(path.with_name(f"{its.format(name)}.its"), [(f"2026-03-0{day}T15:00:00", 0, 3)])
    assert starts(add(study, [path.parent])) == ["07 09:00:00", "08 10:00:00"]


def test_pieces_of_a_lena_day_share_its_its_and_one_alone_does_not_take_it(study, library, stick):
    name = "20260310_120000_000001"
    _, second, _ = stick(f"{name}_1.wav", f"{name}_2.wav", "other.wav", duration_s=6)
    write_its(second.with_name(f"{name}.its"), PAUSED)
    assert [one.elapsed_s for one in add(study, [second.parent]).sessions] == [607, 6]
    assert starts(add(library.create_study("other"), [second])) == [None]


def test_what_a_folder_holds_and_is_not_used_is_named(study, stick):
    (path,) = stick("day.wav", duration_s=1)
    write_its(path.with_name("lost.its"), PAUSED)
    shutil.copy(path, path.with_name("REC2.bak"))
    for name in ("phone.3gp", "notes.txt"):
        path.with_name(name).write_text("x")
    added = add(study, [path.parent])
    assert [note.split()[0] for note in added.notes] == ["lost.its", "phone.3gp", "REC2.bak", "Family"]


def test_a_spreadsheet_adds_only_the_chosen_files(study, stick):
    first, _, third, _ = stick("a.wav", "b.wav", "c.wav", "d.wav", duration_s=1)
    (sheet := first.with_name("list.csv")).write_text(
        "file,family,session\na.wav,1,\nb.wav,2,\nc.wav,3,s\nd.wav,3,s"
    )
    added = study.intake.add(study.intake.from_spreadsheet(sheet, timezone=CHICAGO, chosen=[first, third]))
    assert (names(added), len(added.problems)) == ([["a.wav"]], 1)
    assert "d.wav was not chosen" in added.problems[0]


def test_a_family_attribute_that_conflicts_is_named_and_kept(study, stick):
    study.families.create("1", CHICAGO, {"income": "low"})
    sheet = stick("a.wav", "b.wav", "c.wav", duration_s=1)[0].with_name("list.csv")
    sheet.write_text("file,family,family income\na.wav,1,high\nb.wav,2,mid\nc.wav,2,high")
    added = study.intake.add(study.intake.from_spreadsheet(sheet))
    assert [(one.family.attributes["income"], *one.attributes.values()) for one in added.sessions] == [
        ("low", "high"),
        ("mid",),
        ("mid", "high"),
    ]
    assert sum("says high" in note for note in added.notes) == 2


def test_the_dashboard_never_gives_a_new_family_the_servers_zone(study, stick):
    sheet = stick("a.wav", duration_s=1)[0].with_name("list.csv")
    sheet.write_text("file,family\na.wav,1")
    study.server_folders.allow(sheet.parent)
    preview = study.confined_intake.preview(study.confined_intake.from_spreadsheet(sheet))
    assert (preview.plans, preview.problems) == ([], ["a.wav: Family 1 is new. Say where it lives."])


def test_a_retry_follows_a_family_that_was_renamed_meanwhile(study, library, stick):
    family = study.families.create("7", "UTC")
    batch = study.intake.from_files(stick("a.wav", duration_s=1), "7", start=datetime(2026, 3, 7, 9))
    study.intake.queue(study.intake.preview(batch).plans)
    (job,) = study.jobs.all()
    study.jobs.cancel(job.id)
    study.editing.edit_family(family, name="007", timezone=CHICAGO)
    study.jobs.retry(job.id)
    assert work(library).problems == []
    assert [one.name for one in study.families.all()] == ["007"]
    assert study.sessions.all()[0].local_start.isoformat() == "2026-03-07T09:00:00-06:00"
