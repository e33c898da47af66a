"""What the two papers measured, on their own families and recorders."""

from typing import NamedTuple

from core.data.vocabulary import LabelTask


class Reference(NamedTuple):
    model: str
    tested_on: str
    macro_f1: float
    weighted_f1: float | None = None


# Khante et al., Table 4, and Khan et al., Table III.
REFERENCES: dict[LabelTask, tuple[Reference, ...]] = {
    "chaos": (
        Reference("Khante's CNN", "unfiltered labels, unseen families", 0.539, 0.665),
        Reference("Khante's CNN", "all labels, unseen families", 0.701, 0.679),
        Reference("Khante's forest, 53 features", "unfiltered labels, unseen families", 0.560, 0.676),
        Reference("Khante's forest, volume alone", "unfiltered labels, unseen families", 0.240, 0.338),
    ),
    "tags": (
        Reference("Khan's AST, public and home audio", "the same families as in training", 0.84),
        Reference("Khan's AST, public audio alone", "home recordings", 0.11),
    ),
}
FORMATS: dict[LabelTask, str] = {"chaos": "%.3f", "tags": "%.2f"}  # as each paper prints them
CODER_KAPPA: dict[LabelTask, str] = {
    "chaos": "Khante's coders reached 0.76.",
    "tags": "Khan's coders reached 0.80 to 0.89 for voices.",
}
DETECTOR = "Khante's detector, on other data: recall 0.65, precision 0.27, gain 8.3."
