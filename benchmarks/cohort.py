"""A large library, made in seconds: a few generated days of scores, shared between many sessions."""

import os
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import soundfile

from core.audio.chunk import GRID_S
from core.data.tasks import LABEL_TASKS, TASKS
from core.data.visits import Timetable, Unit, Visit
from core.data.vocabulary import CRY, CRYING, NO_CRY, SEGMENT_S, TAGS
from core.library.catalog import schema
from core.library.derived.episodes import greatest_episodes, stored_episodes
from core.library.derived.flags import flags_record
from core.library.derived.hourly_sums import refresh_hourly_sums, stored_sums
from core.library.derived.onsets import onset_sums, stored_onset_sums
from core.library.derived.predictions import stored_predictions
from core.library.library import Library
from core.library.sessions.labels import HEARD, Label, Queue
from core.library.study import Study
from tests.owner import library_of
from tests.scores import insert_session, write_scores

HOURS, RATE_HZ, KINDS_OF_DAY = 16, 16_000, 16
FIRST_WEEK, MOST_VISITS = 12, 10  # a visit for each session, by age; any further ones belong to none
LABELS_EACH = 5  # for each family and task
FIRST_START = datetime(2026, 3, 16, 7, 12, 21)  # the days that follow have no clock change
NAPS_S = ((9_000.0, 13_500.0), (26_000.0, 30_000.0), (48_000.0, HOURS * 3600.0))


def build_cohort(folder: Path, families: int, sessions_each: int) -> Study:
    study, rng = Library(folder / "library").create_study("main", simulated=True), np.random.default_rng(0)
    for kind in range(KINDS_OF_DAY):
        _write_day(study, f"kind-{kind}", rng)
    audio, scores = silent_wav(folder / "day.wav", HOURS * 3600), library_of(study).scores
    for number in range(families):
        about = {
            "site": f"Site {number % 3 + 1}",
            "chaos_score": str(rng.integers(15, 45)),
            "arm": ("control", "coaching")[number % 2],
            "birth_date": str(FIRST_START.date() - timedelta(7 * FIRST_WEEK + number % 5 - (number + 1) % 7)),
            "mother_name": f"Mother {number + 1}",
        }
        study.families.create(f"F{number + 1:03}", "America/Chicago", about)
    weeks = range(FIRST_WEEK, FIRST_WEEK + sessions_each)
    study.visits.set(
        Timetable(visits=tuple(Visit("", week, Unit.WEEKS, 2, 4) for week in weeks[:MOST_VISITS]))
    )
    kinds, known = {}, study.families.all()
    with library_of(study).database.write() as connection:
        for family in known:
            usual = rng.integers(KINDS_OF_DAY)
            for visit in range(sessions_each):
                name, kind = f"{family.name}-{visit + 1}", (usual + rng.integers(4)) % KINDS_OF_DAY
                scores[name].folder.mkdir()
                for path in scores[f"kind-{kind}"].folder.iterdir():
                    os.link(path, scores[name].folder / path.name)
                start = FIRST_START + timedelta(7 * visit + family.id % 7)
                kinds[insert_session(connection, study, family, name, HOURS * 3600, start, name, audio)] = (
                    kind
                )
        naps = [
            {"recording_id": row.id, "kind": "sleep", "onset_s": onset_s, "offset_s": offset_s}
            for row in connection.execute(schema.recordings.select())
            for onset_s, offset_s in NAPS_S
        ]
        connection.execute(schema.spans.insert(), naps)
    _sum_hours(study, kinds)
    _label(study, kinds, rng)
    return study


def _label(study: Study, kinds: dict[int, int], rng: np.random.Generator) -> None:
    """Random clips from all sessions, with random answers. Days of one kind share their predictions."""
    labels, sessions, models, briefs = [], study.sessions.all(), study.models, {}
    for task in LABEL_TASKS:
        drawn = Counter(rng.integers(len(sessions), size=LABELS_EACH * len(study.families.all())).tolist())
        for index, count in drawn.items():
            session, recording_id = sessions[index], sessions[index].recordings[0].id
            if (key := (kinds[session.id], task)) not in briefs:
                briefs[key] = session.start, study.predictions.of(session, models, task)
            start, table = briefs[key]
            days = (session.start - start).days
            moved = table.with_columns(
                pl.col("hour") + 24 * days, pl.col("day") + days, recording_id=pl.lit(recording_id, pl.Int64)
            )
            stored_predictions(library_of(study), session, models, task).store(moved)
            questions = {task: TASKS[task].labels} | (
                {CRYING: (CRY, NO_CRY)} if TASKS[task].asks_crying else {}
            )
            for onset_s in rng.choice(range(0, HOURS * 3600, GRID_S), count, replace=False).tolist():
                place = onset_s, onset_s + TASKS[task].window_s, "at random", Queue.RANDOM
                answers = [(question, str(rng.choice(names))) for question, names in questions.items()]
                answers += [(task, HEARD)] * TASKS[task].classes_overlap
                labels += [Label(recording_id, *answer, *place) for answer in answers]
    study.label_imports.add("benchmark", labels)


def _sum_hours(study: Study, kinds: dict[int, int]) -> None:
    """As the worker does after scoring. Days of one kind differ only in their date, so one stands for all."""
    models, summed, gate = study.models, {}, library_of(study).gate(study.name)
    onsets = {}
    for session in study.sessions.all():
        stored = stored_sums(library_of(study), session, models, {})
        if kinds[session.id] not in summed:
            refresh_hourly_sums(gate, session.id)
            onsets[kinds[session.id]] = onset_sums(library_of(study), session, models, {})
            episodes = greatest_episodes(library_of(study), session, models)
            summed[kinds[session.id]] = session.start, stored.get(lambda: None), episodes
        start, table, episodes = summed[kinds[session.id]]
        later_s = int((session.start - start).total_seconds())
        moved = episodes.with_columns(pl.col("utc_time") + (session.start - start))
        stored_episodes(library_of(study), session, models).store(moved)
        stored.store(table.with_columns(pl.col("start_s") + later_s, session_id=pl.lit(session.id, pl.Int64)))
        stored_onset_sums(library_of(study), session, models, {}).store(onsets[kinds[session.id]])
        flags_record(library_of(study).gate(study.name), session, models).store(pl.DataFrame())


def _write_day(study: Study, name: str, rng: np.random.Generator) -> None:
    """Levels that hold for minutes, with a classifier's flicker on top, and sounds that come and go."""
    count = HOURS * 3600 // SEGMENT_S
    levels = np.repeat(rng.choice(4, count, p=rng.dirichlet([12, 20, 12, 3])), rng.geometric(1 / 30, count))[
        :count
    ]
    levels = np.where(rng.random(count) < 0.15, (levels + rng.choice([-1, 1], count)).clip(0, 3), levels)
    sounds = {
        sound: np.cumsum(rng.exponential([rng.uniform(200, 1500), 90], (400, 2))).reshape(-1, 2)
        for sound in (*TAGS, "cry")
    }
    write_scores(study, name, levels, -58 + 9 * levels + rng.normal(0, 6, count), sounds)


def silent_wav(path: Path, seconds: int) -> Path:
    """A WAV file of full length that takes no disk space."""
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        file.truncate(seconds * RATE_HZ)
    return path
