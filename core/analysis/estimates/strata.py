"""How likely each session was to be labelled, read from where the labels fell.

Sessions get added after labelling began, Review can be held to one family, and an import says only "random".
So the sessions are split, again and again, wherever labels lie more thickly on one side than chance explains.
What the labels say plays no part in it.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.summaries.intervals import Floats, Indices, indices

SPLIT_COST = 9.0  # in deviance: what a split must explain
NEXT_LABELS = 50
FEWEST_IN_A_THIN_STRATUM, THIN = 5, 0.25  # labels, in one with under this share of the mean rate


class Strata(NamedTuple):
    """By session."""

    stratum: Indices
    expected: Floats  # labels
    reached: NDArray[np.bool_]  # false where there are next to none


def find_strata(sessions: pl.DataFrame, counts: Indices) -> Strata:
    """`sessions` has `session_id`, `family`, `start_s` and `seconds`, and `counts` are their labels."""
    family, seconds = indices(sessions["family"]), sessions["seconds"].to_numpy()
    start_s = pl.col("start_s").fill_null(0)
    orders = sessions.select("session_id", start_s, nth=start_s.rank("dense").over("family"))
    keys = [*(one.to_numpy() for one in orders), family]
    # Review draws evenly over time. A lab may have drawn as many from each family, or from each session.
    exposures = [seconds]
    for other in seconds / np.bincount(family, seconds)[family], np.ones(len(seconds)):
        if all(np.std(np.log(other / known)) > 0.02 for known in exposures):
            exposures.append(other)
    found = [(*_partition(counts, exposure, family, keys), exposure) for exposure in exposures]
    gains = [gain + 2 * counts @ np.log(exposure / exposure.sum()) for _, gain, exposure in found]
    gains[0] += SPLIT_COST / 2
    stratum, _, exposure = found[int(np.argmax(gains))]
    labels = np.bincount(stratum, counts)
    rate = labels / np.bincount(stratum, exposure)
    reached = (labels >= FEWEST_IN_A_THIN_STRATUM) | (rate > THIN * counts.sum() / exposure.sum())
    return Strata(stratum, rate[stratum] * exposure, reached[stratum])


def catching_up(sessions: pl.DataFrame, counts: Indices) -> Floats:
    """How likely a second of each session should be, for the next labels to fill the thinnest strata."""
    seconds = sessions["seconds"].to_numpy()
    stratum = find_strata(sessions, counts).stratum
    sizes = np.bincount(stratum, seconds)
    rates = np.bincount(stratum, counts) / sizes
    levels = np.append(np.sort(rates), rates.max() + NEXT_LABELS / sizes.sum())
    level = np.interp(NEXT_LABELS, (levels[:, None] - rates).clip(0) @ sizes, levels)
    return (1 - rates / level).clip(1e-6)[stratum]


def _partition(
    counts: Indices, exposure: Floats, family: Indices, keys: list[Floats]
) -> tuple[Indices, float]:
    """Each session's stratum, and the deviance that they explain beyond their cost."""
    stratum, gained, waiting, done = np.zeros(len(counts), np.int64), 0.0, [np.arange(len(counts))], 0
    while waiting:
        rows = waiting.pop()
        labels, size = counts[rows], exposure[rows]
        splits = [_best_cut(labels, size, key[rows]) for key in keys]
        for unit in np.unique(family[rows], return_inverse=True)[1], np.arange(len(rows)):
            own = np.bincount(unit, labels), np.bincount(unit, size)
            gain, below = _best_cut(*own, own[0] / own[1], is_picked=True)
            splits.append((gain, below[unit]))
        gain, below = max(splits, key=lambda split: split[0])
        if gain > 0:
            waiting += [rows[below], rows[~below]]
            gained += gain
        else:
            stratum[rows], done = done, done + 1
    return stratum, gained


def _best_cut(
    counts: NDArray[np.number], exposure: NDArray[np.number], key: Floats, *, is_picked: bool = False
) -> tuple[float, NDArray[np.bool_]]:
    """Where `key` is the rate itself, any subset could have been picked, and the cut pays for that choice."""
    from scipy.special import betaln, xlogy

    order = np.argsort(key, kind="stable")
    cuts = np.flatnonzero(np.diff(key[order]))
    if not len(cuts):
        return 0, np.zeros(len(key), bool)
    total, left = counts.sum(), counts[order].cumsum()[cuts]
    if not total:
        return 0, np.zeros(len(key), bool)
    share, right = exposure[order].cumsum()[cuts] / exposure.sum(), total - left
    gains = 2 * (xlogy(left, left / total / share) + xlogy(right, right / total / (1 - share))) - SPLIT_COST
    if is_picked:
        gains += 2 * (np.log(len(key) + 1) + betaln(cuts + 2, len(key) - cuts))
    return float(gains.max()), key <= key[order[cuts[gains.argmax()]]]
