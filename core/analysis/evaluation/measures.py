"""What labels say beyond one label at a time: minutes, single sounds, the detector and the coders."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from core.analysis.evaluation.metrics import confusion, kappa, per_class
from core.analysis.evaluation.windows import KEY, presence
from core.data.tasks import TASKS
from core.data.vocabulary import LEVELS, TAGS, LabelTask
from core.library.sessions.labels import Queue

ENOUGH_PER_PERIOD = 60  # labels in an hour or a day, for its minutes to be estimated

Record = dict[str, Any]


class Detector(NamedTuple):
    """Khante section 4.3. A figure is None while no label bears on it."""

    recall: float | None
    high_unfiltered: int
    precision: float | None
    candidates: int
    share_at_random: float | None
    unfiltered: int

    @property
    def gain(self) -> float | None:
        """How many times as much high chaos the candidates hold as random clips do."""
        return (
            self.precision / self.share_at_random
            if self.precision is not None and self.share_at_random
            else None
        )


def detector_figures(chaos_rows: pl.DataFrame) -> Detector:
    high = pl.col("truth") == LEVELS[-1]
    unfiltered = chaos_rows.filter("unfiltered")
    # Clips picked for any other reason are no fair sample of the candidates.
    candidates = chaos_rows.filter(
        "candidate", pl.col("unfiltered") | (pl.col("queue") == Queue.CANDIDATES.value)
    )
    found = unfiltered.filter(high)
    return Detector(
        found.select(pl.col("candidate").mean()).item(),
        len(found),
        candidates.select(high.mean()).item(),
        len(candidates),
        unfiltered.select(high.mean()).item(),
        len(unfiltered),
    )


def minute_errors(unfiltered_rows: pl.DataFrame, task: LabelTask) -> list[Record]:
    """How far off each class's minutes are, in the hours and days of a session that have enough labels.

    The gap between the model's and the coder's share of the labelled time is scaled to the whole period.
    """
    seconds, records = pl.col("offset_s") - pl.col("onset_s"), []
    for period in "hour", "day":
        gaps = (
            ((pl.col("predicted") == index).cast(int) - (pl.col("truth") == index).cast(int))
            .dot(seconds)
            .alias(name)
            / seconds.sum()
            * pl.col(f"{period}_min").first()
            for index, name in enumerate(TASKS[task].labels)
        )
        periods = unfiltered_rows.group_by("session_id", period).agg(*gaps, n=pl.len())
        periods = periods.filter(pl.col("n") >= ENOUGH_PER_PERIOD)
        records += [
            {
                "period": period,
                "class": name,
                "periods": len(periods),
                "mean_error_min": periods[name].mean(),
                "mean_absolute_error_min": periods[name].abs().mean(),
            }
            for name in (TASKS[task].labels if len(periods) else ())
        ]
    return records


def sound_presence(tag_rows: pl.DataFrame) -> list[Record]:
    """Each sound on its own against its threshold, in windows where somebody listened for it throughout."""
    listened = {tag: tag_rows.filter(pl.col(f"listened_{tag}"), pl.col(tag).is_not_null()) for tag in TAGS}
    return [detection(tag, rows[tag], rows[f"has_{tag}"]) for tag, rows in listened.items() if len(rows)]


def detection(name: str, heard: pl.Series, found: pl.Series) -> Record:
    matrix = confusion(heard, found, 2)
    figures = {figure: float(values[1]) for figure, values in per_class(matrix)._asdict().items()}
    return {"class": name, "n": len(heard), "n_present": int(matrix[1].sum()), **figures}


def coder_agreement(windows: pl.DataFrame, task: LabelTask) -> list[Record]:
    """For each pair of coders, on the windows that both labelled. Tags agree when any sound is shared."""
    windows = windows.filter(pl.col("truth").is_not_null(), pl.col("turn").max().over(KEY) > 0)
    if TASKS[task].classes_overlap:
        windows = windows.with_columns(sounds=pl.Series(presence(windows) @ (1 << np.arange(len(TAGS)))))
    pairs = windows.join(windows, on=KEY, suffix="_b").filter(pl.col("coder") < pl.col("coder_b"))
    records = []
    for (first, second), rows in sorted(pairs.partition_by("coder", "coder_b", as_dict=True).items()):
        answers = rows.select("truth", "truth_b").to_numpy(writable=True)
        if TASKS[task].classes_overlap:
            shared = (rows["sounds"] & rows["sounds_b"]).to_numpy()
            differ = (shared > 0) & (answers[:, 0] != answers[:, 1])
            answers[differ] = np.log2(shared[differ] & -shared[differ]).astype(int)[:, None]
        matrix = confusion(answers[:, 0], answers[:, 1], len(TASKS[task].labels))
        records.append(
            {
                "coder": first,
                "other_coder": second,
                "n": len(rows),
                "agreement": float(matrix.trace() / len(rows)),
                "kappa": float(kappa(matrix)),
            }
        )
    return records
