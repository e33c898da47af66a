"""A goal's progress in the daily summary's PDF."""

from datetime import date

from core.analysis.family.goals import goal_terms
from core.analysis.family.progress import GoalProgress, Outcome, progress_in
from core.analysis.summaries.summary import Summary
from core.library.study import Study
from core.wording import date_text
from dashboard.charts.palette import ACCENT, NEUTRAL
from dashboard.report.sheet import BAND, MARGIN_MM, PALE_INK, RULE, WIDTH_MM, Sheet

TEXT_MM, CHART_MM, GOAL_MM, BRIEF_MM = 112, 52, 34, 5


def draw_goals(sheet: Sheet, study: Study, summary: Summary, y: float, room: float) -> float:
    """Returns the y below them. Those that have no room for a chart share a paragraph."""
    goals, bottom = progress_in(study, summary), y + room
    while goals and bottom - y >= GOAL_MM + (BRIEF_MM if goals[1:] else 0):
        y = _goal(sheet, study, goals.pop(0), summary.only_date, y)
    if goals:
        brief = " ".join(
            f"Goal: {one.title}. {one.headline}. {one.tally}. {one.trust.word}." for one in goals
        )
        y = sheet.paragraph(MARGIN_MM, y, brief, 9, room=bottom - y)
    return y


def _goal(sheet: Sheet, study: Study, progress: GoalProgress, day: date | None, y: float) -> float:
    """Returns the y below it, which is at most GOAL_MM further. With `day`, it says how that day went."""
    goal = progress.goal
    own = f" {progress.day_sentence(day)}" if day and day >= goal.start else ""
    details = [f"{goal_terms(goal)}.", *progress.sentences]
    at = sheet.paragraph(MARGIN_MM, y, f"Goal: {progress.title}", 10, bold=True, room=0, width=WIDTH_MM)
    at = sheet.paragraph(
        MARGIN_MM, at, f"{progress.headline}. {progress.tally}.{own}", 9.5, room=10, width=TEXT_MM
    )
    at = sheet.paragraph(
        MARGIN_MM, at, " ".join(details), 7.5, ink=PALE_INK, room=y + GOAL_MM - at, width=TEXT_MM
    )
    if progress.baseline or progress.later:
        _chart(sheet, progress, y + 6)
        at = max(at, y + 23)
    return at + 2


def _chart(sheet: Sheet, progress: GoalProgress, top: float, height: float = 12) -> None:
    days, (low, high) = progress.baseline | progress.later, progress.chart_range
    left, step = MARGIN_MM + WIDTH_MM - CHART_MM, CHART_MM / len(days)

    def y_of(value: float) -> float:
        return top + height * (high - value) / (high - low)

    if usual := progress.usual_range:
        sheet.box(left, y_of(usual[1]), CHART_MM, y_of(usual[0]) - y_of(usual[1]), BAND)
    sheet.box(left, top + height, CHART_MM, 0.15, RULE)
    sheet.box(left + len(progress.baseline) * step, top, 0.15, height, NEUTRAL)
    sheet.set_draw_color(ACCENT)
    if (target := progress.goal.target) is not None:
        with sheet.local_context(dash_pattern={"dash": 1, "gap": 1}):
            sheet.line(left, y_of(target), left + CHART_MM, y_of(target))
    labelled: list[float] = []
    for value in (progress.before, target, progress.now):
        if value is not None and all(abs(y_of(value) - other) > 2.6 for other in labelled):
            labelled.append(y_of(value))
            sheet.put(left - 1, y_of(value), progress.measure.text(value), 6.5, ink=PALE_INK, align=1)
    for index, (day, value) in enumerate(days.items()):
        x, outcome = left + (index + 0.5) * step, progress.outcome(day)
        if value is None:
            sheet.put(x, top + height, "×", 7, ink=PALE_INK, align=0.5)
            continue
        sheet.set_fill_color(NEUTRAL if outcome is Outcome.BASELINE else ACCENT)
        is_filled = outcome in (Outcome.BASELINE, Outcome.MET)
        sheet.circle(x, y_of(value), min(0.8, max(step * 0.4, 0.3)), style="F" if is_filled else "D")
    for day, x, align in ((min(days), left, 0), (max(days), left + CHART_MM, 1))[: len(days)]:
        sheet.put(x, top + height + 3, date_text(day, year=False)[4:], 6.5, ink=PALE_INK, align=align)
