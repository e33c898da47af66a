"""Runs the real `hubbub` command."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
HUBBUB = (sys.executable, "-m", "dashboard")


def environment():
    return {**os.environ, "PYTHONPATH": str(REPOSITORY)}


def newcomers_environment(home):
    """With an empty home folder, and none of the settings that keep libraries from reporting usage."""
    home.mkdir(exist_ok=True)
    told = ("ORT_", "HF_", "XDG_", "STREAMLIT_", "DO_NOT_TRACK")
    env = {name: value for name, value in environment().items() if not name.startswith(told)}
    env.pop("CI", None)  # some keep quiet there by themselves
    return env | {"HOME": str(home)}


def run_hubbub(*arguments, stdin=""):
    command = [*HUBBUB, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment(), timeout=600
    )


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    url: str
    link: str  # opening it signs the owner in
    process: subprocess.Popen


@contextmanager
def serving(folder, *options, env=None, command=HUBBUB):
    port = unused_port()
    arguments = ["serve", "--no-browser", "--port", port, "--library", folder, *options]
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env=env or environment(),
        cwd=Path(folder).parent,
    ) as process:
        try:
            link = next(line.split()[-1] for line in process.stdout if line.startswith("Open Hubbub at"))
            wait_until_listening(port)
            yield Server(f"http://127.0.0.1:{port}", link, process)
        finally:
            process.kill()


def wait_until_listening(port):
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing listens on port {port}")
