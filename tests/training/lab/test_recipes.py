"""Every recipe is run for real, but tiny, and its model scores a recording as it did in training."""

import pkgutil

import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

import hubbub
from core.audio.chunk import Chunk
from core.library.library import Library
from core.models.forest_runner import Trees
from core.models.published.ast_network import Normalisation
from core.training.lab import ast, forest
from core.training.lab.examples import Examples
from core.training.lab.experiment import train
from core.training.lab.request import Request
from core.training.networks.forests import fit_forest
from core.training.networks.whisper_encoder import EncoderLayers
from tests.labelling import SOUNDS, add_session, block, label_truly
from tests.models.published.stand_ins import write_ast_files
from tests.recordings import RATE_HZ, sound, write_audio


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With public sounds, and a Whisper that has random weights."""
    folder = tmp_path_factory.mktemp("recipes")
    for level, (_, _, tag) in enumerate(SOUNDS):
        for index in range(3):
            write_audio(
                folder / "public" / tag / f"{index}.wav", block(level, 9)[index * RATE_HZ :][: 3 * RATE_HZ]
            )
    sizes = dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim", "d_model"), 12)
    WhisperModel(WhisperConfig(encoder_layers=2, decoder_layers=1, **sizes)).save_pretrained(
        folder / "whisper"
    )
    return folder


@pytest.fixture(scope="module")
def study(folder):
    study = Library(folder / "library").study()
    label_truly(study, [add_session(study, folder, f"F{seed}", seed=seed) for seed in range(2)])
    return study


@pytest.mark.parametrize(
    "options",
    [
        {"task": "chaos", "recipe": "quick"},
        {"task": "tags", "recipe": "quick"},
        {"task": "chaos", "recipe": "fine-tune"},
        {"task": "tags", "recipe": "fine-tune"},
        {"task": "chaos", "recipe": "rf-3f"},
        {"task": "chaos", "recipe": "rf-53f"},
        {"task": "chaos", "recipe": "cnn", "epochs": 1},
        {"task": "tags", "recipe": "ast", "epochs": 1},
        {"task": "tags", "recipe": "ast", "epochs": 1, "layers": "last-two", "scheme": "public"},
        {
            "task": "tags",
            "recipe": "ast",
            "epochs": 1,
            "backbone": "ast",
            "layers": "last-two",
            "scheme": "mixed",
        },
        {"task": "tags", "recipe": "whisper", "epochs": 2, "backbone": "whisper"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_a_recipes_model_scores_a_recording(study, folder, monkeypatch, request, options):
    if options.get("backbone") == "ast":
        write_ast_files(folder / "ast", request.getfixturevalue("test_data"))
    paths = {"backbone": str(folder / options["backbone"])} if "backbone" in options else {}
    paths |= {"public_folder": str(folder / "public")} if "scheme" in options else {}
    wanted, fits = Request(**options | paths), []
    monkeypatch.setattr(forest, "TREES", 20)
    kind = ast.AstTuning if wanted.recipe == "ast" else pkgutil.resolve_name(wanted.entry.code)
    real_fit = kind.fit

    def fit(self, features, *others):
        fits.append((real_fit(self, features, *others), features))
        return fits[-1][0]

    monkeypatch.setattr(kind, "fit", fit)
    model, report = train(study, wanted)

    chosen = {"chaos_model" if wanted.task == "chaos" else "tag_model": model.name}
    scored = hubbub.score(folder / "F0.wav", library=folder / "library", **chosen)
    found = (scored.segments if wanted.task == "chaos" else scored.tags).select(model.card.classes).to_numpy()
    (final, features), *_ = fits
    assert found == pytest.approx(final.scores(features[: len(found)]), abs=0.02)
    assert found.std(axis=0).max() > 0
    assert report.comparison().trained.sum() == len(Examples.of(study, wanted.task).rows)
    assert len(model.card.trained_on_audio) == (0 if wanted.scheme == "public" else 2)
    assert {path.suffix for path in model.folder.iterdir()} <= {".json", ".onnx", ".npz", ".sha256"}
    if wanted.recipe == "ast" and not wanted.backbone:
        base = study.models.tags
        same_trunk = model.card.weights["trunk.onnx"] == base.card.weights["trunk.onnx"]
        assert same_trunk == (wanted.layers == "last-two")


def test_stored_trees_give_scikit_learns_probabilities_with_a_level_missing():
    rng = np.random.default_rng(0)
    features, levels = rng.normal(size=(500, 53)).astype(np.float32), rng.choice([0, 1, 3], 200)
    grown = fit_forest(features[:200], levels, 15)
    found = Trees.of(grown).probabilities(features)
    assert found[:, [0, 1, 3]] == pytest.approx(grown.predict_proba(features), abs=1e-6)
    assert not found[:, 2].any()


def test_masks_reach_khans_longest_and_no_further():
    torch.manual_seed(0)
    masked = ast.augmented(torch.ones(400, 398, 128), Normalisation(mean=-9, std=0.5)) < 0
    assert masked.all(dim=2).sum(dim=1).max() == 96
    assert masked.all(dim=1).sum(dim=1).max() == 24


def test_whispers_front_end_and_layers_are_those_of_transformers(folder):
    samples, layers = sound(30), EncoderLayers(str(folder / "whisper"))
    log_mels = WhisperFeatureExtractor()(samples, sampling_rate=RATE_HZ, return_tensors="pt").input_features
    assert layers.log_mels(torch.tensor(samples)[None]).numpy() == pytest.approx(log_mels.numpy(), abs=2e-3)
    first = (
        layers.encoder(log_mels, output_hidden_states=True).hidden_states[1][0].unflatten(0, (30, -1)).mean(1)
    )
    found = layers.features(Chunk.from_samples(samples, RATE_HZ), 30)
    assert found[0] == pytest.approx(first.numpy(), abs=1e-4)
