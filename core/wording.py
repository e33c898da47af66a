"""Times, dates and amounts as people read them."""

from collections.abc import Sequence
from datetime import date


def spoken_duration(duration_s: float) -> str:
    """Such as "0.1 s", "12 min" or "9 h 05 min"."""
    if duration_s < 99.5:
        return f"{duration_s:.2g} s"
    hours, minutes = divmod(round(duration_s / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def minutes_text(minutes: float) -> str:
    if minutes >= 100 * 60:
        return f"{minutes / 60:,.0f} h"
    return spoken_duration(max(round(minutes * 60), 1)) if minutes > 0 else "0 min"


def share_text(share: float) -> str:
    """Rounding never says none of something that happened, or all of something that did not."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{min(share, 0.999):.1%}" if 0 < share < 0.0995 or 0.995 <= share < 1 - 1e-6 else f"{share:.0%}"


def dbfs_text(level_dbfs: float) -> str:
    return f"{level_dbfs:.0f} dBFS".replace("-", "−")


def date_text(day: date, *, year: bool = True) -> str:
    return f"{day:%a} {day.day} {day:%b}" + (f" {day.year}" if year else "")


def short_date_text(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def count_text(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def in_sentence(title: str) -> str:
    """Lower case, except for a word such as "TV"."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def some_of(items: Sequence[str], most: int = 3) -> str:
    return listed([*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items)
