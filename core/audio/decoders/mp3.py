"""MP3 has no time stamps, so its packets are counted. That gives an exact length and exact seeking.

No library gives both. FFmpeg guesses the length and seeks by bit rate, and it closes up damage, which moves
all later sound to an earlier time. libsndfile (mpg123) reads up to a place in order to seek there, and gives
up at 1 kB of damage. So the packets are found here, and FFmpeg decodes them.

A packet is what the standard calls a frame; here a frame is one sample of every channel.
"""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise

import av
import numpy as np

from core.audio.decoders.ffmpeg import open_container, to_frames
from core.audio.decoders.joins import release_pages
from core.audio.info import AudioInfo, ByteSpan, Frames, Mp3Layout, missing_frames
from core.wording import spoken_duration

_RATES_BY_VERSION = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_KBPS_MPEG_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KBPS_MPEG_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_RUN_PACKETS = 256
_WARM_UP_PACKETS = 64  # a packet borrows bytes from earlier ones, and overlaps the last
_DECODER_DELAY_FRAMES = 529
_LARGEST_TAG_BYTES = 1 << 16
_SHORTEST_PIECE_BYTES = 500


def index_packets(info: AudioInfo) -> AudioInfo:
    """Makes the file seekable. One without a regular bit rate stays with FFmpeg."""
    if not any(info.rate_hz in rates for rates in _RATES_BY_VERSION.values()):
        return info
    with open_container(info.path, info.span) as container:
        start = (info.span[0] if info.span else 0) + (next(container.demux(audio=0)).pos or 0)
    with info.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        limit = info.span[1] if info.span else len(data)
        spans = list(_packet_spans(data, start, limit, info.rate_hz))
        if not spans:
            return info
        stated_packets, stated_bytes, delay, padding = _encoder_tag(data[max(0, start - 1500) : start])
        ends = [start] + [first + size for _, first, size in spans]
        # Tags between files that were joined end to end take no time.
        damaged_bytes = [
            0 if data[end : end + 3] in (b"ID3", b"TAG") else first - end
            for end, (_, first, _) in zip(ends, spans, strict=False)
        ]
        unread_bytes = limit - ends[-1]

    packets, packet_bytes = sum(span[0] for span in spans), sum(span[2] for span in spans)
    packets_per_byte = packets / packet_bytes
    damage_bytes: int = sum(damaged_bytes)
    is_whole = abs(ends[-1] - start - stated_bytes) < 1500
    if is_whole and damage_bytes and stated_packets > packets:  # exact even if the bit rate varies
        packets_per_byte = (stated_packets - packets) / damage_bytes
    runs, number = [], 0
    for (count, first, size), damaged in zip(spans, damaged_bytes, strict=True):
        number += round(damaged * packets_per_byte)
        runs.append((number, count, first, size))
        number += count

    packet_frames = _packet_frames(info.rate_hz)
    frames = number * packet_frames - delay - (padding if number == stated_packets else 0)
    duration_s, packet_s, notes = max(0, frames) / info.rate_hz, packet_frames / info.rate_hz, []
    if number > packets:
        lost = spoken_duration((number - packets) * packet_s)
        notes.append(f"About {lost} of the file is damaged, and counts as not recorded.")
    lacks_s = max(0, stated_packets - number) * packet_s
    if unread_bytes > _LARGEST_TAG_BYTES and not lacks_s and number != stated_packets:
        notes.append(f"The last {unread_bytes / 1e6:.1f} MB of the file could not be read as audio.")
    layout = Mp3Layout(tuple(runs), packet_frames, delay)
    return replace(
        info, duration_s=duration_s, decoder="mp3", notes=tuple(notes), layout=layout, lacks_s=lacks_s
    )


def mp3_spans(data: mmap.mmap, info: AudioInfo) -> list[ByteSpan]:
    """The stretches of one sample rate each. Another rate can lie only between the runs that were indexed."""
    if not isinstance(info.layout, Mp3Layout):
        return []
    spans, start, rate_hz = [], 0, info.rate_hz
    runs: Iterable[tuple[int, ...]] = info.layout.runs
    while change := _next_change(data, runs, rate_hz):
        end, next_start, rate_hz = change
        spans.append((start, end))
        start, runs = next_start, _packet_spans(data, next_start, len(data), rate_hz)
    return [*spans, (start, len(data))]


