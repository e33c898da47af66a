"""What a day's tracks measured, in words."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from core.data.records import Session
from core.data.track_measures import Channel, Form, channels_in
from core.wording import listed, minutes_text, share_text

MOST_TRACKS = 3  # the PDF has one page
MOST_AMOUNTS = 4
LEAST_HIGH_MIN = 5  # for a figure in high chaos to be worth giving


def track_sentences(total: dict[str, Any], sessions: Iterable[Session]) -> list[str]:
    """`total` is a row of `measure`."""
    channels = [one for one in channels_in(sessions) if total.get(f"{one.prefix}_covered_min")]
    tracks = [list(own) for _, own in groupby(channels, lambda one: one.prefix)]
    return [" ".join(_sentences(total, own)) for own in tracks[:MOST_TRACKS]]


def figure_text(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")


def _sentences(total: dict[str, Any], channels: list[Channel]) -> Iterator[str]:
    first, main = channels[0], [one for one in channels if one.is_main and one.form is channels[0].form]

    def amount(one: Channel, level: str = "") -> str:
        value, name = total[one.measure_name + level], one.title.lower()
        if one.form is Form.TIME:
            return f"{name} {share_text(value)}"
        return f"{figure_text(value)} {one.unit if one.form is Form.MEAN else name}".strip()

    if first.form is Form.TIME:
        main.sort(key=lambda one: -total[one.measure_name])
    covered = minutes_text(total[f"{first.prefix}_covered_min"])
    how = {Form.COUNT: " an hour", Form.TIME: " of the time", Form.MEAN: " on average"}[first.form]
    words = f"{first.track_title}, over {covered}: {listed(list(map(amount, main[:MOST_AMOUNTS])))}{how}"
    if total["chaos_high_min"] >= LEAST_HIGH_MIN and total.get(f"{first.measure_name}_in_high") is not None:
        words += f" ({amount(first, '_in_high')} in high chaos)"
    yield f"{words}."
    if (noisy := total.get(f"{first.prefix}_adult_speech_over_noise_share")) is not None:
        yield f"{share_text(noisy)} of the adult speech was over TV or noise."
