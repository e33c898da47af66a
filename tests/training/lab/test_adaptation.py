import msgspec
import numpy as np
import pytest
from msgspec.structs import replace as with_fields
from sklearn.linear_model import LogisticRegression

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import Correction
from core.models.builtin.runner import Linear, probabilities
from core.models.card import Model, ModelCard
from core.models.registry import Registry
from core.models.runtime import load_runner
from core.progress import no_progress
from core.simulation.signals import at_level, gain
from core.simulation.synth_household import room_tone, sleep_machine
from core.training.lab import adaptation
from core.training.lab.adaptation import CORRECTIONS, QuickAdaptation, best_correction, refit
from core.training.lab.fine_tuning import FineTuning
from core.training.lab.request import Request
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
    expected = LogisticRegression(alpha=adaptation.WEIGHT_SPREAD**-2, tol=1e-8).fit(embedded, targets.truth)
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
def registry(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("no-models"))


def recorded_at(gain_db, seed, count=20):
    """Room tone and sleep machines, which differ in little but level."""
    rng, truth = np.random.default_rng(seed), np.arange(count) % 2
    sounds = (
        at_level((room_tone, sleep_machine)[level](rng), (-60, -42)[level] + gain_db) for level in truth
    )
    return [Chunk.from_samples(one[:80_000], 16_000) for one in sounds], Targets.single(truth, 4)


def heard_by(recipe, chunks):
    return np.array([recipe.features(chunk) for chunk in chunks])


def fit(recipe, chunks, targets):
    return recipe.fit(heard_by(recipe, chunks), targets, np.random.default_rng(0), 1, no_progress)


@pytest.mark.parametrize("gain_db", [-18, 0, 18])
def test_it_finds_a_recorders_gain(registry, tmp_path, gain_db):
    recipe = QuickAdaptation(Request(task="chaos"), registry, no_progress)
    chunks, targets = recorded_at(gain_db, 1)
    fitted = fit(recipe, chunks, targets)
    assert fitted.write(tmp_path).correction.gain_db == pytest.approx(-gain_db, abs=6 * bool(gain_db))
    others, wanted = recorded_at(gain_db, 2, 10)
    assert fitted.scores(heard_by(recipe, others)).argmax(axis=1).tolist() == wanted.truth.tolist()
    loud = np.flatnonzero(targets.truth)
    assert best_correction(recipe.clips, recipe.known, loud, targets.take(loud), "chaos") == CORRECTIONS[0]


@pytest.mark.parametrize("kind", [QuickAdaptation, FineTuning])
def test_the_saved_model_answers_as_the_tested_one_did(registry, tmp_path, kind):
    recipe, (others, _) = kind(Request(task="chaos"), registry, no_progress), recorded_at(-18, 2, 4)
    fitted = fit(recipe, *recorded_at(-18, 1, 12))
    saved = load_runner(Model(fitted.write(tmp_path), tmp_path))
    tested = fitted.scores(heard_by(recipe, others))
    assert np.array([saved(chunk)[0] for chunk in others]) == pytest.approx(tested, abs=2e-3)


def test_fine_tuning_moves_towards_a_labs_own_rule_but_a_few_labels_do_not_overturn_it(registry):
    recipe = FineTuning(Request(task="chaos"), registry, no_progress)
    chunks, targets = recorded_at(0, 1, 8)
    machines_are_medium = Targets.single(np.where(np.arange(8) == 0, 1, 2 * targets.truth), 4)
    fitted, machines = (
        fit(recipe, chunks, machines_are_medium),
        heard_by(recipe, recorded_at(0, 2, 8)[0][1::2]),
    )
    before = probabilities(recipe.known.logits(recipe.clips.embedded(machines, Correction())), "chaos")
    assert (fitted.scores(machines)[:, 2] > before[:, 2]).all()
    assert fitted.scores(machines).argmax(axis=1).tolist() == before.argmax(axis=1).tolist()


def test_a_correction_is_the_same_as_turning_the_recorder_up(registry):
    model, samples = registry.model_set().chaos, at_level(sleep_machine(np.random.default_rng(0)), -58)
    stored = msgspec.json.encode(with_fields(model.card, correction=Correction(18)))
    corrected = Model(msgspec.json.decode(stored, type=ModelCard), model.folder)
    faint, loud = (Chunk.from_samples(samples * gain(db), 16_000) for db in (0, 18))
    assert load_runner(model)(faint).argmax(axis=1)[0] == 0
    assert load_runner(corrected)(faint) == pytest.approx(load_runner(model)(loud), abs=1e-3)
