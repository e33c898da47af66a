from datetime import date, datetime, timedelta

import pytest

from core.data.attributes import attribute_title, attributes_text, looks_identifying
from core.data.visits import age_in_months
from tests.scores import add_scored

IDENTIFYING = [
    *("mother_name", "Mother's name", "motherName", "FirstName", "lname", "Child initials", "Nombre"),
    *("E-mail", "phone2", "Teléfono", "contact_info", "home_address", "ZIP", "MRN", "Medical record #"),
    *("hospital_number", "mom_dob", "Date of birth (mother)", "due_date", "age_days"),
]
HARMLESS = [
    *(
        "arm",
        "site_name",
        "file name",
        "birth_weight_g",
        "birth order",
        "first_born",
        "eye_contact",
        "income",
    ),
    *("chaos_total", "age_months", "ethnicity", "mother_education", "television_hours", "record_id"),
]


def test_identifying_attributes_are_told_from_others():
    assert [name for name in IDENTIFYING + HARMLESS if looks_identifying(name, "1")] == IDENTIFYING
    values = ["Ana Ruiz", "ana@example.org", "(512) 555-0100", "+44 20 7946 0000", "Yes", "A", "2026-03-07"]
    assert [looks_identifying("mother", text) for text in values] == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("child_age_months", "Age (months)"),
        ("birth_weight_g", "Birth weight (g)"),
        ("tv_in_bedroom", "TV in bedroom"),
        ("CHAOS total", "CHAOS total"),
        ("pH", "pH"),
        ("_", "_"),
    ],
)
def test_titles(name, title):
    assert attribute_title(name) == title


def test_a_session_has_its_familys_attributes_and_an_age_but_nothing_private(study):
    about = {"arm": "control", "site": "A", "Child's DOB": "7 Sep 2025", "mother_name": "Ana"}
    own = {"Visit": "2", "site": "B", "phone": "555"}
    session = add_scored(study, [0] * 12, datetime(2026, 3, 7, 9), about=about, attributes=own)
    assert attributes_text(session.all_attributes) == "Visit: 2 · Age (months): 5.9 · Arm: control · Site: B"
    assert not any(secret in repr(session) for secret in ("Ana", "Sep", "555"))


def test_ages_are_right_to_a_tenth_and_no_number_of_them_gives_the_day_of_birth():
    births = [date(2025, 1, 1) + timedelta(days) for days in range(30)]
    days = [date(2025, 3, 1) + timedelta(days) for days in range(365)]
    ages = {birth: [age_in_months(birth, day) for day in days] for birth in births}
    for birth in births:
        exact = [(day - birth).days / 30.4375 for day in days]
        assert ages[birth] == pytest.approx(exact, abs=0.1)
    assert all(list(ages.values()).count(ages[birth]) == 3 for birth in births[2:-2])
