"""How sessions and deletions are described, the same on pages and in commands."""

from core.data.names import printable
from core.data.records import Session
from core.formats.clock import SOURCE_WORDS
from core.library.jobs import State
from core.library.sessions.removal import Remains
from core.library.study import Study
from core.wording import spoken_duration

_UNSCORED = {State.WAITING: "Waiting", State.RUNNING: "Scoring", State.FAILED: "Failed"}


def start_text(session: Session) -> str:
    return f"{session.local_start:%a %Y-%m-%d %H:%M:%S %Z}" if session.local_start else "Unknown"


def session_row(session: Session) -> dict[str, str]:
    paused_s = session.elapsed_s - session.recorded_s
    return {
        "Family": session.family.name,
        "Session": session.name,
        "Start": start_text(session),
        "Start from": SOURCE_WORDS[session.start_source] if session.start else "",
        "Recorded": spoken_duration(session.recorded_s)
        + (f", paused {spoken_duration(paused_s)}" if paused_s >= 1 else ""),
        "Files": files_text([recording.name for recording in session.recordings]),
    }


def files_text(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} files, {names[0]} to {names[-1]}"


def session_line(session: Session) -> str:
    row = session_row(session)
    start = f"starts {row['Start']} ({row['Start from']})" if session.start else "start unknown"
    return f"{session.title}, {start}, {row['Recorded']}, from {row['Files']}"


def statuses(study: Study, sessions: list[Session]) -> dict[int, str]:
    models = study.models
    pending = {job.session.id: _UNSCORED[job.state] for job in study.jobs.all(*_UNSCORED) if job.session}
    return {
        one.id: "Scored" if study.results.is_scored(one, models) else pending.get(one.id, "Not scored")
        for one in sessions
    }


def remains_lines(remains: Remains) -> list[str]:
    lines = [
        f"Still on the server, as Hubbub never deletes such files: {path}" for path in remains.server_files
    ]
    lines += [
        f"Model {name} was trained on this audio. Remove it or train it again." for name in remains.models
    ]
    lines += [
        f"It is gone from the freeze '{name}' too, whose exports now say so." for name in remains.freezes
    ]
    if remains.other_studies:
        lines.append(f"The same audio and its scores are in other studies ({remains.other_studies}).")
    return [*map(printable, lines), "Earlier backups and exports are not changed."]
