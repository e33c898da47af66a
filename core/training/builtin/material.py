"""The sounds, rooms and loudspeakers of the corpora, by split."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from core.audio.chunk import Samples
from core.simulation.composer import Composer
from core.simulation.corpus import (
    CorpusClip,
    Split,
    list_clips,
    measured_loudspeakers,
    measured_rooms,
    new_sources,
)
from core.simulation.made import complete_bank
from core.simulation.sounds import Sound
from core.training.builtin.stages import Stages

HELD_OUT_EXAMPLES = 12


@dataclass(frozen=True)
class Material:
    corpora: Sequence[Path]
    stages: Stages

    def sounds(self, split: Split) -> list[Sound]:
        """Only training's include clips without a label."""
        if split == "set aside":
            clips = new_sources(self.corpora)
        else:
            clips = [
                c for corpus in self.corpora for c in list_clips(corpus, [split], unlabelled=split == "train")
            ]
        with ThreadPoolExecutor(4) as pool:
            return self.stages.kept(f"{split}-sounds", lambda: list(pool.map(CorpusClip.sound, clips)))

    def rooms(self, split: Split) -> list[Samples]:
        return [room for corpus in self.corpora for room in measured_rooms(corpus, held_out=_is_test(split))]

    def loudspeakers(self, split: Split) -> list[Samples]:
        return [
            one for corpus in self.corpora for one in measured_loudspeakers(corpus, held_out=_is_test(split))
        ]

    def composer(self, split: Split, purpose: str) -> Composer:
        """Of held-out sounds. The same purpose gives the same scenes."""
        rng, loudspeakers = self.stages.rng(f"{split} bank"), self.loudspeakers(split)
        bank = self.stages.kept(
            f"{split}-bank", lambda: complete_bank(rng, self.sounds(split), HELD_OUT_EXAMPLES, loudspeakers)
        )
        return Composer(bank, self.stages.rng(purpose), self.rooms(split))


def _is_test(split: Split) -> bool:
    return split in ("test", "set aside")
