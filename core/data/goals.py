"""What a family is working on: a measure, over some hours of the day, from a date."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

DAY_MIN = 24 * 60
_QUARTER_S = 900  # clocks only ever change on a quarter hour


@dataclass(frozen=True)
class ClockHours:
    """Stretches of the family's clock, in minutes from midnight. One that ends past DAY_MIN is overnight.

    A night belongs to the date on which it began.
    """

    stretches: tuple[tuple[int, int], ...]

    @property
    def minutes(self) -> int:
        return sum(last - first for first, last in self.stretches)

    @property
    def pieces(self) -> list[tuple[int, int, int]]:
        """Cut at midnight: each one's first and last minute, and by how many days it follows its date."""
        cut = (
            (max(first - days * DAY_MIN, 0), min(last - days * DAY_MIN, DAY_MIN), days)
            for first, last in self.stretches
            for days in (0, 1)
        )
        return [piece for piece in cut if piece[0] < piece[1]]

    def real_minutes(self, day: date, zone: ZoneInfo) -> float:
        """More or fewer than `minutes` when the clocks change during them."""
        midnight = datetime.combine(day, time(), zone)
        before, after = midnight - timedelta(hours=2), midnight + timedelta(days=2, hours=2)
        if before.utcoffset() == after.utcoffset():
            return self.minutes
        quarters = range(int(before.timestamp()), int(after.timestamp()), _QUARTER_S)
        clock = [(datetime.fromtimestamp(at_s, zone) - midnight) / timedelta(minutes=1) for at_s in quarters]
        return sum(
            max(min(last, at + _QUARTER_S / 60) - max(first, at), 0)
            for first, last in self.stretches
            for at in clock
        )

    def __str__(self) -> str:
        def text(minute: int) -> str:
            return "{:02}:{:02}".format(*divmod(minute - DAY_MIN if minute > DAY_MIN else minute, 60))

        return ", ".join(f"{text(first)} to {text(last)}" for first, last in self.stretches)


class Direction(StrEnum):
    LESS = "less"
    MORE = "more"

    @property
    def sign(self) -> int:
        return 1 if self is Direction.MORE else -1


@dataclass(frozen=True, kw_only=True)
class Goal:
    family_id: int
    measure: str  # its column in daily.csv
    hours: ClockHours
    start: date  # days before it are the baseline, and no later one joins them
    direction: Direction = Direction.LESS
    target: float | None = None  # the most or the least, in minutes for a measure of time
    routine: str = ""  # what the family calls these hours
    plan: str = ""  # what they will try
    end: date | None = None  # its last day
    id: int = 0

    def covers(self, first: date, last: date) -> bool:
        """Whether it is in force on any of these days."""
        return self.start <= last and (self.end is None or first <= self.end)
