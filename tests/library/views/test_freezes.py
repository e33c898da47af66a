"""A freeze gives the same bytes whatever happens to its study, short of a withdrawal or a deletion."""

import shutil
import sqlite3
import zlib
from contextlib import closing
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from typer.testing import CliRunner

from core.analysis.export.contents import TABLES
from core.analysis.export.folder import export
from core.analysis.family.goals import set_goal
from core.data.records import Decision, SpanKind
from core.data.visits import Timetable, Visit
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.catalog import schema
from core.library.catalog.frozen import is_frozen
from core.library.library import Library
from core.library.upkeep.backup import back_up
from core.library.upkeep.check import check
from core.library.upkeep.model_store import ModelStore
from core.library.upkeep.worker import work
from dashboard.cli import app
from tests.labelling import label, member, scored_families
from tests.models.published.stand_ins import chaos_layers, write_chaos_files
from tests.scores import MORNING, add_scored, runs, write_scores
from tests.tracks import add_signal

ABOUT = {"arm": "control", "birth_date": "2025-12-01"}


@pytest.fixture
def sessions(study):
    """Of the families Ash (two, an hour apart) and Birch."""
    study.set_daytime(7, 19, 0)
    return [
        add_scored(study, runs((1, 6), (3, 4)), MORNING, "Ash", about=ABOUT, name="early"),
        add_scored(study, runs((2, 5)), MORNING + timedelta(hours=1), "Ash", name="late"),
        add_scored(
            study,
            runs((0, 5), (3, 1)),
            MORNING,
            "Birch",
            about={"arm": "b-arm"},
            name="b-day",
            notes="b-note",
        ),
    ]


@pytest.fixture
def files(tmp_path):
    def written(study, what=tuple(TABLES), file_format="csv"):
        export(study, folder := tmp_path / "out", what, file_format)
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}

    return written


def table(content):
    return pl.read_csv(content, infer_schema_length=None)


def stored_bytes(library):
    """All that the library holds, with its freezes unpacked and without its log."""
    with closing(sqlite3.connect(library.folders.catalog)) as catalog:
        frozen = [zlib.decompress(blob) for (blob,) in catalog.execute("SELECT catalog FROM freezes")]
        rows = [line.encode() for line in catalog.iterdump() if "activity" not in line]
    return b"".join([*frozen, *rows, *(bytes(path) for path in library.folders.root.rglob("*"))])


def test_the_same_bytes_after_every_kind_of_change(library, study, sessions, files, monkeypatch):
    early, late, other = sessions
    study.visits.set(Timetable(visits=(Visit("3 months", 3), Visit("9 years", 108))))
    label_ids = study.labels.add([label(early, 1, 0, 5, "owner"), label(other, 3, 300, 305)])
    study.spans.mark(other, SpanKind.SLEEP, 0, 60)
    add_signal(study, other, range(300))
    set_goal(study, early.family, "TV", start=date(2026, 3, 1))
    live = files(study)
    study.freezes.create("paper")
    before = {kind: files(study.frozen("paper"), ["daily"], kind) for kind in ("parquet", "xlsx")}

    study.editing.set_start(other, datetime(2026, 3, 5, 14))
    add_scored(study, runs((3, 5)), MORNING, "Cedar")
    study.editing.join(early, late)
    study.editing.edit_family(early.family, name="Aspen", timezone="UTC", attributes={"arm": "treated"})
    study.spans.unmark(other, study.spans.of(other)[0])
    study.sessions.decide([other], Decision.REJECTED, "In the car")
    study.labels.undo(label_ids[:1])
    add_signal(study, other, range(50, 350), replacing=True)
    set_goal(study, other.family, "TV", start=date(2026, 3, 1))
    study.set_daytime(10, 18, 1)
    study.visits.set(Timetable())
    library.database.change(
        schema.studies.update().values(model_names=library.registry.model_set("builtin-1").names)
    )
    monkeypatch.setattr("core.analysis.overview.standing.local_today", lambda: date(2040, 1, 1))

    frozen = Library(library.folders.root).study().frozen("paper")
    after = files(frozen)
    assert {name for name in live if live[name] != after[name]} == {"README.txt", "about.json"}
    assert before == {kind: files(frozen, ["daily"], kind) for kind in before}
    assert frozen.freeze.losses == ""
    changes = {": ".join(filter(None, row)) for row in study.freezes.changes("paper").rows()}
    assert changes >= {
        "Models: was builtin-2, now builtin-1",
        "Daytime: was 07:00 to 19:00, now 10:00 to 18:00",
        "Labels: 1 removed",
        "Goals: 1 added",
        "Tracks: 1 added and 1 removed",
        "Aspen: Family's id: was Ash, now Aspen",
        "Aspen: Arm: was control, now treated",
        "Ash: late: Joined to another session",
        "Birch: b-day: Start: was 2026-03-02 09:00:00-06:00, now 2026-03-05 14:00:00-06:00",
        "Birch: b-day: Decision: was undecided, now rejected (In the car)",
        "Birch: b-day: Marked as sleep: was 60 s from second 0, now none",
        "Cedar: Family added",
        "Cedar: day: Session added",
    }


