"""Five-fold ESC-50 accuracy of the Whisper tagger: `python -m benchmarks.esc50 [BACKBONE]`.

The folds are the official ones, and the best epoch is chosen on clips set aside from the training folds.
The built-in AST is not measured, since it was trained on ESC-50.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import torch
import typer

from benchmarks.harness import TEST_DATA
from core.audio.chunk import MODEL_RATE_HZ, Chunk
from core.progress import no_progress
from core.simulation.corpus import read_sound_file
from core.training.lab import whisper
from core.training.lab.public_sounds import Labelled, training_set
from core.training.lab.request import Request
from core.training.lab.tagger_training import tag_scores
from core.training.lab.targets import Targets, family_folds
from core.training.networks.whisper_encoder import EncoderLayers

CLIP_S = 5


def main(
    backbone: Annotated[str, typer.Argument()] = "whisper-tiny", corpus: Path = TEST_DATA / "corpus"
) -> None:
    clips = pl.read_csv(corpus / "clips.csv", infer_schema=False).filter(source="esc50")
    classes, truth = np.unique(clips["source_label"].to_list(), return_inverse=True)
    encoder, request = EncoderLayers(backbone), Request(task="tags", recipe="whisper")
    sounds = (Chunk.from_samples(read_sound_file(corpus / path), MODEL_RATE_HZ) for path in clips["path"])
    everything = Labelled(
        np.stack([encoder.features(one, CLIP_S) for one in sounds]), Targets.single(truth, len(classes))
    )
    accuracies, rng = [], np.random.default_rng(0)
    for training, test in family_folds(clips["fold"].cast(int).to_numpy()):
        data = training_set(everything.take(training), None, request, rng, 1)
        tagger = whisper.fit_layer_tagger(data, request, rng, no_progress, torch.nn.functional.cross_entropy)
        accuracies.append(
            (tag_scores(tagger, everything.features[test]).argmax(axis=1) == truth[test]).mean()
        )
    millions = sum(weights.numel() for part in (encoder, tagger) for weights in part.parameters()) / 1e6
    print(f"{backbone}, {millions:.0f}M parameters, {len(clips):,} clips of {len(classes)} classes")
    print(f"Accuracy {np.mean(accuracies):.3f}; by fold: {', '.join(f'{one:.3f}' for one in accuracies)}")


if __name__ == "__main__":
    typer.run(main)
