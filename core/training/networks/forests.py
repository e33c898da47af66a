"""Khante's random forests: RF-3f on volume alone, and RF-53f on classical acoustic features."""

from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier

TREES = 1000


def fit_forest(
    features: ArrayLike, labels: ArrayLike, trees: int = TREES, seed: int = 0
) -> RandomForestClassifier:
    """Classes count alike, as in the paper's balanced training set."""
    return RandomForestClassifier(trees, class_weight="balanced", random_state=seed).fit(features, labels)