@pytest.mark.slow
def test_real_audio_rescored_by_another_model_and_from_a_backup(library, study, files, tmp_path):
    models, what = ModelStore(library, None), ["segments", "hourly"]
    models.import_files("chaos-cnn", *write_chaos_files(tmp_path, chaos_layers(0)), "always-none")
    study.use_models(library.registry.model_set(chaos="always-none"))
    scored_families(study, tmp_path, 1, (3,))
    study.freezes.create("paper")
    before = files(study.frozen("paper"), what)
    assert study.freezes.changes("paper").is_empty()

    study.use_models(library.registry.model_set())
    assert not work(library).problems
    assert table(files(study, what)["segments.csv"])["chaos_level"].max() > 0
    assert table(before["segments.csv"])["chaos_level"].max() == 0
    with pytest.raises(HubbubError, match="needed by a freeze: paper"):
        models.remove("always-none")
    back_up(library, tmp_path / "copy", with_audio=False)
    assert files(Library(tmp_path / "copy").study().frozen("paper"), what) == before

    shutil.rmtree(library.folders.scores)
    with pytest.raises(HubbubError, match="lacks the scores of 1 recording"):
        study.frozen("paper")
    work(library)
    assert files(study.frozen("paper"), what) == before


def test_what_is_scored_later_stays_out(library, study, sessions, files):
    content_hash = sessions[2].recordings[0].content_hash
    library.scores[content_hash].remove()
    assert study.freezes.create("paper").unscored == 1
    before = files(study.frozen("paper"), ["daily", "sessions"])
    write_scores(study, content_hash, runs((0, 6)))
    assert table(files(study, ["daily"])["daily.csv"])["family"].to_list() == ["Ash", "Birch"]
    assert files(Library(library.folders.root).study().frozen("paper"), ["daily", "sessions"]) == before


def test_a_withdrawal_reaches_in_and_is_said(study, sessions, files):
    study.labels.add([label(sessions[0], 3, 360, 365)])
    study.freezes.create("paper")
    kept = study.frozen("paper")
    assert table(files(kept, ["daily"])["daily.csv"])["chaos_high_min"].to_list() == [4, 1]
    study.editing.set_start(sessions[0], datetime(2026, 3, 4, 8))
    study.spans.mark(sessions[0], SpanKind.WITHDRAWN, 360, 480)
    after = files(kept, ["daily", "segments", "labels"])
    assert table(after["daily.csv"]).select("date", "chaos_high_min").rows() == [
        ("2026-03-02", 2),
        ("2026-03-02", 1),
    ]
    assert table(after["segments.csv"])["chaos_level"].null_count() == 24
    assert table(after["labels.csv"]).is_empty()
    assert "after a withdrawal of time from 1 session." in " ".join(after["README.txt"].decode().split())


def test_a_deleted_family_leaves_nothing_in_a_freeze(library, study, sessions, files):
    early, _, other = sessions
    study.labels.add([label(other, 3, 300, 305, "b-coder")])
    track = add_signal(study, other, range(300), name="b-track").tracks[0]
    set_goal(study, other.family, "TV", start=date(2026, 3, 1), plan="b-plan")
    library.create_study("elsewhere").families.create("Elsewhere", "UTC")
    study.freezes.create("paper")
    add_signal(study, other, range(50, 350), name="b-track", replacing=True)
    study.editing.edit_family(other.family, name="Beech")
    before = files(study.frozen("paper"), ["segments"])
    traces = ["Birch", "b-arm", "b-day", "b-note", "b-coder", "b-track", "b-plan", track.content_hash]
    traces.append(other.recordings[0].content_hash)
    assert [one for one in traces if one.encode() not in stored_bytes(library)] == []

    assert study.removal.delete_family(study.families.get("Beech")).freezes == ["paper"]
    assert [one for one in traces if one.encode() in stored_bytes(library)] == []
    assert stored_bytes(library).count(b"Elsewhere") == 1
    after = files(study.frozen("paper"), ["segments"])
    assert table(after["segments.csv"])["utc_time"].equals(
        table(before["segments.csv"]).filter(family="Ash")["utc_time"]
    )
    assert b"after the deletion of 1 family and 1 session." in after["about.json"]

    joined = study.editing.join(early, sessions[1])
    study.removal.delete_sessions(joined)
    assert "1 family and 3 sessions" in study.freezes.get("paper").losses


