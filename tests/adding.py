"""What the tests of adding recordings share."""

from datetime import datetime

CHICAGO = "America/Chicago"
NINE = datetime(2026, 3, 7, 9)
PAUSED = [("2026-03-07T15:00:00", 0, 5), ("2026-03-07T15:10:00", 5, 12)]


def add(study, paths, family="007", **details):
    return study.intake.add(study.intake.from_files(paths, family, **{"timezone": CHICAGO} | details))


def layout(session):
    return [(part.recording.name, part.onset_s, part.offset_s, part.elapsed_s) for part in session.parts]


def names(added):
    return [[recording.name for recording in session.recordings] for session in added.sessions]
