"""Lays a `Summary` out on one PDF page."""

from datetime import UTC, datetime

from core import __version__
from core.analysis.provenance import SIMULATED, provenance_line
from core.analysis.summaries.measures import LEVEL_MINUTES, LEVEL_SHARES
from core.analysis.summaries.summary import Summary
from core.data.vocabulary import LEVEL_NAMES, SOURCE_NAMES
from core.library.study import Study
from core.wording import date_text, minutes_text, share_text
from dashboard.charts.palette import ACCENT, LEVEL_COLOURS, NEUTRAL, SOUND_COLOURS
from dashboard.report.goals import draw_goals
from dashboard.report.sheet import (
    BAND,
    BOTTOM_MM,
    MARGIN_MM,
    PALE_INK,
    RULE,
    WARNING_INK,
    WIDTH_MM,
    Sheet,
)

LEFT, RIGHT, MIDDLE = MARGIN_MM, MARGIN_MM + WIDTH_MM, MARGIN_MM + WIDTH_MM / 2 + 4
FOOT_MM, LOWEST_ROW_MM = 22, 46
LEAST_CHARTS_MM = 106  # with the hours' bars at their lowest


def draw_summary(sheet: Sheet, study: Study, summary: Summary) -> None:
    y = _head(sheet, study, summary)
    y = draw_goals(sheet, study, summary, y, room=BOTTOM_MM - FOOT_MM - LEAST_CHARTS_MM - y)
    if summary.total["counted_min"]:
        y = _hours(sheet, summary, _levels(sheet, summary, y + 5))
        y = max(_sources(sheet, summary, y), _earlier_days(sheet, summary, y))
    if summary.notes and y + 10 < BOTTOM_MM - FOOT_MM:
        y = _heading(sheet, LEFT, y, "Notes")
        sheet.paragraph(LEFT, y - 1, "\n".join(summary.notes), 8.5, room=BOTTOM_MM - FOOT_MM - y)
    _foot(sheet, study, summary)


def _head(sheet: Sheet, study: Study, summary: Summary) -> float:
    sheet.put(LEFT, 15, "Daily summary of sound at home", 9, bold=True, ink=ACCENT)
    if study.settings.simulated:
        sheet.put(RIGHT, 15, SIMULATED, 9, bold=True, ink=WARNING_INK, align=1)
    y = sheet.paragraph(
        LEFT, 19, summary.family.name, 20 if len(summary.family.name) < 30 else 11, bold=True, room=12
    )
    y = sheet.paragraph(LEFT, y, f"{summary.period} · study {study.name}", 10.5, ink=PALE_INK, room=6) + 2
    sheet.box(LEFT, y, WIDTH_MM, 0.4, ACCENT)
    y += 4
    if summary.warnings:
        y = sheet.paragraph(LEFT, y, " ".join(summary.warnings), 9.5, bold=True, ink=WARNING_INK) + 2
    for sentence in summary.sentences:
        sheet.box(LEFT, y + 2, 1.2, 1.2, ACCENT)
        y = sheet.paragraph(LEFT + 4, y, sentence, 10) + 1.2
    return y + 2


def _heading(sheet: Sheet, x: float, y: float, text: str) -> float:
    sheet.put(x, y + 2, text, 10, bold=True)
    return y + 7


def _levels(sheet: Sheet, summary: Summary, y: float) -> float:
    x = float(LEFT)
    levels = zip(LEVEL_NAMES, LEVEL_COLOURS, LEVEL_MINUTES, LEVEL_SHARES, strict=True)
    for index, (name, colour, minutes, share) in enumerate(levels):
        sheet.box(x, y - 3, WIDTH_MM * summary.total[share], 3.5, colour)
        x, at = x + WIDTH_MM * summary.total[share], LEFT + index * WIDTH_MM / len(LEVEL_NAMES)
        sheet.box(at, y + 3.6, 2.6, 2.6, colour)
        sheet.put(
            at + 4,
            y + 5,
            f"{name if index else 'No'} chaos · {share_text(summary.total[share])}",
            8.5,
            ink=PALE_INK,
        )
        sheet.put(at + 4, y + 10.5, minutes_text(summary.total[minutes]), 13, bold=True)
    return y + 18


