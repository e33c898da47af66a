"""Studies in which the truth is known for every segment, and the model errs in a known way."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from core.data.records import Session
from core.library.sessions.labels import Label, Queue
from tests.scores import MORNING, add_scored

SEGMENTS = 720


class Day(NamedTuple):
    session: Session
    truth: np.ndarray
    scored: np.ndarray


def add_day(study, rng, family, missed=0.5, visit=0, shares=(0.3, 0.4, 0.2, 0.1), **details):
    """An hour in which the model calls the share `missed` of medium chaos low."""
    truth = rng.choice(4, SEGMENTS, p=shares)
    scored = np.where((truth == 2) & (rng.random(SEGMENTS) < missed), 1, truth)
    start = details.pop("start", MORNING) + timedelta(90 * visit)
    session = add_scored(study, scored, start, family, attributes={"visit": str(visit + 1)}, **details)
    return Day(session, truth, scored)


def label_at_random(study, rng, days, count, queue=Queue.RANDOM, coder="simulated"):
    """Returns the (day, segment) of each clip."""
    drawn = rng.choice(len(days) * SEGMENTS, count, replace=False).tolist()
    places = [(days[one // SEGMENTS], one % SEGMENTS) for one in drawn]
    study.labels.add(
        Label(day.session.recordings[0].id, "chaos", str(day.truth[at]), 5 * at, 5 * at + 5, coder, queue)
        for day, at in places
    )
    return places
