"""How often the corrected intervals hold the truth, in simulated studies.

    python -m benchmarks.coverage [STUDIES]

Each has 60 families in two arms, recorded at three ages for 4 to 14 hours, with 300 to 1,000 random labels.
The model errs more in one arm, with age, and in some homes. In a third of the studies the last visit has half
as many labels, as if it came in late, and in another third three families have six times as many.
"""

import sys
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from numpy.random import Generator

from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.correction import Sample
from core.analysis.estimates.findings import Findings
from core.analysis.summaries.intervals import Floats
from core.analysis.summaries.measures import LEVEL_SHARES

FAMILIES, AGES, ARMS = 60, np.array([3.0, 6, 9]), ["control", "treated"]
RECALLS = {"weak": [0.75, 0.75, 0.55, 0.46], "strong": [0.95, 0.93, 0.88, 0.85]}
MISTAKEN_FOR = np.array([[0, 0.9, 0.1, 0], [0.55, 0, 0.4, 0.05], [0.05, 0.8, 0, 0.15], [0, 0.3, 0.7, 0]])
MEASURES = {"chaos_medium_share": 2, "chaos_high_share": 3}


def shares(arm: Floats, age: Floats, home: Floats) -> Floats:
    """[sessions, levels]. About a fifth of the time is medium, and a fifteenth high."""
    louder = home - 0.25 * arm + 0.04 * (age - 6)
    odds = np.array([0.3, 0.44, 0.2, 0.06]) * np.exp(np.outer(louder, [-0.5, 0, 0.7, 1]))
    return odds / odds.sum(1, keepdims=True)


@cache
def truths(level: int) -> dict[str, float]:
    """Over all the families that could have been recruited."""
    homes, weights = np.polynomial.hermite_e.hermegauss(40)
    means = np.array(
        [
            [weights @ shares(arm, age, np.hypot(0.4, 0.2) * homes)[:, level] / weights.sum() for age in AGES]
            for arm in (0, 1)
        ]
    )
    slope = np.polyfit(AGES, means.mean(0), 1)[0]
    return {"share": means.mean(), "difference": means[1].mean() - means[0].mean(), "slope": slope}


def simulate(rng: Generator, model: str, design: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Sessions with the model's shares, and clips with `truth` and the model's answer."""
    family, age = np.tile(np.arange(FAMILIES), 3), np.repeat(AGES, FAMILIES)
    arm, count = family % 2, len(family)
    true = shares(arm, age, rng.normal(0, 0.4, FAMILIES)[family] + rng.normal(0, 0.2, count))
    worse = (1.3 - 0.6 * arm) * (1 + 0.06 * (age - 6)) * rng.uniform(0.8, 1.2, FAMILIES)[family]
    wrong = np.outer(worse, 1 - np.array(RECALLS[model])).clip(0, 0.95)[..., None]
    joint = true[..., None] * (wrong * MISTAKEN_FOR + (1 - wrong) * np.eye(4))
    seconds = 3600 * rng.uniform(4, 14, FAMILIES)[family]
    chance = seconds * (1, np.where(age == 9, 0.5, 1), np.where(family % 20 == 1, 6, 1))[design]
    session = rng.choice(count, rng.integers(300, 1001), p=chance / chance.sum())
    cell = (joint.reshape(count, 16).cumsum(1)[session] < rng.random((len(session), 1))).sum(1)
    sessions = pl.DataFrame(
        {"session_id": np.arange(count), "family": family, "start_s": age, "seconds": seconds}
        | {"arm": np.array(ARMS)[arm], "age": age}
        | dict(zip(LEVEL_SHARES, joint.sum(1).T, strict=True))
    )
    answers = dict(zip(LEVEL_SHARES, np.eye(4)[cell % 4].T, strict=True))
    clips = pl.DataFrame(
        {"session_id": session, "draw": np.arange(len(session)), "truth": cell // 4} | answers
    )
    return sessions, clips


def figures(sample: Sample) -> Iterator[tuple[str, Findings]]:
    sessions = sample.sessions.with_columns(value=sample.measure.name, at=pl.lit(""), group=pl.lit("all"))
    families = sessions.group_by("family", maintain_order=True).agg(
        pl.first("group", "at", "arm"), pl.mean("value")
    )
    of_family = dict(sessions.select("session_id", "family").rows())
    yield "share", Findings(families, ["all"], [""], (0, 1), sample, of_family)
    yield "difference", Findings(families.with_columns(group="arm"), ARMS, [""], (0, 1), sample, of_family)
    own = {session: session for session in of_family}
    yield "slope", Findings(sessions.with_columns(x="age"), ["all"], [], (0, 1), sample, own)


def run(studies: int, measures: dict[str, int] = MEASURES) -> pl.DataFrame:
    """A row for each study, measure and figure. The labels alone are corrected from a model that says 0."""
    records = []
    for seed in range(studies):
        model, design = list(RECALLS)[seed % 2], seed % 3
        sessions, clips = simulate(np.random.default_rng(seed), model, design)
        blank = dict.fromkeys(LEVEL_SHARES, 0.0)
        for name, level in measures.items():
            heard = clips.with_columns(heard=(pl.col("truth") == level).cast(float))
            sample = Sample(CORRECTABLE[name], sessions, heard)
            alone = Sample(CORRECTABLE[name], sessions.with_columns(**blank), heard.with_columns(**blank))
            for (figure, ours), (_, theirs) in zip(figures(sample), figures(alone), strict=True):
                one, other = (
                    each.means[0] if figure == "share" else each.contrasts[0] for each in (ours, theirs)
                )
                record = {"model": model, "design": design, "measure": name, "figure": figure}
                if one.corrected and other.corrected:
                    truth, (value, low, high) = truths(level)[figure], one.corrected
                    record |= {
                        "covers": low <= truth <= high,
                        "model_covers": one.model.low <= truth <= one.model.high,
                        "error": value - truth,
                        "width": high - low,
                        "width_alone": other.corrected.high - other.corrected.low,
                    }
                records.append(record)
    return pl.DataFrame(records, infer_schema_length=None)


def summary(results: pl.DataFrame, *by: str) -> pl.DataFrame:
    return (
        results.group_by(by)
        .agg(
            pl.mean("covers", "model_covers", "error", "width"),
            narrower=1 - pl.mean("width") / pl.mean("width_alone"),
            not_enough=pl.col("covers").is_null().mean(),
        )
        .sort(by)
    )


if __name__ == "__main__":
    found = run(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=160):
        for columns in ["figure"], ["figure", "measure"], ["figure", "model"], ["figure", "design"]:
            print(summary(found, *columns))
