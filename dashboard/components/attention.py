"""What needs attention, as a card for each kind."""

from core.analysis.overview.attention import Concern, Kind
from core.library.study import Study
from dashboard.components.mount import mount
from dashboard.navigation import follow, link

URGENT = (Kind.OVERDUE, Kind.REDO, Kind.FAILED)


def show_attention(study: Study, concerns: dict[Kind, list[Concern]]) -> None:
    cards = [
        {
            "title": kind,
            "urgent": kind in URGENT,
            "items": [(one.family, one.text, _address(study, kind, one)) for one in own],
        }
        for kind, own in concerns.items()
    ]
    if address := mount("attention", {"cards": cards}, "attention", on_open_change=lambda: None).get("open"):
        follow(address)


def _address(study: Study, kind: Kind, concern: Concern) -> str:
    """Of the page where it is seen to."""
    if kind is Kind.FAILED:
        return link("add_recordings", study)
    if concern.session:
        return link("manage", study, family=concern.family, session=concern.session.id)
    if kind is Kind.UNDATED:
        return link("manage", study, family=concern.family, tab="Family")
    return link("family", study, family=concern.family)
