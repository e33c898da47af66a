"""Decodes a container's packets so that damage costs its own stretch and nothing after it."""

from collections.abc import Iterator

import av
from av.container import InputContainer

from core.audio.info import AudioInfo

_MAX_FAILED_READS = 1000
_PACKETS_TO_BELIEVE_CHANGE = 4

Decoded = Iterator[av.AudioFrame | None]


def decoded_frames(container: InputContainer, info: AudioInfo | None = None) -> Decoded:
    """None marks damage."""
    stream = container.streams.audio[0]
    if info and stream.codec_context.codec.canonical_name == "aac":
        yield from _aac_frames(container, info)
        return
    for packet in _packets(container):
        frames = _decoded(stream.codec_context, packet)
        yield from [None] if frames is None else frames


def _aac_frames(container: InputContainer, info: AudioInfo) -> Decoded:
    """AAC has no checksums. Garbage may pass for sound, or for a lasting order to add channels.

    So after damage a new decoder takes over, and the packets on either side of it are dropped too.
    """
    decoder = container.streams.audio[0].codec_context
    setup, form = decoder.extradata, (info.rate_hz, info.channels)
    held: list[av.AudioFrame] = []
    follows_damage, changed_packets = False, 0
    for packet in _packets(container):
        frames = _decoded(decoder, packet)
        found = (frames[0].sample_rate, frames[0].layout.nb_channels) if frames else form
        changed_packets = 0 if found == form else changed_packets + 1
        if frames is None or 0 < changed_packets < _PACKETS_TO_BELIEVE_CHANGE:
            decoder = av.CodecContext.create("aac", "r")
            decoder.extradata, held, follows_damage = setup, [], True
            yield None
        else:
            yield from held
            held, follows_damage, form = [] if follows_damage else frames, False, found
    yield from held


def _packets(container: InputContainer) -> Iterator[av.Packet | None]:
    for _ in range(_MAX_FAILED_READS):
        try:
            yield from container.demux(container.streams.audio[0])
            return
        except av.FFmpegError:
            yield None


def _decoded(decoder: av.AudioCodecContext, packet: av.Packet | None) -> list[av.AudioFrame] | None:
    try:
        return None if packet is None else decoder.decode(packet)
    except av.FFmpegError:
        return None
