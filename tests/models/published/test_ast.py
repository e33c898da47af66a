"""The imported AST against transformers, on random weights."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import ASTFeatureExtractor, ASTForAudioClassification

from core.audio.chunk import Chunk
from core.audio.front_ends.kaldi_features import filter_bank
from core.data.vocabulary import TAGS
from core.errors import HubbubError
from core.models.published import ast_network, ast_runner
from core.models.published.ast_import import import_ast, import_ast_fast, tag_table
from core.models.runtime import load_runner, onnx_session
from tests.models.published.stand_ins import write_ast_files

WINDOW = 64_000


@pytest.fixture
def small_ast(tmp_path, test_data):
    return write_ast_files(tmp_path / "ast", test_data)


def reference_logits(folder, windows, *, cut=False):
    model, loading = ASTForAudioClassification.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    extractor = ASTFeatureExtractor.from_pretrained(folder, max_length=398 if cut else 1024)
    if cut:
        embeddings = model.audio_spectrogram_transformer.embeddings
        table = embeddings.position_embeddings
        middle = table[:, 2:].reshape(1, 12, 101, -1)[:, :, 31:70].flatten(1, 2)
        embeddings.position_embeddings = torch.nn.Parameter(torch.cat([table[:, :2], middle], 1))
    with torch.inference_mode():
        return model(**extractor(windows, sampling_rate=16_000, return_tensors="pt")).logits.numpy()


def as_tags(folder, logits):
    columns = json.loads((folder / "config.json").read_text())["label2id"]
    scores = 1 / (1 + np.exp(-logits))
    return np.stack([scores[:, [columns[name] for name in tag_table()[tag]]].max(1) for tag in TAGS], 1)


def test_features_match_transformers(small_ast, real_sounds):
    extractor, sounds = (
        ASTFeatureExtractor.from_pretrained(small_ast, do_normalize=False),
        real_sounds(16_000),
    )
    for clip in *np.split(sounds, 5), sounds, sounds[90_000:90_400], np.zeros(WINDOW, np.float32):
        expected = extractor(clip, sampling_rate=16_000)["input_values"][0]
        assert np.abs(filter_bank(clip, 1024) - expected).max() < 1e-3


@pytest.mark.slow
def test_outputs_match_transformers_at_the_published_size(registry, tmp_path, test_data, real_sounds):
    folder, window = (
        write_ast_files(tmp_path / "ast", test_data, small=False),
        real_sounds(16_000)[80_000:][:WINDOW],
    )
    session = onnx_session(import_ast(registry, folder).folder / ast_runner.GRAPH_FILE)
    (logits,) = session.run(["logits"], {"filter_bank": filter_bank(window, 1024)})
    assert np.abs(logits - reference_logits(folder, [window])).max() < 1e-4
    del session
    shutil.rmtree(tmp_path, ignore_errors=True)  # 700 MB


def test_tags_follow_the_table_with_a_short_last_window(registry, small_ast, real_sounds):
    sounds = real_sounds(16_000)[: 4 * WINDOW + 9_000]
    run = load_runner(import_ast(registry, small_ast / "model.safetensors"))
    expected = as_tags(small_ast, reference_logits(small_ast, np.split(sounds, WINDOW * np.arange(1, 5))))
    assert np.abs(run(Chunk.from_samples(sounds, 16_000)) - expected).max() < 1e-5
    assert run(Chunk.from_samples(np.zeros(4 * 44_100 + 1), 44_100)).shape == (2, 7)


def test_the_cut_keeps_the_middle_of_the_position_table(small_ast, real_sounds):
    config = ast_network.read_settings(small_ast / "config.json", ast_network.AstConfig)
    tensors = ast_network.open_tensors(small_ast / "model.safetensors")
    network = ast_network.AstNetwork(tensors, config, ast_network.Normalisation(), frames=398)
    network.graph.save(small_ast / "cut.onnx", logits=network.logits())
    window = real_sounds(16_000)[-WINDOW:]
    (logits,) = onnx_session(small_ast / "cut.onnx").run(None, {"filter_bank": filter_bank(window, 398)})
    assert np.abs(logits - reference_logits(small_ast, [window], cut=True)).max() < 1e-4


def test_the_fast_model_is_near_the_cut_and_its_card_holds_its_agreement(registry, small_ast, real_sounds):
    sounds = real_sounds(16_000)
    model, windows = import_ast_fast(registry, small_ast, sounds), np.split(sounds, 5)
    fast = load_runner(model)(Chunk.from_samples(sounds, 16_000))
    assert np.abs(fast - as_tags(small_ast, reference_logits(small_ast, windows, cut=True))).max() < 0.02

    exact = as_tags(small_ast, reference_logits(small_ast, windows))
    figures = {figure.name: figure.value for figure in model.card.accuracy}
    assert figures["Same top tag as ast"] == np.mean(exact.argmax(1) == fast.argmax(1))
    assert figures["Mean score difference from ast"] == pytest.approx(np.abs(exact - fast).mean(), abs=1e-3)
    assert {path.name for path in model.folder.iterdir()} == {
        "network.onnx",
        "ast-fast.card.json",
        "ast-fast.card.sha256",
    }


def test_each_audioset_class_serves_one_tag():
    names = [name for tag in TAGS for name in tag_table()[tag]]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "vit"}, "config.json does not describe an AST"),
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"hidden_size": 32}, "has shape"),
        ({"num_attention_heads": 3}, "heads"),
        ({"num_hidden_layers": 3}, "no readable tensor"),
        ({"id2label": {"0": "yes", "1": "no"}}, "does not list AudioSet's classes"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(registry, small_ast, change, cause):
    config = small_ast / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(HubbubError, match=cause):
        import_ast(registry, small_ast)
    assert not list(registry.folder.glob("*/"))


def test_damaged_and_missing_files_are_refused(registry, small_ast):
    weights = small_ast / "model.safetensors"
    whole, tensors = weights.read_bytes(), load_file(weights)
    tensors["classifier.dense.bias"][0] = np.inf
    save_file(tensors, weights)
    for content in weights.read_bytes(), whole[:-1], b"<html>Not found</html>":
        weights.write_bytes(content)
        with pytest.raises(HubbubError, match=r"model\.safetensors is damaged"):
            import_ast(registry, small_ast)
    weights.write_bytes(whole)
    (small_ast / "config.json").unlink()
    with pytest.raises(HubbubError, match=r"config\.json cannot be read"):
        import_ast(registry, small_ast)
