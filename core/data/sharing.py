"""What may go to a collaborator: whose data, and which of the text that the study's own people typed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from core.data.attributes import ENROLLED, LEFT_STUDY, meaning_of, words_of

_SHARING = r"(?:data )?shar(?:e|ing)(?: data)?"
_CONSENT = re.compile(
    rf"(?:family )?(?:(?:consent(?:ed|s)?|agreed?s?|permission|ok|may|can)(?: to| for)? {_SHARING}"
    rf"|{_SHARING} (?:consent(?:ed)?|permission|allowed|ok))"
)
_YES = {"yes", "y", "1", "1.0", "true", "checked", "si", "sí"}

_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|"
    r"oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|enero|febrero|marzo|abril|mayo|ju[nl]io|agosto|"
    r"(?:septiem|octu|noviem|diciem)bre)"
)
_DATE = re.compile(
    rf"\d([-/._ ])\d\d?\1\d|(?<![\d.]){_YEAR}(?:[-/]\d|[01]\d[0-3]\d)|\d/(?:{_YEAR})|^\d\d?/\d\d?$|"
    rf"\d(?:st|nd|rd|th)?(?: of| de)?\W*{_MONTH}(?![a-z])|(?<![a-z]){_MONTH}\W*\d|"
    r"^1[4-9]\d{8}(?:\d{3})?$",  # a Unix time
    re.IGNORECASE,
)
_DATE_HEADING = re.compile(
    r"\b(?:dates?|datetime|timestamp|fecha|birth (?:month|year)|(?:month|year) (?:of )?birth)\b|\b(?:at|on)$"
)
_FILE = re.compile(
    r"\\|://|(?:^|\s)~?/\w|\w\.(?:wav|mp3|flac|m4a|aac|ogg|opus|wma|aiff?|its|rttm|eaf|csv|tsv|xlsx?|txt|pdf)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Disclosure:
    """What a shared study holds, for whoever shares it."""

    attributes: tuple[str, ...]
    dropped: Mapping[str, str]  # why, by the name of an attribute or a track
    consent: tuple[str, ...]  # the attributes that were asked
    families: int
    withheld: int  # families without consent


def is_consent(name: str) -> bool:
    """Such as "consent_to_share" or "Data sharing consent"."""
    return bool(_CONSENT.fullmatch(words_of(name)))


def consents(answers: Iterable[str]) -> bool:
    """Only a plain yes counts, and no other answer may stand beside it."""
    given = {text.strip().casefold() for text in answers if text.strip()}
    return bool(given) and given <= _YES


def why_revealing(name: str, values: Iterable[tuple[str, str]], family_ids: Iterable[str]) -> str | None:
    """`values` are a family's id and its text. One telling value is enough to hold them all back."""
    values = set(values)
    texts = {text for _, text in values}
    is_date = meaning_of(name) in (ENROLLED, LEFT_STUDY) or _DATE_HEADING.search(words_of(name))
    if is_date or any(map(_DATE.search, texts)):
        return "it holds dates"
    if any(map(_FILE.search, texts)):
        return "it names files"
    # An id such as 2 may be in any value by chance, so it must be in most families' own.
    naming = {family for family, text in values if _spaced(family) in _spaced(text)}
    distinctive = [
        _spaced(one) for one in family_ids if len(one) > 2 and not one.isdecimal() and words_of(one)
    ]
    together = "|".join(map(_spaced, texts))
    if 2 * len(naming) > len({family for family, _ in values}) or any(one in together for one in distinctive):
        return "it holds families' ids"
    return None


def _spaced(text: str) -> str:
    return f" {words_of(text)} "
