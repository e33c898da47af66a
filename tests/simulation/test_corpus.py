import hashlib
from collections import defaultdict

import pytest

from core.errors import HubbubError
from core.simulation.corpus import list_clips, new_sources
from core.simulation.published_labels import LABELS, PATTERNS, UNLABELLED
from core.simulation.rubric import KINDS


@pytest.fixture(scope="module")
def corpora(test_data):
    return [test_data / "corpus", test_data / "corpus-2"]


def fingerprint(clips):
    return hashlib.sha256(" ".join(sorted({clip.group for clip in clips})).encode()).hexdigest()[:12]


def test_no_group_is_on_both_sides(corpora):
    splits = defaultdict(set)
    heard = [clip for corpus in corpora for clip in list_clips(corpus, unlabelled=True)]
    for clip in heard + new_sources(corpora):
        splits[clip.group].add(clip.split)
    assert all(len(found) == 1 for found in splits.values())


def test_the_collections_set_aside_stay_aside(corpora):
    """The figures for new sources are honest only while no shipped model has heard these."""
    aside = {"alarms", "ami", "effects", "giulbia_cry", "household_noise", "mdbdrums", "nemo", "sandeen"}
    heard = [clip for corpus in corpora for clip in list_clips(corpus, unlabelled=True)]
    assert not [clip for clip in heard if clip.source in aside or clip.group == "broadcast:npr"]
    assert {clip.source for clip in new_sources(corpora)} == aside | {"broadcast"}
    assert fingerprint(list_clips(corpora[1], ["test", "set aside"], unlabelled=True)) == "6cf53601c71c"


def test_the_test_split_never_moves(test_data):
    """The shipped weights have heard everything else, so a new split would need new weights."""
    assert fingerprint(list_clips(test_data / "corpus", ["test"])) == "d24ba7a82f33"


def test_every_listed_label_is_in_the_corpus(corpora):
    assert {*LABELS, *(kind for kinds in PATTERNS.values() for kind in kinds.values())} <= {
        *KINDS,
        UNLABELLED,
    }
    listed = {label for labels in LABELS.values() for label in labels.split(", ")}
    assert listed <= {clip.label for corpus in corpora for clip in list_clips(corpus)}


def test_a_folder_without_a_corpus_is_named(tmp_path):
    with pytest.raises(HubbubError, match=r"clips\.csv does not exist"):
        list_clips(tmp_path)
