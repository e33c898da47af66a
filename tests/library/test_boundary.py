"""Calls everything public on a study, about a family and with rights that the user does not have."""

import inspect
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from core.analysis.family.goals import set_goal
from core.data.records import Span, SpanKind
from core.errors import AccessError
from core.library.access.permissions import Permission, Role
from core.library.intake.uploads import Upload
from core.library.sessions.spans import NewSpan
from tests.labelling import label
from tests.recordings import write_recording
from tests.team import THEIRS, build_team

# They refuse nobody in the study, and answer with the user's own share, or with what is no family's.
OPEN_TO_MEMBERS = {
    *("id", "name", "user", "grant", "can", "log", "settings", "revision", "models", "user_studies"),
    *(
        "withdrawn_models",
        "holding_models",
        "freeze",
        "disclosure",
        "switch.settings",
        "intake.confined",
        "confined_intake.confined",
    ),
    *("families.all", "families.find", "sessions.all", "jobs.all", "jobs.time_left_s"),
    *("editing.missing_audio", "hourly_sums.overlaps", "goals.all"),
    # Only about the values passed in, or with a batch's refusals listed as its problems.
    *("results.is_scored", "results.unscored_recordings", "results.damaged"),
    *(
        f"{intake}.{method}"
        for intake in ("intake", "confined_intake")
        for method in ("from_files", "preview", "add")
    ),
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return build_team(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="module")
def arguments(team, tmp_path_factory):
    """By parameter name. Each is one that the owner could use."""
    owner, session = team.library.study(), team.sessions[THEIRS]
    path = write_recording(tmp_path_factory.mktemp("new") / "new.wav", seed=9)
    batch, job_id = owner.intake.from_files([path], THEIRS), owner.jobs.all()[-1].id
    goal = set_goal(owner, session.family, "TV", hours="9:10-9:40")
    return {
        **dict.fromkeys(("session", "other"), session),
        **dict.fromkeys(("name", "family_name"), THEIRS),
        **dict.fromkeys(("notes", "kind", "title", "action", "subject", "source"), "sleep"),
        **dict.fromkeys(("onset_s", "offset", "start_hour", "minimum_hours"), 0),
        **dict.fromkeys(("offset_s", "end_hour"), 5),
        "attributes": {},
        **dict.fromkeys(("roster", "timetable", "visit"), None),
        "settings": {},
        "goal": goal,
        "goal_id": goal.id,
        "hours": goal.hours,
        **dict.fromkeys(("scorer", "report", "compute"), None),
        "session_id": session.id,
        "sessions": [session],
        "family": session.family,
        "recording_id": session.recordings[0].id,
        "onsets_s": {session.id: [0]},
        "task": "chaos",
        "decision": "accepted",
        "path": path,
        "paths": [path],
        "folder": path.parent,
        "content": b"1",
        "batch": batch,
        "plans": owner.intake.preview(batch).plans,
        "upload": Upload("a.wav", 1, "a"),
        "slices": None,
        "additions": [],
        "track": None,
        "points": [],
        "event": "tv_share",
        "span": Span(1, SpanKind.SLEEP, 0, 5),
        "marks": [NewSpan(session, SpanKind.SLEEP, 0, 5)],
        "labels": [label(session, 2, 20, 25)],
        "ids": [1],
        "names": ["1"],
        "import_id": 1,
        "label_import": None,
        "job_ids": [job_id],
        "states": [],
        "start": datetime(2026, 3, 8, 9),
        "timezone": "UTC",
        "role": Role.ADMIN,
        "models": owner.models,
        "permission": Permission.BROWSE,
    }


def public_names(study):
    for name in dir(study):
        if not name.startswith("_"):
            part = inspect.getattr_static(study, name)
            is_part = hasattr(part, "_gate")
            yield from (f"{name}.{one}" for one in dir(part) if one[0] != "_") if is_part else [name]


def use(study, dotted_name, arguments):
    value = study
    for name in dotted_name.split("."):
        value = getattr(value, name)
    if not callable(value):
        return value
    if dotted_name == "withdrawn_models":
        return value(study.models.models)
    given = []
    for one in inspect.signature(value).parameters.values():
        if one.kind is one.VAR_POSITIONAL:
            given += arguments[one.name]
        elif one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD:
            given.append(arguments[one.name])
    return value(*given)


def catalog(team):
    """Without the log."""
    with closing(sqlite3.connect(team.library.folders.catalog)) as connection:
        return [line for line in connection.iterdump() if "activity" not in line]


def as_clinician(team):
    return team.library.study("main", team.library.sign_ins.user_of(team.tokens["clinician"]))


def test_a_clinician_can_neither_read_nor_change_another_family(team, arguments):
    study, before, answers = as_clinician(team), catalog(team), {}
    for name in public_names(study):
        try:
            answers[name] = repr(use(study, name, arguments))
        except AccessError:
            continue
    assert answers.keys() == OPEN_TO_MEMBERS
    assert [name for name, answer in answers.items() if THEIRS in answer] == []
    assert answers["goals.all"] == "[]"
    assert catalog(team) == before


def test_nothing_public_leads_to_the_store(team):
    study = as_clinician(team)
    parts = [study, *(part for part in vars(study).values() if hasattr(part, "_gate"))]
    public = [value for part in parts for name, value in vars(part).items() if not name.startswith("_")]
    assert [value for value in public if hasattr(value, "database") or hasattr(value, "store")] == []
