"""The documented command, in miniature."""

import csv
import re

import pytest

from core.models.card import Model
from core.simulation.corpus import list_clips
from core.training.builtin import material, recipe
from core.training.builtin.__main__ import main
from core.training.builtin.measuring import accuracy, comparison, exam

pytestmark = pytest.mark.slow


@pytest.fixture
def corpus(test_data, tmp_path, monkeypatch, random_whisper):
    """A corpus of one clip per kind and split, and a recipe to match."""
    for module, sizes in {
        recipe: {"MADE_EXAMPLES": 1, "SHARDS": dict.fromkeys(recipe.SHARDS, 1), "SHARD_SCENES": 100}
        | {"BACKBONE": str(random_whisper), "BATCH": 16, "CALIBRATION_SCENES": 100, "RECORDED_CLIPS": 10},
        exam: {"TEST_SCENES": 100},
        material: {"HELD_OUT_EXAMPLES": 1},
        accuracy: {"CASE_SCENES": 5, "DAY_SEGMENTS": 150, "STRETCHES": 1},
        comparison: {"SCENES": 400, "EPOCHS": 1, "CNN_VALIDATION_SCENES": 10},
    }.items():
        for name, size in sizes.items():
            monkeypatch.setattr(module, name, size)
    kept = {}
    for folder in test_data / "corpus", test_data / "corpus-2":
        with (folder / "clips.csv").open(encoding="utf-8") as table:
            labels = {folder / row["path"]: row["source_label"] for row in csv.DictReader(table)}
        for clip in list_clips(folder, ["train", "validation", "test", "set aside"], unlabelled=True):
            kept[clip.kind, clip.split] = clip.path, clip.source, labels[clip.path], clip.group
    with (tmp_path / "clips.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("path", "source", "source_label", "group"), *kept.values()])
    return tmp_path


def test_the_same_seed_rebuilds_the_same_models(corpus):
    cards = []
    for name in ("first", "second"):
        main([corpus], corpus / name, corpus / f"{name}-work", steps=3)
        cards.append([Model.read(path).card for path in sorted((corpus / name).glob("*.card.json"))])
    assert cards[0] == cards[1]
    assert [card.name for card in cards[0]] == ["builtin-2-chaos", "builtin-2-events", "builtin-2-tags"]
    names = {figure.name for card in cards[0] for figure in card.accuracy}
    assert {"High found, new sources", "Live talk counted as TV, new sources", "Detector recall"} <= names


def test_the_comparison_scores_every_model_on_both_trials(corpus, capsys):
    main([corpus], work=corpus / "work", baselines=True)
    rows = re.findall(r"(.+), (\w+): new sources (\S+), new groups (\S+)", capsys.readouterr().out)
    f1 = {(model, task): (float(sources), float(groups)) for model, task, sources, groups in rows}
    both_tasks = ("Volume forest", "53-feature forest", "Hubbub's networks")
    assert set(f1) == {("The paper's CNN", "chaos")} | {(m, t) for m in both_tasks for t in ("chaos", "tags")}
    assert min(f1["53-feature forest", "chaos"]) > 0.35  # guessing gets 0.25
    assert f1["53-feature forest", "tags"][1] > f1["Volume forest", "tags"][1]
