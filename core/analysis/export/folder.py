"""Writes an export's files, into a folder or wherever the caller opens them."""

import json
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from core import __version__
from core.analysis.export import shared
from core.analysis.export.annotations import ANNOTATIONS, annotation_files
from core.analysis.export.contents import SHAREABLE, TABLES
from core.analysis.export.estimates import ESTIMATES, views
from core.analysis.export.methods import about, origin_in_words
from core.analysis.export.recognition import exported_files
from core.analysis.export.tables import Tables
from core.analysis.provenance import provenance_line
from core.analysis.summaries.dictionary import DICTIONARY
from core.analysis.summaries.selection import Scope, Selection
from core.data.records import Session
from core.errors import HubbubError
from core.formats.output_folder import Create, replacing_files
from core.formats.table_writers import WRITERS, csv_bytes
from core.library.access.permissions import Permission
from core.library.derived.results import damage_in_words
from core.library.study import Study
from core.progress import Progress, no_progress
from core.wording import count_text

USUAL_TABLES = ("segments", "tags", "hourly", "daily")
R_SCRIPT = "load_tables.R"


def export(
    study: Study,
    out: str | Path,
    what: Sequence[str] = USUAL_TABLES,
    file_format: str = "csv",
    *,
    sessions: Sequence[Session] | None = None,
    scope: Scope | None = None,
    by: str | None = None,
    over: str | None = None,
    progress: Progress = no_progress,
) -> Selection:
    """`what` names TABLES and ANNOTATIONS. By default it takes every session, and the study's daytime.

    Estimates are given `by` an attribute, and `over` "visit" or "age_months".
    """
    job = Export(
        study, what, file_format, sessions, scope, lambda share: progress(share / 10), by=by, over=over
    )
    with replacing_files(Path(out), "export", exported_files) as create:
        job.write(create, lambda share: progress(0.1 + 0.9 * share))
    return job.selection


