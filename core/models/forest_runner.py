"""Runs a random forest that is stored as nothing but arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import Chunk, Samples
from core.audio.front_ends.forest_features import acoustic_features, volume_features
from core.data.vocabulary import LEVELS, SEGMENT_S
from core.extras import require_extra
from core.models.card import Model
from core.models.runtime import Runner, Scores

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

RUNTIME = "forest"
FILE = "forest.npz"
VOLUME, ACOUSTIC = "khante-volume-3-1", "khante-acoustic-53-1"
FRONT_ENDS: dict[str, Callable[[Samples, int], Samples]] = {
    VOLUME: volume_features,
    ACOUSTIC: acoustic_features,
}
BATCH = 120  # segments that walk the trees at once


class Trees(NamedTuple):
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: NDArray[np.int32]
    children: NDArray[np.int32]  # [nodes, 2]
    feature: NDArray[np.int8]
    threshold: NDArray[np.float64]
    shares: NDArray[np.float32]  # [nodes, levels]
    depth: NDArray[np.int32]

    @classmethod
    def of(cls, forest: RandomForestClassifier) -> Self:
        trees = [one.tree_ for one in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> NDArray[np.float64]:
            return np.concatenate([getattr(tree, name) for tree in trees])

        children = np.stack([joined("children_left"), joined("children_right")], axis=1)
        children = np.where(
            children < 0, np.arange(sum(sizes))[:, None], children + np.repeat(roots, sizes)[:, None]
        )
        shares = np.zeros((sum(sizes), len(LEVELS)), np.float32)
        shares[:, forest.classes_] = joined("value")[:, 0]
        feature, depth = joined("feature").clip(0).astype(np.int8), max(tree.max_depth for tree in trees)
        return cls(
            roots.astype(np.int32),
            children.astype(np.int32),
            feature,
            joined("threshold"),
            shares,
            np.array(depth),
        )

    def probabilities(self, features: NDArray[np.floating]) -> Scores:
        found = []
        for start in range(0, len(features), BATCH):
            batch = features[start : start + BATCH]
            nodes = np.tile(self.roots, (len(batch), 1))
            for _ in range(int(self.depth)):
                values = np.take_along_axis(batch, self.feature[nodes], axis=1)
                nodes = self.children[nodes, (values > self.threshold[nodes]).view(np.int8)]
            found.append(self.shares[nodes].mean(axis=1, dtype=np.float64))
        return np.concatenate(found).astype(np.float32)


def load(model: Model) -> Runner:
    if model.card.front_end == ACOUSTIC:
        require_extra("train", "librosa")
    with np.load(model.folder / FILE, allow_pickle=False) as arrays:
        trees = Trees(**arrays)
    features_of = FRONT_ENDS[model.card.front_end]

    def run(chunk: Chunk) -> Scores:
        size = SEGMENT_S * chunk.rate_hz
        segments = (chunk.samples[start : start + size] for start in range(0, len(chunk.samples), size))
        return trees.probabilities(np.array([features_of(segment, chunk.rate_hz) for segment in segments]))

    return run
