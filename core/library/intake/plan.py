"""What a request would add, worked out without changing anything. It is the preview."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta

import tzlocal

from core.audio.probe import AudioInfo, probe
from core.data.names import MAX_NAME_LENGTH, clean_name, printable
from core.data.records import Family, Part, Recording, Session, SpanKind
from core.errors import HubbubError
from core.formats.clock import StartSource, parse_stretches, zone_named, zone_names
from core.library.access.gate import Gate
from core.library.intake.clock_placement import place
from core.library.intake.families import Families
from core.library.intake.request import SessionRequest


@dataclass(frozen=True)
class Plan:
    request: SessionRequest
    session: Session  # not stored yet: its recordings' ids count its files, and a new family's id is 0
    infos: list[AudioInfo]
    stretches: list[tuple[SpanKind, float, float]]  # in elapsed seconds
    remarks: list[str]  # worth reading before adding, but not worth keeping

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *(note for recording in self.session.recordings for note in recording.notes)]


def plan_session(gate: Gate, request: SessionRequest) -> Plan:
    infos = [probe(file.path) for file in request.files]
    family, remarks = _family(gate, request)
    placement = place(request, infos, family.zone)
    notes = [[*info.notes, *([] if index else placement.notes)] for index, info in enumerate(infos)]
    recordings = [
        Recording(
            id=index,
            name=printable(info.path.name),
            location=str(info.path),
            duration_s=info.duration_s,
            notes=tuple(notes[index]),
        )
        for index, info in enumerate(infos)
    ]
    parts = tuple(
        Part(0, recordings[piece.file_index], piece.onset_s, piece.offset_s, piece.elapsed_s)
        for piece in placement.pieces
    )
    name = printable(request.name or infos[0].path.stem)[:MAX_NAME_LENGTH]
    session = Session(
        family=family,
        name=name,
        start=placement.start,
        start_source=placement.source,
        parts=parts,
        attributes=request.attributes,
        notes=request.notes,
        added_by=gate.user.id,
    )
    if (
        placement.source is StartSource.ITS
        and request.given_by is StartSource.PERSON
        and request.files[0].start
    ):
        remarks.append(
            f"{name} starts when its .its file says, not at your start. If that is wrong, override the .its."
        )
    if session.starts_in_the_future:
        remarks.append(f"{name} starts in the future. Check the date.")
    stretches = [
        (kind, *stretch)
        for kind, text in ((SpanKind.SLEEP, request.naps), (SpanKind.EXCLUDED, request.off_child))
        for stretch in parse_stretches(text, session)
    ]
    return Plan(request, session, infos, stretches, remarks)


def usual_timezone(gate: Gate) -> str | None:
    """The one that all of a study's families share."""
    zones = {family.timezone for family in Families(gate).all()}
    return zones.pop() if len(zones) == 1 else None


def _this_computers_timezone() -> str:
    return zone_names().get((os.environ.get("TZ") or tzlocal.get_localzone_name() or "").lower(), "UTC")


def _family(gate: Gate, request: SessionRequest) -> tuple[Family, list[str]]:
    name, timezone = clean_name(request.family, "family"), request.timezone and zone_named(request.timezone)
    family, remarks = Families(gate).find(name), []
    if family is None:
        chosen = timezone or usual_timezone(gate) or _this_computers_timezone()
        family = Family(0, name, chosen, request.family_attributes)
        remarks.append(f"Family {name} is new, and its time zone is {chosen}.")
        remarks += [
            f"There is already a family {other.name}. Check that {name} is a different one."
            for other in Families(gate).all()
            if other.name.casefold().lstrip("0") == name.casefold().lstrip("0")
        ]
    elif timezone and timezone != family.timezone:
        raise HubbubError(
            f"Family {name} is in {family.timezone}, not {timezone}. "
            "Leave the time zone out, or correct the family's."
        )
    its = next((file.its for file in request.files if file.its and not file.its.is_anonymised), None)
    if its and its.standard_offset_s is not None:
        seasons = (datetime(its.parts[0].start.year, month, 1) for month in (1, 7))
        if (
            min(family.zone.utcoffset(day) or timedelta() for day in seasons).total_seconds()
            != its.standard_offset_s
        ):
            doubt = (
                f"The .its file was made at UTC{its.standard_offset_s / 3600:+g}, unlike {family.timezone}."
            )
            if not (family.id or timezone):
                raise HubbubError(f"{doubt} Give the time zone of family {name}, such as America/Chicago.")
            remarks.append(f"{doubt} Check the family's time zone.")
    return family, remarks
