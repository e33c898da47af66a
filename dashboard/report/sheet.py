"""A PDF page, with fonts for names in nearly every script."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pymupdf_fonts
from fpdf import FPDF

INK, PALE_INK, RULE = "#1D2A35", "#5E6B77", "#D9E0E6"
WARNING_INK, BAND = "#9A4A00", "#E1EDF0"
MARGIN_MM, WIDTH_MM, BOTTOM_MM = 16, 178, 276  # A4, within what US Letter can print too
LINE_MM_A_POINT = 0.49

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
        width: float | None = None,
    ) -> float:
        """Returns the y below it. Text that needs more than `room` is cut short, and says so."""
        self._style(size, bold, ink)
        width = width or MARGIN_MM + WIDTH_MM - x
        for line in self._lines(text, size, width, room):
            self.set_xy(x, y)
            self.cell(width, size * LINE_MM_A_POINT, line)
            y += size * LINE_MM_A_POINT
        return y

    def height_of(self, text: str, size: float, width: float, room: float = 99) -> float:
        """As a `paragraph` that is not bold."""
        self._style(size, False, INK)
        return len(self._lines(text, size, width, room)) * size * LINE_MM_A_POINT

    def size_to_fit(self, text: str, size: float, width: float, *, bold: bool = False) -> float:
        """At most `size`, so that the text is one line."""
        self._style(size, bold, INK)
        return size * min(0.98 * width / self.get_string_width(self._printable(text)), 1)

    def card(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        """A `box` with round corners."""
        self.set_fill_color(colour)
        self.rect(x, y, width, height, "F", round_corners=True, corner_radius=min(2.5, width / 4, height / 4))

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.set_fill_color(colour)
        self.rect(x, y, width, height, style="F")

    def _lines(self, text: str, size: float, width: float, room: float) -> list[str]:
        lines = self.multi_cell(
            width, 1, self._printable(text[:3000]), align="L", dry_run=True, output="LINES"
        )
        assert isinstance(lines, list)
        if len(lines) > (most := max(int(room / (size * LINE_MM_A_POINT)), 1)):
            lines[most - 1 :] = [f"{lines[most - 1][:-4]} […]"]
        return lines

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
