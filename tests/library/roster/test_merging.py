from datetime import datetime
from pathlib import Path

import pytest

from core.data.visits import Timetable, Visit
from core.errors import AccessError, HubbubError
from core.formats.tables import DateOrderError
from core.library.access.permissions import Role
from core.library.roster.merging import MergeOptions
from core.library.roster.reading import read_roster
from tests.scores import add_scored

AT_3, AT_6, AT_9 = (datetime(2026, month, 15, 9) for month in (4, 7, 10))  # of a child born on 15 January
CHICAGO = MergeOptions("America/Chicago")

RAW = """\
record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,mother_name,dob,income,chaos,illness,demo_complete
007,enrollment_arm_1,,,Ana Ruiz,2026-01-15,low,,,2
007,3_months_arm_1,,,,,,21,,
007,3_months_arm_1,sick,1,,,,,cold,
007,3_months_arm_1,sick,2,,,,,fever,
007,month_6_arm_1,,,,,,25,,
008,enrollment_arm_2,,,Bea Lund,2026-02-01,high,,,2
"""
LABELLED = """\
Study No.,Event Name,Repeat Instrument,Repeat Instance,Mother's name,\
Child's date of birth,Income,Complete?,CHAOS,Illness,Complete?
007,Enrollment (Arm 1: 1),,,Ana Ruiz,01/15/2026,low,Complete,,,
007,3 Months (Arm 1: 1),,,,,,,21,,Complete
007,3 Months (Arm 1: 1),Sick,1,,,,,,cold,
007,3 Months (Arm 1: 1),Sick,2,,,,,,fever,
007,Month 6 (Arm 1: 1),,,,,,,25,,Complete
008,Enrollment (Arm 2: 2),,,Bea Lund,02/01/2026,high,Complete,,,
"""


def table(text, **options):
    return read_roster(Path("roster.csv"), content=text.encode(), **options)


def merge(study, text, options=CHICAGO):
    return study.attributes.merge(table(text), options)


def three_visits(study):
    study.visits.set(Timetable(visits=tuple(Visit("", months) for months in (3, 6, 9))))


def record(study, start, family="007"):
    return add_scored(study, [0] * 12, start, family)


@pytest.mark.parametrize("export", [RAW, LABELLED], ids=["raw", "labelled"])
@pytest.mark.parametrize("visits_come_first", [True, False])
def test_a_redcap_export_enrols_families_and_waits_for_their_recordings(study, export, visits_come_first):
    if visits_come_first:
        three_visits(study)
    merge(study, export)
    three_visits(study)
    found = [record(study, start).all_attributes for start in (AT_3, AT_6, AT_9)]
    lasting = {"income": "low", "arm": "1"}
    assert [{name.lower(): text for name, text in one.items() if name != "age_months"} for one in found] == [
        {"visit": "3 months", **lasting, "chaos": "21", "illness": "cold", "illness_2": "fever"},
        {"visit": "6 months", **lasting, "chaos": "25"},
        {"visit": "9 months", **lasting},
    ]
    assert [float(one["age_months"]) for one in found] == pytest.approx([3, 6, 9], abs=0.11)
    assert sorted(study.attributes.private_of(study.families.get("008")).values()) == [
        "2026-02-01",
        "Bea Lund",
    ]


def test_the_same_table_again_changes_nothing_and_empty_cells_erase_nothing(study):
    merge(study, "family,income,site\nA,low,north\n")
    revision = study.revision
    assert merge(study, "Family ID;Income;Site\na;low;NA\n") == "nothing new"
    assert study.revision == revision
    preview = study.attributes.preview(table("family,income,site,pets\nA,high,,none\n"))
    assert [tuple(change) for change in preview.changes] == [
        ("A", "", "income", "low", "high"),
        ("A", "", "pets", None, "none"),
    ]
    assert study.families.get("A").attributes == {"income": "low", "site": "north"}


def test_an_answer_that_proves_to_be_asked_at_each_visit_stops_standing_in_for_the_others(study):
    merge(study, "family,visit,chaos\n007,intake,21\n")
    merge(study, "family,visit,chaos\n007,intake,21\n007,6 months,25\n")
    assert study.families.get("007").attributes == {}


def test_ids_that_lost_their_zeros_find_their_families(study):
    merge(study, "family\n007\n009\n")
    preview = study.attributes.preview(table("family,x\n7,1\n9.0,2\n10,3\n"), CHICAGO)
    assert [change.family for change in preview.changes] == ["007", "009", "010"]
    assert "7 as 007" in preview.notes[0]
    merge(study, "family,x\n007,1\n07,2\n")  # both in one table: two families
    with pytest.raises(HubbubError, match="is family 7 007 or 07"):
        merge(study, "family,x\n7,1\n")


