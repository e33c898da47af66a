from datetime import timedelta

import pytest

from core.data.records import SpanKind
from core.errors import AccessError
from core.library.access.permissions import Role
from core.library.derived.hourly_sums import refresh_hourly_sums
from core.library.library import Library
from tests.owner import library_of
from tests.scores import MORNING, add_scored, runs


def high_s(study):
    return study.hourly_sums.of(study.sessions.all())["level3_s"].sum()


def test_a_table_follows_its_session_and_leaves_no_stale_copy(study):
    session = add_scored(study, runs((3, 10)))
    assert high_s(study) == 600
    Library(library_of(study).folders.root).study().spans.mark(session, SpanKind.WITHDRAWN, 0, 60)
    assert high_s(study) == 540
    add_scored(study, runs((1, 10)), MORNING - timedelta(minutes=5))
    assert high_s(study) == 300
    assert len(list(library_of(study).folders.derived(session.id).glob("*hours*"))) == 1


@pytest.mark.parametrize("content", [b"", b"ARROW1 cut short"])
def test_a_damaged_table_is_rebuilt(study, content):
    session = add_scored(study, runs((3, 10)))
    refresh_hourly_sums(library_of(study).gate("main"), session.id)
    next(library_of(study).folders.derived(session.id).iterdir()).write_bytes(content)
    assert high_s(study) == 600


def test_rows_in_memory_reach_only_those_who_may_see_them(library, study):
    own, other = (add_scored(study, runs((3, 10)), family=name) for name in "AB")
    assert high_s(study) == 1200
    library.accounts().add("boss", "a long password", runs_library=True)
    users = [library.accounts().add(name, "a long password") for name in ("cleo", "ursula")]
    study.members.set("cleo", Role.CLINICIAN, families=["A"])
    study.members.set("ursula", Role.UPLOADER)
    clinician, uploader = (library.study(user=user) for user in users)
    assert clinician.hourly_sums.of(clinician.sessions.all())["session_id"].to_list() == [own.id]
    for asker in (clinician, uploader):
        with pytest.raises(AccessError):
            asker.hourly_sums.of([other])
