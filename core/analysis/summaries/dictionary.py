"""The data dictionary: every measure and every exported column, defined once."""

from core.data.measures import LEVEL_WORDS, MEASURES, SOUNDS_BY_LEVEL
from core.data.vocabulary import EPOCH_S, LEVEL_COLUMNS, TAG_NAMES
from core.library.derived.episodes import EPISODE_GAP_S

SMOOTHING = (
    f"Bouts, calm stretches, transitions and entropy use {EPOCH_S} s epochs on the clock. Each epoch takes "
    "the highest level that at least half of it reaches. An epoch that is not counted in full is a gap, and "
    "nothing is joined across a gap."
)

PLACES = {
    "family": "The family's id.",
    "session": "The session's name. A day with several lists them all.",
    "session_id": "A number for the session that is unique in its library.",
    "file": "The audio file's name.",
    "visit": "The visit that the session belongs to.",
    "age_months": "The child's age in months on the day that the session began.",
    "timezone": "The family's time zone.",
    "date": "The date on the family's clock. Empty when the start is unknown.",
    "hour": "The hour on the family's clock, 0 to 23. It repeats when clocks go back.",
    "utc_time": "When the row begins, in UTC. Empty when the start is unknown.",
    "utc_end": "When the row ends, in UTC.",
    "local_time": "When the row begins on the family's clock, with its UTC offset. Empty when the start is "
    "unknown.",
    "start_source": "Where the session's start time came from.",
    "onset_s": "Seconds from the start of file to the row's beginning.",
    "offset_s": "Seconds from the start of file to the row's end.",
    "elapsed_s": "Seconds from the session's start to the row's beginning, pauses included. "
    "Negative for a clock period that began before the session.",
    "duration_s": "The row's length in seconds.",
    "excluded": "The row touches excluded or withdrawn time, or has no signal. No summary counts it.",
    "no_signal": "The microphone gave nothing. The row is missing, not quiet, and has no level or sounds.",
    "withdrawn": "The row touches time that the family withdrew. Its scores are empty.",
    "sleep": "Someone marked the row's middle as sleep.",
    "overlap": "An earlier session of the family also recorded this time. Summaries count the earlier one.",
    "scored": "The session has scores from these models. If not, no other table has it.",
    "flags": "What Hubbub noticed in the session, such as no signal or too low a volume. Empty if nothing.",
    "decision": "Whether a person accepted or rejected the session, or it is undecided. A rejected one "
    "counts nowhere. A day lists the decisions on the sessions that it counts.",
    "decision_reason": "Why it was accepted or rejected.",
    "decided_by": "Who accepted or rejected it.",
    "decided_at": "When they did, in UTC.",
    "notes": "The session's notes.",
    "models": "The model set. about.json has each model's checksums.",
    "simulated": "The recordings are simulated, and not of real families.",
}

SCORES = {
    "chaos_level": "Auditory chaos in 5 s: 0 none, 1 low, 2 medium, 3 high. It is model_level, except that "
    "a short digital silence is 0, and steady noise alone is at most 1 with a model that is known to mistake "
    "it. Empty where there is no signal.",
    "model_level": "The level with the highest probability.",
    **{name: f"The model's probability of level {level}." for level, name in enumerate(LEVEL_COLUMNS)},
    "level_dbfs": "RMS volume of the 5 s, in dB relative to full scale. It is not dB SPL.",
    "peak_dbfs": "The highest sample of the 5 s, in dBFS.",
    "candidate": "The high-chaos detector chose this segment as worth a listen.",
    "candidate_reason": "Why the detector chose it.",
    "infant_cry": "The event model heard infant crying.",
    "tag": "The sound class with the highest score in 4 s.",
    **{
        tag: f"Score for '{name}', 0 to 1. Classes overlap, so scores need not sum to 1."
        for tag, name in TAG_NAMES.items()
    },
    **{
        f"has_{tag}": f"The score for '{name}' reaches the model's threshold."
        for tag, name in TAG_NAMES.items()
    },
    "rank": "The episode's place in its session, by high_s. An episode is high chaos with lulls of at most "
    f"{EPISODE_GAP_S} s.",
    "high_s": "Seconds of high chaos in the episode, unsmoothed.",
    "loudest_dbfs": "The highest level_dbfs in the episode.",
    "heard": "The sounds that fill at least a quarter of the episode's high chaos, the longest first.",
}

ACCOUNTS = {
    "recorded_min": "Minutes recorded and scored. The minutes that follow, to counted_min, add up to it.",
    "excluded_min": "Minutes excluded or withdrawn.",
    "no_signal_min": "Minutes in which the microphone gave nothing. They are missing, not quiet.",
    "overlap_min": "Minutes that an earlier session of the family also recorded.",
    "outside_daytime_min": "Minutes outside the daytime window.",
    "left_out_days_min": "Daytime minutes of days that are not included.",
    "omitted_min": "Minutes of sleep, steady noise or crying that were left out on request.",
    "counted_min": "Minutes behind the row's measures. When it is 0 they are empty, not zero.",
    "in_daytime": "The row lies in the daytime window. Tables of hours and minutes keep it either way.",
    "daytime": "The hours that the row's measures cover. A session without a start is measured whole.",
    "included": "The day has the minimum of usable hours in the daytime window, so families and comparisons "
    "use it.",
    "left_out_because": "Why the day is not included.",
    "days": "Days included. Their time is pooled, so a longer day weighs more.",
    "days_left_out": "Days not included.",
}

FIGURES = {
    **{one.name: one.words for one in MEASURES},
    "level_autocorrelation": "Pearson correlation of each 5 s volume with the next, never across a gap or "
    "the turn of an hour. Higher means steadier.",
    "epochs": f"Whole {EPOCH_S} s epochs behind the measures of order. {SMOOTHING}",
    "entropy_rate_bits": "How unpredictable the next epoch's level is from the present one: the entropy of "
    "each row of the transition matrix, weighted by how often that row occurs. Staying at a level counts as "
    "a transition. 0 is fully predictable, and 2 is the most.",
    "changes_per_hour": "Changes of level from one epoch to the next, per hour of such steps.",
    "longest_calm_min": "The longest run of epochs at level 0 or 1, in minutes. For a family, the mean of "
    "its days' longest runs.",
    "longest_calm_overall_min": "The longest such run in all of the family's included days, in minutes.",
    "longest_calm_start": "When the longest run of all began, on the family's clock.",
    **{
        f"{word}_bouts": f"Runs of epochs at level '{word}'. A gap, or the row's edge, ends one."
        for word in LEVEL_WORDS
    },
    **{
        f"{word}_bout_mean_min": f"Mean length of the runs at level '{word}', in minutes."
        for word in LEVEL_WORDS
    },
}

BREAKDOWNS = {
    f"{word}_to_{then}": f"Steps from an epoch at level '{word}' to one at level '{then}'."
    for word in LEVEL_WORDS
    for then in LEVEL_WORDS
} | {name: words for name, (words, _) in SOUNDS_BY_LEVEL.items()}

DICTIONARY = PLACES | SCORES | ACCOUNTS | FIGURES | BREAKDOWNS
