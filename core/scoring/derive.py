"""From one file's raw outputs to the levels and tags that people see."""

from collections.abc import Iterable

import polars as pl

from core.data.vocabulary import LEVEL_COLUMNS, LEVELS, LOUDEST_QUIET_DBFS, QUIET_DBFS, TAG_WINDOW_S, TAGS
from core.models.card import Model, ModelSet, TvContext
from core.scoring.cache import AudioScores
from core.scoring.detector import EVIDENCE_SCHEMA, detect, session_mean_rms
from core.scoring.outputs import outputs_of
from core.scoring.signals import OFFSET_COLUMN, SIGNALS_KEY

SEGMENT_COLUMNS = (
    *("onset_s", "offset_s", "chaos_level", "model_level", *LEVEL_COLUMNS),
    *("level_dbfs", "peak_dbfs", "candidate", "infant_cry", "candidate_reason"),
)
TAG_COLUMNS = ("onset_s", "offset_s", "tag", *TAGS)
DEFAULT_THRESHOLD = 0.5

VOICES = ("adult_speech", "child_voice")
TV_ON_SCORE = 0.7  # the least that a TV scores while it is on
TV_EDGE_WINDOWS = 6

# Real silence spreads over about 10 dB. A floor louder than any recorder's is a machine that never stops.
FLOOR_QUANTILE, QUIET_OVER_FLOOR_DB, LOUDEST_FLOOR_DBFS = 0.05, 10, -48

Interval = tuple[float, float]


def is_scored(scores: AudioScores, models: ModelSet) -> bool:
    return all(scores.has(output.key) for output in outputs_of(models.models))


def is_present(tag: str, model: Model) -> pl.Expr:
    return pl.col(tag) >= model.card.thresholds.get(tag, DEFAULT_THRESHOLD)


def tag_table(scores: AudioScores, model: Model) -> pl.DataFrame:
    return tags_from(scores.read(model.cache_key), model)


def tags_from(raw: pl.DataFrame, model: Model) -> pl.DataFrame:
    """`raw` is the model's scores for one file's windows, in order."""
    context = model.card.tv_context
    table = _with_tv_context(raw, context, model) if context else raw
    top = pl.Series(TAGS, dtype=pl.Enum(TAGS)).gather(table.select(TAGS).to_numpy().argmax(axis=1))
    return table.with_columns(tag=top).select(TAG_COLUMNS)


def quiet_below_dbfs(files: Iterable[AudioScores], models: ModelSet) -> float:
    """From all the files of a session, so that it does not matter where the recorder split them."""
    if not models.chaos.card.quiet_follows_floor:
        return QUIET_DBFS
    signals = pl.concat(scores.read(SIGNALS_KEY, ["level_dbfs", "digital_silence"]) for scores in files)
    floor_dbfs = signals.filter(~pl.col("digital_silence"))["level_dbfs"].quantile(FLOOR_QUANTILE)
    if floor_dbfs is None or floor_dbfs > LOUDEST_FLOOR_DBFS:
        return QUIET_DBFS
    return min(max(floor_dbfs + QUIET_OVER_FLOOR_DB, QUIET_DBFS), LOUDEST_QUIET_DBFS)


