"""The measures that labels can correct: what a coder and the models each say of one clip."""

from typing import NamedTuple

import polars as pl

from core.data.measures import HIGHEST_CALM_LEVEL, HIGHEST_LEVEL, LEVEL_WORDS, MEASURES
from core.data.vocabulary import LEVELS, TAGS, LabelTask


class Correctable(NamedTuple):
    name: str  # as in daily.csv
    task: LabelTask  # whose windows are its clips
    heard: pl.Expr  # null where the clip's labels do not say
    scored: pl.Expr
    predictors: tuple[str, ...]  # measures whose scores tell most about what is heard
    needs_crying: bool = False

    @property
    def title(self) -> str:
        return _TITLES[self.name] or self.name.removesuffix("_share").replace("_", " ").capitalize()

    @property
    def top(self) -> int:
        return HIGHEST_LEVEL if self.name == "chaos_mean" else 1


_TITLES = {one.name: one.title for one in MEASURES}
_LEVELS = tuple(f"chaos_{word}_share" for word in LEVEL_WORDS)
_WITH_CRYING = (*_LEVELS, "household_high_share", "infant_cry_share")
_truth, _predicted, _quiet = pl.col("truth"), pl.col("predicted"), pl.col("is_quiet")
_crying, _cry = pl.col("crying"), pl.col("infant_cry")
# A clip with no sound marked is quiet if its volume says so.
_white_noise = pl.col("white_noise").fill_null(_quiet)


def _sound(name: str, tag: str, heard: pl.Expr, scored: pl.Expr) -> Correctable:
    name = f"{name}_share"
    return Correctable(name, "tags", pl.when(f"listened_{tag}").then(heard), scored, (name,))


_ALL = (
    *(
        Correctable(name, "chaos", _truth == level, _predicted == level, _LEVELS)
        for level, name in zip(LEVELS, _LEVELS, strict=True)
    ),
    Correctable(
        "household_high_share",
        "chaos",
        pl.when(_crying.is_not_null() & _truth.is_not_null()).then((_truth == HIGHEST_LEVEL) & ~_crying),
        (_predicted == HIGHEST_LEVEL) & ~_cry,
        _WITH_CRYING,
        needs_crying=True,
    ),
    Correctable("infant_cry_share", "chaos", _crying, _cry, _WITH_CRYING, needs_crying=True),
    Correctable(
        "calm_share", "chaos", _truth <= HIGHEST_CALM_LEVEL, _predicted <= HIGHEST_CALM_LEVEL, _LEVELS
    ),
    Correctable("chaos_mean", "chaos", _truth, _predicted, _LEVELS),
    *(_sound(tag, tag, pl.col(tag), pl.col(f"has_{tag}")) for tag in TAGS if tag != "white_noise"),
    _sound("white_noise", "white_noise", _white_noise, pl.col("has_white_noise")),
    _sound("steady_noise", "white_noise", _white_noise & ~_quiet, pl.col("has_white_noise") & ~_quiet),
    _sound("quiet", "white_noise", _white_noise & _quiet, pl.col("has_white_noise") & _quiet),
)
CORRECTABLE = {one.name: one for one in _ALL}
