"""Studies whose scores are written by hand, so that every measure can be worked out on paper."""

import secrets
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from core.data.vocabulary import LEVEL_COLUMNS, SEGMENT_S, TAG_WINDOW_S, TAGS
from core.files import file_version
from core.formats.clock import to_utc
from core.library.catalog import schema
from core.scoring.detector import EVIDENCE_SCHEMA
from core.scoring.signals import SIGNALS_KEY
from tests.owner import library_of

MORNING = datetime(2026, 3, 2, 9, 0)


def runs(*pairs):
    """A level for each segment, from (level, minutes) pairs."""
    return np.concatenate([np.full(round(minutes * 60 / SEGMENT_S), level) for level, minutes in pairs])


def write_scores(study, content_hash, levels, dbfs=None, sounds=None, duration_s=None):
    """`sounds` gives (onset_s, offset_s) stretches by tag or "cry". By default volume follows the level."""
    levels, sounds, models = np.asarray(levels), sounds or {}, study.models
    duration_s = duration_s or len(levels) * SEGMENT_S
    dbfs = np.asarray(-60 + 12 * levels if dbfs is None else dbfs, np.float32)

    def windows(window_s):
        onset_s = np.arange(0, duration_s, window_s, dtype=float)
        return pl.DataFrame({"onset_s": onset_s, "offset_s": np.minimum(onset_s + window_s, duration_s)})

    def heard(name, table):
        edges = np.ravel(sounds.get(name, []))
        return np.searchsorted(edges, table["onset_s"].to_numpy(), side="right") % 2 == 1

    segments, tags = windows(SEGMENT_S), windows(TAG_WINDOW_S)
    rms, cry = 10 ** (dbfs / 20), models.events.card.detector.cry[0]
    signals = {
        "level_dbfs": dbfs,
        "peak_dbfs": dbfs + 9,
        "rms_mean": rms,
        "rms_max": rms,
        "clipped_share": 0 * rms,
    }
    chances = {
        name: np.where(levels == level, 0.7, 0.1).astype(np.float32)
        for level, name in enumerate(LEVEL_COLUMNS)
    }
    evidence = [([cry] if crying else [], None, None) for crying in heard("cry", segments)]
    scores = library_of(study).scores[content_hash]
    scores.write(SIGNALS_KEY, segments.with_columns(**signals, digital_silence=False))
    scores.write(models.chaos.cache_key, segments.with_columns(**chances))
    scores.write(
        models.events.cache_key, segments.hstack(pl.DataFrame(evidence, EVIDENCE_SCHEMA, orient="row"))
    )
    present = {tag: np.where(heard(tag, tags), 0.98, 0.02).astype(np.float32) for tag in TAGS}
    scores.write(models.tags.cache_key, tags.with_columns(**present))
    return duration_s


def insert_session(
    connection, study, family, content_hash, duration_s, start, name, path=None, parts=None, **details
):
    """`start` is on the family's clock. `parts` are (onset_s, offset_s, elapsed_s)."""
    recording = {
        "study_id": study.id,
        "content_hash": content_hash,
        "name": f"{name}.wav",
        "duration_s": duration_s,
    }
    recording["path"] = str(
        path or library_of(study).folders.root.parent / "server-folder" / f"{content_hash}.wav"
    )
    if path:  # its sound stands for the made-up checksum
        recording["file_version"] = file_version(path)
    recording_id = connection.execute(schema.recordings.insert(), recording).lastrowid
    session = {
        "family_id": family.id,
        "name": name,
        "start_source": "person" if start else "unknown",
        **details,
    }
    session_id = connection.execute(schema.sessions.insert(), session).lastrowid
    for position, (onset_s, offset_s, elapsed_s) in enumerate(parts or [(0, None, 0)]):
        part = {"session_id": session_id, "recording_id": recording_id, "position": position}
        begins = start and to_utc(start, family.zone) + timedelta(seconds=elapsed_s)
        connection.execute(
            schema.parts.insert(), part | {"onset_s": onset_s, "offset_s": offset_s, "start": begins}
        )
    return session_id


def add_scored(
    study, levels, start=MORNING, family="A", *, zone="America/Chicago", about=None, dbfs=None, sounds=None,
    duration_s=None, name="day", **details,
):  # fmt: skip
    """`about` is a new family's attributes. `details` are `path`, `parts`, `attributes` and `notes`."""
    family = study.families.find(family) or study.families.create(family, zone, about)
    content_hash = secrets.token_hex(32)
    duration_s = write_scores(study, content_hash, levels, dbfs, sounds, duration_s)
    with library_of(study).database.write() as connection:
        session_id = insert_session(
            connection, study, family, content_hash, duration_s, start, name, **details
        )
    return study.sessions.get(session_id)
