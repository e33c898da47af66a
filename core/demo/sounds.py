"""The demo's dry sounds: our own, or clips from a user's folder wherever it has that kind."""

from collections.abc import Iterator
from pathlib import Path

import soxr
from numpy.random import Generator

from core.audio.chunk import MODEL_RATE_HZ
from core.audio.clips import read_clip
from core.audio.discover import find_audio
from core.errors import HubbubError
from core.simulation.corpus import list_clips, read_sound_file
from core.simulation.made import SYNTHESISERS, mixed, synthesised
from core.simulation.rubric import KINDS
from core.simulation.signals import count
from core.simulation.sounds import Sound, SoundBank
from core.simulation.voices import MANNERS, revoiced

SPEECH_FOLDER = Path(__file__).parent / "speech"
LINE_S = 4
EXAMPLES = 4  # of each synthesised kind
CLIPS_PER_KIND = 12
LONGEST_CLIP_S = 20

# What each file of lines becomes: (kind, manner, every how many lines).
CASTING = {
    "parent": (("speech", None, 1),),
    "child": (("child_speech", "woman as child", 1), ("shouting", "woman shouting", 3)),
    "babble": (("babble", "woman as infant", 1),),
}


def demo_bank(rng: Generator, folder: Path | None = None) -> SoundBank:
    given = list(_from_folder(rng, folder)) if folder else []
    replaced = {sound.kind for sound in given}
    own = [*_spoken(rng), *synthesised(rng, SYNTHESISERS, EXAMPLES)]
    sounds = given + [sound for sound in own if sound.kind not in replaced]
    mixes = mixed(rng, SoundBank(sounds), EXAMPLES)
    return SoundBank(sounds + [sound for sound in mixes if sound.kind not in replaced])


def _spoken(rng: Generator) -> Iterator[Sound]:
    for path in sorted(SPEECH_FOLDER.glob("*.ogg")):
        role, voice = path.stem.split("-")
        lines = read_sound_file(path).reshape(-1, count(LINE_S))
        for kind, manner, every in CASTING[role]:
            for line in lines[::every]:
                sound = Sound.of(kind, "generated", voice, line)
                yield (
                    Sound.of(kind, manner, voice, revoiced(rng, sound.samples, MANNERS[manner]))
                    if manner
                    else sound
                )


def _from_folder(rng: Generator, folder: Path) -> Iterator[Sound]:
    """A corpus with its clips.csv, or any clips in subfolders named after kinds of sound."""
    if (folder / "clips.csv").is_file():
        found = [(clip.kind, clip.path) for clip in list_clips(folder)]
    else:
        paths = find_audio([folder]) if folder.is_dir() else []
        found = [(path.parent.name.lower().replace(" ", "_"), path) for path in paths]
    by_kind = {kind: paths for kind in KINDS if (paths := [path for name, path in found if name == kind])}
    if not by_kind:
        raise HubbubError(
            f"{folder} has no sounds for the demo. Put clips in subfolders named {', '.join(KINDS)}."
        )
    for kind, paths in by_kind.items():
        for index in rng.permutation(len(paths))[:CLIPS_PER_KIND]:
            samples, rate_hz = read_clip(paths[index], 0, LONGEST_CLIP_S)
            if not samples.any():
                raise HubbubError(f"{paths[index]} is silent. Remove it from the demo's sounds.")
            yield Sound.of(kind, "given", paths[index].name, soxr.resample(samples, rate_hz, MODEL_RATE_HZ))
