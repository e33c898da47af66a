"""LENA's counts and voice types, against the files' own totals and the childproject package."""

import subprocess
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Scope, Selection
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.imports.tracks import import_tracks
from core.library.upkeep.worker import work
from dashboard.cli import app
from tests.recordings import write_its, write_recording
from tests.scores import MORNING, add_scored
from tests.team import PASSWORD
from tests.tracks import talk

PARTS = [("2026-03-02T15:00:00", 0, 30), ("2026-03-02T15:10:00", 30, 60)]
COUNTS = ("lena_adult_words", "lena_turns", "lena_child_vocalisations")


def totals(study, *names):
    table = measure(Selection.of(study, scope=Scope()).hours, ["session_id"])
    return table.select(pl.col(names).round(3)).rows()


def scored(study, name, seconds, day=0, **details):
    levels = np.ones(int(np.ceil(seconds / 5)), int)
    return add_scored(study, levels, MORNING + timedelta(day), name=name, duration_s=seconds, **details)


def rttm(audio, turns):
    lines = (
        f"SPEAKER {audio} 1 {at:.3f} {length:.3f} <NA> <NA> {who} <NA> <NA>\n" for at, length, who in turns
    )
    return "".join(lines)


def test_adding_split_audio_keeps_the_counts_across_a_pause_and_nothing_of_the_child(
    study, library, tmp_path
):
    for number, seconds in ((1, 42), (2, 18)):
        write_recording(tmp_path / f"in/e20260303_101500_012345_{number}.wav", seconds, number)
    write_its(its := tmp_path / "in/e20260303_101500_012345.its", PARTS, segments=talk(1))
    its.write_text(its.read_text().replace("</ITS>", '<ChildInfo dob="2025-07-19" name="Zoltan"/></ITS>'))
    (session,) = study.intake.add(
        study.intake.from_files([its.parent], "A", timezone="America/Chicago")
    ).sessions
    work(library)
    assert totals(study, *COUNTS) == [(60, 6, 12)]
    turns = study.tracks.rows(session, "LENA").filter(turns=1)
    assert turns["onset_s"].to_list() == [4, 14, 24, 604, 614, 624]
    kept = b"".join(path.read_bytes() for path in library.folders.root.rglob("*") if path.is_file())
    assert (b"Zoltan" in kept, b"2025-07-19" in kept) == (False, False)

    assert "there already" in import_tracks(study, its).summary
    study.tracks.remove(session, "LENA")
    import_tracks(study, its.rename(tmp_path / "renamed.its"))
    assert study.tracks.rows(session, "LENA").filter(turns=1).equals(turns)


def test_an_its_file_is_refused_for_audio_of_another_length(study, tmp_path):
    scored(study, "day", 90)
    write_its(tmp_path / "day.its", PARTS, segments=talk(1))
    with pytest.raises(HubbubError, match="describes 60 s of audio, but 'A: day' has 90 s"):
        import_tracks(study, tmp_path / "day.its")


def test_the_public_samples_give_their_own_totals(study, test_data):
    scored(study, "test", 979.74)
    import_tracks(study, test_data / "formats/its/test.its")
    assert totals(study, *COUNTS) == [(352.72, 0, 0)]
    scored(study, "namibie_aiku_20160714_1", 2000, 1)
    import_tracks(study, test_data / "formats/rttm/vtc.rttm")
    voices = [f"vtc_{voice}_min" for voice in ("key_child", "other_child", "female_adult", "male_adult")]
    table = measure(Selection.of(study, scope=Scope()).hours, ["session_id"])
    assert [60 * one for one in table.select(voices).row(1)] == pytest.approx([0.857, 2.344, 3.459, 0])
    scored(study, "sound", 4, 2)
    result = import_tracks(study, test_data / "formats/childproject")
    assert [one.track.name for one in result.stored] == ["vtc_present"]


def test_the_command_takes_a_folder_and_names_the_file_that_fails(study, library, tmp_path):
    first, second = scored(study, "one", 60), scored(study, "two", 60, 1)
    (folder := tmp_path / "vtc").mkdir()
    turns = [(1, 3, "FEM"), (1, 3, "SPEECH"), (2, 4, "MAL"), (30, 6, "KCHI")]
    (folder / "all.rttm").write_text(rttm("one", turns) + rttm("two", turns[:1]) + rttm("other", turns))
    (folder / "bad.rttm").write_text(rttm("one", [(1, 3, "Mum")]))

    def hubbub(*words):
        return CliRunner().invoke(app, ["tracks", *map(str, words), "--library", library.folders.root])

    result = hubbub("import", folder)
    assert (result.exit_code, "bad.rttm, line 1: Mum" in result.output) == (1, True)
    assert "no such recording here: 'other'" in result.output
    assert totals(study, "vtc_adult_speech_share", "vtc_key_child_share") == [(0.083, 0.1), (0.05, 0)]
    assert study.labels.table().is_empty()
    assert "Removed" in hubbub("remove", second.id, "vtc").output

    (tmp_path / "one.csv").write_text("seconds,HR\n" + "".join(f"{at},{at + 1}\n" for at in range(60)))
    hubbub("import", tmp_path / "one.csv")
    assert "shifted by -2.50 s" in hubbub("shift", first.id, "hr", "--sync", "09:00:07=9:00:04.5").output
    assert study.tracks.rows(first, "hr").filter(value=8)["onset_s"].item() == 4.5
    assert hubbub("list").output.count("\n") == 3


