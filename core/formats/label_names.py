"""What a lab's own words for levels and sounds mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from core.data.vocabulary import CRY, LEVEL_NAMES, LEVELS, NO_CRY, SOUND_NAMES, TAG_NAMES, TAGS
from core.errors import HubbubError
from core.formats.annotations.marks import Mark
from core.formats.cells import heading_key

IGNORE = "ignore"
ALL_OTHERS = "*"
HOLDS_LEVELS = "chaos"  # said of a tier
MEANINGS = {
    **{str(level): f"Chaos {level}: {name}" for level, name in zip(LEVELS, LEVEL_NAMES, strict=True)},
    **TAG_NAMES,
    CRY: SOUND_NAMES[CRY],
    NO_CRY: "No infant crying",
    "heard": "A stretch annotated throughout",
    IGNORE: "Leave out",
}
MOST_TEXTS_IN_A_TIER = 20  # more is a transcript, which is mapped as a whole

_LEVEL_WORDS = {"no": "0"} | {
    name.lower(): str(level) for level, name in zip(LEVELS, LEVEL_NAMES, strict=True)
}
_NUMBER = re.compile(
    r"(?:chaos|level|chaos level)?[ _]*([0-3])(?:[.,]0+)?(?::? *\(?(?:no|none|low|medium|high)\b.*)?"
)
_WORDS = {
    **{f"{word}{suffix}": level for word, level in _LEVEL_WORDS.items() for suffix in ("", "chaos")},
    **{heading_key(name): meaning for meaning, name in MEANINGS.items()},
    **{heading_key(meaning): meaning for meaning in (*TAGS, CRY, NO_CRY, "heard", IGNORE)},
    "television": "tv",
    "percussivenoise": "percussive",
    "householdappliance": "appliance",
}
_NOT_LABELLED = {"", "na", "n/a", "#n/a", "nan"}
_ABSENT = {"0", "n", "no", "false", "absent"}
_LEVEL_TEXTS = set(map(str, LEVELS))
_TIER_OF_LEVELS = re.compile(r"(?i).*chaos.*|levels?|labels?")
# RTTM's and ACLEW's speakers, and codes about them.
_TIER_OF_SPEECH = re.compile(r"SPEAKER|CHI|[FMU][ACI]\d+|E[EA]\d+|.+@.+")


def standard_meaning(text: str) -> str | None:
    """One of MEANINGS, for words that need no mapping."""
    number = _NUMBER.fullmatch(text.strip().lower())
    return number[1] if number else _WORDS.get(heading_key(text)) if text[:1] not in "-?" else None


def split_pair(text: str) -> tuple[str, str]:
    name, sign, target = text.rpartition("=")
    if not sign:
        raise HubbubError(f"'{text}' is not a mapping. Write your label, then ours: FEM=adult_speech.")
    return name, target


def parse_sounds(names: Iterable[str]) -> tuple[str, ...]:
    sounds: list[str] = []
    for name in names:
        if (sound := standard_meaning(name)) not in TAGS and _fold(name) != "all":
            raise HubbubError(f"'{name}' is not a sound class. Choose from: {', '.join(TAGS)}, all.")
        sounds += [sound] if sound else TAGS
    return tuple(sounds)


@dataclass(frozen=True)
class LabelMapping:
    """Its keys are a label's text, a tier's name, `tier:text`, or `*` for all that is not understood."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    level_tier: str = ""  # holds levels, though its name does not say so

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        meanings = {}
        for name, target in pairs:
            meaning = HOLDS_LEVELS if _fold(target) == HOLDS_LEVELS else standard_meaning(target)
            if meaning is None:
                raise HubbubError(f"'{name}' cannot mean '{target}'. Choose from: {', '.join(MEANINGS)}.")
            meanings[_fold(name)] = meaning
        return cls(meanings)

    def for_marks(self, marks: Sequence[Mark]) -> Self:
        """A file's only tier holds levels if it has little else, and more than the 0 and 1 of any code."""
        tiers, texts = {mark.tier for mark in marks}, Counter(mark.text for mark in marks)
        levels = {text for text in texts if standard_meaning(text) in _LEVEL_TEXTS}
        if len(tiers) == 1 and levels - {"0", "1"} and sum(map(texts.__getitem__, levels)) >= len(marks) / 2:
            return replace(self, level_tier=tiers.pop())
        return self

    def meaning(self, tier: str, text: str) -> str | None:
        names = (f"{tier}:{text}", text, tier) if tier else (text,)
        given = next((self.meanings[name] for name in map(_fold, names) if name in self.meanings), None)
        if given and given != HOLDS_LEVELS:
            return given
        usual = standard_meaning(text)
        # With a tier for each sound, the text is any mark at all, such as "1".
        if (of_tier := standard_meaning(tier)) in (*TAGS, CRY, "heard") and usual not in (*TAGS, NO_CRY):
            return IGNORE if _fold(text) in _ABSENT else of_tier
        if _fold(text) in _NOT_LABELLED:
            return IGNORE
        if usual and (given or self._is_meant_as_usual(tier, text, usual)):
            return usual
        others = self.meanings.get(ALL_OTHERS)
        return usual if others == HOLDS_LEVELS else others

    def _is_meant_as_usual(self, tier: str, text: str, usual: str) -> bool:
        """In most tiers, "1", "no" and "high" are about something else."""
        if not tier or _TIER_OF_LEVELS.fullmatch(tier):
            return True
        if _TIER_OF_SPEECH.fullmatch(tier):
            return False
        return usual not in _LEVEL_TEXTS or tier == self.level_tier or "chaos" in text.lower()


def kinds_of_mark(marks: Iterable[Mark]) -> list[tuple[str, str | None, int]]:
    """Each (tier, text, count) that needs a meaning. The text is None for a tier mapped as a whole."""
    tiers: dict[str, Counter[str]] = defaultdict(Counter)
    for mark in marks:
        if mark.onset_s != mark.offset_s:
            tiers[mark.tier][mark.text] += 1
    kinds: list[tuple[str, str | None, int]] = []
    for tier, texts in tiers.items():
        in_sentences = sum(len(text.split()) > 3 for text in texts) > 1 and len(texts) > texts.total() / 2
        if tier and (in_sentences or len(texts) > MOST_TEXTS_IN_A_TIER):
            kinds.append((tier, None, texts.total()))
        else:
            kinds += [(tier, text, count) for text, count in texts.most_common()]
    return kinds


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())
