import msgspec
import numpy as np
import pytest
from msgspec.structs import replace as with_fields
from sklearn.linear_model import LogisticRegression

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import Correction
from core.models.builtin.runner import Linear, probabilities, weight_files
from core.models.card import Model, ModelCard
from core.models.registry import Registry
from core.models.runtime import load_runner
from core.simulation.signals import at_level, gain
from core.simulation.synth_household import room_tone, sleep_machine
from core.training.lab import adaptation
from core.training.lab.adaptation import CORRECTIONS, adapt, embedded_each_way, refit
from core.training.lab.targets import Targets

CENTRES = np.random.default_rng(0).normal(0, 0.5, (4, 256))
KNOWN = Linear((0.12 * CENTRES).astype(np.float32), np.zeros(4, np.float32))


def clips(count, seed, classes=(0, 1, 2, 3), shift=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, count)
    return (CENTRES[truth] + shift + rng.normal(0, 0.6, (count, 256))).astype(np.float32), Targets.single(
        truth, 4
    )


def accuracy(linear, embedded, targets):
    return (linear.logits(embedded).argmax(axis=1) == targets.truth).mean()


def test_knowing_nothing_it_is_scikit_learns_logistic_regression(monkeypatch):
    monkeypatch.setattr(adaptation, "BIAS_SPREAD", 30)  # scikit-learn leaves the bias free
    embedded, targets = clips(80, 1)
    found = refit(Linear(0 * KNOWN.weight, KNOWN.bias), embedded, targets, "chaos")
    expected = LogisticRegression(C=adaptation.WEIGHT_SPREAD**2, tol=1e-8).fit(embedded, targets.truth)
    assert probabilities(found.logits(embedded), "chaos") == pytest.approx(
        expected.predict_proba(embedded), abs=2e-3
    )


@pytest.mark.parametrize("task", ["chaos", "tags"])
def test_it_undoes_a_shift_that_all_clips_share(task):
    shift = CENTRES[2]
    adapted = refit(KNOWN, *clips(300, 1, shift=shift), task)
    assert accuracy(KNOWN, *clips(400, 2, shift=shift)) < 0.8
    assert accuracy(adapted, *clips(400, 2, shift=shift)) > 0.95


@pytest.mark.parametrize("task", ["chaos", "tags"])
@pytest.mark.parametrize("classes", [(1,), (1, 2), (0, 1, 2)])
def test_a_class_without_labels_is_not_forgotten(task, classes):
    adapted = refit(KNOWN, *clips(300, 1, classes), task)
    assert accuracy(adapted, *clips(200, 2, (3,))) == 1


def test_a_few_labels_with_slips_do_no_harm():
    embedded, targets = clips(10, 1)
    slipped = Targets.single(np.where(np.arange(10) < 2, 3 - targets.truth, targets.truth), 4)
    assert accuracy(refit(KNOWN, embedded, slipped, "chaos"), *clips(400, 2)) == 1


@pytest.fixture(scope="module")
def chaos(tmp_path_factory):
    model = Registry(tmp_path_factory.mktemp("no-models")).model_set().chaos
    return model, Linear.read(model.folder / weight_files(model).linear)


def recorded_at(model, gain_db, seed, count=40):
    """Room tone and sleep machines, which differ in little but level."""
    rng, truth = np.random.default_rng(seed), np.arange(count) % 2
    sounds = (
        at_level((room_tone, sleep_machine)[level](rng), (-60, -42)[level] + gain_db) for level in truth
    )
    embedded = [embedded_each_way(model, Chunk.from_samples(one[:80_000], 16_000)) for one in sounds]
    return np.array(embedded), Targets.single(truth, 4)


@pytest.mark.parametrize("gain_db", [-18, 0, 18])
def test_it_finds_a_recorders_gain(chaos, gain_db):
    model, known = chaos
    embedded, targets = recorded_at(model, gain_db, 1)
    adapted = adapt(known, embedded, targets, "chaos")
    assert CORRECTIONS[adapted.correction].gain_db == pytest.approx(-gain_db, abs=6 * bool(gain_db))
    assert accuracy(adapted, *recorded_at(model, gain_db, 2, 10)) == 1
    without_quiet = targets.truth > 0
    assert adapt(known, embedded[without_quiet], targets.take(without_quiet), "chaos").correction == 0


def test_a_correction_is_the_same_as_turning_the_recorder_up(chaos):
    model, samples = chaos[0], at_level(sleep_machine(np.random.default_rng(0)), -58)
    stored = msgspec.json.encode(with_fields(model.card, correction=Correction(18)))
    corrected = Model(msgspec.json.decode(stored, type=ModelCard), model.folder)
    faint, loud = (Chunk.from_samples(samples * gain(db), 16_000) for db in (0, 18))
    assert load_runner(model)(faint).argmax(axis=1)[0] == 0
    assert load_runner(corrected)(faint) == pytest.approx(load_runner(model)(loud), abs=1e-3)
