"""The ways to add recordings to a study."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from core.audio.discover import files_under, find_audio, passed_over
from core.errors import HubbubError
from core.formats import childproject
from core.formats.clock import StartSource, zone_named
from core.formats.its import is_its
from core.formats.recording_list import RecordingList, read_recording_list
from core.formats.spellings import DateOrder
from core.library.access.gate import Gate
from core.library.access.permissions import OWNER, Permission
from core.library.catalog import schema
from core.library.intake.duplicates import likely_copies, whereabouts, without_strays
from core.library.intake.families import Families
from core.library.intake.grouping import Wishes, group_files
from core.library.intake.listing import group_rows, settle_family_attributes
from core.library.intake.pairing import Pairing
from core.library.intake.plan import Plan, plan_session, usual_timezone
from core.library.intake.register import Added, register
from core.library.intake.request import Batch, SessionRequest
from core.library.intake.server_folders import ServerFolders
from core.library.intake.uploads import Uploads
from core.library.jobs import job_row
from core.progress import Progress, no_progress


@dataclass(frozen=True)
class Preview:
    plans: list[Plan]
    problems: list[str]
    notes: list[str]


@dataclass
class Intake:
    """Make a batch from files, a spreadsheet or a data set; then `preview`, and `add` or `queue` it."""

    _gate: Gate
    confined: bool = False  # holds even the owner to uploads and the allowed folders, as pages do

    def from_files(
        self,
        paths: Iterable[str | Path],
        family: str,
        *,
        start: datetime | None = None,
        join: bool | None = None,
        arranged: Sequence[Sequence[Path]] = (),
        **details: Any,
    ) -> Batch:
        """One family's files or folders. `details` are fields of SessionRequest, such as `timezone`.

        `arranged` has the files of some sessions, in order. The first of those sessions takes the start.
        """
        if timezone := details.get("timezone"):
            zone_named(timezone)
        named = [Path(path).expanduser().absolute() for path in paths]
        named_its, folders = list(filter(is_its, named)), list(filter(os.path.isdir, named))
        for path in named_its + folders:
            self._check(path)
        found_its = [path for folder in folders for path in files_under(folder) if is_its(path)]
        pairing = Pairing(self._check, list(dict.fromkeys(named_its + found_its)))
        if len(named_its) == len(named):
            raise HubbubError("No audio was given. Choose the recordings too, not only their .its files.")
        audio = find_audio(path for path in named if not is_its(path))
        batch = group_files(
            audio,
            SessionRequest(family, **details),
            Wishes(start, join, arranged),
            pairing,
            lambda info: bool(likely_copies(self._gate, info)),
        )
        for path in pairing.offered:
            if path not in pairing.used:
                (batch.problems if path in named_its else batch.notes).append(
                    f"{path.name} fits none of these recordings. "
                    "Give it the name of its audio, and put it beside it."
                )
        batch.notes += [note for folder in folders for note in passed_over(folder, self._may_read)]
        return batch

    def from_spreadsheet(
        self,
        path: Path,
        audio_folder: Path | None = None,
        *,
        content: bytes | None = None,
        date_order: DateOrder | None = None,
        timezone: str = "",
        trusts_file_names: bool = False,
        chosen: Collection[Path] | None = None,
    ) -> Batch:
        """Audio is under `audio_folder`, or beside the spreadsheet. `timezone` is for new families."""
        if content is None:
            self._check(path)
        listed = read_recording_list(path, content=content, date_order=date_order)
        details = SessionRequest("", given_by=StartSource.SPREADSHEET, trusts_file_names=trusts_file_names)
        return self._from_list(listed, details, (audio_folder or path.parent).absolute(), timezone, chosen)

    def from_childproject(self, folder: Path, *, timezone: str = "") -> Batch:
        folder = folder.absolute()
        for table in childproject.tables(folder):
            self._check(table)
        listed = childproject.read_childproject(folder)
        details = SessionRequest("", given_by=StartSource.CHILDPROJECT)
        return self._from_list(listed, details, folder / childproject.AUDIO_FOLDER, timezone)

    def preview(self, batch: Batch) -> Preview:
        preview = Preview([], list(batch.problems), list(batch.notes))
        for request in batch.requests:
            try:
                preview.plans.append(self._previewed(self._checked(request)))
            except HubbubError as error:
                preview.problems.append(_about(request, error))
        return preview

    def add(self, batch: Batch, progress: Progress = no_progress) -> Added:
        """Reads every file once, registers the sessions and queues their scoring."""
        added = Added(notes=list(batch.notes), problems=list(batch.problems))
        for number, request in enumerate(batch.requests, start=1):
            try:
                register(self._gate, self._checked(request), added)
                Uploads(self._gate).discard_unused(map(Path, request.copies))
            except HubbubError as error:
                added.problems.append(_about(request, error))
            progress(number / len(batch.requests))
        return added

    def queue(self, plans: list[Plan]) -> None:
        """Returns at once, and leaves `add` to the worker, so that it outlives the browser's tab."""
        jobs = []
        for plan in plans:
            request = replace(self._checked(plan.request), timezone=plan.session.family.timezone)
            files = [file.relocated(self._stored) for file in request.files]
            stored = msgspec.to_builtins(replace(request, files=tuple(files), copies=()))
            settings = {"audio_s": plan.session.recorded_s, "request": stored}
            jobs.append(job_row(self._gate, "add", plan.session.title, settings))
        if jobs:
            with self._gate.store.database.write() as connection:
                connection.execute(schema.jobs.insert(), jobs)
            Uploads(self._gate).discard_waiting(Path(copy) for plan in plans for copy in plan.request.copies)

    def usual_timezone(self) -> str | None:
        self._gate.require(Permission.ADD)
        return usual_timezone(self._gate)

    def _previewed(self, request: SessionRequest) -> Plan:
        plan = plan_session(self._gate, request)
        if self.confined and not (plan.session.family.id or request.timezone):  # the server may be anywhere
            raise HubbubError(f"Family {plan.session.family.name} is new. Say where it lives.")
        held = {
            info.path: session for info in plan.infos for session, _ in likely_copies(self._gate, info)[:1]
        }
        if held:  # only reading them whole will tell, so the request keeps every file
            plan = replace(plan_session(self._gate, without_strays(request, set(held))), request=request)
        plan.remarks.extend(
            f"{path.name} seems to be here already, in {whereabouts(self._gate, session)}. "
            "If so, it will be skipped."
            for path, session in held.items()
        )
        return plan

    def _from_list(
        self,
        listed: RecordingList,
        details: SessionRequest,
        folder: Path,
        timezone: str,
        chosen: Collection[Path] | None = None,
    ) -> Batch:
        self._check(folder)
        timezone = timezone and zone_named(timezone)

        def available() -> list[Path]:
            if Uploads(self._gate).owns(folder):
                return Uploads(self._gate).waiting()
            return find_audio([folder]) if details.given_by is StartSource.SPREADSHEET else []

        batch = group_rows(listed, details, folder, available, self._check, chosen)
        settle_family_attributes(batch, Families(self._gate).all())
        known = {family.name for family in Families(self._gate).all()}
        batch.requests = [
            request if request.timezone or request.family in known else replace(request, timezone=timezone)
            for request in batch.requests
        ]
        return batch

    def _check(self, path: Path) -> None:
        self._gate.require(Permission.ADD)
        if (self.confined or self._gate.user != OWNER) and not Uploads(self._gate).owns(path):
            ServerFolders(self._gate).check(path)

    def _may_read(self, path: Path) -> bool:
        with suppress(HubbubError):
            self._check(path)
            return path.is_file()
        return False

    def _checked(self, request: SessionRequest) -> SessionRequest:
        for file in request.files:
            self._check(file.path)
        return request

    def _stored(self, path: Path) -> str:
        """Links stay as they are, for their names."""
        return self._gate.store.folders.stored_path(path) if Uploads(self._gate).owns(path) else str(path)


def add_queued(gate: Gate, job_id: int, settings: dict[str, Any], progress: Progress) -> Added:
    request, root = msgspec.convert(settings["request"], SessionRequest), gate.store.folders.root
    files = tuple(file.relocated(lambda path: str(root / path)) for file in request.files)
    added = Added()
    register(gate, Intake(gate)._checked(replace(request, files=files)), added, progress, job_id)
    return added


def _about(request: SessionRequest, error: HubbubError) -> str:
    name = request.files[0].path.name
    return str(error) if name in str(error) else f"{name}: {error}"
