"""Lays a `ParentSheet` out on one PDF page, in large type."""

from core.analysis.family.parent_sheet import GoalLine, ParentSheet
from core.data.vocabulary import LEVELS
from core.library.study import Study
from dashboard.charts.palette import ACCENT, LEVEL_COLOURS, SOUND_COLOURS
from dashboard.report.sheet import (
    BOTTOM_MM,
    LINE_MM_A_POINT,
    MARGIN_MM,
    PALE_INK,
    RULE,
    WARNING_INK,
    WIDTH_MM,
    Sheet,
)

LEFT, RIGHT = MARGIN_MM, MARGIN_MM + WIDTH_MM
TINT, BEFORE = "#EEF5F7", "#B4BEC8"
FOOT_Y = BOTTOM_MM - 13
MOST_GOALS = 6
# The room for each part of the day, which gives way to goals in this order: question, amounts, chart.
QUESTION_MM, AMOUNTS_MM, CHART_MM, TALLEST_BARS_MM = 26, 28, 62, 34


def draw_parent_sheet(sheet: Sheet, study: Study, content: ParentSheet) -> None:
    words = content.language
    sheet.set_lang(words.code)
    if study.settings.simulated:
        sheet.put(LEFT, 12, words.say("simulated"), 10, bold=True, ink=WARNING_INK)
    y = sheet.paragraph(LEFT, 15, words.say("title"), 28, bold=True, ink=ACCENT)
    y = sheet.paragraph(LEFT, y, content.subtitle, 13, ink=PALE_INK, room=13) + 5
    y = _day(sheet, content, _goals(sheet, content, y))
    if FOOT_Y - y >= QUESTION_MM:
        y = sheet.paragraph(LEFT, y, words.say("question"), 14, bold=True)
        for line_y in range(int(y) + 9, FOOT_Y - 3, 10):
            sheet.box(LEFT, line_y, WIDTH_MM, 0.25, RULE)
    sheet.paragraph(LEFT, FOOT_Y, words.say("caveat"), 10, ink=PALE_INK)


def _goals(sheet: Sheet, content: ParentSheet, y: float) -> float:
    """The latest ones, if there are too many."""
    goals, words = content.goals[-MOST_GOALS:], content.language
    for goal in goals:
        y = (
            _goal(sheet, goal, y, 1 if len(goals) == 1 else 0.85 if len(goals) < 4 else 0.7, len(goals) < 3)
            + 3
        )
    if more := len(content.goals) - len(goals):
        y = sheet.paragraph(LEFT, y, words.say("more goals", more), 11)
    return y + 3 if goals else y


def _goal(sheet: Sheet, goal: GoalLine, y: float, scale: float, with_bars: bool) -> float:
    x, width, pad = LEFT + 6, WIDTH_MM - 12, 5 * scale**2
    bars, size = goal.bars if with_bars else [], max(11 * scale, 9)
    texts = [(f"{goal.subject}:", 17 * scale), (goal.result, 26 * scale)]
    if scale < 0.8:
        texts = [(f"{goal.subject}: {goal.result}", 13)]
    texts = [(text, sheet.size_to_fit(text, points, width, bold=True)) for text, points in texts]
    details_mm = sheet.height_of(goal.details, size, width, room=size * 0.5 * (3 if with_bars else 2))
    height = (
        2 * pad
        + sum(points * LINE_MM_A_POINT for _, points in texts)
        + len(bars) * 8 * scale
        + details_mm
        + 1
    )
    sheet.card(LEFT, y, WIDTH_MM, height, TINT)
    at = y + pad
    for text, points in texts:
        at = sheet.paragraph(x, at, text, points, bold=True, room=0, width=width)
    colour = SOUND_COLOURS.get(goal.measure.removesuffix("_share"), ACCENT)
    for (name, value), fill in zip(bars, (BEFORE, colour), strict=False):
        sheet.put(x, at + 4 * scale, name, 13 * scale)
        length = (width - 22) * value / (max(value for _, value in bars) or 1)
        sheet.card(x + 22, at + 1.2 * scale, max(length, 0.6), 5.6 * scale, fill)
        at += 8 * scale
    sheet.paragraph(x, at + 1, goal.details, size, ink=PALE_INK, room=details_mm + 0.1, width=width)
    return y + height


def _day(sheet: Sheet, content: ParentSheet, y: float) -> float:
    if FOOT_Y - y < 25:
        return y
    y = sheet.paragraph(LEFT, y, content.language.say("day"), 17, bold=True)
    y = sheet.paragraph(LEFT, y, content.about_the_day, 12) + 3
    if not content.summary.total["counted_min"]:
        return y + 5
    if content.amounts and (FOOT_Y - y >= AMOUNTS_MM + CHART_MM or AMOUNTS_MM <= FOOT_Y - y < CHART_MM):
        y = _amounts(sheet, content, y)
    if FOOT_Y - y >= CHART_MM - 14 and content.summary.dates:
        y = _chart(sheet, content, y)
    return y


def _amounts(sheet: Sheet, content: ParentSheet, y: float) -> float:
    step = (WIDTH_MM + 4) / len(content.amounts)
    for index, (name, title, minutes) in enumerate(content.amounts):
        x, hours, rest = LEFT + index * step, *divmod(round(minutes), 60)
        sheet.box(x, y + 1, step - 4, 1.2, SOUND_COLOURS.get(name, LEVEL_COLOURS[1]))
        sheet.put(x, y + 7.5, title, 12.5)
        sheet.put(x, y + 15.5, f"{hours} h {rest} min" if hours else f"{rest} min", 19, bold=True)
    return y + AMOUNTS_MM - 2


def _chart(sheet: Sheet, content: ParentSheet, y: float) -> float:
    summary, words, axis = content.summary, content.language, content.summary.hour_axis
    spare = FOOT_Y - y - CHART_MM - QUESTION_MM
    height = min(TALLEST_BARS_MM + max(spare, 0) / 2, FOOT_Y - y - 28, 60)
    left, step, base = LEFT + 5, (WIDTH_MM - 10) / len(axis), y + height
    per_minute = height / max(60, *summary.by_hour.drop("hour").sum_horizontal())
    for hour, *levels, _ in summary.by_hour.rows():
        top = base
        for minutes, colour in zip(levels, LEVEL_COLOURS, strict=True):
            top -= minutes * per_minute
            sheet.box(left + (hour - axis.start + 0.05) * step, top, step * 0.9, minutes * per_minute, colour)
    sheet.box(left, base, WIDTH_MM - 10, 0.25, RULE)
    for hour in range(axis.start, axis.stop + 1, len(axis) // 7 + 1):
        sheet.put(
            left + (hour - axis.start) * step, base + 4, words.clock(hour * 60), 11, ink=PALE_INK, align=0.5
        )
    for level in LEVELS:
        x = LEFT + level * (WIDTH_MM + 4) / len(LEVELS)
        sheet.card(x, base + 9.8, 4.4, 4.4, LEVEL_COLOURS[level])
        sheet.put(x + 6.5, base + 12, words.say(f"level {level}"), 12.5)
    return sheet.paragraph(LEFT, base + 16.5, content.about_the_chart, 10, ink=PALE_INK) + 6