def test_an_uploader_reaches_neither_others_sessions_nor_the_servers_files(study, library, tmp_path):
    theirs, table = scored(study, "one", 60), b"seconds,HR\n0,1\n1,1"
    (tmp_path / "one.csv").write_bytes(table)
    library.accounts().add("keeper", PASSWORD)
    user = library.accounts().add("uma", PASSWORD)
    study.members.set("uma", Role.UPLOADER)
    own, uploader = scored(study, "own", 60, 1, added_by=user.id), library.study("main", user)
    for content, session in ((None, own), (table, theirs)):
        with pytest.raises(AccessError):
            import_tracks(uploader, tmp_path / "one.csv", content, session=session)
    assert [one.id for one in import_tracks(uploader, "own.csv", table).stored[0].sessions] == [own.id]


@pytest.mark.slow
def test_counts_equal_childprojects(study, tmp_path, test_data, child_project):
    """On the public .its file, on one with turns and vocalisations, and on an RTTM file."""
    project, rng = tmp_path / "project", np.random.default_rng(0)
    for folder in ("metadata", "annotations/its/raw", "annotations/vtc/raw", "recordings/raw"):
        (project / folder).mkdir(parents=True)
    public = (test_data / "formats/its/test.its").read_text()
    (project / "annotations/its/raw/one.its").write_text(public)
    kinds = iter(rng.choice(["TIFR", "TIMR", "TIFI", "NT"], 1000))
    talkative = "".join(
        line.replace("|NT|", f"|{next(kinds)}|").replace(
            '<Segment spkr="SIL"', f'<Segment spkr="CHN" childUttCnt="{rng.integers(3)}"', rng.integers(2)
        )
        if "<Segment" in line
        else line
        for line in public.splitlines(keepends=True)
    )
    (project / "annotations/its/raw/two.its").write_text(talkative)
    for name in ("one", "two"):
        voices = rng.choice(["KCHI", "CHI", "FEM", "MAL", "SPEECH"], 300)
        turns = zip(np.arange(300) * 3.0, rng.uniform(0.1, 2.9, 300), voices, strict=True)
        (project / f"annotations/vtc/raw/{name}.rttm").write_text(rttm(name, turns))
    (project / "metadata/children.csv").write_text("experiment,child_id,child_dob\nhome,A,2025-11-01\n")
    (project / "metadata/recordings.csv").write_text(
        "experiment,child_id,date_iso,start_time,recording_device_type,recording_filename,duration\n"
        + "".join(f"home,A,2026-03-02,09:00,lena,{name}.wav,979740\n" for name in ("one", "two"))
    )
    (project / "index.csv").write_text(
        "set,recording_filename,time_seek,range_onset,range_offset,raw_filename,format\n"
        + "".join(
            f"{kind},{name}.wav,0,0,979740,{name}.{suffix},{form}\n"
            for name in ("one", "two")
            for kind, suffix, form in (("its", "its", "its"), ("vtc", "rttm", "vtc_rttm"))
        )
    )
    theirs = {
        "wc_adu,its,,": "lena_adult_words",
        "lena_CTC,its,,": "lena_turns",
        "lena_CVC,its,,": "lena_child_vocalisations",
        "voc_speaker,vtc,CHI,": "vtc_key_child_vocalisations",
        "voc_speaker,vtc,OCH,": "vtc_other_child_vocalisations",
        "voc_speaker,vtc,FEM,": "vtc_female_adult_vocalisations",
        "voc_dur_speaker,vtc,MAL,": "vtc_male_adult_min",
    }
    (project / "wanted.csv").write_text(
        "\n".join(["callable,set,speaker,name", *(call + name for call, name in theirs.items())])
    )
    for command in ("import-annotations . --annotations index.csv", "metrics . out.csv custom wanted.csv"):
        subprocess.run([child_project, *command.split()], cwd=project, check=True)
    expected = pl.read_csv(project / "out.csv").sort("recording_filename").select(*theirs.values())
    expected = expected.with_columns(pl.col("vtc_male_adult_min") / 60_000).to_numpy()
    assert expected[1].min() > 0

    sessions = scored(study, "one", 979.74), scored(study, "two", 979.74, 1)
    for paths in (sorted(project.glob("annotations/*/raw/*")), [project]):
        for path in paths:
            import_tracks(study, path)
        assert np.array(totals(study, *theirs.values())) == pytest.approx(expected, abs=1e-3)
        for session in sessions:
            for track in study.sessions.get(session.id).tracks:
                study.tracks.remove(session, track.name)
