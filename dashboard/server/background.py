"""Work that runs beside the server, in processes of its own so that pages stay quick.

Ending one at any moment is safe: the next start resumes what it was doing.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from core.errors import HubbubError

RESTART_AFTER_S = 2


def start_worker(library_folder: Path) -> None:
    def keep_working() -> None:
        while True:
            _run_beside("worker", library_folder)
            time.sleep(RESTART_AFTER_S)

    threading.Thread(target=keep_working, daemon=True).start()


def start_demo(library_folder: Path, sounds: Path | None) -> None:
    arguments = ["demo", library_folder, *([sounds] if sounds else [])]
    threading.Thread(target=_run_beside, args=arguments, daemon=True).start()


def _run_beside(*arguments: str | Path) -> None:
    # The pipe closes when the server ends, however it ends, and that ends the child.
    with subprocess.Popen([sys.executable, "-P", "-m", __name__, *arguments], stdin=subprocess.PIPE) as child:
        child.wait()


def _end_with_server() -> None:
    # On Windows, loading SciPy inspects the standard input, and so would wait for any read of it to return.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _main(task: str, library_folder: str, sounds: str | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to handle
    if hasattr(os, "nice"):
        os.nice(5)
    from core.library.library import Library
    from core.library.upkeep.worker import work

    library = Library(library_folder)
    _end_with_server()
    if task == "worker":
        work(library, until=threading.Event())
        return
    from core.demo.study import fill_demo, unfinished_demo

    if study := unfinished_demo(library):
        fill_demo(library, study, Path(sounds) if sounds else None)


if __name__ == "__main__":
    try:
        _main(*sys.argv[1:])
    except HubbubError as error:
        sys.exit(str(error))
