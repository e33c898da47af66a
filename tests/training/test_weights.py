import msgspec
import numpy as np
import pytest
import torch

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import log_mel_patches
from core.data.tasks import TASKS
from core.models.builtin.runner import probabilities, weight_files
from core.models.card import Model
from core.models.registry import BUILTIN_GENERATIONS, Registry
from core.models.runtime import load_runner
from core.simulation.signals import at_level
from core.simulation.synth_voices import cry
from core.training.weights import load_classifier, save_classifier


@pytest.mark.parametrize("task", ["chaos", "tags", "events"])
@pytest.mark.parametrize("generation", BUILTIN_GENERATIONS)
def test_torch_and_the_runtime_agree_before_and_after_a_change(task, generation, tmp_path):
    model = Registry(tmp_path).get(BUILTIN_GENERATIONS[generation][task], task)
    samples = at_level(cry(np.random.default_rng(0)), -30)[: TASKS[task].window_s * 16_000]
    classifier = load_classifier(model)

    def assert_agrees_with(stored):
        logits = classifier(torch.from_numpy(log_mel_patches(samples))[None]).detach().numpy()
        scores = load_runner(stored)(Chunk.from_samples(samples, 16_000))
        np.testing.assert_allclose(scores, probabilities(logits, task), atol=1e-4)

    assert_agrees_with(model)
    with torch.no_grad():
        for parameter in classifier.parameters():
            parameter.mul_(0.9)
    weights = save_classifier(classifier, tmp_path, weight_files(model))
    assert_agrees_with(Model(msgspec.structs.replace(model.card, weights=weights), tmp_path))
