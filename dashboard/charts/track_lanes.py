"""Tracks as lanes of a timeline. y is in pixels from the bottom, as there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.analysis.summaries.track_words import figure_text
from core.data.track_measures import Channel, Form, channels_of
from core.library.derived.courses import Course, Floats
from dashboard.charts.palette import GROUP_COLOURS, label

HEIGHTS_PX = {Form.COUNT: 28, Form.TIME: 19, Form.MEAN: 56}
LONGEST_NAME = 24


class Lane(NamedTuple):
    channel: Channel
    edges: Floats
    values: Floats
    """In each bin: a count per minute, a share or a mean. NaN where the track does not cover it."""
    base_y: float
    colour: str

    @property
    def top_y(self) -> float:
        return self.base_y + HEIGHTS_PX[self.channel.form]

    @property
    def limits(self) -> tuple[float, float]:
        known = self.values[~np.isnan(self.values)]
        if self.channel.form is Form.TIME or not len(known):
            return 0, 1
        return known.min() if self.channel.form is Form.MEAN else 0, known.max()

    @property
    def heights_y(self) -> Floats:
        """A zero is a hairline, so that it differs from time that is not covered."""
        low, high = self.limits
        share = (self.values - low) / (high - low) if high - low > 1e-6 * abs(high) else self.values * 0
        return self.base_y + 1 + share * (self.top_y - self.base_y - 4)

    @property
    def name(self) -> str:
        one = self.channel
        name = label(_short(one.title)) or self.heading
        if one.form is not Form.MEAN or np.isnan(self.values).all():
            return name
        return f"{name}<br>{' to '.join(map(figure_text, self.limits))} {label(one.unit[:8])}"

    @property
    def heading(self) -> str:
        return f"<b>{label(_short(self.channel.track_title))}</b>"

    def readout(self, at_s: float) -> str:
        index = min(int(self.edges.searchsorted(at_s, side="right")), len(self.values)) - 1
        value, one = self.values[index], self.channel
        if np.isnan(value) or (one.form is not Form.MEAN and value < 1e-3):
            return ""
        amount = {Form.TIME: f"{value:.0%}", Form.COUNT: f"{value:.3g} a minute"}
        return label(f"{one.full_title} {amount.get(one.form) or f'{figure_text(value)} {one.unit}'}")


def track_lanes(courses: dict[str, Course], edges: Floats) -> Iterator[list[Lane]]:
    """Those of each track, from the bottom up. Above a track of several lanes there is room for its name."""
    y = 0.0
    for number, course in reversed(list(enumerate(courses.values()))):
        covered_s, lanes = course.cover.within(edges[:-1], edges[1:]), []
        covered_s[covered_s < 0.02 * np.diff(edges)] = np.nan
        channels = {one.column: one for window in course.windows for one in channels_of(window.track)}
        for channel in reversed([one for one in channels.values() if one.is_main]):
            values = course.amounts(channel).within(edges[:-1], edges[1:]) / covered_s
            values *= 60 if channel.form is Form.COUNT else 1
            lanes.append(Lane(channel, edges, values, y, GROUP_COLOURS[number % len(GROUP_COLOURS)]))
            y = lanes[-1].top_y
        y += 20 if lanes[0].channel.title else 6
        yield lanes


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
