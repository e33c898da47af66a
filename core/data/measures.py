"""Measures that are summed over segments. Hourly sums, tables, the dictionary and menus follow from these."""

from typing import NamedTuple

import polars as pl

from core.data.vocabulary import LEVEL_NAMES, LEVELS, LOUDEST_QUIET_DBFS, QUIET_DBFS, SOUND_NAMES, TAGS

LEVEL_WORDS = tuple(name.lower() for name in LEVEL_NAMES)
HIGHEST_CALM_LEVEL, HIGHEST_LEVEL = 1, LEVELS[-1]
LEVEL_SECONDS = tuple(f"level{level}_s" for level in LEVELS)
SHARE = "share"

Sums = dict[str, pl.Expr]
"""Values of a timeline's slices, to add up by counted seconds. Name a condition's sum with `_s`."""


class Measure(NamedTuple):
    name: str
    unit: str
    words: str
    sums: Sums
    value: pl.Expr  # from its sums, and `counted_s`
    title: str = ""  # with one, it is in the menus
    menu_rank: int = 3
    limits: tuple[float | None, float | None] = (0, None)


def time_spent(name: str, words: str, sums: Sums, title: str = "", menu_rank: int = 3) -> list[Measure]:
    """Minutes, and their share of the counted time."""
    seconds, share = pl.sum_horizontal(*sums), f"Share of counted_min, 0 to 1, {words}."
    return [
        Measure(f"{name}_min", "min", f"Minutes {words}.", sums, seconds / 60),
        Measure(f"{name}_share", SHARE, share, sums, seconds / _counted_s, title, menu_rank, (0, 1)),
    ]


_counted_s, _db = pl.col("counted_s"), pl.col("level_dbfs").fill_null(0).cast(pl.Float64)
IS_QUIET = (pl.col("level_dbfs") < pl.col("quiet_below_dbfs")).fill_null(False)
_is_cry = pl.col("infant_cry").fill_null(False)
_is_high = pl.col("chaos_level").fill_null(0) == HIGHEST_LEVEL
_is_steady = pl.col("has_white_noise") & ~IS_QUIET
_has_more = pl.any_horizontal(_is_cry, *(f"has_{tag}" for tag in TAGS if tag != "white_noise"))

HAS_SOUND: dict[str, pl.Expr] = {tag: pl.col(f"has_{tag}") for tag in TAGS if tag != "white_noise"} | {
    "infant_cry": _is_cry,
    "other_child_voice": pl.col("has_child_voice") & ~_is_cry,
    "steady_noise": _is_steady,
    "steady_noise_alone": _is_steady & ~_has_more,
    "quiet": pl.col("has_white_noise") & IS_QUIET,
}
"""Whether a slice has each sound."""


_SOUND_WORDS = {
    "infant_cry": "infant crying, by the event model",
    "child_voice": "a child's voice, crying included",
    "other_child_voice": "a child's voice and no infant crying",
    "adult_speech": "adult speech",
    "tv": "TV",
    "music": "music",
    "percussive": "percussive sounds",
    "appliance": "an appliance",
    "white_noise": "the white noise class, which includes silence",
    "steady_noise": "the white noise class where it is too loud to be quiet",
    "steady_noise_alone": "steady noise and nothing else",
    "quiet": f"the white noise class below {QUIET_DBFS} dBFS (up to {LOUDEST_QUIET_DBFS} over a high floor)",
}


def _level(level: int, word: str) -> list[Measure]:
    title = f"{LEVEL_NAMES[level] if level else 'No'} chaos"
    return time_spent(f"chaos_{word}", f"at chaos level {level} ({word})", _at(level), title, -level)


def _at(*levels: int) -> Sums:
    return {LEVEL_SECONDS[level]: pl.col("chaos_level").fill_null(0) == level for level in levels}


def _sound(name: str, words: str) -> list[Measure]:
    """Its time is kept by level, to say what each level is made of."""
    parts = ("steady_noise", "quiet") if name == "white_noise" else (name,)
    sums = {f"{part}_{column}": HAS_SOUND[part] & at for part in parts for column, at in _at(*LEVELS).items()}
    rank = -HIGHEST_LEVEL if name == "infant_cry" else 3  # beside high chaos, much of which it is
    return time_spent(name, f"with {words}", sums, SOUND_NAMES.get(name, ""), rank)


_mean_level = pl.sum_horizontal(level * pl.col(LEVEL_SECONDS[level]) for level in LEVELS) / _counted_s
_mean_db, _db_sums = pl.col("db") / _counted_s, {"db": _db, "db2": _db * _db}

MEASURES = [
    *(one for level, word in enumerate(LEVEL_WORDS) for one in _level(level, word)),
    *time_spent(
        "household_high", "at chaos level 3 with no infant crying",
        {"household_high_s": _is_high & ~_is_cry}, "Household high chaos", -HIGHEST_LEVEL,
    ),
    *time_spent("calm", "at chaos level 0 or 1", _at(0, HIGHEST_CALM_LEVEL), "Calm (no or low chaos)", 0),
    *time_spent("sleep", "that someone marked as sleep", {"sleep_s": pl.col("sleep")}),
    *(one for sound, words in _SOUND_WORDS.items() for one in _sound(sound, words)),
    Measure(
        "chaos_mean", "0 to 3", "Mean chaos level, weighted by time.",
        _at(*LEVELS), _mean_level, "Mean chaos level", menu_rank=0, limits=(0, 3),
    ),
    Measure(
        "level_mean_dbfs", "dBFS", "Mean of the 5 s volumes in dBFS, weighted by time.",
        _db_sums, _mean_db, "Mean volume", menu_rank=2, limits=(None, 0),
    ),
    Measure(
        "level_sd_db", "dB", "Standard deviation of the 5 s volumes in dB, weighted by time.",
        _db_sums, (pl.col("db2") / _counted_s - _mean_db**2).clip(0).sqrt(), "Spread of volume", menu_rank=2,
    ),
]  # fmt: skip
"""In the order of their columns."""

SOUNDS_BY_LEVEL = {
    f"{sound}_in_{word}_min": (f"Minutes at level '{word}' with {words}.", pl.col(f"{sound}_{column}") / 60)
    for word, column in zip(LEVEL_WORDS, LEVEL_SECONDS, strict=True)
    for sound, words in _SOUND_WORDS.items()
    if sound in HAS_SOUND
}