class Export:
    """Whatever can refuse an export does so here, before anything is written."""

    def __init__(
        self,
        study: Study,
        what: Sequence[str],
        file_format: str,
        sessions: Sequence[Session] | None,
        scope: Scope | None,
        progress: Progress | None = None,
        *,
        by: str | None = None,
        over: str | None = None,
    ) -> None:
        study.require(Permission.EXPORT)
        study = study.holding_models()
        self.study, self.what, self.file_format = study, list(dict.fromkeys(what)), file_format
        for names, known in ((what or [""], TABLES | ANNOTATIONS), ([file_format], WRITERS)):
            if unknown := [name for name in names if name not in known]:
                raise HubbubError(f"'{unknown[0]}' cannot be exported. Choose from: {', '.join(known)}.")
        if study.disclosure and (barred := [name for name in what if name not in SHAREABLE]):
            raise HubbubError(f"'{barred[0]}' cannot be shared. Choose from: {', '.join(SHAREABLE)}.")
        if (by or over) and ESTIMATES not in what:
            raise HubbubError("--by and --over are for estimates. Add --what estimates.")
        if sessions is None:
            sessions = study.sessions.all()
        elif study.disclosure:  # those with consent, in the pseudonyms' order
            ids = {session.id for session in sessions}
            sessions = [session for session in study.sessions.all() if session.id in ids]
            if not sessions:
                raise HubbubError(
                    "There is nothing to share: these families have no sessions, or no consent."
                )
        study.results.verify(sessions)
        study.tracks.verify(sessions)
        self.selection = Selection.of(study, study.sessions.refreshed(sessions), scope, progress)
        needs_scores = any(name not in TABLES or TABLES[name].needs_scores for name in what)
        exported = self.selection.scored if needs_scores else self.selection.sessions
        if self.selection.damaged and (study.freeze or not exported):
            raise HubbubError(damage_in_words(self.selection.damaged))
        if not exported and self.selection.rejected:
            raise HubbubError("There is nothing to export: the sessions are rejected, or not scored yet.")
        if not exported:
            raise HubbubError(
                f"There is nothing scored to export from the study '{study.name}'. Add recordings and run "
                f"`hubbub work`, or choose another study: {', '.join(study.user_studies())}."
            )
        self.by, self.over = by, over
        if by or over:
            views(study, self.selection, by, over)
        count = count_text(len(exported), "session")
        families = ", ".join(dict.fromkeys(session.family.name for session in exported))
        study.log("exported", f"{', '.join(self.what)} of {count}: {families}")

    def write(self, create: Create, progress: Progress = no_progress) -> None:
        facts, step = about(self.study, self.selection.scope, with_estimates=ESTIMATES in self.what), 0
        tables = Tables(
            self.study,
            self.selection,
            lambda share: progress((step + share) / len(self.what)),
            self.by,
            self.over,
        )
        columns = shared.SharedColumns(tables)
        dictionary: dict[tuple[str, str], tuple[str, str]] = {}

        def leaving(piece: pl.DataFrame, own: Collection[str] = ()) -> pl.DataFrame:
            return columns.of(piece, own) if self.study.disclosure else piece

        def save(name: str, content: bytes) -> None:
            with create(name) as file:
                file.write(content)

        def defined(name: str, pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
            definitions = {**DICTIONARY, **tables.attributes.definitions, **tables.track_definitions}
            definitions |= TABLES[name].definitions
            if self.study.disclosure:
                definitions |= shared.DEFINITIONS
            for piece in (leaving(one, TABLES[name].shared or ()) for one in pieces):
                for column, dtype in piece.schema.items():
                    dictionary[name, column] = definitions[column], _type_name(dtype)
                yield piece

        for name in self.what:
            if name in TABLES:
                with create(f"{name}.{self.file_format}") as file:
                    WRITERS[self.file_format](file, defined(name, TABLES[name].pieces(tables)), facts)
            else:
                made_by = f"Model output from Hubbub {__version__}. {provenance_line(self.study)}"
                for path, content in annotation_files(self.study, name, tables.timelines(), made_by):
                    save(path, content)
            step += 1
        if dictionary:
            rows = [(*key, *entry) for key, entry in dictionary.items()]
            table = pl.DataFrame(rows, ["table", "column", "definition", "type"], orient="row")
            save("data_dictionary.csv", csv_bytes([table]))
            save("left_out.csv", csv_bytes([leaving(self.selection.left_out())]))
            save(R_SCRIPT, Path(__file__).with_name(R_SCRIPT).read_bytes())
        save("about.json", json.dumps(facts, indent=2, ensure_ascii=False).encode())
        save("README.txt", self._readme(facts).encode())

    def _readme(self, facts: dict[str, Any]) -> str:
        files = {f"{name}.{self.file_format}": TABLES[name].meaning for name in self.what if name in TABLES}
        if files:
            files["data_dictionary.csv"] = "What each column means, and its type"
            files["left_out.csv"] = "The sessions that do not count towards families, and why"
            files[R_SCRIPT] = "Loads the tables in R, and fits a mixed model"
        for name in filter(ANNOTATIONS.__contains__, self.what):
            files[f"{name}/"] = f"{ANNOTATIONS[name]}, timed from the start of each audio file"
        files["about.json"] = "The models' checksums, and every setting"
        blocks = [
            f"{origin_in_words(facts)} {provenance_line(self.study)}",
            "Tables of segments, minutes and hours keep all recorded time. Time that was not recorded has no "
            "row. In CSV files, text that begins with =, +, - or @ has an apostrophe put before it, so that "
            "no spreadsheet runs it.",
            f"Methods. {facts['methods']}",
            *facts["references"],
        ]
        blocks = [textwrap.fill(block, 100) for block in blocks]
        blocks.insert(1, "\n".join(f"{name:22}{meaning}" for name, meaning in files.items()))
        return "\n\n".join(blocks) + "\n"


def _type_name(dtype: pl.DataType) -> str:
    names = {pl.Boolean: "logical", pl.Date: "date", pl.Datetime: "time"}
    return "numeric" if dtype.is_numeric() else names.get(dtype.base_type(), "text")
