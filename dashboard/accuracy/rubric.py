"""What each key means, after Table 1 of Khante et al. and section III of Khan et al."""

from typing import Any

from core.data.tasks import TASKS
from core.data.vocabulary import CRY, SOUND_NAMES, LabelTask
from dashboard.charts.palette import LEVEL_COLOURS, NEUTRAL, SOUND_COLOURS

RUBRIC = {
    "0": "Silence. At most, breathing or a heartbeat.",
    "1": "Soft, everyday sounds: talk at a normal volume, quiet calm music, footsteps, a humming appliance, "
    "a white noise machine.",
    "2": "Somewhat stimulating: raised voices, a baby laughing, another child playing, quiet TV, toy music, "
    "a rattle, a running tap, a vacuum cleaner.",
    "3": "Very stimulating, frightening or jarring: wailing, shouting or arguing, many children playing, "
    "loud TV, crashes, loud barking, a restaurant, a blender.",
    CRY: "The infant who wears the recorder cries or wails. Press this before the level. Without it, "
    "the clip is saved as having no crying.",
    "child_voice": "The infant or any other child: babbling, crying, laughing, talking.",
    "adult_speech": "An adult who is there in person.",
    "tv": "Speech or a programme from a TV, radio, phone or tablet.",
    "percussive": "Short, sharp sounds: knocks, bangs, dishes, dropped toys.",
    "white_noise": "A sleep machine or other steady hiss, or silence.",
    "music": "Music, from any source.",
    "appliance": "A household machine: vacuum cleaner, washer, dishwasher, blender.",
}
QUESTIONS: dict[LabelTask, str] = {"chaos": "How chaotic is it?", "tags": "What do you hear?"}
WITH_CRYING = "Press C first if the infant cries."
ADVICE: dict[LabelTask, str] = {
    "chaos": "Give the level of the most chaotic sound. The infant's own sounds count. "
    "Several medium sounds at once can make it high.",
    "tags": "For several sounds, hold Shift and press each key, the main sound first. Then press Enter.",
}
_OTHER_SOUNDS = "Only other sounds, such as traffic, birds or rustling clothes."
_COLOURS = {str(level): colour for level, colour in enumerate(LEVEL_COLOURS)} | SOUND_COLOURS


def choices(task: LabelTask, *, with_crying: bool = False) -> list[dict[str, Any]]:
    """Where classes overlap, a clip may hold none of them, and that answer takes the key 0."""
    kind = TASKS[task]
    named = enumerate(zip(kind.labels, kind.class_names, strict=True), start=kind.classes_overlap)
    found: list[dict[str, Any]] = [
        {"key": str(key), "label": label, "name": name, "colour": _COLOURS[label], "rubric": RUBRIC[label]}
        for key, (label, name) in named
    ]
    other = {"key": "0", "label": None, "name": "None of these", "colour": NEUTRAL, "rubric": _OTHER_SOUNDS}
    crying = {
        "key": "C",
        "label": CRY,
        "name": SOUND_NAMES[CRY],
        "colour": _COLOURS[CRY],
        "rubric": RUBRIC[CRY],
    }
    return found + [other] * kind.classes_overlap + [crying] * with_crying
