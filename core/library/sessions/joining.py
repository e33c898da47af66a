"""What two sessions would be as one, and what one would be as two. Nothing is stored here."""

from dataclasses import replace
from datetime import timedelta

from core.data.attributes import VISIT
from core.data.records import Session
from core.data.visits import NO_VISIT
from core.errors import HubbubError
from core.formats.clock import StartSource
from core.library.intake.clock_placement import MAX_SESSION_DAYS, STAMP_SLACK_S
from core.wording import spoken_duration

_LONGEST_BREAK_S = 12 * 3600
_GIVEN_ONCE = (StartSource.PERSON, StartSource.SPREADSHEET, StartSource.UNKNOWN)


def joined(session: Session, other: Session) -> Session:
    """It is the earlier one, made longer. One without a start follows straight on."""
    if session.id == other.id or session.family.id != other.family.id:
        raise HubbubError("Only two different sessions of one family can be joined. Move one of them first.")
    if session.is_rejected != other.is_rejected:
        raise HubbubError("One of the two is rejected, and would count again. Accept it, or reject both.")
    first, second = _in_order(session, other)
    pause_s = _pause_s(first, second)
    if pause_s < -STAMP_SLACK_S:
        raise HubbubError(f"'{second.name}' starts before '{first.name}' ends. Correct a start first.")
    later_s = first.elapsed_s + max(pause_s, 0)
    if later_s + second.elapsed_s > MAX_SESSION_DAYS * 86400:
        raise HubbubError(
            f"'{first.name}' and '{second.name}' span over {MAX_SESSION_DAYS} days, so they cannot be one "
            "session. If they are the same day, correct a start first."
        )
    notes = [first.notes, second.notes]
    notes += [
        f"{name} was {second.attributes[name]} in '{second.name}'." for name in _differing(first, second)
    ]
    return replace(
        first,
        parts=(*first.parts, *(replace(part, elapsed_s=part.elapsed_s + later_s) for part in second.parts)),
        notes="\n".join(dict.fromkeys(filter(None, notes))),
        attributes=second.attributes | first.attributes,
    )


def doubts_about_joining(session: Session, other: Session) -> list[str]:
    """Signs that they are two visits."""
    first, second = _in_order(session, other)
    doubts = [
        f"Their {name} differs: {first.attributes[name]} would stay, "
        f"and {second.attributes[name]} go into the notes."
        for name in _differing(first, second)
    ]
    visits = [NO_VISIT if one.is_kept_from_visits else one.visit for one in (first, second)]
    if all(visits) and visits[0] != visits[1] and VISIT not in _differing(first, second):
        kept = joined(first, second).own_visit or first.visit
        doubts.append(f"Their visit differs ({visits[0]} and {visits[1]}): together they would have {kept}.")
    if (pause_s := _pause_s(first, second)) > _LONGEST_BREAK_S:
        apart = f"{pause_s / 86400:.0f} days" if pause_s > 2 * 86400 else spoken_duration(pause_s)
        doubts.insert(0, f"They are {apart} apart, so they look like different visits.")
    return doubts


def halves(session: Session, recording_id: int, *, keeps_time: bool = False) -> tuple[Session, Session]:
    """What comes before a file, and a new session from that file on.

    If the file's time rests only on having been put after the one before, it needs `keeps_time` to keep it.
    """
    cut = next((index for index, part in enumerate(session.parts) if part.recording.id == recording_id), 0)
    if not cut:
        raise HubbubError(f"'{session.name}' can be split only before one of its files, after the first.")
    first, at = replace(session, parts=session.parts[:cut]), session.parts[cut]
    second = replace(
        session,
        name=at.recording.name.rpartition(".")[0] or at.recording.name,
        start=session.start and session.start + timedelta(seconds=at.elapsed_s),
        parts=tuple(replace(part, elapsed_s=part.elapsed_s - at.elapsed_s) for part in session.parts[cut:]),
    )
    is_assumed = session.start_source in _GIVEN_ONCE and at.elapsed_s < first.elapsed_s + 1e-3
    has_pauses = second.elapsed_s > second.recorded_s + 1e-3  # which only a start can hold
    if is_assumed and not (keeps_time or has_pauses):
        second = replace(second, start=None, start_source=StartSource.UNKNOWN)
    return first, second


def _in_order(one: Session, other: Session) -> tuple[Session, Session]:
    return (other, one) if other.start and (not one.start or other.start < one.start) else (one, other)


def _pause_s(first: Session, second: Session) -> float:
    return (
        (second.start - first.start).total_seconds() - first.elapsed_s if first.start and second.start else 0
    )


def _differing(first: Session, second: Session) -> list[str]:
    return [name for name, text in second.attributes.items() if first.attributes.get(name, text) != text]
