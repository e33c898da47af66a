"""Fills the demo study through the same intake as real recordings. Scoring is left to the worker."""

from collections.abc import Iterator
from pathlib import Path

from core.data.records import SpanKind
from core.demo.days import DemoSession, write_demo_sessions
from core.errors import HubbubError
from core.library.library import Library
from core.library.sessions.labels import HEARD, Label, Queue
from core.library.study import Study

DEMO_STUDY = "demo"
CODER = "simulation rule"
MINIMUM_HOURS = 0.5  # most of its sessions are short, to keep it small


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
    study.set_daytime(study.settings.daytime_start_hour, study.settings.daytime_end_hour, MINIMUM_HOURS)
    labels: list[Label] = []
    for day in write_demo_sessions(study.uploads.folder / DEMO_STUDY, sounds):
        batch = study.intake.from_files(
            [day.path],
            day.family,
            start=day.start,
            timezone=day.timezone,
            notes=day.notes,
            attributes=day.attributes,
            family_attributes=day.family_attributes,
        )
        added = study.intake.add(batch)
        if added.problems:
            raise HubbubError(" ".join(added.problems))
        for session in added.sessions:
            for onset_s, offset_s in day.sleep:
                study.spans.mark(session, SpanKind.SLEEP, onset_s, offset_s)
            labels += _labels(day, session.recordings[0].id)
    study.label_imports.add("Demo labels (made by rule)", labels)
    _finished_mark(library).touch(0o600)


def _labels(day: DemoSession, recording_id: int) -> Iterator[Label]:
    for one in day.chaos_labels:
        yield Label(recording_id, "chaos", one.label, one.onset_s, one.offset_s, CODER, Queue.CONTINUOUS)
        if day.tag_labels:  # both tasks are labelled over the same stretches
            yield Label(recording_id, "tags", HEARD, one.onset_s, one.offset_s, CODER, Queue.CONTINUOUS)
    for one in day.tag_labels:
        yield Label(recording_id, "tags", one.label, one.onset_s, one.offset_s, CODER, Queue.CONTINUOUS)


def _finished_mark(library: Library) -> Path:
    return library.folders.root / "demo-was-generated"
