"""The classes that Hubbub scores, and the words that people see for them."""

from typing import Final, Literal

Task = Literal["chaos", "tags", "events"]
LabelTask = Literal["chaos", "tags"]
Question = LabelTask | Literal["crying"]  # what a coder can be asked; no model is trained on crying

CRYING: Final = "crying"
CRY, NO_CRY = "infant_cry", "no_cry"

SEGMENT_S = 5
TAG_WINDOW_S = 4
EPOCH_S = 30  # bouts and transitions are taken over clock half-minutes
QUIET_DBFS, LOUDEST_QUIET_DBFS = -50, -46  # the latter over a high noise floor

LEVELS = (0, 1, 2, 3)
LEVEL_NAMES = ("None", "Low", "Medium", "High")
LEVEL_COLUMNS = ("p0", "p1", "p2", "p3")

TAG_NAMES = {
    "child_voice": "Child voice",
    "adult_speech": "Adult speech",
    "tv": "TV",
    "percussive": "Percussive",
    "white_noise": "White noise or quiet",
    "music": "Music",
    "appliance": "Appliance",
}
TAGS = tuple(TAG_NAMES)

# What summaries speak of: the tags, with white noise split by volume, and crying from the event model.
SOUND_NAMES = {
    "infant_cry": "Infant crying",
    **{
        tag: TAG_NAMES[tag]
        for tag in ("child_voice", "adult_speech", "tv", "music", "percussive", "appliance")
    },
    "steady_noise": "Steady noise",
    "quiet": "Quiet",
}
# For saying what a level is made of: a cry counts once, and a sleep machine is not blamed for a cry over it.
_NARROWER = {
    "child_voice": ("other_child_voice", "Other child voice"),
    "steady_noise": ("steady_noise_alone", "Steady noise alone"),
}
SOURCE_NAMES = dict(_NARROWER.get(sound, (sound, name)) for sound, name in SOUND_NAMES.items())
