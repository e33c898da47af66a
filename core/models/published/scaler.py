"""Reads the band means and scales out of the authors' scaler.pkl, without running anything in it.

The pickle holds their whole training set, some 9 GB, ahead of the 192 numbers that matter.
"""

import pickle
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from core.audio.front_ends.khante_features import BANDS
from core.errors import HubbubError
from core.progress import StepProgress, no_steps

LARGEST_KEPT_BYTES = 2**16
MAX_TOTAL_KEPT_BYTES = 32 * 2**20  # the names of the training files take about 5 MB
LARGEST_VALUE = 1e6  # the features are logarithms, within 20 of zero
_BLOCK_BYTES = 2**20

Vector = NDArray[np.float64]


def read_scaler(path: Path, progress: StepProgress = no_steps) -> tuple[Vector, Vector]:
    """Each band's mean and scale, from the pickle or a zip archive of it."""
    try:
        with _open_pickle(path) as (file, size):
            source = _Source(file, lambda: progress(f"Reading {path.name}", file.tell(), size))
            root = _InertUnpickler(source).load()
            source.skip(size - file.tell())  # a zip checks its CRC at the end
        return _vectors(root)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise HubbubError(f"{path.name} is damaged or cut short ({error}). Get a fresh copy.") from error
    except RuntimeError as error:
        raise HubbubError(
            f"{path.name} cannot be opened here ({error}). Unzip it and give the scaler.pkl inside."
        ) from error
    except Exception as error:  # a stream of wrong bytes can make the unpickler raise nearly anything
        raise HubbubError(
            f"{path.name} is not the chaos model's scaler, or is damaged ({error}). "
            "Give the authors' scaler.pkl, or the zip archive that holds it."
        ) from error


@contextmanager
def _open_pickle(path: Path) -> Iterator[tuple[IO[bytes], int]]:
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"PK"):
            yield file, path.stat().st_size
            return
        with zipfile.ZipFile(file) as archive:
            members = {PurePosixPath(info.filename.lower()): info for info in archive.infolist()}
            pickles = [name for name in members if name.suffix == ".pkl" and "__macosx" not in name.parts]
            pickles = [name for name in pickles if name.name == "scaler.pkl"] or pickles
            if len(pickles) != 1:
                raise ValueError(f"it holds {len(pickles)} .pkl files, not one")
            with archive.open(members[pickles[0]]) as member:
                yield member, members[pickles[0]].file_size


class _Source:
    """A file that refuses to hand over more than a fixed amount in all, but can skip any amount."""

    def __init__(self, file: IO[bytes], report: Callable[[], object]) -> None:
        self._file, self._report, self._allowance = file, report, MAX_TOTAL_KEPT_BYTES

    def read(self, size: int) -> bytes:
        self._spend(size)
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError("it ends too early")
        return data

    def readline(self) -> bytes:
        line = self._file.readline(LARGEST_KEPT_BYTES)
        self._spend(len(line))
        return line

    def skip(self, size: int) -> None:
        while size > 0:
            if not (block := self._file.read(min(size, _BLOCK_BYTES))):
                raise EOFError("it ends too early")
            size -= len(block)
            self._report()

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise ValueError(f"it holds over {MAX_TOTAL_KEPT_BYTES // 2**20} MB besides its arrays")


class _Inert:
    """Stands for every class and function that a pickle names, and only records what it is given."""

    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> Self:
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass

    append = extend


def _payload_loader(length_bytes: int) -> Callable[[Any], None]:
    def load(unpickler: Any) -> None:
        size = int.from_bytes(unpickler.read(length_bytes), "little")
        frame = unpickler._unframer.current_frame
        if size <= LARGEST_KEPT_BYTES or (frame and frame.tell() < len(frame.getbuffer())):
            unpickler.append(unpickler.read(size))
        else:
            unpickler.source.skip(size)
            unpickler.append(b"")

    return load


class _InertUnpickler(pickle._Unpickler):
    """The pure-Python unpickler, since only that one lets large payloads be dropped as they stream by."""

    dispatch = pickle._Unpickler.dispatch | {
        pickle.BINBYTES[0]: _payload_loader(4),
        pickle.BINBYTES8[0]: _payload_loader(8),
        pickle.BYTEARRAY8[0]: _payload_loader(8),
    }

    def __init__(self, source: _Source) -> None:
        super().__init__(source)
        self.source = source

    def find_class(self, module: str, name: str) -> type[_Inert]:
        return _Inert

    def get_extension(self, code: int) -> None:
        raise ValueError("it uses the pickle extension registry")


def _vectors(root: Any) -> tuple[Vector, Vector]:
    def attributes(value: Any) -> dict[str, Any]:
        return value.state if isinstance(value, _Inert) and isinstance(value.state, dict) else {}

    scaler = attributes(attributes(root).get("scaler", root))
    if not {"mean_", "scale_"} <= scaler.keys():
        raise ValueError("it holds no fitted StandardScaler")
    mean = _vector(scaler["mean_"]) if scaler.get("with_mean", True) else np.zeros(BANDS)
    scale = _vector(scaler["scale_"]) if scaler.get("with_std", True) else np.ones(BANDS)
    if not ((np.abs([mean, scale]) < LARGEST_VALUE).all() and (scale > 0).all()):
        raise ValueError("its means and scales are not plausible numbers, with positive scales")
    return mean, scale


def _vector(array: _Inert) -> Vector:
    # Protocols 3 and 4 keep an array in its state, protocol 5 in its arguments.
    data, element = (array.state[4], array.state[2]) if array.state else array.arguments[:2]
    if element.arguments[0] not in ("f4", "f8") or not isinstance(data, bytes):
        raise ValueError("its numbers are not stored as floating-point bytes")
    values = np.frombuffer(data, np.dtype(element.arguments[0]).newbyteorder(element.state[1]))
    if len(values) != BANDS:
        raise ValueError(f"it was fitted to {len(values)} bands, not {BANDS}")
    return values.astype(np.float64)
