import hashlib
from collections import defaultdict

import pytest

from core.errors import HubbubError
from core.simulation.corpus import LABELS, list_clips
from core.simulation.rubric import KINDS


def test_no_group_is_on_both_sides(test_data):
    splits = defaultdict(set)
    for clip in list_clips(test_data / "corpus"):
        splits[clip.group].add(clip.split)
    assert all(len(found) == 1 for found in splits.values())


def test_the_test_split_never_moves(test_data):
    """The shipped weights have heard everything else, so a new split would need new weights."""
    groups = sorted({clip.group for clip in list_clips(test_data / "corpus", ["test"])})
    assert hashlib.sha256(" ".join(groups).encode()).hexdigest()[:12] == "d24ba7a82f33"


def test_every_listed_label_is_in_the_corpus(test_data):
    assert set(LABELS) <= set(KINDS)
    listed = {label for labels in LABELS.values() for label in labels.split(", ")}
    assert listed == {clip.label for clip in list_clips(test_data / "corpus")}


def test_a_folder_without_a_corpus_is_named(tmp_path):
    with pytest.raises(HubbubError, match=r"clips\.csv does not exist"):
        list_clips(tmp_path)
