"""Which kind of sound each collection's own label is. The choices are ours, by name: nobody listened."""

import re
from pathlib import Path

UNLABELLED = "unlabelled"

# Labels that mean the same in any collection.
LABELS = {
    "cry": "crying_baby, infant cry",
    "baby_laugh": "903 - Baby laugh",
    "child_speech": "child speech",
    "children_playing": "children_playing",
    "speech": "adult speech, read speech (train-clean-100), speech, neutral (normal)",
    "raised_voice": "angry (normal), happy (strong), fearful (strong)",
    "shouting": "angry (strong)",
    "laughter": "laughing",
    "crowd": "cafe, crowded-bar, restaurant, supermarket, crowd",
    "calm_music": "classical",
    "pop_music": "blues, country, disco, hiphop, jazz, pop, reggae, rock, music, street_music",
    "intense_music": "metal",
    "chimes": "wind-chimes, singing-bowl, church_bells",
    "soft_taps": "footsteps, keyboard_typing, mouse_click, clock_tick, water_drops, can_opening, book, peel, "
    "eat, sweep, drawer, door_wood_creaks, walk-on-gravel, clock, keyboard, paper",
    "knock": "door_wood_knock, cupboard, chopping",
    "dishes": "cutlery, plates, clean-dishes, doing_the_dishes",
    "crash": "glass_breaking, fireworks",
    "applause": "clapping",
    "dog": "dog, dog_bark, dog-barking",
    "hum": "fridge, microwave, stove-fan, dishwasher, air_conditioner, ceiling-fan, exercise_bike",
    "washer": "washing_machine, washing-machine, dryer, laundry-room",
    "cooking": "boiling-water, frying-pan, stove-burner",
    "pouring": "pouring_water",
    "running_water": "water-flowing, toilet_flush, running_tap",
    "vacuum": "vacuum_cleaner",
    "blender": "blender, juicer",
    "power_tool": "chainsaw, hand_saw, drilling, jackhammer",
    "alarm": "clock_alarm",
    "sleep_machine": "white-noise, pink-noise, brown-noise, white_noise, pink_noise",
    "weather": "rain, wind, sea_waves, waves, waterfall, heavy-rain, light-rain, rain-on-window",
    "breathing": "breathing",
    "snoring": "snoring",
    "cough": "coughing, sneezing",
    "birds": "chirping_birds, crickets, frog",
    "animal": "cat, cow, hen, pig, rooster, sheep",
    "crow": "crow, crows",
    "siren": "siren, car_horn, ambulance-siren",
    "engine": "engine, engine_idling, train, helicopter",
    "traffic": "busy-street, highway, road, traffic",
}
# The music/speech collection has no genres, so these go by what the group's name says. Nobody listened.
GROUPS = {
    "calm_music": "ballad bartok brahms classical copland debussy glass guitar loreena madradeus vlobos "
    "winds",
    "intense_music": "beat bigband hendrix led march misirlou prodigy redhot rock",
    UNLABELLED: "chant fem_rock kid voices",
}
_KIND_OF_LABEL = {label: kind for kind, labels in LABELS.items() for label in labels.split(", ")}
_KIND_OF_GROUP = {name: kind for kind, names in GROUPS.items() for name in names.split()}

