"""What the Models page and the `models` commands both say about models."""

from core.audio.chunk import Samples
from core.models.card import Model
from core.scoring.pipeline import expected_seconds
from core.wording import spoken_duration

DAY_HOURS = 10


def demo_sounds() -> Samples:
    from core.demo.sampler import sample_sounds  # SciPy is slow to import

    return sample_sounds()


def time_for_a_day(model: Model) -> str:
    return spoken_duration(max(1, round(expected_seconds([model], DAY_HOURS * 3600))))


def scoring_outlook(seconds: float) -> str:
    if not seconds:
        return "Nothing needs to be scored again."
    duration = spoken_duration(max(1, round(seconds)))
    return f"Scoring will take about {duration} on this machine."


def card_sections(model: Model) -> dict[str, list[str]]:
    card = model.card
    sections = {
        "Figures": [f"{figure.name}: {figure.value:.3g} ({figure.method})" for figure in card.accuracy],
        "Limits": list(card.limits),
        "Training data": [card.training_data],
        "Licence": [card.licence],
        "Cite": [card.citation] if card.citation else [],
        "Speed": [f"About {time_for_a_day(model)} for a {DAY_HOURS}-hour day on this machine."],
        "Weights (SHA-256)": [f"{file}: {checksum}" for file, checksum in card.weights.items()],
    }
    return {title: lines for title, lines in sections.items() if lines}
