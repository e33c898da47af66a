"""Turns any audio file into mono chunks. How it is cut into chunks never changes a sample.

Scoring asks for `minds_offsets` (see `mix_seconds`). It is not the default, because the sound prints that
libraries have stored, and with them their withdrawals, were taken without it.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from importlib import import_module

import numpy as np
import soxr

from core.audio.channels import mix_seconds
from core.audio.chunk import CHUNK_S, MARGIN_S, Chunk, Samples
from core.audio.info import MAX_DURATION_S, AudioInfo, missing_frames
from core.audio.probe import unreadable
from core.errors import HubbubError

_SHORTEST_GAP_S = 0.01  # a few bad samples are silenced, but are not lost time


def read_chunk(
    info: AudioInfo, onset_s: int, chunk_s: int = CHUNK_S, *, minds_offsets: bool = False
) -> Chunk:
    """One chunk of a seekable file. Any number of threads may call this at once."""
    margin = MARGIN_S * info.rate_hz
    length = max(0, min(chunk_s * info.rate_hz, info.frames - onset_s * info.rate_hz))
    padded = np.zeros(length + 2 * margin, np.float32)
    with closing(_mono(info, max(0, onset_s - MARGIN_S), minds_offsets)) as pieces:
        _Tape(pieces).fill(padded if onset_s else padded[margin:])
    return _chunk(info, onset_s, padded)


def iter_chunks(info: AudioInfo, chunk_s: int = CHUNK_S, *, minds_offsets: bool = False) -> Iterator[Chunk]:
    """Every chunk of any file, in order."""
    margin, length = MARGIN_S * info.rate_hz, chunk_s * info.rate_hz
    overlap = np.zeros(margin, np.float32)
    with closing(_mono(info, 0, minds_offsets)) as pieces:
        tape = _Tape(pieces)
        for onset_s in range(0, MAX_DURATION_S + chunk_s, chunk_s):
            padded = np.zeros(length + 2 * margin, np.float32)
            padded[: len(overlap)] = overlap
            filled = len(overlap) + tape.fill(padded[len(overlap) :])
            if filled <= margin:
                return
            overlap = padded[length:filled].copy()
            yield _chunk(info, onset_s, padded[: filled + margin])
    raise HubbubError(f"{info.path} lasts over {MAX_DURATION_S // 3600} hours. Split it into shorter files.")


def read_seconds(info: AudioInfo, onset_s: int, offset_s: int) -> Samples:
    """A span of any file; shorter where the file ends, and silent where it is damaged."""
    samples = np.empty((offset_s - onset_s) * info.rate_hz, np.float32)
    with closing(_mono(info, onset_s, minds_offsets=False)) as pieces:
        return np.nan_to_num(samples[: _Tape(pieces).fill(samples)], copy=False)


def _mono(info: AudioInfo, onset_s: int, minds_offsets: bool) -> Generator[Samples]:
    if info.pieces:
        yield from _joined(info, onset_s, minds_offsets)
        return
    decoder = import_module(f"core.audio.decoders.{info.decoder}")  # each brings its own library
    lead_in_s = min(onset_s, 1) if info.channels > 1 else 0  # mixing looks one second back
    try:
        with closing(decoder.read_frames(info, (onset_s - lead_in_s) * info.rate_hz)) as pieces:
            if info.channels == 1:
                yield from (frames[0] for frames in pieces)
            else:
                seconds = _Tape(pieces).cut((info.channels, info.rate_hz))
                mixed = mix_seconds(seconds, info.rate_hz, minds_offsets=minds_offsets)
                if lead_in_s:
                    next(mixed, None)
                yield from mixed
    except (OSError, ValueError, RuntimeError) as error:  # FFmpeg's and libsndfile's are among these
        raise unreadable(info.path, error) from error


def _joined(info: AudioInfo, onset_s: int, minds_offsets: bool) -> Iterator[Samples]:
    """Each piece is cut or completed to its stated length, so the next has one place in every read."""
    start, position = 0, onset_s * info.rate_hz
    for piece in info.pieces:
        is_last = piece is info.pieces[-1]
        end = MAX_DURATION_S * info.rate_hz if is_last else start + round(piece.duration_s * info.rate_hz)
        if position < end:
            from_s = max(0, (position - start) // info.rate_hz - 1)  # the resampler needs a run-up
            reached = start + from_s * info.rate_hz
            with closing(_mono(piece, from_s, minds_offsets)) as own:
                for samples in _resampled(own, piece.rate_hz, info.rate_hz):
                    wanted = samples[max(0, position - reached) : max(0, end - reached)]
                    reached, position = reached + len(samples), position + len(wanted)
                    yield wanted
            if not is_last:
                yield missing_frames(info, end - position)[0]
                position = end
        start = end


def _resampled(pieces: Iterator[Samples], from_hz: int, to_hz: int) -> Iterator[Samples]:
    if from_hz == to_hz:
        yield from pieces
        return
    resampler = soxr.ResampleStream(from_hz, to_hz, 1)
    for (second,) in _Tape(pieces).cut((1, from_hz)):
        yield resampler.resample_chunk(second)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


class _Tape:
    """Hands out, in any length, audio that arrives in pieces of other lengths. Time is the last axis."""

    def __init__(self, pieces: Iterator[np.ndarray]) -> None:
        self._pieces = pieces
        self._rest: np.ndarray | None = None

    def fill(self, target: np.ndarray) -> int:
        """Returns the number of frames written, which is smaller only at the end."""
        filled, wanted = 0, target.shape[-1]
        while filled < wanted:
            piece = next(self._pieces, None) if self._rest is None else self._rest
            if piece is None:
                break
            count = min(piece.shape[-1], wanted - filled)
            target[..., filled : filled + count] = piece[..., :count]
            self._rest = piece[..., count:] if count < piece.shape[-1] else None
            filled += count
        return filled

    def cut(self, shape: tuple[int, int]) -> Iterator[np.ndarray]:
        """Each piece is overwritten by the next."""
        piece = np.empty(shape, np.float32)
        while filled := self.fill(piece):
            yield piece[:, :filled]


def _chunk(info: AudioInfo, onset_s: int, padded: Samples) -> Chunk:
    if not np.isnan(padded @ padded):  # the quickest way to look at every sample
        return Chunk(onset_s, info.rate_hz, padded)
    missing = np.isnan(padded)
    padded[missing] = 0
    margin = MARGIN_S * info.rate_hz
    runs = np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_GAP_S * info.rate_hz]
    runs = (runs - margin).clip(0, len(padded) - 2 * margin) + onset_s * info.rate_hz
    gaps = tuple((first / info.rate_hz, last / info.rate_hz) for first, last in runs.tolist() if last > first)
    return Chunk(onset_s, info.rate_hz, padded, gaps)
