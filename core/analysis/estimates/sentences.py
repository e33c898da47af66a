"""Estimates in words and numbers. It is plain text, with users' own words in it."""

from math import floor, log10

from core.analysis.estimates.estimates import Estimates
from core.analysis.estimates.findings import Finding, Verdict
from core.analysis.summaries.comparison import EVERYONE
from core.analysis.summaries.intervals import Interval
from core.data.attributes import AGE_MONTHS, attribute_title
from core.wording import count_text

NOT_ENOUGH = "not enough yet"
VANISHED_BELOW = 0.5  # of its size with crying

_VERDICTS = {
    Verdict.HOLDS: "The {kind} holds after correction.",
    Verdict.UNCONFIRMED: "The labels neither confirm nor rule out this {kind}.",
    Verdict.VANISHES: "The {kind} does not hold after correction: the model's errors can explain it.",
    Verdict.REVERSES: "The {kind} does not hold: after correction it goes the other way.",
    Verdict.APPEARS: "The {kind} is clear only after correction.",
    Verdict.UNCLEAR: "There is no clear {kind}, with or without correction.",
}


def subject(estimates: Estimates, finding: Finding) -> str:
    """Such as "Change from 3 months to 9 months, coached minus control"."""
    who = "" if finding.group == EVERYONE and not estimates.comparison.attribute else finding.group
    who = f"{who} minus {finding.against}" if finding.against else who
    over = estimates.comparison.over or ""
    at, since = (_time(over, one) if one else "" for one in (finding.at, finding.since))
    if finding.kind == "slope":
        what = (
            "Slope per month of age" if over == AGE_MONTHS else f"Slope per unit of {attribute_title(over)}"
        )
    elif finding.kind == "change":
        what = f"Change from {since} to {at}"
    else:
        what = finding.kind.capitalize() + (f" at {at}" if at else "")
    return f"{what}, {who}" if who else what


def _time(over: str, text: str) -> str:
    return f"{text} months" if over == AGE_MONTHS else f"visit {text}" if text.isdecimal() else text


def amount(estimates: Estimates, finding: Finding, interval: Interval, lead_in: str = "") -> str:
    """Such as "+2.5 points (+1.9 to +3.1)". `lead_in` opens the brackets."""
    measure, is_mean = estimates.measure, finding.kind == "mean"
    decimals, reach = measure.decimals, (interval.high - interval.low) / 2 or abs(interval.value)
    if finding.kind == "slope" and reach > 0:  # its size goes by the attribute's unit
        decimals = min(max(1 - floor(log10(reach)), decimals), 9)
    if not is_mean and interval.is_clear:  # an end that is rounded to zero would deny it
        nearest = min(abs(interval.low), abs(interval.high))
        decimals = min(max(-floor(log10(2 * nearest)), decimals), decimals + 3)
    value, low, high = (f"{one:{'' if is_mean else '+'}z.{decimals}f}".replace("-", "−") for one in interval)
    ends = f" ({lead_in}{low} to {high})" if interval.has_ends else ""
    return f"{value}{measure.suffix('%' if is_mean else ' points')}{ends}"


def statement(estimates: Estimates, finding: Finding) -> tuple[str, str]:
    """The figures, and the conclusion if there is one."""
    families = count_text(finding.families, "family", "families")
    text = f"{subject(estimates, finding)} ({families}): "
    text += f"{amount(estimates, finding, finding.model, '95% interval ')} by the model"
    if finding.corrected:
        corrected = amount(estimates, finding, finding.corrected)
        text += f", and {corrected} corrected with {count_text(finding.labels, 'random label')}."
    else:
        text += f". Labels to correct it: {NOT_ENOUGH}." if estimates.can_be_corrected else "."
    kind = "difference" if finding.against else finding.kind
    if finding.verdict:
        return text, _VERDICTS[finding.verdict].format(kind=kind)
    if finding.kind == "mean":
        return text, ""
    if not finding.model.has_ends:
        return text, "Part of it rests on one family, so it has no interval."
    return text, f"The model alone shows {'a' if finding.model.is_clear else 'no'} clear {kind}."


def crying_remark(estimates: Estimates, finding: Finding) -> str:
    """Empty unless the model's result vanishes, or mostly does, without the infant's crying."""
    if finding.kind == "mean" or not finding.model.is_clear or not (other := estimates.without_crying):
        return ""
    same = next((one for one in other.findings.leading if one.question == finding.question), None)
    if same is None or same.model.value / finding.model.value >= VANISHED_BELOW:
        return ""
    if not same.model.is_clear:
        opening = "This result vanishes without the infant's crying"
    elif same.model.value * finding.model.value < 0:
        opening = "This result turns round without the infant's crying"
    else:
        opening = "Most of this result is the infant's crying"
    what = (
        "with crying left out" if other.measure is estimates.measure else f"for {other.measure.title.lower()}"
    )
    return f"{opening}: {what}, the model gives {amount(other, same, same.model)}."
