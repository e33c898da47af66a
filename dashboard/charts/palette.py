"""One set of colours for pages and reports. Each reads on white and on near-black."""

from html import escape
from typing import Any

Figure = dict[str, Any]

# Cool for calm and warm for chaos, so that the order survives every common kind of colour blindness.
LEVEL_COLOURS = ("#A8BCCB", "#4C93C3", "#F0AE3C", "#CB3B2F")
SOUND_COLOURS = {
    "infant_cry": "#B0245C",
    "child_voice": "#DB7BB0",
    "other_child_voice": "#DB7BB0",
    "adult_speech": "#0F9B78",
    "tv": "#7560D6",
    "music": "#2DB3D6",
    "percussive": "#B5733A",
    "appliance": "#97A426",
    "white_noise": "#788796",
    "steady_noise": "#788796",
    "steady_noise_alone": "#788796",
    "quiet": "#B4BEC8",
}
GROUP_COLOURS = ("#2F7FB8", "#E08A1E", "#0F9B78", "#C2569B", "#7560D6", "#97A426", "#B5733A", "#2DB3D6")
ACCENT = "#2A7F96"
NEUTRAL = "#7D8A97"
SLEEP = "#7581D8"


def faded(colour: str, opacity: float) -> str:
    return f"rgba({','.join(map(str, bytes.fromhex(colour[1:])))},{opacity})"


def lane_scale(colours: list[str], faintest: float = 0) -> list[tuple[float, str]]:
    """One heatmap in many colours: values from i + 0.1 to i + 0.9 fade in colour i."""
    stops = ((0, faintest), (0.1, faintest), (0.9, 1), (1, 1))
    return [
        ((index + at) / len(colours), faded(colour, opacity))
        for index, colour in enumerate(colours)
        for at, opacity in stops
    ]


def margin(left: int, bottom: int, top: int = 8, right: int = 20) -> Figure:
    """Plotly widens a margin that is too small, but draws the whole chart again to do so."""
    return {"margin": {"l": left, "b": bottom, "t": top, "r": right}}


def label(text: object) -> str:
    """Plotly reads HTML in every label, so users' text goes through this."""
    return escape(str(text), quote=False)
