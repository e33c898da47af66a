"""What disks do to files."""

import os
import subprocess

from tests.serving import HUBBUB, environment


def flip_bit(path, position=None):
    """By default, one in the first third, where a table keeps its numbers."""
    content = bytearray(path.read_bytes())
    position = len(content) // 3 * 8 if position is None else position
    content[position // 8] ^= 1 << position % 8
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def _run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment(), **options
    )


def run_read_only(folder, *arguments):
    """Runs `hubbub` on a library that it may not write to. Root has to give up a right for that."""
    modes = {path: path.stat().st_mode for path in [folder, *folder.rglob("*")]}
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.getuid() == 0 else []
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        return _run(*unprivileged, *HUBBUB, *arguments, "--library", folder)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def run_without_room(folder, *arguments):
    """Runs `hubbub` where the system refuses every write past a file's first few bytes."""
    return _run("prlimit", "--fsize=256", *HUBBUB, *arguments, "--library", folder)
