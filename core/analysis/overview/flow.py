"""The counts for a participant-flow diagram."""

from collections import Counter, defaultdict

import polars as pl

from core.analysis.overview.standing import Standing, State
from core.data.attributes import is_arm
from core.data.records import Family

EVERYONE, NO_ARM = "all", "no arm"
COUNTS = {
    State.DONE: ("done", "Families with a recording that counts, or that someone accepted."),
    State.UNSCORED: ("not_scored", "Families whose recording is not scored yet."),
    State.REDO: ("to_redo", "Families whose recordings are all rejected or too short, and may be redone."),
    State.UNUSABLE: ("unusable", "The same, where it is too late to record again."),
    State.MISSED: ("missed", "Families with no recording, whose next visit has begun, or marked as missed."),
    State.OVERDUE: ("overdue", "Families with no recording, whose window has closed."),
    State.DUE: ("due", "Families with no recording, whose window is open."),
    State.UPCOMING: ("not_due_yet", "Families whose window has not opened."),
    State.LEFT: ("left_study", "Families that left the study before this visit."),
    State.BEFORE_ENROLMENT: ("before_enrolment", "Families that were enrolled after its window closed."),
    State.UNDATED: ("no_date", "Families with no recording, and no birth or enrolment date to count from."),
}
DEFINITIONS = {
    "arm": f"The families' attribute named arm, group, condition or treatment; `{EVERYONE}` for everyone.",
    "enrolled": "Families in the study, recorded or not. The counts that follow add up to it.",
    **dict(COUNTS.values()),
    "as_of": "The date on which windows were open or closed.",
}


def flow_counts(standing: Standing) -> pl.DataFrame:
    """A row for each arm and visit. Without visits it has none."""
    arms: dict[str, list[Family]] = defaultdict(list)
    names = {name for family in standing.families for name in family.attributes if is_arm(name)}
    arm_name = min(names, key=lambda name: ("arm" not in name.casefold(), name), default="")
    for family in standing.families:
        arms[family.attributes.get(arm_name, NO_ARM)].append(family)
    groups = [(EVERYONE, standing.families), *(sorted(arms.items()) if names else ())]
    rows = []
    for arm, families in groups:
        for index, visit in enumerate(standing.timetable.names):
            states = Counter(standing.rows[family.id][index].state for family in families)
            rows.append((arm, visit, len(families), *(states[state] for state in COUNTS), standing.today))
    counts = dict.fromkeys(("enrolled", *(column for column, _ in COUNTS.values())), pl.Int64)
    return pl.DataFrame(
        rows, {"arm": pl.String, "visit": pl.String, **counts, "as_of": pl.Date}, orient="row"
    )
