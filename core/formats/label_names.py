"""What a lab's own words for levels and sounds mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from core.data.vocabulary import LEVEL_NAMES, LEVELS, TAG_NAMES, TAGS
from core.errors import HubbubError
from core.formats.annotation_readers import Mark
from core.formats.tables import heading_key

IGNORE = "ignore"
ALL_OTHERS = "*"
MEANINGS = {
    **{str(level): f"Chaos {level}: {name}" for level, name in zip(LEVELS, LEVEL_NAMES, strict=True)},
    **TAG_NAMES,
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
    **{heading_key(meaning): meaning for meaning in (*TAGS, "heard", IGNORE)},
    "television": "tv",
    "percussivenoise": "percussive",
    "householdappliance": "appliance",
}
_NOT_LABELLED = {"", "na", "n/a", "#n/a", "nan"}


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

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        meanings = {}
        for name, target in pairs:
            if (meaning := standard_meaning(target)) is None:
                raise HubbubError(f"'{name}' cannot mean '{target}'. Choose from: {', '.join(MEANINGS)}.")
            meanings[_fold(name)] = meaning
        return cls(meanings)

    def meaning(self, tier: str, text: str) -> str | None:
        for name in (f"{tier}:{text}", text, tier) if tier else (text,):
            if _fold(name) in self.meanings:
                return self.meanings[_fold(name)]
        # With a tier for each sound, the text is any mark at all, such as "1".
        if (of_tier := standard_meaning(tier)) in (*TAGS, "heard") and standard_meaning(text) not in TAGS:
            return of_tier
        if _fold(text) in _NOT_LABELLED:
            return IGNORE
        return standard_meaning(text) or self.meanings.get(ALL_OTHERS)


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
