import numpy as np
import pytest

from core.analysis.estimates.trust import Status, trust, trust_line
from core.analysis.provenance import provenance_line
from core.errors import AccessError
from core.library.access.permissions import Role
from core.library.sessions.labels import Queue
from tests.erring import add_day, label_at_random
from tests.labelling import member


def test_each_measure_has_its_own_status_and_a_clinician_reads_the_pooled_one(study):
    rng = np.random.default_rng(0)
    days = [add_day(study, rng, f"F{number}", missed=0.4) for number in range(4)]
    label_at_random(study, rng, days, 200, Queue.CONTINUOUS)
    label_at_random(study, rng, days, 99)
    assert provenance_line(study).endswith(". Not validated in this study.")

    label_at_random(study, rng, days, 900)
    medium = trust(study, "chaos_medium_min")
    error = np.mean([np.mean(day.scored == 2) - np.mean(day.truth == 2) for day in days])
    assert medium.status is Status.LOW
    assert medium.error.low < error < medium.error.high
    assert medium.sentence == "In spot checks, medium chaos reads about 5 min an hour too low."
    assert trust(study, "calm_share").status is Status.HIGH
    assert trust_line(study, ["chaos_high_share", "tv_share", "level_mean_dbfs"]) == (
        "Mean volume is measured directly, with no model. In spot checks, high chaos is right to within "
        "1 min an hour. Not checked: TV."
    )
    assert trust(member(study, "kim", Role.CLINICIAN, families=["F0"]), "chaos_medium_share") == medium
    with pytest.raises(AccessError):
        trust(member(study, "ul", Role.UPLOADER), "chaos_medium_share")

    add_day(study, rng, "late")
    assert trust(study, "chaos_medium_share").sentence.startswith("In spot checks of part of the recordings")


def test_a_measure_that_the_model_mostly_misses_is_unreliable_and_an_absent_one_is_not_judged(study):
    rng = np.random.default_rng(0)
    label_at_random(study, rng, [add_day(study, rng, "A", missed=0.9, shares=(0.4, 0.4, 0.2, 0))], 200)
    assert trust(study, "chaos_medium_share").status is Status.UNRELIABLE
    assert trust(study, "chaos_high_share").status is Status.TOO_RARE