def test_a_birth_date_that_reads_both_ways_is_a_question():
    text = "family,dob\nA,03/04/2026\n"
    with pytest.raises(DateOrderError, match=r"row 2.*3 April or 4 March"):
        table(text)
    assert table(text, date_order="month-first").entries[0].values == {"birth_date": "2026-03-04"}
    assert table(f"{text}B,25/04/2026\n").entries[0].values == {"birth_date": "2026-04-03"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("family,x\nA,1\nB,2\nA,3\n", "rows 2 and 4 differ in x for family A. Keep one, or add a column"),
        ("family,visit,dob\nA,1,2026-01-01\nA,2,2026-01-02\n", "rows 2 and 3 differ in birth_date"),
        ("family,dob\nA,2026-01-01\nB,spring\n", 'row 3: birth_date "spring" is not a date'),
        ("family,dob\nA,2099-01-01\n", "row 2: dob 2099-01-01 is in the future"),
        ("family,timezone\nA,Mars\n", "row 2: 'Mars' is not a time zone"),
        ("family,x\n,1\n", "row 2: family is empty"),
        ("name,x\nA,1\n", "has no column named family"),
    ],
)
def test_a_faulty_table_is_refused_whole(study, text, problem):
    with pytest.raises(HubbubError, match=problem):
        merge(study, text)
    assert study.families.all() == []


def test_a_new_familys_time_zone_is_never_assumed(study):
    study.families.create("A", "America/Chicago")
    with pytest.raises(HubbubError, match=r"Where do the new families \(B\) live"):
        merge(study, "family,x,tz\nA,1,\nB,2,\nC,3,Europe/London\n", None)
    merge(study, "family,x\nA,1\nB,2\n", MergeOptions(enrols=False))
    assert [(one.name, one.attributes) for one in study.families.all()] == [("A", {"x": "1"})]


def test_only_an_admin_reads_or_opens_what_is_private(library, study):
    merge(study, "family,mother_name,reach,dob\nA,Ana,ana@example.org,2026-01-15\nB,Bea,at work,\n")
    assert [family.attributes for family in study.families.all()] == [{}, {}]
    user = library.accounts().add("rae", "a long enough password")
    study.members.set(user.name, Role.RESEARCHER)
    theirs, family = library.study(user=user), study.families.get("A")
    assert "Ana" not in repr(theirs.attributes.preview(table("family,mother_name\nA,Anna\n")).changes[0].old)
    for refused in (
        lambda: theirs.attributes.private_of(family),
        lambda: theirs.attributes.set_private("reach"),
    ):
        with pytest.raises(AccessError):
            refused()
    with pytest.raises(HubbubError, match="always private"):
        study.attributes.set_private("birth_date", False)
    study.attributes.set_private("mother_name", False)
    assert study.families.get("A").attributes == {"mother_name": "Ana"}
    study.attributes.remove("reach")
    assert b"ana@example.org" not in library.folders.catalog.read_bytes()


def test_editing_keeps_what_the_editor_cannot_see(study):
    merge(study, "family,mother_name,dob\n007,Ana,2026-01-15\n")
    session = add_scored(study, [0] * 12, AT_3, "007", attributes={"phone": "555"})
    study.editing.edit_family(session.family, attributes={"site": "north"})
    study.editing.describe(session, "day", "", {})
    assert study.attributes.private_of(session.family).keys() == {"mother_name", "birth_date", "phone"}
    with pytest.raises(HubbubError, match="no clear date"):
        study.editing.edit_family(session.family, attributes={"DOB": "03/04/2026"})


@pytest.mark.parametrize(
    ("text", "income", "is_doubted"),
    [
        ("id;stress;income\nA;12,5;45.000", "45000", False),
        ('id,stress,income\nA,12.5,"45,000"', "45000", False),
        ("id,stress,income\nA,12,45 000", "45000", False),
        ("id;stress;income\nA;12,5;3,250", "3.250", False),
        ('id,ticked,income\nA,"1,2",3.250', "3.250", False),
        ("id;stress;income\nA;12;45.000", "45.000", True),
        ('id,stress,income\nA,12,"45,000"', "45,000", True),
    ],
)
def test_thousands_are_read_as_the_tables_other_numbers_show(text, income, is_doubted):
    roster = table(text)
    assert (roster.entries[0].values["income"], bool(roster.notes)) == (income, is_doubted)
