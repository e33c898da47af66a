"""A report as a file: the daily summary or the parent's sheet, with its name and its entry in the log."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fpdf.syntax import PDFString

from core import __version__
from core.analysis.export.names import family_file_name
from core.analysis.family.parent_sheet import ParentSheet
from core.analysis.summaries.summary import Summary
from core.library.study import Study
from core.safe_names import disk_key, free_name
from dashboard.report.parent import draw_parent_sheet
from dashboard.report.sheet import new_sheet
from dashboard.report.summary import draw_summary


@dataclass(frozen=True)
class Report:
    study: Study
    summary: Summary
    for_parent: ParentSheet | None = None

    @classmethod
    def of(cls, study: Study, summary: Summary, parent_language: str | None = None) -> Self:
        return cls(
            study, summary, ParentSheet.of(study, summary, parent_language) if parent_language else None
        )

    def pdf(self) -> bytes:
        """It is logged, as any export is."""
        with new_sheet() as sheet:
            sheet.set_title(self._title)
            sheet.set_subject(self._subject)
            sheet.set_creator(f"Hubbub {__version__}")
            if self.for_parent:
                draw_parent_sheet(sheet, self.study, self.for_parent)
            else:
                draw_summary(sheet, self.study, self.summary)
            content = bytes(sheet.output())
        action = "saved a parent's sheet" if self.for_parent else "saved a report"
        self.study.log(action, f"{self.summary.family.name}: {self.summary.period}")
        return content

    @property
    def stem(self) -> str:
        dates = self.summary.dates
        days = "-to-".join(map(str, dict.fromkeys(dates[:1] + dates[-1:])))
        kind = f"-parent-{self.for_parent.language.code}" if self.for_parent else ""
        return f"{family_file_name(self.study, self.summary.family)}-{days or 'summary'}{kind}"

    def path_in(self, folder: Path) -> Path:
        """It replaces only an earlier report on the same study, family and days, or else gets a number."""
        present = {disk_key(path.name): path for path in folder.glob("*")}
        title, subject = (PDFString(text).serialize().encode() for text in (self._title, self._subject))

        def path_of(stem: str) -> Path:
            path = folder / f"{stem}.pdf"
            return path if path.exists() else present.get(disk_key(path.name), path)

        def is_taken(stem: str) -> bool:
            if not (path := path_of(stem)).is_file():
                return path.exists()
            content = path.read_bytes()
            # Reports of version 0.1 have no subject.
            return title not in content or (b"/Subject" in content and subject not in content)

        return path_of(free_name(self.stem, is_taken))

    @property
    def _title(self) -> str:
        if self.for_parent:
            return f"{self.for_parent.language.say('title')}: {self.for_parent.subtitle}"
        return f"Daily summary: {self.summary.family.name}, {self.summary.period}"

    @property
    def _subject(self) -> str:
        return f"Study {self.study.name}"
