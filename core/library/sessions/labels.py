"""What people heard in a study's recordings, stored as intervals."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from core.data.names import clean_name
from core.data.records import Session, SpanKind
from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, NO_CRY, TAGS, Question
from core.errors import AccessError, HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema


class Queue(StrEnum):
    """How a clip came to be labelled."""

    RANDOM = "random"
    CONTINUOUS = "continuous"
    CANDIDATES = "candidates"
    UNCERTAIN = "uncertain"
    SELECTED = "selected"  # imported, and chosen for what it holds


UNFILTERED = (Queue.RANDOM, Queue.CONTINUOUS)
"""Only these say how a model does on an ordinary day: Khante's "unfiltered" set."""

HEARD = "heard"
"""A label for a stretch that was annotated throughout: a sound not marked there is absent.

`heard:tv` says so of one sound alone.
"""
_ALLOWED = {
    "chaos": {*TASKS["chaos"].labels},
    "tags": {*TAGS, HEARD, *(f"{HEARD}:{tag}" for tag in TAGS)},
    CRYING: {CRY, NO_CRY, HEARD},
}


class Label(NamedTuple):
    """Seconds count from the start of the recording."""

    recording_id: int
    task: Question
    label: str
    onset_s: float
    offset_s: float
    coder: str
    queue: Queue


COLUMNS = pl.Schema(
    {
        "id": pl.Int64(),
        "recording_id": pl.Int64(),
        "task": pl.String(),
        "label": pl.String(),
        "onset_s": pl.Float64(),
        "offset_s": pl.Float64(),
        "coder": pl.String(),
        "queue": pl.String(),
        "import_id": pl.Int64(),  # null for the Review page
        "created_at": pl.Datetime("us", "UTC"),
    }
)
_PLACES = pl.Schema(
    {
        "recording_id": pl.Int64,
        "session_id": pl.Int64,
        "family": pl.String,
        "content_hash": pl.String,
        "duration_s": pl.Float64,
        "usable_onset_s": pl.Float64,
        "usable_offset_s": pl.Float64,
    }
)


