"""What a PDF says."""

from io import BytesIO

from pypdf import PdfReader


def pdf_text(content):
    """It must have one page."""
    [page] = PdfReader(BytesIO(content)).pages
    return " ".join(page.extract_text().split())