def test_an_attribute_or_a_track_that_is_erased_or_made_private_goes(library, study, sessions, files):
    study.attributes.set(sessions[0].family, {"neighbour": "Zora"})
    add_signal(study, sessions[0], range(300))
    study.freezes.create("paper")
    add_signal(study, sessions[0], range(50, 350), replacing=True)
    study.attributes.remove("neighbour")
    study.attributes.set_private("arm")
    study.tracks.remove(sessions[0], "heart rate")
    columns = table(files(study.frozen("paper"), ["daily"])["daily.csv"]).columns
    assert [name for name in columns if name.startswith(("family_", "track_"))] == []
    assert b"Zora" not in stored_bytes(library)
    assert not any(library.folders.tracks.iterdir())
    assert study.freezes.get("paper").losses.endswith(
        "deletion of 1 attribute and 1 track; 1 attribute made private."
    )


def test_a_freeze_is_never_changed_and_obeys_the_roles(library, study, sessions, files):
    with pytest.raises(HubbubError, match="Nothing is scored"):
        library.create_study("empty").freezes.create("paper")
    researcher = member(study, "rita", Role.RESEARCHER)
    researcher.freezes.create("Paper")
    with pytest.raises(HubbubError, match="already a freeze 'Paper'"):
        study.freezes.create(" paper")
    with pytest.raises(HubbubError, match=r"no freeze 'papr'\. It has Paper"):
        study.frozen("papr")
    with pytest.raises(HubbubError, match="can only be read"):
        study.frozen("paper").removal.delete_family(sessions[0].family)
    assert study.results.is_scored(sessions[0])
    with pytest.raises(AccessError):
        researcher.freezes.remove("paper")
    kept = researcher.frozen("paper")
    files(kept, ["daily"])
    assert study.activity(1).row(0)[1:] == (
        "rita",
        "exported",
        "daily of 3 sessions: Ash, Birch (freeze Paper)",
    )
    study.members.set("rita", Role.CLINICIAN)
    with pytest.raises(AccessError):
        files(kept, ["daily"])


def test_a_damaged_freeze_is_found_and_can_be_removed(library, study, sessions):
    study.freezes.create("paper")
    content = library.database.scalar(schema.freezes.select().with_only_columns(schema.freezes.c.catalog))
    library.database.change(schema.freezes.update().values(catalog=content[:900] + b"xx" + content[902:]))
    assert [one.text[:29] for one in check(library) if one.is_damage] == ["The freeze 'paper' is damaged"]
    with pytest.raises(HubbubError, match="is damaged"):
        study.frozen("paper")
    study.freezes.remove("paper")
    assert study.freezes.all() == []


def test_only_accounts_work_and_withdrawals_are_not_frozen():
    """A new table that lands here would be missing from every freeze."""
    assert {name for name, one in schema.metadata.tables.items() if not is_frozen(one)} == {
        *("users", "memberships", "assignments", "sign_ins", "activity", "jobs", "revision", "freezes"),
        *("withdrawals", "withdrawal_notes"),
    }


def test_the_commands(library, study, sessions, tmp_path):
    def hubbub(*words):
        done = CliRunner().invoke(app, [*map(str, words), "--library", str(library.folders.root)])
        return str(done.exception or done.output)

    out = "--out", tmp_path / "out", "--what", "daily"
    assert hubbub("freeze", "create", "paper").startswith("Freeze 'paper': 3 sessions, fixed by owner")
    assert hubbub("freeze", "changes", "paper") == "Nothing has changed.\n"
    study.sessions.decide(sessions[2:], Decision.REJECTED, "In the car")
    assert hubbub("freeze", "changes", "paper").startswith("Birch: b-day: Decision: was undecided")
    assert "Add --share" in hubbub("export", *out, "--attribute", "arm")
    assert "needs a name" in hubbub("export", *out, "--freeze", "")
    assert not (tmp_path / "out").exists()
    said = hubbub("export", *out, "--freeze", "paper", "--share", "--attribute", "Arm", "--family", "Birch")
    assert "no family is held back" in said
    [(code, arm, included)] = (
        pl.read_csv(tmp_path / "out/daily.csv").select("family", "family_arm", "included").rows()
    )
    assert (arm, included, f"{code}  Birch" in hubbub("families", "pseudonyms")) == ("b-arm", True, True)
    hubbub("freeze", "remove", "paper", "--yes")
    assert hubbub("freeze", "list") == "There is no freeze yet.\n"
