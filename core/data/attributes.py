"""What a study knows about families and sessions: each attribute's title, and whether it is private."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

VISIT, AGE_MONTHS = "visit", "age_months"
BIRTH_DATE, ENROLLED, LEFT_STUDY, MISSED = "birth_date", "enrolled", "left_study", "missed"

_CHILD = r"(?:(?:child|childs|child s|infant|infants|infant s|baby|babys|baby s|participant|subject) )?"
_BIRTH = r"dob|d o b|bday|birth ?day|birth ?date|date (?:of )?birth|born(?: on)?|fecha de nacimiento"
_DATE_FORMAT = r"(?: (?:[dmy]{1,4}|iso))*"
_ENROLMENT = r"(?:enroll?ment|enroll?(?:ed)?|consent(?:ed)?)"
_LEAVING = r"(?:withdrawal|withdrawn|withdrew|drop ?out|dropped out|left(?: the)? study)"
# The attributes that Hubbub itself reads, by the words of their usual headings.
_MEANINGS = {
    BIRTH_DATE: rf"{_CHILD}(?:{_BIRTH})(?: (?:of )?(?:child|infant|baby))?{_DATE_FORMAT}",
    ENROLLED: rf"(?:enrolled(?: on)?|{_ENROLMENT} date|date (?:of )?{_ENROLMENT}){_DATE_FORMAT}",
    LEFT_STUDY: rf"(?:date (?:of )?)?{_LEAVING}(?: on| date)?{_DATE_FORMAT}",
    AGE_MONTHS: rf"{_CHILD}age (?:in )?(?:months?|mos?|mths)",
    MISSED: r"missed(?: visit)?|visit missed",
    VISIT: r"(?:study )?visit(?: name| number| no)?",
}
_TITLES = {AGE_MONTHS: "Age (months)", BIRTH_DATE: "Birth date", LEFT_STUDY: "Left the study"}
_UNITS = {"years", "months", "weeks", "days", "hours", "minutes", "kg", "g", "cm"}
_CAPITALS = {"id", "tv", "ses", "lena", "bmi", "mrn", "dob", "nicu", "epds", "cdi", "asq", "ibq", "psi"}

_PERIOD = r"(?:days?|weeks?|wks?|months?|mos?|mths|years?|yrs?|[dwmy])"
_WHEN = r"(?: at (?:the )?(?:visit|recording|session|test|assessment|enroll?ment|consent|baseline))?"
_AGE = re.compile(
    rf"{_CHILD}(?:(?:exact|corrected|adjusted|chronological) )?"
    rf"(?:age{_WHEN}(?: (?:in )?{_PERIOD})?|{_PERIOD} (?:old|of life|since birth)){_WHEN}"
)
_AGE_STEPS = {"days?|d": 3, "weeks?|wks?|w": 1, "years?|yrs?|y": 0.01}  # any other unit: a tenth

_THINGS = "file|event|site|visit|arm|group|study|session|recorder|device|condition|cohort|form|language"
_HARMLESS = re.compile(
    rf"\b(?:(?:{_THINGS}) name|(?:eye|skin) contact|(?:first|second|third|pre|pre term) born)\b"
)
_IDENTIFYING = re.compile(
    r"\b(?:(?:first|last|sur|fore|middle|maiden|nick|full|given|family|user|child|mother|father|parent|mom|"
    r"baby|[flm])?names?|initials|signature|nombres?|apellidos?|"
    r"e ?mail|mail|correo|(?:tele|cell|home)?phone|telefono|tel|mobile|cell|fax|whatsapp|contacts?|"
    r"address|addr|street|direccion|city|town|zip(?:code)?|post ?code|postal|latitude|longitude|gps|ip|"
    r"mrn|ssn|nhs|passport|social security|medical record|"
    r"(?:record|hospital|patient|chart|insurance|medicaid|licen[cs]e|account) (?:number|no|num|nr)|"
    r"(?:hospital|patient|national|insurance|medicaid) id|"
    rf"{_BIRTH}|due date|edd|delivery date|date of delivery|age (?:in )?days|"
    r"days (?:old|of life|since birth))\b"
)
_PERSON = re.compile(r"child|infant|baby|mother|father|mom|mum|dad|(?:parent|guardian|caregiver)(?: \d)?")
_EMAIL_OR_PHONE = re.compile(r"[\w.+-]@[\w-]+\.\w|\(?\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|^\+\d[\d ()-]{8,}$")
_PROPER_NAME = re.compile(r"(?!(?:Yes|Twin|Boy|Girl|Male|Female|Mother|Father)\b)[A-ZÀ-Þ][^\W\dA-Z]{2}")


@lru_cache(4096)
def words_of(name: str) -> str:
    """Such as "mother name", for "motherName", "Mother_Name" and "mother.name"."""
    plain = "".join(one for one in unicodedata.normalize("NFKD", name) if not unicodedata.combining(one))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})|(?<=[^\W\d])(?=\d)", " ", plain)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(4096)
def meaning_of(name: str) -> str | None:
    """Which of the attributes that Hubbub reads this is, such as BIRTH_DATE for "Child's DOB"."""
    words = words_of(name).removeprefix("family ")
    return next((meaning for meaning, pattern in _MEANINGS.items() if re.fullmatch(pattern, words)), None)


def coarse_age(name: str, text: str) -> str:
    """An age to no better than three days, since an exact one beside a date gives the birth date."""
    words = words_of(name)
    if not _AGE.fullmatch(words) or not re.fullmatch(r"\d{1,6}(\.\d+)?", text):
        return text
    step = next((step for unit, step in _AGE_STEPS.items() if re.search(rf"\b(?:{unit})\b", words)), 0.1)
    coarse = round(round(float(text) / step) * step, 2)
    return text if coarse == float(text) else f"{coarse:g}"


def is_arm(name: str) -> bool:
    arm = r"arm|group|condition|treatment|allocation|randomi[sz]ation(?: group)?"
    return bool(re.fullmatch(rf"(?:family |study |treatment )?(?:{arm})", words_of(name)))


def says_yes(text: str) -> bool:
    """A date or a reason does too."""
    return words_of(text) not in (
        "",
        "no",
        "n",
        "0",
        "0 0",
        "false",
        "unchecked",
        "na",
        "n a",
        "none",
        "unknown",
    )


def attribute_title(name: str) -> str:
    """Such as "Age (months)" for child_age_months. What is already written for people stays as it is."""
    if meaning_of(name) == AGE_MONTHS or name in _TITLES:
        return _TITLES.get(name, _TITLES[AGE_MONTHS])
    words = [word.upper() if word in _CAPITALS else word for word in name.replace("_", " ").split()]
    if " " not in name and len(words) > 1 and words[-1] in _UNITS:
        words = [*words[: -2 if words[-2] == "in" else -1], f"({words[-1]})"]
    title = " ".join(words) or name
    return title[0].upper() + title[1:] if title[:2].islower() else title


def attributes_text(attributes: Mapping[str, str]) -> str:
    """Such as "Arm: control · Age (months): 7"."""
    return " · ".join(f"{attribute_title(name)}: {text}" for name, text in attributes.items())


@lru_cache(4096)
def _names_a_person(name: str) -> bool:
    return bool(_IDENTIFYING.search(_HARMLESS.sub("", words_of(name))))


@lru_cache(65536)
def looks_identifying(name: str, text: str) -> bool:
    """By its heading, or by a value that is an e-mail address, a telephone number or someone's name."""
    is_named_person = _PERSON.fullmatch(words_of(name)) and _PROPER_NAME.match(text)
    return _names_a_person(name) or bool(is_named_person or _EMAIL_OR_PHONE.search(text))


@dataclass(frozen=True)
class Privacy:
    """What identifies people is private, unless an admin chose otherwise. A birth date always is."""

    choices: Mapping[str, bool]  # by name, whether it is private

    def hides(self, name: str, text: str = "") -> bool:
        if meaning_of(name) == BIRTH_DATE:
            return True
        return self.choices[name] if name in self.choices else looks_identifying(name, text)

    def open(self, attributes: Mapping[str, str]) -> dict[str, str]:
        return {name: text for name, text in attributes.items() if not self.hides(name, str(text))}

    def hidden(self, attributes: Mapping[str, str]) -> dict[str, str]:
        return {name: text for name, text in attributes.items() if self.hides(name, str(text))}
