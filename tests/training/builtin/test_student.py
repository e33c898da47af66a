from functools import partial

import numpy as np
import pytest
import torch

from core.data.tasks import TASKS
from core.simulation.rubric import EVENTS
from core.training.builtin import batches, calibration, fit
from core.training.builtin.examples import example, recorded_scene, stacked
from core.training.builtin.student import JointNetwork
from core.training.weights import load_classifier


@pytest.fixture
def scenes(composer):
    return [example(*recorded_scene(composer)) for _ in range(60)]


@torch.no_grad()
def test_the_student_starts_as_the_first_generation(first_generation, scenes):
    student = JointNetwork.continuing(first_generation).eval().classifiers()
    for model in first_generation.models:
        task, classes = model.card.task, model.card.classes
        patches = torch.from_numpy(stacked(scenes[:4]).patches[:, : TASKS[task].window_s]).float()
        columns = [EVENTS.index(name) for name in classes] if task == "events" else slice(None)
        torch.testing.assert_close(student[task](patches)[:, columns], load_classifier(model)(patches))


@pytest.mark.slow
def test_a_few_steps_learn(scenes, monkeypatch):
    monkeypatch.setattr(fit, "WARM_UP_STEPS", 2)
    torch.manual_seed(0)
    network, batch = JointNetwork(), batches.draw_batch(scenes, (), 8, 0, 0)
    before = network.loss(batch).item()
    assert fit.fit(network, lambda step: batch, 12).train().loss(batch).item() < 0.7 * before


def test_a_stopped_run_ends_where_an_unbroken_one_does(first_generation, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "SAVE_EVERY", 2)
    batch_at, asked = partial(batches.draw_batch, scenes, (), 8, 0), []

    def stopping(step):
        asked.append(step)
        if asked == [1, 2, 3]:
            raise KeyboardInterrupt
        return batch_at(step)

    def run(batch_at, checkpoint=None):
        torch.manual_seed(0)
        return fit.fit(JointNetwork.continuing(first_generation), batch_at, 4, checkpoint).state_dict()

    with pytest.raises(KeyboardInterrupt):
        run(stopping, tmp_path / "checkpoint")
    torch.testing.assert_close(run(stopping, tmp_path / "checkpoint"), run(batch_at))
    assert asked == [1, 2, 3, 3, 4]


def test_muon_takes_torchs_own_steps():
    torch.manual_seed(0)
    ours, theirs = torch.zeros(16, 48), torch.zeros(16, 48)
    ours.grad = theirs.grad = torch.randn(16, 48)
    fit.Muon([ours]).step()
    torch.optim.Muon([theirs], fit.LEARNING_RATE, ns_steps=4, adjust_lr_fn="match_rms_adamw").step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


@pytest.mark.slow
def test_calibration_sets_the_days_shares(first_generation, scenes, monkeypatch):
    monkeypatch.setattr(calibration, "LIFTS", np.zeros(1))
    network, known = JointNetwork.continuing(first_generation), stacked(scenes)
    calibration.calibrate(network, known)
    scores = network.classifiers()["chaos"](torch.from_numpy(known.patches).float()).softmax(dim=1)
    shares = calibration.day_weights(known.level) @ scores.detach().numpy()
    np.testing.assert_allclose(shares, calibration.ORDINARY_DAY, atol=0.01)
