"""Measures of order in time, taken over the smoothed levels of half-minute epochs and never across a gap."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.data.measures import HIGHEST_CALM_LEVEL, LEVEL_WORDS
from core.data.vocabulary import EPOCH_S, LEVELS
from core.library.derived.period_sums import GAP, HOUR_S

LONGEST_SESSION_S = 10**8  # so a smaller `start_s` is the elapsed time of a session without a start
_EPOCH_MIN = EPOCH_S / 60


def sequence_measures(hours: pl.DataFrame, groups: int) -> pl.DataFrame:
    """A row for each `group` number of the hourly sums, from 0."""
    epochs, group, start_s, joined = _in_order(hours)
    width, kinds = epochs.shape[1], len(LEVELS)

    first, length, level, follows = _runs(epochs, joined)
    cell = group[first // width] * kinds + level
    bouts = np.bincount(cell, minlength=groups * kinds).reshape(groups, kinds)
    in_bouts = np.bincount(cell, length, groups * kinds).reshape(groups, kinds)
    step = cell[follows - 1] * kinds + level[follows]
    steps = np.bincount(step, minlength=groups * kinds**2).reshape(groups, kinds, kinds)
    changes = steps.sum(axis=(1, 2))
    steps[:, LEVELS, LEVELS] = in_bouts - bouts

    calm = np.where(epochs > HIGHEST_CALM_LEVEL, GAP, np.minimum(epochs, 0))
    first, length, _, _ = _runs(calm, joined)
    row = first // width
    longest = _longest(group[row], length, start_s[row] + first % width * EPOCH_S)

    with np.errstate(divide="ignore", invalid="ignore"):
        total = steps.sum(axis=(1, 2))
        surprise = np.log2(steps.sum(axis=2, keepdims=True) / steps)
        columns = {
            "group": np.arange(groups),
            "epochs": in_bouts.sum(axis=1).astype(int),
            "entropy_rate_bits": np.nansum(steps * surprise, axis=(1, 2)) / total,
            "changes_per_hour": changes / (total * EPOCH_S / HOUR_S),
        }
        for level_, word in enumerate(LEVEL_WORDS):
            columns[f"{word}_bouts"] = bouts[:, level_]
            columns[f"{word}_bout_mean_min"] = in_bouts[:, level_] / bouts[:, level_] * _EPOCH_MIN
            columns |= {f"{word}_to_{to}": steps[:, level_, index] for index, to in enumerate(LEVEL_WORDS)}
    return (
        pl.DataFrame(columns)
        .fill_nan(None)
        .join(longest, on="group", how="left", maintain_order="left")
        .with_columns(pl.col("longest_calm_min").fill_null(0))
        .with_columns(pl.when(pl.col("epochs") > 0).then(pl.exclude("group", "epochs")).name.keep())
    )


def _longest(group: NDArray[np.int64], length: NDArray[np.int64], start_s: NDArray[np.int64]) -> pl.DataFrame:
    runs = pl.DataFrame({"group": group, "length": length, "start_s": start_s})
    at_s = pl.col("longest_calm_utc")
    return (
        runs.group_by("group")
        .agg(
            longest_calm_min=pl.max("length") * _EPOCH_MIN,
            longest_calm_utc=pl.col("start_s").get(pl.col("length").arg_max()),
        )
        .with_columns(
            longest_calm_utc=pl.when(at_s > LONGEST_SESSION_S).then(
                pl.from_epoch(at_s).cast(pl.Datetime("us", "UTC"))
            )
        )
    )


def _in_order(
    hours: pl.DataFrame,
) -> tuple[NDArray[np.int8], NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """A row of epochs per hour, its group, its start, and whether it directly follows the row before."""
    # Each family has a clock of its own, and so has each session whose start is unknown.
    hours = (
        hours.select("group", "family", "undated_session", "start_s", "epochs")
        .sort("group", "family", "undated_session", "start_s")
        .with_columns(clock=pl.struct("group", "family", "undated_session").rle_id())
    )
    clock, start_s, group = (
        hours[name].to_numpy().astype(np.int64) for name in ("clock", "start_s", "group")
    )
    epochs = hours["epochs"].to_numpy().copy()
    same_clock, step_s = np.diff(clock, prepend=-1) == 0, np.diff(start_s, prepend=0)
    repeated = same_clock & (step_s == 0)  # an hour in which one session ends and the next begins
    for row in np.flatnonzero(repeated)[::-1]:
        epochs[row - 1] = np.maximum(epochs[row - 1], epochs[row])
    return (
        epochs[~repeated],
        group[~repeated],
        start_s[~repeated],
        (same_clock & (step_s == HOUR_S))[~repeated],
    )


def _runs(epochs: NDArray[np.int8], joined: NDArray[np.bool_]) -> tuple[NDArray[np.int64], ...]:
    """Each run's first epoch, length and value, and the indices of the runs that directly follow another."""
    flat = epochs.ravel()
    before = np.roll(flat, 1)
    before[np.flatnonzero(~joined) * epochs.shape[1]] = GAP - 1
    first = np.flatnonzero(flat != before)
    length, real = np.diff(first, append=len(flat)), flat[first] != GAP
    first = first[real]
    return first, length[real], flat[first].astype(np.int64), np.flatnonzero(before[first] > GAP)