def segment_table(
    scores: AudioScores, models: ModelSet, tags: pl.DataFrame, quiet_dbfs: float = QUIET_DBFS
) -> pl.DataFrame:
    """Levels, signals and the detector's evidence. `with_detections` finishes it for a whole session."""
    chaos = scores.read(models.chaos.cache_key).drop("offset_s")
    chaos = chaos.rename(dict(zip(chaos.drop("onset_s").columns, LEVEL_COLUMNS, strict=True)))
    model_level = pl.Series(chaos.select(LEVEL_COLUMNS).to_numpy().argmax(axis=1), dtype=pl.Int8)
    # Outputs that different releases stored may differ in which rows of a damaged file they hold.
    segments = (
        scores.read(SIGNALS_KEY)
        .drop(OFFSET_COLUMN, strict=False)
        .join(chaos.with_columns(model_level=model_level), on="onset_s", maintain_order="left")
        .join(
            scores.read(models.events.cache_key, ["onset_s", *EVIDENCE_SCHEMA]),
            on="onset_s",
            maintain_order="left",
        )
    )
    level = pl.col("model_level")
    if models.chaos.card.quiet_follows_floor:
        is_floor = (level == LEVELS[1]) & (pl.col("level_dbfs") < quiet_dbfs)
        level = pl.when(is_floor & _only_white_noise(tags, models.tags)).then(LEVELS[0]).otherwise(level)
    if models.chaos.card.corrects_steady_noise:
        level = (
            pl.when(_only_white_noise(tags, models.tags)).then(level.clip(None, LEVELS[1])).otherwise(level)
        )
    level = pl.when("digital_silence").then(LEVELS[0]).otherwise(level)
    return segments.with_columns(chaos_level=level.cast(pl.Int8), quiet_below_dbfs=float(quiet_dbfs))


def with_detections(segments: pl.DataFrame, events: Model) -> pl.DataFrame:
    """`segments` is a whole session, with `excluded` rows marked: those stay out of its mean loudness."""
    assert events.card.detector is not None
    mean_rms = session_mean_rms(segments.filter(~pl.col("excluded")))
    return detect(segments, events.card.detector, mean_rms)


def overlaps(intervals: Iterable[Interval]) -> pl.Expr:
    """Whether a row shares any time with any of the intervals."""
    shares_time = (
        (pl.col("onset_s") < offset_s) & (pl.col("offset_s") > onset_s) for onset_s, offset_s in intervals
    )
    return pl.any_horizontal(pl.repeat(False, pl.len()), *shares_time)


def without_scores(table: pl.DataFrame, rows: pl.Expr, keep: Iterable[str]) -> pl.DataFrame:
    """Blank every column of these rows but the ones to `keep`."""
    return table.with_columns(pl.when(~rows).then(pl.exclude(*keep)).name.keep())


def _with_tv_context(table: pl.DataFrame, context: TvContext, model: Model) -> pl.DataFrame:
    """A TV that is heard around a window is on in it too, and owns the voices that are not clearly live."""
    tv, windows = pl.col("tv"), context.window_s // TAG_WINDOW_S

    def means(count: int, fewest: int) -> tuple[pl.Expr, pl.Expr]:
        """Up to each window, and from it on."""
        before, after = (side.rolling_mean(count, min_samples=fewest) for side in (tv, tv.reverse()))
        return before, after.reverse()

    runs = pl.max_horizontal(means(windows, windows // 2 + 1)) >= context.from_score
    # It must be heard on both sides, so that it does not spill past where it is switched on or off.
    is_on = runs & (pl.min_horizontal(means(TV_EDGE_WINDOWS, 1)) >= context.from_score / 2)

    def live(voice: str) -> pl.Expr:
        score, threshold = pl.col(voice), model.card.thresholds.get(voice, DEFAULT_THRESHOLD)
        return pl.when(is_on & (score < context.voice_from_score)).then(score * threshold).otherwise(score)

    present = max(TV_ON_SCORE, model.card.thresholds.get("tv", DEFAULT_THRESHOLD))
    return table.with_columns(
        tv=pl.when(is_on).then(tv.clip(present)).otherwise(tv), **{voice: live(voice) for voice in VOICES}
    )


def _only_white_noise(tags: pl.DataFrame, model: Model) -> pl.Expr:
    others = pl.any_horizontal(is_present(tag, model) for tag in TAGS if tag != "white_noise")
    windows = tags.filter(is_present("white_noise", model), ~others)["onset_s"] // TAG_WINDOW_S
    # A segment overlaps two tag windows at most.
    first, last = pl.col("onset_s") // TAG_WINDOW_S, (pl.col("offset_s") / TAG_WINDOW_S).ceil() - 1
    return first.is_in(windows.implode()) & last.is_in(windows.implode())
