"""Finds the recordings in a file that was made by putting several end to end.

FFmpeg stops, or loses count of time, where their formats differ. So each is read as a file of its own.
"""

import mmap
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from core.audio.info import ByteSpan

_OGG_FIRST_PAGE = b"OggS\0\x02" + bytes(8)
_ASF_HEADER = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_AAC_HEADER = re.compile(rb"\xff[\xf0\xf1\xf8\xf9].{5}", re.DOTALL)
_AAC_LOOK_AHEAD_BYTES = 1 << 14
_WINDOW_BYTES = 1 << 24


def ogg_spans(data: mmap.mmap) -> list[ByteSpan]:
    def follows_first_page(start: int) -> bool:  # then the two streams play side by side
        before = data.rfind(b"OggS", 0, start)
        return data[before : before + len(_OGG_FIRST_PAGE)] == _OGG_FIRST_PAGE

    starts = [start for start in _places(data, _OGG_FIRST_PAGE) if not follows_first_page(start)]
    return list(pairwise([*starts, len(data)]))


def asf_spans(data: mmap.mmap) -> list[ByteSpan]:
    return list(pairwise([*_places(data, _ASF_HEADER), len(data)]))


def aac_spans(data: mmap.mmap) -> list[ByteSpan]:
    """Packets are walked one by one only near a change, since a day holds millions."""
    spans, start, position = [], 0, _next_aac_run(data, 0)
    while position is not None:
        ahead = _next_aac_run(data, position + _AAC_LOOK_AHEAD_BYTES)
        if ahead is None or _aac_format(data, ahead) != _aac_format(data, position):
            end = max(_aac_packet_ends(data, position))
            ahead = _next_aac_run(data, end)
            if ahead is not None and _aac_format(data, ahead) != _aac_format(data, position):
                spans.append((start, end))
                start = ahead
        release_pages(data, position, ahead or position)
        position = ahead
    return [*spans, (start, len(data))]


def release_pages(data: mmap.mmap, start: int, end: int) -> None:
    """Keeps memory flat: mapped pages count against the process until they are handed back."""
    if hasattr(mmap, "MADV_DONTNEED") and end // _WINDOW_BYTES > start // _WINDOW_BYTES:
        data.madvise(mmap.MADV_DONTNEED, 0, end // _WINDOW_BYTES * _WINDOW_BYTES)


def _places(data: mmap.mmap, mark: bytes) -> Iterator[int]:
    pattern = re.compile(re.escape(mark))
    for start in range(0, len(data), _WINDOW_BYTES):
        end = min(start + _WINDOW_BYTES, len(data))
        yield from [found.start() for found in pattern.finditer(data, start, end + len(mark) - 1)]
        release_pages(data, start, end)


def _next_aac_run(data: mmap.mmap, position: int) -> int | None:
    while found := _AAC_HEADER.search(data, position):
        if len(list(islice(_aac_packet_ends(data, found.start()), 4))) == 4:  # four in a row are no accident
            return found.start()
        position = found.start() + 1
    return None


def _aac_packet_ends(data: mmap.mmap, position: int) -> Iterator[int]:
    """Of an unbroken run in one format."""
    first = _aac_format(data, position)
    while (header := _AAC_HEADER.match(data, position)) and _aac_format(data, position) == first:
        size = int.from_bytes(header[0][3:6]) >> 5 & 0x1FFF
        if size < len(header[0]):
            return
        position += size
        yield position


def _aac_format(data: mmap.mmap, position: int) -> int:
    """The header's bits for the rate and the channels."""
    return int.from_bytes(data[position + 2 : position + 4]) & 0x3DC0
