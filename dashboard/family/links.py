"""From any part of the Family page to the Day, or for those who may not browse, to its summary."""

from core.analysis.family.days import FamilyDay
from core.data.records import Session
from core.library.access.permissions import Permission
from core.library.study import Study
from dashboard.navigation import link

AROUND_S = 1800


def day_link(study: Study, day: FamilyDay, minute: float | None = None) -> str:
    """With a `minute` of the clock, the Day opens on the hour around it."""
    session = day.main_session
    if not study.can(Permission.BROWSE):
        return link("summary", study, family=session.family.name, day=day.date or session.id)
    if minute is not None and (moment := day.moment(minute)):
        return stretch_link(study, moment[0], moment[1] - AROUND_S, moment[1] + AROUND_S)
    return link("day", study, family=session.family.name, session=session.id)


def stretch_link(study: Study, session: Session, onset_s: float, offset_s: float) -> str:
    view = f"{session.id}_{max(onset_s, 0):.0f}_{offset_s:.0f}"
    return link("day", study, family=session.family.name, session=session.id, view=view)
