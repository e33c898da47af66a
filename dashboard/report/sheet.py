"""A PDF page, with fonts for names in nearly every script."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pymupdf_fonts
from fpdf import FPDF

INK, PALE_INK, RULE = "#1D2A35", "#5E6B77", "#D9E0E6"
MARGIN_MM, WIDTH_MM, BOTTOM_MM = 16, 178, 276  # A4, within what US Letter can print too

# FiraGO has Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian. A font for Chinese,
# Japanese and Korean is too large to bring along, so the system's own is used.
FIRA_GO = {"": "figo", "B": "figbo"}
SYSTEM_FONTS = (
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "C:/Windows/Fonts/msyh.ttc",
    "C:/Windows/Fonts/malgun.ttf",
)


class Sheet(FPDF):
    """Lengths are in millimetres."""

    def put(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 8,
        *,
        bold: bool = False,
        ink: str = INK,
        align: float = 0,
    ) -> None:
        """One line, centred on `y`. `align` is 0 for left, 0.5 for the middle and 1 for right."""
        self._style(size, bold, ink)
        text = self._printable(text)
        self.set_xy(x - align * self.get_string_width(text), y - 2)
        self.cell(h=4, text=text)

    def paragraph(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        *,
        bold: bool = False,
        ink: str = INK,
        room: float = 99,
    ) -> float:
        """Returns the y below it. Text that needs more than `room` is cut short, and says so."""
        self._style(size, bold, ink)
        width, line_mm = MARGIN_MM + WIDTH_MM - x, size * 0.49
        lines = self.multi_cell(
            width, line_mm, self._printable(text[:3000]), align="L", dry_run=True, output="LINES"
        )
        assert isinstance(lines, list)
        if len(lines) > (most := max(int(room / line_mm), 1)):
            lines[most - 1 :] = [f"{lines[most - 1][:-4]} […]"]
        for line in lines:
            self.set_xy(x, y)
            self.cell(width, line_mm, line)
            y += line_mm
        return y

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.set_fill_color(colour)
        self.rect(x, y, width, height, style="F")

    def _style(self, size: float, bold: bool, ink: str) -> None:
        self.set_font("fira", "B" if bold else "", size)
        self.set_text_color(ink)

    def _printable(self, text: str) -> str:
        """A letter that no font has is written as its code, so that two names never look the same."""

        def has(letter: str) -> bool:
            return letter == "\n" or any(
                ord(letter) in getattr(font, "cmap", ()) for font in self.fonts.values()
            )

        text = text.replace("\r", "").replace("\t", " ")
        if not all(map(has, text)) and len(self.fonts) == len(FIRA_GO):
            for index, path in enumerate(filter(Path.is_file, map(Path, SYSTEM_FONTS))):
                self.add_font(f"system{index}", fname=path)
            self.set_fallback_fonts(
                [name for name in self.fonts if name.startswith("system")], exact_match=False
            )
        return "".join(letter if has(letter) else f"[U+{ord(letter):04X}]" for letter in text)


@contextmanager
def new_sheet() -> Iterator[Sheet]:
    sheet = Sheet(format="A4")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # fpdf2 reads fonts from files only
        for style, name in FIRA_GO.items():
            (path := Path(folder) / f"{name}.ttf").write_bytes(pymupdf_fonts.fontbuffers[name]())
            sheet.add_font("fira", style, path)
        sheet.set_text_shaping(True)
        sheet.set_auto_page_break(False)
        sheet.c_margin = 0
        sheet.add_page()
        yield sheet
