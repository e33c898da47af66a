"""Opens the dashboard in the user's browser."""

import atexit
import html
import secrets
import shutil
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from core.files import replacing

BROWSER_START_S = 120


def open_browser(link: str, private_folder: Path) -> None:
    """Through a file, as Jupyter does: other users of the machine can read a browser's command line."""
    # A browser from Snap, as on Ubuntu, can read only the unhidden part of the home folder.
    folder = Path.home() if shutil.which("snap") else private_folder
    page, address = folder / f"open-hubbub-{secrets.token_hex(4)}.html", html.escape(link)
    text = f'<meta http-equiv="refresh" content="1;url={address}"><a href="{address}">Hubbub</a>'
    with suppress(OSError):  # the link has been printed as well
        with replacing(page) as file:
            file.write(text.encode())
        atexit.register(page.unlink, missing_ok=True)
        removal = threading.Timer(BROWSER_START_S, page.unlink, kwargs={"missing_ok": True})
        removal.daemon = True
        removal.start()
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