def read_frames(info: AudioInfo, first_frame: int) -> Iterator[Frames]:
    layout = info.layout
    assert isinstance(layout, Mp3Layout)
    warm_up_from = (first_frame + layout.delay_frames) // layout.packet_frames - _WARM_UP_PACKETS
    first_run = max(0, bisect_right(layout.runs, warm_up_from, key=lambda run: run[0]) - 1)
    position = first_frame
    with info.path.open("rb") as file:
        decoder = av.CodecContext.create("mp3float", "r")
        assert isinstance(decoder, av.AudioCodecContext)
        for number, count, first_byte, size in layout.runs[first_run:]:
            onset = number * layout.packet_frames - layout.delay_frames
            if onset > position:
                yield missing_frames(info, onset - position)
                position = onset
            file.seek(first_byte)
            frames = _decode_run(decoder, file.read(size), count, info)
            frames = frames[:, position - onset : max(0, info.frames - onset)]
            position += frames.shape[1]
            yield frames


def _decode_run(decoder: av.AudioCodecContext, data: bytes, packets: int, info: AudioInfo) -> Frames:
    packet_frames = _packet_frames(info.rate_hz)
    try:
        frames = to_frames(decoder.decode(av.Packet(data)), info)
        if frames.shape[1] == packets * packet_frames:
            return frames
    except av.FFmpegError:
        pass
    if packets == 1:
        return missing_frames(info, packet_frames)
    frames = np.full((info.channels, packets * packet_frames), np.nan, np.float32)
    for number, packet in enumerate(_packets(info.rate_hz, 1).findall(data)[:packets]):
        onset = number * packet_frames
        frames[:, onset : onset + packet_frames] = _decode_run(decoder, packet, 1, info)
    return frames


def _next_change(
    data: mmap.mmap, runs: Iterable[tuple[int, ...]], rate_hz: int
) -> tuple[int, int, int] | None:
    """Where the runs of one rate end, where the next rate starts, and which it is."""
    others = [other for rates in _RATES_BY_VERSION.values() for other in rates if other != rate_hz]
    for (*_, first, size), (*_, following, _) in pairwise(chain(runs, [(len(data), 0)])):
        end = first + size
        if following - end > _SHORTEST_PIECE_BYTES:
            found = ((_packets(other, 4).search(data, end, following), other) for other in others)
            if starts := [(run.start(), other) for run, other in found if run]:
                return end, *min(starts)
    return None


def _packet_spans(data: mmap.mmap, position: int, limit: int, rate_hz: int) -> Iterator[tuple[int, int, int]]:
    """(packets, first byte, bytes) of each unbroken run."""
    while True:
        if found := _packets(rate_hz, _RUN_PACKETS).match(data, position, limit):
            count, end = _RUN_PACKETS, found.end()
        else:
            count, end = 0, position
            while found := _packets(rate_hz, 1).match(data, end, limit):
                count, end = count + 1, found.end()
        if count:
            yield count, position, end - position
            release_pages(data, position, end)
            position = end
        elif found := _packets(rate_hz, 4).search(data, position, limit):  # four in a row are no accident
            position = found.start()
        else:
            return


@cache
def _packets(rate_hz: int, count: int) -> re.Pattern[bytes]:
    """Matches `count` packets. A header fixes its packet's length, so the walk runs at the speed of C."""
    version, rates = next(entry for entry in _RATES_BY_VERSION.items() if rate_hz in entry[1])
    lengths = []
    for index, kbps in enumerate(_KBPS_MPEG_1 if version == 3 else _KBPS_MPEG_2, start=1):
        for pad in (0, 1):
            third_byte = index << 4 | rates.index(rate_hz) << 2 | pad << 1
            size = _packet_frames(rate_hz) * 125 * kbps // rate_hz + pad
            lengths.append(rb"[\x%02x\x%02x].{%d}" % (third_byte, third_byte | 1, size - 3))
    second_byte = 0xE2 | version << 3
    packet = rb"\xff[\x%02x\x%02x](?:%b)" % (second_byte, second_byte | 1, b"|".join(lengths))
    return re.compile(packet + rb"(?:%b){%d}+" % (packet, count - 1), re.DOTALL)


def _packet_frames(rate_hz: int) -> int:
    return 1152 if rate_hz >= 32000 else 576


def _encoder_tag(before_audio: bytes) -> tuple[int, int, int, int]:
    """Packets, bytes, and the frames added at the start and the end, from a Xing packet; else zeros."""
    tag = re.search(rb"(?:Xing|Info)\0\0\0\x0f(.{4})(.{4}).{104}(.{4}).{17}(.{3})", before_audio, re.DOTALL)
    if tag is None:
        return 0, 0, 0, 0
    packets, size, gapless = (int.from_bytes(tag[group]) for group in (1, 2, 4))
    if tag[3] not in (b"LAME", b"Lavf", b"Lavc"):
        return packets, size, 0, 0
    delay, padding = divmod(gapless, 1 << 12)
    return packets, size, delay + _DECODER_DELAY_FRAMES, max(0, padding - _DECODER_DELAY_FRAMES)
