"""Dead microphones, low gains and rejected sessions."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import soundfile

import hubbub
from core.analysis.export.contents import TABLES
from core.analysis.summaries.selection import Scope, Selection
from core.analysis.summaries.summary import Summary
from core.audio.chunk import Chunk
from core.data.records import Decision, SpanKind
from core.errors import HubbubError
from core.library.sessions.labels import usable_stretches
from core.scoring.no_signal import with_no_signal
from core.scoring.signals import signal_table
from tests.labelling import label
from tests.scores import MORNING, add_scored, runs

RATE_HZ, STEP = 1000, 2.0**-15
_rng = np.random.default_rng(0)
SIGNALS = {
    "room": lambda count: _rng.normal(0, 10 ** (-73 / 20), count),
    "talk": lambda count: _rng.normal(0, 0.05, count),
    "zeros": np.zeros,
    "dither": lambda count: _rng.integers(-1, 2, count) * STEP,
    "hiss": lambda count: _rng.normal(0, 2 * STEP, count),
    "constant": lambda count: np.full(count, 0.2),
    "constant and hiss": lambda count: 0.2 + _rng.normal(0, 2 * STEP, count),
    "constant and room": lambda count: 0.2 + _rng.normal(0, 10 ** (-60 / 20), count),
}


def dead_minutes(*stretches, as_released=False):
    samples = np.concatenate([SIGNALS[kind](round(minutes * 60 * RATE_HZ)) for kind, minutes in stretches])
    table = signal_table(Chunk.from_samples(samples.astype(np.float32), RATE_HZ))
    if as_released:  # which counted an offset as sound
        rows = samples.reshape(len(table), -1)
        levels = {"level_dbfs": np.sqrt((rows**2).mean(1)), "peak_dbfs": np.abs(rows).max(1)}
        table = table.with_columns(**{name: 20 * np.log10(one + 1e-6) for name, one in levels.items()})
    onsets_s = 5.0 * np.arange(len(table))
    return with_no_signal(table.with_columns(onset_s=onsets_s, offset_s=onsets_s + 5))["no_signal"].sum() / 12


@pytest.mark.parametrize("as_released", [False, True])
def test_a_dead_microphone_is_told_from_a_quiet_room(as_released):
    for kind in SIGNALS:
        found = dead_minutes(("talk", 5), (kind, 6), ("room", 3), as_released=as_released)
        assert found == (0 if kind.endswith(("room", "talk")) else 6), kind


def test_the_silences_of_a_noise_gate_are_quiet_until_they_last_an_hour():
    gated = [("zeros", 2), ("talk", 0.25)] * 12
    assert dead_minutes(*gated, ("zeros", 15), ("talk", 1)) == 0
    assert dead_minutes(*gated, ("zeros", 61)) == 61
    assert dead_minutes(("zeros", 0.5)) == 0
    assert dead_minutes(("zeros", 2)) == 2


def test_at_a_low_gain_a_nap_is_not_taken_for_a_dead_microphone():
    assert dead_minutes(*[("talk", 1), ("hiss", 1)] * 3, ("talk", 1), ("hiss", 10)) == 0


def with_dead_time(study, live_min, dead_min, **details):
    dbfs = runs((-45.0, live_min), (-96.0, dead_min)) + np.resize([0, 5], (live_min + dead_min) * 12)
    return add_scored(study, runs((3, live_min / 2), (1, live_min / 2), (0, dead_min)), dbfs=dbfs, **details)


def test_no_signal_is_missing_from_every_table(study, tmp_path):
    half = with_dead_time(study, 260, 120)
    with_dead_time(study, 0, 300, family="B")
    study.labels.add([label(half, 1, 260 * 60 - 5, 260 * 60 + 60)])
    hubbub.export(study, tmp_path, list(TABLES))
    read = {name: pl.read_csv(tmp_path / f"{name}.csv", infer_schema_length=None) for name in TABLES}
    columns = "included", "no_signal_min", "excluded_min", "counted_min", "calm_share", "longest_calm_min"
    assert read["daily"].select(columns).rows() == [
        (True, 120, 0, 260, 0.5, 130),
        (False, 300, 0, 0, None, None),
    ]
    assert read["daily"]["left_out_because"][1] == "no signal from the microphone"
    assert read["daily"]["flags"][0].startswith("No signal for 2 h 00 min, first at 13:20")
    assert read["sessions"]["flags"].to_list() == read["daily"]["flags"].to_list()
    for name in ("minutes", "five_minutes", "hourly"):
        assert read[name].select(pl.sum("no_signal_min", "calm_min")).row(0) == (420, 130)
    for name, judgement in (("segments", "chaos_level"), ("tags", "tag"), ("joined", "white_noise")):
        dead = read[name].filter("no_signal")
        assert (dead["offset_s"] - dead["onset_s"]).sum() == 420 * 60
        assert dead["excluded"].all()
        assert dead[judgement].count() == 0
    assert read["labels"].select("onset_s", "offset_s").rows() == [(260 * 60 - 5, 260 * 60)]
    drawn_from = usable_stretches(study.sessions.all())
    assert drawn_from.select("usable_onset_s", "usable_offset_s").rows() == [(0, 260 * 60)]


def test_a_second_recorder_fills_in_for_a_dead_one(study):
    with_dead_time(study, 10, 20)
    add_scored(study, runs((2, 30)), MORNING + timedelta(minutes=5))
    [day] = Selection.of(study, study.sessions.refreshed(study.sessions.all()), Scope()).by_day().to_dicts()
    assert (day["counted_min"], day["chaos_medium_min"], day["overlap_min"]) == (35, 25, 5)


def test_one_off_scores_of_a_dead_microphone(tmp_path):
    soundfile.write(tmp_path / "dead.wav", np.full(70 * 8000, 0.1), 8000)
    scored = hubbub.score(tmp_path / "dead.wav")
    assert scored.segments["no_signal"].all()
    assert set(scored.summary["minutes_by_chaos_level"].values()) == {0}
    assert set(scored.summary["minutes_by_top_tag"].values()) == {0}
    assert (scored.summary["no_signal_minutes"], scored.summary["household_high_minutes"]) == (1.167, 0)
    assert scored.summary["notes"][0].startswith("No signal for 70 s")


# Silence, noise, an adult and the wearer: their shares of the time, and their median dBFS in LENA files.
DAYS = {
    "usual": [(0.5, -52), (0.35, -40), (0.12, -32), (0.03, -22)],
    "lively": [(0.36, -63), (0.35, -38), (0.19, -26), (0.1, -17)],
    "calm": [(0.97, -63), (0.027, -45), (0.003, -30)],
    "asleep": [(1, -63)],
}


@pytest.mark.parametrize("day", DAYS)
def test_thirty_decibels_too_quiet_is_flagged_and_a_calm_home_is_not(study, day):
    rng, (shares, medians) = np.random.default_rng(1), zip(*DAYS[day], strict=True)
    dbfs = rng.choice(medians, 720, p=shares) + rng.normal(0, 6, 720)
    sessions = [add_scored(study, runs((1, 60)), dbfs=dbfs + gain_db) for gain_db in (0, -30)]
    flags = [" ".join(session.flags) for session in study.sessions.refreshed(sessions)]
    assert flags[0] == ""
    assert flags[1].startswith("No signal" if day == "asleep" else "Too quiet")


def test_a_rejected_session_counts_nowhere_until_it_is_accepted(study, tmp_path):
    bad = add_scored(study, runs((3, 300)), name="bad")
    good = add_scored(study, runs((1, 300)), MORNING + timedelta(hours=1), name="good")
    alone = add_scored(study, runs((3, 300)), family="B")
    study.spans.mark(bad, SpanKind.EXCLUDED, 3600, 7200)
    study.labels.add([label(bad, 3, 0, 5), label(good, 1, 7200, 7205)])
    with pytest.raises(HubbubError, match="Say why"):
        study.sessions.decide([bad], Decision.REJECTED, " ")
    study.sessions.decide([bad, alone], Decision.REJECTED, "Left in the car")

    hubbub.export(study, tmp_path, [*TABLES, "audacity"])
    read = {name: pl.read_csv(tmp_path / f"{name}.csv") for name in (*TABLES, "left_out")}
    assert read["daily"].select(
        "session", "included", "counted_min", "chaos_high_min", "decision"
    ).rows() == [
        ("good", True, 300, 0, "undecided"),
        ("day", False, 0, None, "rejected"),
    ]
    assert read["sessions"].select("decision_reason", "decided_by", "scored").row(0) == (
        "Left in the car",
        "owner",
        True,
    )
    assert not read["sessions"]["flags"].str.contains("Overlaps").any()
    assert read["left_out"]["left_out_because"].to_list() == ["rejected: Left in the car"] * 2
    for name in TABLES.keys() - {"daily", "sessions"}:
        assert "session" not in read[name] or set(read[name]["session"]) <= {"good"}, name
    assert [path.name for path in tmp_path.glob("audacity/*/*")] == ["good.txt"]
    assert study.labels.table()["session_id"].to_list() == [good.id]

    study.sessions.decide([bad], Decision.ACCEPTED)
    assert Selection.of(study).by_day()["chaos_high_min"].to_list() == [240]


def test_the_summary_leads_with_flags_and_decisions(study):
    dead = with_dead_time(study, 0, 300)
    assert (summary := Summary.of(study, dead.family)).sentences == []
    assert summary.warnings[0] == "No signal for 5 h 00 min, first at 09:00: that time is missing, not quiet."
    good = add_scored(study, runs((3, 30), (1, 30)), MORNING - timedelta(1), sounds={"cry": [(0, 600)]})
    study.sessions.decide([dead], Decision.REJECTED, "Dead microphone.")
    summary = Summary.of(study, good.family)
    assert summary.warnings[0] == "Rejected, and so left out: Mon 2 Mar 2026 (Dead microphone)."
    assert summary.sentences[2].endswith("high for 20 min (33%). The infant cried for 10 min (17%).")
    with pytest.raises(HubbubError, match="Dead microphone"):
        Summary.of(study, good.family, MORNING.date())


def test_joining_cannot_make_rejected_time_count(study):
    first, second = (add_scored(study, runs((1, 1)), MORNING + timedelta(hours=hour)) for hour in (0, 1))
    study.sessions.decide([second], Decision.REJECTED, "Unworn")
    with pytest.raises(HubbubError, match="rejected"):
        study.editing.join(first, second)
    study.sessions.decide([first], Decision.REJECTED, "Unworn")
    whole = study.editing.join(first, second)
    assert study.editing.split(whole, second.recordings[0].id).is_rejected
