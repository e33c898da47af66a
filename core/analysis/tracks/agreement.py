"""How far LENA or a voice type classifier hears speech and TV where Hubbub does. Neither is the truth."""

import polars as pl

from core.analysis.summaries.selection import Selection
from core.data.measures import LEVEL_WORDS
from core.data.track_measures import AGREEMENT, Channel, channels_in, covered
from core.data.vocabulary import TAG_NAMES, TAG_WINDOW_S
from core.library.derived.courses import HEARD_FROM_SHARE

LEAST_HOUR_S = 900  # of an hour that a track must cover, for it to enter the correlation
FEWEST_HOURS = 5
RULE = (
    f"A track hears a sound in a {TAG_WINDOW_S} s window if it fills at least {HEARD_FROM_SHARE:.0%} of it. "
    "LENA's adult speech is near and clear speech (FAN, MAN), and its TV is TVN."
)
DEFINITIONS = {
    "track": "The track's name.",
    "sound": "The sound class that is compared.",
    "covered_min": "Counted minutes that the track covers.",
    "hubbub_share": "Share of covered_min, 0 to 1, in which Hubbub heard the sound.",
    "track_share": f"Share of covered_min, 0 to 1, in which the track heard it. {RULE}",
    "both_share": "Share of covered_min, 0 to 1, in which both heard it.",
    "kappa": "Cohen's kappa between the two: 0 is chance, and 1 is full agreement. It is no accuracy.",
    "hourly_r": f"Pearson correlation of the two shares across hours with {LEAST_HOUR_S // 60} covered "
    f"minutes. Empty for under {FEWEST_HOURS} such hours.",
}
_SCHEMA = pl.Schema(
    {name: pl.String() if name in ("track", "sound") else pl.Float64() for name in DEFINITIONS}
)


def agreement(selection: Selection, *, by_family: bool) -> pl.DataFrame:
    """A row per track and sound, with DEFINITIONS."""
    by = ["family"] if by_family else []
    channels = [one for one in channels_in(selection.scored) if AGREEMENT[0] in one.parts]
    none = pl.DataFrame(schema=dict.fromkeys(by, pl.String()) | _SCHEMA)
    return pl.concat([none, *(_compared(selection.counted, one, by) for one in channels)])


def _compared(hours: pl.DataFrame, channel: Channel, by: list[str]) -> pl.DataFrame:
    covered_s = pl.sum_horizontal(covered(channel.prefix, word) for word in LEVEL_WORDS)
    sums = [pl.col(channel.sum_name(part)) for part in AGREEMENT]
    ours, theirs, both = (one.sum() / covered_s.sum() for one in sums)
    is_long = covered_s >= LEAST_HOUR_S
    hourly_r = pl.corr(*((one / covered_s).filter(is_long) for one in sums[:2]))
    apart_by_chance = ours + theirs - 2 * ours * theirs
    return (
        hours.filter(covered_s > 0)
        .with_columns(track=pl.lit(channel.track_title), sound=pl.lit(TAG_NAMES[channel.name]))
        .group_by(*by, "track", "sound", maintain_order=True)
        .agg(
            covered_min=covered_s.sum() / 60,
            hubbub_share=ours,
            track_share=theirs,
            both_share=both,
            kappa=pl.when(apart_by_chance > 1e-9).then(2 * (both - ours * theirs) / apart_by_chance),
            hourly_r=pl.when(is_long.sum() >= FEWEST_HOURS).then(hourly_r).fill_nan(None),
        )
    )
