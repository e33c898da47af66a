"""Fills the demo study through the same intake as real recordings. Scoring is left to the worker."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from core.analysis.family.goals import set_goal
from core.data.records import Session, SpanKind
from core.data.track_windows import links_along
from core.data.vocabulary import CRY, CRYING, NO_CRY, SEGMENT_S, TAG_WINDOW_S
from core.demo.days import DemoSession, write_demo_sessions
from core.demo.design import GOAL_FAMILY, GOAL_START, QUESTIONNAIRE, ROSTER, SEED, TIMETABLE
from core.demo.home import MINUTE_S
from core.demo.sensors import simulated_heart_rate, simulated_lena
from core.errors import HubbubError
from core.library.library import Library
from core.library.roster.reading import read_roster
from core.library.sessions.labels import HEARD, Label, Queue
from core.library.sessions.spans import NewSpan
from core.library.sessions.tracks import Addition
from core.library.study import Study
from core.simulation.rubric import KINDS

DEMO_STUDY = "demo"
LABELS, CODER = "Random clips, labelled by the simulation", "simulation rule"
MINIMUM_HOURS = 0.5  # the earlier visits are short, to keep it small


def unfinished_demo(library: Library) -> Study | None:
    """The study to fill, created if need be. None once it has been filled, even if it was removed since."""
    if _finished_mark(library).exists():
        return None
    study = library.create_study(DEMO_STUDY, simulated=True, exist_ok=True)
    if not study.settings.simulated:
        raise HubbubError(f"This library has a real study named '{DEMO_STUDY}'. Use another --library.")
    return study


def fill_demo(library: Library, study: Study, sounds: Path | None = None) -> None:
    """Safe to run again after an interruption: the days are seeded, so intake knows the ones it has."""
    _set_up(study)
    labels: list[Label] = []
    for day in write_demo_sessions(study.uploads.folder / DEMO_STUDY, sounds):
        labels += _labels(day, _add(study, day).recordings[0].id)
    earlier = [one for one in study.label_imports.all() if one.name == LABELS]
    study.label_imports.add(LABELS, labels, replacing=earlier)
    _finished_mark(library).touch(0o600)


def _set_up(study: Study) -> None:
    study.set_daytime(study.settings.daytime_start_hour, study.settings.daytime_end_hour, MINIMUM_HOURS)
    study.visits.set(TIMETABLE)
    for name, table in ("roster", ROSTER), ("questionnaire", QUESTIONNAIRE):
        study.attributes.merge(read_roster(Path(f"simulated {name}.csv"), content=table.encode()))
    family = study.families.get(GOAL_FAMILY.name)
    set_goal(study, family, "TV", start=GOAL_START, routine="dinner", target=10, plan="TV off at the table")


def _add(study: Study, day: DemoSession) -> Session:
    wearing = day.wearing
    batch = study.intake.from_files(
        [day.path], wearing.family.name, start=wearing.start, notes=f"Simulated. {wearing.notes}"
    )
    added = study.intake.add(batch)
    if added.problems:
        raise HubbubError(" ".join(added.problems))
    (session,) = added.sessions + added.already_there
    study.spans.mark_all([NewSpan(session, SpanKind.SLEEP, *nap) for nap in _naps(day.asleep)])
    if wearing.family.wears_sensors:
        rng = np.random.default_rng([SEED, wearing.start.toordinal()])
        tracks = simulated_lena(day), simulated_heart_rate(rng, day)
        study.tracks.add([Addition(new, links_along(new.track, session.recordings)) for new in tracks])
    return session


def _naps(asleep: list[bool]) -> Iterator[tuple[int, int]]:
    for is_asleep, run in groupby(range(len(asleep)), asleep.__getitem__):
        minutes = list(run)
        if is_asleep:
            yield minutes[0] * MINUTE_S, (minutes[-1] + 1) * MINUTE_S


def _labels(day: DemoSession, recording_id: int) -> Iterator[Label]:
    """As Review would store them."""
    for onset_s, truth in day.segments.items():
        place = onset_s, onset_s + SEGMENT_S, CODER, Queue.RANDOM
        yield Label(recording_id, "chaos", str(truth.level), *place)
        yield Label(recording_id, CRYING, CRY if "cry" in truth.kinds else NO_CRY, *place)
    for onset_s, truth in day.tag_windows.items():
        # Every room has its tone, which a listener names only when there is nothing else.
        others = sorted(KINDS[kind].tag or "" for kind in truth.kinds - {"room_tone"})
        for name in filter(None, dict.fromkeys([truth.tag, *others, HEARD])):
            yield Label(recording_id, "tags", name, onset_s, onset_s + TAG_WINDOW_S, CODER, Queue.RANDOM)


def _finished_mark(library: Library) -> Path:
    return library.folders.root / "demo-was-generated"
