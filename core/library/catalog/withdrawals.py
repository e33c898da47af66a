"""Withdrawals follow the audio wherever it turns up: in any study, outside one, or as a lossless copy."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from core.audio.info import AudioInfo
from core.audio.sound_print import is_distinctive, opening_print, sound_print
from core.data.records import Span, SpanKind
from core.library.catalog import schema
from core.library.catalog.database import Database
from core.models.card import Model

IDENTITY = ("content_hash", "sound_print", "opening_print")
"""Audio that agrees in any of these is the same."""


class Withdrawals:
    def __init__(self, connection: sa.Connection) -> None:
        self._by_audio: dict[str, list[sa.Row[Any]]] = defaultdict(list)
        for row in connection.execute(schema.withdrawals.select().order_by("id")):
            for key in filter(is_distinctive, (getattr(row, name) for name in IDENTITY)):
                self._by_audio[key].append(row)
        notes = connection.execute(schema.withdrawal_notes.select())
        self._notes = {(row.withdrawal_id, row.recording_id): row.note for row in notes}

    def of_recording(self, row: sa.Row[Any]) -> tuple[Span, ...]:
        """A note shows only on the recording where it was typed."""
        return self._spans((getattr(row, name) for name in IDENTITY), row.id)

    def of_file(self, info: AudioInfo, content_hash: str) -> tuple[Span, ...]:
        return self._spans((content_hash, sound_print(info), opening_print(info))) if self._by_audio else ()

    def _spans(self, identity: Iterable[str], recording_id: int = 0) -> tuple[Span, ...]:
        rows = {row.id: row for key in identity for row in self._by_audio.get(key, ())}
        return tuple(
            Span(key, SpanKind.WITHDRAWN, row.onset_s, row.offset_s, self._notes.get((key, recording_id), ""))
            for key, row in rows.items()
        )


def withdraw(
    connection: sa.Connection, recording_id: int, onset_s: float, offset_s: float, note: str
) -> None:
    columns = schema.recordings.c
    audio = connection.execute(sa.select(*columns[IDENTITY]).where(columns.id == recording_id)).one()
    withdrawal = schema.withdrawals.insert().values(**audio._asdict(), onset_s=onset_s, offset_s=offset_s)
    ids = {"withdrawal_id": connection.execute(withdrawal).lastrowid, "recording_id": recording_id}
    if note:
        connection.execute(schema.withdrawal_notes.insert().values(**ids, note=note))


def last_withdrawal(database: Database) -> int:
    return database.scalar(sa.select(sa.func.max(schema.withdrawals.c.id))) or 0


def withdrawn_models(database: Database, models: Iterable[Model]) -> list[str]:
    """The names of those that were trained on a recording before some of it was withdrawn."""
    trained = [model for model in models if model.card.trained_on_audio]
    if not trained:
        return []
    with database.read() as connection:
        withdrawals = Withdrawals(connection)
        audio = sa.union(
            *(sa.select(*table.c[IDENTITY]) for table in (schema.recordings, schema.withdrawals))
        )
        latest = {
            row.content_hash: max(span.id for span in spans)
            for row in connection.execute(audio)
            if (spans := withdrawals._spans(row))
        }
    return [
        model.name
        for model in trained
        if any(latest.get(key, 0) > model.card.withdrawals_known for key in model.card.trained_on_audio)
    ]
