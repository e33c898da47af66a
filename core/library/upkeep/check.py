"""Verifies all that a library stores, and repairs what can be made again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import sqlalchemy as sa

from core.checksum import sha256_of
from core.data.records import Recording, Session
from core.errors import HubbubError
from core.files import file_version
from core.library.access.gate import Gate
from core.library.catalog import schema
from core.library.catalog.frozen import stored_freezes, unpacked
from core.library.catalog.track_store import require_intact
from core.library.derived.hourly_sums import refresh_hourly_sums
from core.library.derived.results import Results
from core.library.derived.tables import damaged_tables
from core.library.jobs import STOPPED, UNFINISHED, Jobs
from core.library.library import Library
from core.models.card import ModelSet
from core.progress import Progress, no_progress


@dataclass(frozen=True)
class Finding:
    text: str
    is_damage: bool = True  # audio that is simply gone is not: results outlive it
    mend: Callable[[], str] | None = None  # returns what was done


def check(library: Library, progress: Progress = no_progress) -> list[Finding]:
    """Changes nothing. A damaged catalog raises, as nothing else can be judged without it."""
    library.database.verify()
    findings, studies = list(_models(library)), [library.gate(name) for name in library.study_names()]
    findings += _freezes(library)
    total, done = sum(len(gate.sessions()) for gate in studies), 0
    for gate in studies:
        try:
            models = gate.models
        except HubbubError as error:
            models = None
            findings.append(Finding(f"Study '{gate.name}' cannot be scored or shown. {error}"))
        checker = _SessionChecker(gate, models)
        for session in gate.sessions():
            findings += checker.findings(session)
            progress((done := done + 1) / total)
    return findings


def repair(library: Library, findings: list[Finding]) -> list[Finding]:
    """Returns the findings as they stand afterwards. Nothing is deleted that cannot be made again."""
    after = [Finding(f"{one.text} {one.mend()}", is_damage=False) if one.mend else one for one in findings]
    library.seal_older_files()
    return after


def _models(library: Library) -> Iterator[Finding]:
    yield from map(Finding, library.registry.damaged().values())
    for model in library.registry.installed().values():
        for name in model.damaged_weights():
            yield Finding(
                f"Model '{model.name}': {model.folder / name} is missing or damaged. "
                "Copy it from a backup, or install it again."
            )


def _freezes(library: Library) -> Iterator[Finding]:
    with library.database.read() as connection:
        for freeze in stored_freezes(connection):
            try:
                with unpacked(connection, freeze):
                    pass
            except HubbubError as error:
                yield Finding(str(error))


class _SessionChecker:
    def __init__(self, gate: Gate, models: ModelSet | None) -> None:
        self._gate, self._models, self._checksum = gate, models, cache(_checksum_if_readable)
        self._with_job = {job.session.id for job in Jobs(gate).all(*UNFINISHED, *STOPPED) if job.session}
        rows = gate.store.database.rows(sa.select(schema.recordings.c.id, schema.recordings.c.file_version))
        self._file_versions = {row.id: row.file_version for row in rows}

    def findings(self, session: Session) -> Iterator[Finding]:
        where = f"Study '{self._gate.name}', session '{session.title}'"
        for recording in session.recordings:
            yield from self._audio(recording, where)
        yield from self._scores(session, where)
        for track in session.tracks:
            try:
                require_intact(track, session, self._gate.store.folders)
            except HubbubError as error:
                yield Finding(f"Study '{self._gate.name}': {error}")
        if paths := damaged_tables(self._gate.store.folders.derived(session.id)):
            yield Finding(f"{where}: a derived table is damaged.", mend=partial(self._redo, session, paths))

    def _audio(self, recording: Recording, where: str) -> Iterator[Finding]:
        if not recording.path.is_file():
            yield Finding(f"{where}: the audio {recording.path} is not there, so it cannot be heard.", False)
            return
        # Server files may come to terabytes, so only one that was touched is read.
        is_due = recording.in_library or file_version(recording.path) != self._file_versions.get(recording.id)
        if is_due and not self._is_intact(recording):
            yield Finding(
                f"{where}: the audio {recording.path} is damaged, or was replaced. Put the original back."
            )

    def _scores(self, session: Session, where: str) -> Iterator[Finding]:
        is_damaged = False
        for recording in session.recordings:
            scores = self._gate.store.scores[recording.content_hash]
            if paths := [scores.path(key) for key in scores.stored_keys() if not scores.is_intact(key)]:
                is_damaged = True
                text = f"{where}: the scores of {recording.name} are damaged ({', '.join(map(str, paths))})."
                yield self._to_score_again(text, session, [recording], paths)
        if is_damaged or not self._models or session.id in self._with_job:
            return
        if lacking := Results(self._gate).unscored_recordings(session, self._models):
            names = ", ".join(recording.name for recording in lacking)
            yield self._to_score_again(f"{where}: the scores of {names} are missing.", session, lacking, [])

    def _to_score_again(
        self, text: str, session: Session, recordings: list[Recording], paths: list[Path]
    ) -> Finding:
        if all(map(self._is_intact, recordings)):
            return Finding(text, mend=partial(self._redo, session, paths))
        return Finding(
            f"{text} They cannot be made again without the audio. "
            "Copy them from a backup, relink the audio, or delete the session."
        )

    def _redo(self, session: Session, damaged: list[Path]) -> str:
        for path in damaged:
            path.unlink(missing_ok=True)
        if self._models is None:
            return "Removed, to be made again."
        if Results(self._gate).is_scored(session, self._models):
            refresh_hourly_sums(self._gate, session.id)
            return "Removed, to be made again when it is needed."
        Jobs(self._gate).queue_scoring([session], self._models)
        return "Queued for scoring: run `hubbub work`, or start the dashboard."

    def _is_intact(self, recording: Recording) -> bool:
        return self._checksum(recording.path) == recording.content_hash


def _checksum_if_readable(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:
        return None