@dataclass
class Labels:
    _gate: Gate

    def add(self, labels: Iterable[Label]) -> list[int]:
        """Store all or none, and return the new ids. A label that is there already is passed over.

        What lies in withdrawn time is not stored. Labels from a file go to `LabelImports`.
        """
        self._gate.require(Permission.LABEL)
        labels = self.storable(labels)
        if not labels:
            return []
        with self._gate.write("labelled", self._describe(labels[0]), revise=False) as connection:
            return _insert_new(connection, labels)

    def undo(self, ids: Iterable[int]) -> None:
        """Take back one's own labels from the Review page."""
        self._gate.require(Permission.LABEL)
        with self._gate.write("removed labels", "their last label", revise=False) as connection:
            connection.execute(schema.labels.delete().where(self._own(ids)))

    def relabel(self, ids: Sequence[int], names: Sequence[str]) -> None:
        """Put these labels in place of one's own on a clip from the Review page."""
        self._gate.require(Permission.LABEL)
        query = sa.select(*(schema.labels.c[name] for name in Label._fields)).where(self._own(ids))
        with self._gate.store.database.read() as connection:
            row = connection.execute(query).first()
        labels = self.storable(Label(*row)._replace(label=name) for name in names) if row else []
        if not labels:
            raise HubbubError("That label has been changed or removed meanwhile. Choose the clip again.")
        with self._gate.write("labelled", self._describe(labels[0]), revise=False) as connection:
            connection.execute(schema.labels.delete().where(self._own(ids)))
            _insert_new(connection, labels)

    def table(self, task: Question | None = None) -> pl.DataFrame:
        """COLUMNS with `session_id` and `family`, oldest first, cut so that none is excluded or withdrawn."""
        return self.in_stretches(task).select(*COLUMNS, "session_id", "family")

    def in_stretches(self, task: Question | None = None) -> pl.DataFrame:
        """With the usable stretch that holds each label."""
        self._gate.require(Permission.BROWSE)
        labels = self._stored().filter(task=task) if task else self._stored()
        labels = labels.unique(Label._fields, keep="first")  # imports may share some
        labelled = set(labels["recording_id"].unique())
        sessions = (
            session
            for session in self._gate.snapshot.sessions.values()
            if any(part.recording.id in labelled for part in session.parts)
        )
        return (
            labels.join(usable_stretches(sessions), on="recording_id")
            .with_columns(
                pl.max_horizontal("onset_s", "usable_onset_s"),
                pl.min_horizontal("offset_s", "usable_offset_s"),
            )
            .filter(pl.col("onset_s") < pl.col("offset_s"))
            .sort("id", "onset_s")
        )

    def cached[Value](self, name: Hashable, compute: Callable[[], Value]) -> Value:
        """Keeps what was worked out from the labels, until they or the catalog change."""
        self._gate.require(Permission.BROWSE)
        store = self._gate.store
        with store.database.read() as connection:  # a key press on the Review page leaves the revision alone
            state = connection.execute(sa.select(sa.func.count(), sa.func.max(schema.labels.c.id))).one()
        return store.cache.get((name, self._gate.id), (store.database.revision, *state), compute)

    @property
    def _in_study(self) -> sa.ColumnElement[bool]:
        recordings = schema.recordings.c
        own = sa.select(recordings.id).where(recordings.study_id == self._gate.id)
        return schema.labels.c.recording_id.in_(own)

    def _stored(self) -> pl.DataFrame:
        """Labels never change and ids are never reused, so only new ones are read, unless some are gone."""
        stored, cache, key = schema.labels.c, self._gate.store.cache, ("labels", self._gate.id)
        if (labels := cache.last(key)) is None:
            labels = COLUMNS.to_frame()
        query = sa.select(*(stored[name] for name in COLUMNS)).where(self._in_study)
        with self._gate.store.database.read() as connection:
            last_id = labels["id"].to_numpy().max(initial=0).item()
            count = sa.select(sa.func.count(stored.id)).where(self._in_study, stored.id <= last_id)
            if connection.scalar(count) != len(labels):
                labels, last_id = labels.clear(), 0
            rows = [tuple(row) for row in connection.execute(query.where(stored.id > last_id))]
        labels = pl.concat([labels, pl.DataFrame(rows, COLUMNS, orient="row")], rechunk=True)
        cache.put(key, None, labels)
        return labels

    def _own(self, ids: Iterable[int]) -> sa.ColumnElement[bool]:
        stored = schema.labels.c
        is_own = (stored.coder == self._gate.user.name) & stored.import_id.is_(None)
        return stored.id.in_(list(ids)) & is_own & self._in_study

    def storable(self, labels: Iterable[Label]) -> list[Label]:
        """Tidied, without repeats, and cut around withdrawn time."""
        recordings = {
            part.recording.id: part.recording for one in self._gate.sessions() for part in one.parts
        }
        labels = list(labels)
        checked: dict[Label, None] = {}
        coders = {coder: clean_name(coder, "coder") for coder in {label.coder for label in labels}}
        for label in labels:
            if (recording := recordings.get(label.recording_id)) is None:
                raise AccessError("There is no such recording for you in this study.")
            if label.label not in _ALLOWED.get(label.task, ()):
                raise HubbubError(f"'{label.label}' is not a label for {label.task}.")
            offset_s = min(label.offset_s, recording.duration_s)
            if not 0 <= label.onset_s < offset_s:
                raise HubbubError(
                    f"A label from {label.onset_s:g} s to {label.offset_s:g} s does not lie in "
                    f"{recording.name}, which lasts {recording.duration_s:g} s. Check its times."
                )
            tidy = label._replace(coder=coders[label.coder], queue=Queue(label.queue))
            for first_s, last_s in recording.without(label.onset_s, offset_s, SpanKind.WITHDRAWN):
                checked[tidy._replace(onset_s=first_s, offset_s=last_s)] = None
        return list(checked)

    def _describe(self, label: Label) -> str:
        return next(
            session.describe(label.onset_s + part.shift_s, label.offset_s + part.shift_s)
            for session in self._gate.sessions()
            for part in session.parts
            if part.recording.id == label.recording_id
        )


def _insert_new(connection: sa.Connection, labels: list[Label]) -> list[int]:
    stored = schema.labels.c
    same = sa.select(*(stored[name] for name in Label._fields)).where(
        stored.coder.in_({label.coder for label in labels}),
        stored.recording_id.in_({label.recording_id for label in labels}),
        stored.import_id.is_(None),
    )
    known = {tuple(row) for row in connection.execute(same)}
    last_id = connection.scalar(sa.select(sa.func.max(stored.id))) or 0
    if new := [label._asdict() for label in labels if label not in known]:
        connection.execute(schema.labels.insert(), new)
    return list(connection.scalars(sa.select(stored.id).where(stored.id > last_id)))


def usable_stretches(sessions: Iterable[Session]) -> pl.DataFrame:
    """A row for each stretch of a recording that counts in a session."""
    rows = []
    for session in sessions:
        for recording in session.recordings:
            place = (recording.id, session.id, session.family.name, recording.content_hash)
            for stretch in _joined(session, recording.id):
                rows += [
                    (*place, recording.duration_s, *usable) for usable in session.usable(recording, *stretch)
                ]
    return pl.DataFrame(rows, schema=_PLACES, orient="row")


def _joined(session: Session, recording_id: int) -> list[tuple[float, float]]:
    """A recorder's pause leaves no gap in its file, so parts that touch there count as one."""
    joined: list[tuple[float, float]] = []
    spans = sorted(
        (part.onset_s, part.offset_s) for part in session.parts if part.recording.id == recording_id
    )
    for onset_s, offset_s in spans:
        if joined and onset_s <= joined[-1][1]:
            onset_s = joined.pop()[0]
        joined.append((onset_s, offset_s))
    return joined
