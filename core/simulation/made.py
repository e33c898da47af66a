"""The sounds that the corpus lacks or has too few of: synthesised, revoiced, or mixed from others."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from core.audio.chunk import Samples
from core.simulation import synth_household, synth_music, synth_voices
from core.simulation.acoustics import room_response, with_overtones
from core.simulation.rubric import KINDS
from core.simulation.signals import add_at, at_level, count, equalised, faded
from core.simulation.sounds import Sound, SoundBank, excerpt, looped
from core.simulation.television import broadcasts, programme
from core.simulation.voices import MANNERS, WOMAN_FROM_HZ, median_pitch_hz, revoiced

SYNTHESISERS: dict[str, Callable[[Generator], Samples]] = {
    make.__name__: make
    for make in (
        *(synth_voices.cry, synth_voices.child_scream, synth_voices.baby_laugh, synth_voices.dog),
        *(synth_music.calm_music, synth_music.toy_music, synth_music.pop_music, synth_music.intense_music),
        *(synth_household.room_tone, synth_household.sleep_machine, synth_household.breathing),
        *(synth_household.hum, synth_household.washer, synth_household.vacuum, synth_household.blender),
        *(synth_household.running_water, synth_household.rustle, synth_household.soft_taps),
        *(synth_household.knock, synth_household.dishes, synth_household.rattle, synth_household.crash),
        *(synth_household.doorbell, synth_household.alarm),
        *(synth_household.fire_alarm, synth_household.traffic, synth_music.drums, synth_music.brass),
    )
}
BLENDED: tuple[str, ...] = (
    "hum",
    "washer",
    "vacuum",
    "blender",
    "running_water",
    "dishes",
    "crowd",
    "children_playing",
)
BLENDED += ("traffic",)
PLENTIFUL = ("room_tone", "sleep_machine")  # cheap, and the only examples there are

NOT_REVOICED = ("screams", "berklee", "ased", "manybabies")  # their pitch does not tell who speaks

# (recorded kind, speaker) -> (manner, the kind it makes, its weight among that kind's origins)
REVOICINGS = {
    ("speech", "woman"): (
        ("lively woman", "speech", 1.3),
        ("woman as child", "child_speech", 0.3),
        ("woman as infant", "babble", 0.5),
    ),
    ("speech", "man"): (("lively man", "speech", 0.4),),
    ("raised_voice", "woman"): (("woman as child", "child_speech", 0.4),),
    ("shouting", "woman"): (("woman shouting", "shouting", 0.4), ("child screaming", "child_scream", 1)),
    ("shouting", "man"): (("man shouting", "shouting", 0.4),),
    ("child_speech", "child"): (
        ("younger child", "child_speech", 0.9),
        ("low child", "child_speech", 0.4),
        ("child as infant", "babble", 1),
        ("child screaming", "child_scream", 0.4),
    ),
}


def complete_bank(
    rng: Generator, clips: Sequence[Sound], examples: int, loudspeakers: Sequence[Samples] = ()
) -> SoundBank:
    """The recorded sounds, and what is made from them or from nothing: about `examples` of each sort."""
    direct = [sound for sound in clips if sound.kind == "tv"]  # not yet heard through a loudspeaker
    recorded = [sound for sound in clips if sound.kind != "tv"]
    sounds = [*recorded, *synthesised(rng, SYNTHESISERS, examples), *_revoiced(rng, recorded, examples)]
    sounds += [
        Sound.of(s.kind, f"{s.origin}, widened", s.group, with_overtones(rng, s.samples), weight=1.5)
        for s in recorded
        if s.origin.startswith("donateacry")
    ]
    real = SoundBank(recorded)
    sounds += [*_blended(rng, real, 2 * examples), *_fussing(rng, real, 3 * examples)]
    bank = SoundBank(sounds)
    shows = broadcasts(rng, bank, direct, loudspeakers, 10 * examples)
    return SoundBank([*sounds, *mixed(rng, bank, 3 * examples), *shows])


def synthesised(rng: Generator, kinds: Iterable[str], examples: int) -> Iterator[Sound]:
    for kind in kinds:
        number = examples * (5 if kind in PLENTIFUL else 1)
        for _ in range(number):
            # As one group, they count as much as two real recordings of the kind.
            weight = 25 if kind in PLENTIFUL else 1.3
            yield Sound.of(kind, "synthesised", kind, SYNTHESISERS[kind](rng), weight)


def mixed(rng: Generator, bank: SoundBank, examples: int) -> Iterator[Sound]:
    """TV, and crowds of adults and of children."""
    for _ in range(examples):
        for _ in range(3):
            yield Sound.of("tv", "mixed", "tv", programme(rng, bank, 8))
        adults = ("speech",) * 8 + ("raised_voice", "laughter")
        yield Sound.of(
            "crowd", "mixed", "crowd", _crowd(rng, bank, adults, int(rng.integers(6, 30))), weight=5
        )
        children = ("child_speech",) * 5 + ("child_scream", "baby_laugh")
        yield Sound.of(
            "children_playing", "mixed", "play", _crowd(rng, bank, children, int(rng.integers(4, 9))), 2
        )


def _blended(rng: Generator, bank: SoundBank, examples: int) -> Iterator[Sound]:
    """Two recordings of one kind at once make a machine, or a clatter, that is neither of them."""
    for kind in filter(bank.by_kind.__contains__, BLENDED):
        for _ in range(examples):
            first, second = (looped(rng, bank.draw(rng, kind).samples, count(6)) for _ in range(2))
            second = second[::-1] if KINDS[kind].steady else second
            yield Sound.of(kind, "blended", kind, first + second * rng.uniform(0.4, 1), weight=2.5)


def _fussing(rng: Generator, bank: SoundBank, examples: int) -> Iterator[Sound]:
    """Brief, soft-edged whimpers cut from cries, with less strain and long pauses."""
    for _ in range(examples if "cry" in bank.by_kind else 0):
        cry, track, start = bank.draw(rng, "cry"), np.zeros(count(5), np.float32), 0
        while start < len(track):
            whimper = faded(excerpt(rng, cry.samples, count(rng.uniform(0.15, 0.45))), 0.07)
            add_at(track, at_level(whimper, rng.uniform(-8, 0)), start)
            start += len(whimper) + count(rng.uniform(0.3, 1.4))
        yield Sound.of(
            "fussing", "cut from cries", "fussing", equalised(track, (600, 4000), (0, -14)), weight=4
        )


def _crowd(rng: Generator, bank: SoundBank, kinds: Sequence[str], voices: int) -> Samples:
    track = np.zeros(count(8), np.float32)
    for kind in rng.choice([kind for kind in kinds if kind in bank.by_kind], 2 * voices):
        line = excerpt(rng, bank.draw(rng, kind).samples, count(5))
        add_at(track, at_level(line, rng.uniform(-10, 0)), count(rng.uniform(-3, 7)))
    for kind, chance in (("dishes", 0.6), ("hum", 0.5), ("pop_music", 0.15)):
        if kind in bank.by_kind and rng.random() < chance:
            extra = looped(rng, bank.draw(rng, kind).samples, len(track))
            track = at_level(track) + at_level(extra, rng.uniform(-15, -3))
    return fftconvolve(track, room_response(rng, rng.uniform(-12, 2)))[: len(track)]


def _revoiced(rng: Generator, recorded: Sequence[Sound], examples: int) -> Iterator[Sound]:
    speakers: dict[tuple[str, str], list[Sound]] = {key: [] for key in REVOICINGS}
    for sound in recorded:
        if sound.origin.startswith(NOT_REVOICED):
            continue
        if sound.kind == "child_speech":
            speakers["child_speech", "child"].append(sound)
        elif sound.kind in ("speech", "raised_voice", "shouting"):
            speakers.get((sound.kind, _speaker(sound)), []).append(sound)
    for key, sounds in speakers.items():
        for manner, kind, weight in REVOICINGS[key] if sounds else ():
            for index in rng.integers(len(sounds), size=int(examples * (2 + 8 * weight))):
                samples = revoiced(rng, excerpt(rng, sounds[index].samples, count(5)), MANNERS[manner])
                yield Sound.of(kind, f"{key[0]} as {manner}", sounds[index].group, samples, weight)


def _speaker(sound: Sound) -> str:
    if sound.origin.startswith(
        "ravdess"
    ):  # raised voices mislead by pitch; its even-numbered actors are women
        return "man" if int(sound.group[-1]) % 2 else "woman"
    return "woman" if median_pitch_hz(sound.samples) >= WOMAN_FROM_HZ else "man"