# Collections labelled in free text: the first pattern that is found in the label decides.
# fmt: off
PATTERNS = {
    "alarms": {"doorbell": "doorbell", "alarm": "alarm"},
    "ami": {"meeting": "speech"},
    "ased": {"angry": "raised_voice", "happy|neutral": "speech"},
    "audioset": {
        "^music$|music;|; music|laughter|giggle": UNLABELLED, "whimper": "fussing", "baby cry": "cry",
        "fire alarm|smoke": "fire_alarm", "shatter|breaking|smash": "crash", "chink|dishes": "dishes",
        "speech": UNLABELLED, "waterfall": "weather", "vacuum": "vacuum", "alarm clock|telephone": "alarm",
    },
    "babblecor": {"babble|vocalisation": "babble"},
    "berklee": {
        "^(fe)?malevoices?_": "singing", "yell|^scream$": "shouting", "crowd|cheers": "crowd",
        "children": "children_playing", "^car_horn|policesiren": "siren", "street_noise": "traffic",
        "hair-dryer|vacuum|shaver": "vacuum", "blender": "blender", "drill|powertool": "power_tool",
        "dryer": "washer", "^fan(_long|_noise)?$": "hum", "doorbell": "doorbell",
        "(modern|old)_phone|alarm": "alarm", "groov|fm_beat": "electronic_music",
        "(hand|war|trash)_drum|conga|cymbal|street_(beat|perc)": "drums", "synth|theremin": UNLABELLED,
        "rattle|shake|tambourine": "rattle", "fishertone|eviltoy|casiohorn": "toy_music",
        "crash|glassbreak|slam|bang|dumpster": "crash", "guitar|violin|banjo": "instrument",
        "chimes": "chimes", "sink": "running_water",
        "walking$|paper|cards|pencil|chewing|eating": "soft_taps",
        "hit|drop|woodblock|knock|stomp": "knock",
    },
    "broadcast": {"sitcom|talk radio": "tv"},
    "childrens_songs": {"lullaby|bedtime|hush|rock-a-bye": "calm_music", "song": "toy_music"},
    "effects": {
        "siren|police|horn": "siren", "^alarm": "alarm", "applause": "applause", "cheering|cwd": "crowd",
        "traffic|rush_hour|pass": "traffic", "^cons|jham": "power_tool", "^water": "running_water",
        "guitar": "instrument", "piano": "calm_music", "firecrac|gunshots": "crash", "^dog": "dog",
        "^birds": "birds", "^rain": "weather", "snoring": "snoring", "typing": "soft_taps",
    },
    "fsdkaggle2018": {"drum|hi_hat": "drums", "guitar|violin|saxophone|cello": "instrument"},
    "giulbia_cry": {"cry": "cry"},
    "household_noise": {"aircon|dishwasher": "hum", "street": "traffic", "vacuuming": "vacuum"},
    "manybabies": {"speech": "speech"},
    "mdbdrums": {"drums": "drums"},
    "mir1k": {"singing": "singing"},
    "nemo": {"anger": "raised_voice", "happiness|neutral|surprised": "speech"},
    "other_music": {"loop": "drums", "anthem": "brass", "song": "pop_music"},
    "sandeen": {
        "beatbox|opera|afterdinner|bright-side": UNLABELLED, "^singing": "singing",
        "toc-toc|door-close|dooropen|desk|toilet|pop|ball|keys": "knock", "^bangs": "crash",
    },
    "screams": {"child": "child_scream", "scream": "shouting"},
    "sleep_apps": {
        "noise|womb|ultrasound|shushing|pispis": "sleep_machine", "heart|lung": "breathing",
        "hair|vacuum|cleaner": "vacuum", "blender": "blender", "cafe|coffee|crowd": "crowd",
        "^ac$|fan": "hum", "dryer": "washer", "piano|lullaby": "calm_music", "guitar": "instrument",
        "^city": "traffic", "aircraft|airplane|car|train": "engine",
        "rain|ocean|waves|wind|waterfall|stream": "weather",
    },
    "smart_speaker": {"room tone": "room_tone", "cough|burp": "cough", "words": "speech"},
    "trials": {"speech": "speech"},
    "washrooms": {
        "silence": "room_tone", "bottle": "pouring", "handwashing|tap_water|utensil": "running_water",
    },
}
# fmt: on
CALM, STIRRING = 0.4, 0.7  # shares of Emotify's listeners


def short_label(source: str, label: str, kind: str) -> str:
    """Without a cry's reason, a speaker's age or an ambience's folder. Free text gives way to its kind."""
    if source in PATTERNS and source != "manybabies":
        return kind
    return label.split(":")[0].split(",")[0].split("/")[-1]


def kind_of(source: str, label: str, path: Path) -> str:
    if source in PATTERNS:
        found = (kind for pattern, kind in PATTERNS[source].items() if re.search(pattern, label.lower()))
        return next(found, UNLABELLED)
    if source == "emotify":
        return _felt_music(label)
    kind = _KIND_OF_LABEL.get(short_label(source, label, UNLABELLED), UNLABELLED)
    if source == "gtzan_music_speech":
        return _KIND_OF_GROUP.get(path.stem.partition("_")[2].rstrip("0123456789"), kind)
    return kind


def _felt_music(label: str) -> str:
    """The genre decides, unless its listeners felt the opposite of that genre's level."""
    genre = label.partition(":")[0]
    calmness, power, tension = map(float, re.findall(r"\d\.\d+", label))
    stirring = power + tension >= STIRRING
    if genre == "classical":
        return UNLABELLED if stirring else "calm_music"
    if genre == "electronic":
        return UNLABELLED if calmness >= CALM else "electronic_music"
    return "intense_music" if genre == "rock" and stirring else "pop_music"