def _hours(sheet: Sheet, summary: Summary, y: float) -> float:
    sheet.put(
        RIGHT,
        y + 2,
        "An empty space was not recorded. An outline was not counted.",
        7.5,
        ink=PALE_INK,
        align=1,
    )
    y, axis = _heading(sheet, LEFT, y, summary.hours_title), summary.hour_axis
    height = min(max(BOTTOM_MM - FOOT_MM - LOWEST_ROW_MM - 10 - y, 20), 40)
    base, left, step = y + height, LEFT + 7, (WIDTH_MM - 10) / len(axis)
    per_minute = height / max(60, *summary.by_hour.drop("hour").sum_horizontal())
    for minutes in range(0, 61, 15):
        sheet.box(left, base - minutes * per_minute, WIDTH_MM - 10, 0.15, RULE)
        sheet.put(left - 2, base - minutes * per_minute, str(minutes), 7, ink=PALE_INK, align=1)
    for hour, *levels, not_counted in summary.by_hour.rows():
        x, top = left + (hour - axis.start + 0.06) * step, base
        for minutes, colour in zip(levels, LEVEL_COLOURS, strict=True):
            top -= minutes * per_minute
            sheet.box(x, top, step * 0.88, minutes * per_minute, colour)
        if not_counted:
            sheet.set_draw_color(NEUTRAL)
            sheet.rect(x + 0.1, top - not_counted * per_minute, step * 0.88 - 0.2, not_counted * per_minute)
    for hour in range(axis.start, axis.stop + 1, len(axis) // 13 + 1):
        text = f"{hour:02}:00" if summary.dates else f"{hour} h"
        sheet.put(left + (hour - axis.start) * step, base + 3, text, 7, ink=PALE_INK, align=0.5)
    return base + 10


def _sources(sheet: Sheet, summary: Summary, y: float) -> float:
    y = _heading(sheet, LEFT, y, "Heard during high chaos")
    for sound, minutes, share in summary.sources:
        sheet.put(LEFT, y + 2, SOURCE_NAMES[sound], 8.5)
        sheet.box(LEFT + 28, y + 0.4, 32 * share, 3.2, SOUND_COLOURS[sound])
        sheet.put(
            LEFT + 30 + 32 * share, y + 2, f"{minutes_text(minutes)} ({share_text(share)})", ink=PALE_INK
        )
        y += 5.5
    note = "Sounds overlap, so the shares need not add up." if summary.sources else "Nothing to list."
    sheet.put(LEFT, y + 2, note, 7.5, ink=PALE_INK)
    return y + 8


def _earlier_days(sheet: Sheet, summary: Summary, y: float) -> float:
    if not summary.changes:
        return y
    change, height, left = summary.changes[0], 22, MIDDLE + 9
    base = _heading(sheet, MIDDLE, y, "High chaos beside earlier days") + height + 1
    days = [(date_text(day, year=False)[4:], share) for day, share in change.earlier.items()] + [
        (summary.short_period, change.now)
    ]
    low, high = change.usual_range or (0, 0)
    top, step = max(high, 0.01, *(share for _, share in days)), (RIGHT - left) / len(days)
    sheet.box(left, base - high / top * height, RIGHT - left, (high - low) / top * height, BAND)
    for share in (0, top):
        sheet.box(left, base - share / top * height, RIGHT - left, 0.15, RULE)
        sheet.put(left - 1.5, base - share / top * height, share_text(share), 7, ink=PALE_INK, align=1)
    for back, (day, share) in enumerate(days[::-1]):
        x = RIGHT - (back + 0.5) * step
        sheet.set_fill_color(NEUTRAL if back else LEVEL_COLOURS[-1])
        sheet.circle(x, base - share / top * height, 0.9 if back else 1.4, style="F")
        if back % (len(days) // 7 + 1) == 0:
            sheet.put(x, base + 3.5, day, 7, bold=not back, ink=PALE_INK, align=0.5)
    return sheet.paragraph(MIDDLE, base + 6, summary.matching_note, 7.5, ink=PALE_INK, room=8) + 3


def _foot(sheet: Sheet, study: Study, summary: Summary) -> None:
    y: float = BOTTOM_MM - FOOT_MM + 2
    sheet.box(LEFT, y, WIDTH_MM, 0.2, RULE)
    y = sheet.paragraph(LEFT, y + 2, summary.caveat, 8)
    today = date_text(datetime.now(UTC).astimezone(summary.family.zone))
    made = f"Times are the family's own ({summary.family.timezone}). Made by Hubbub {__version__} on {today}."
    sheet.paragraph(LEFT, y + 1, f"{provenance_line(study)} {made}", 7.5, ink=PALE_INK)
