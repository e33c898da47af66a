"""The rules that read a window beside the rest of its file, on scores written by hand."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from core.data.vocabulary import LEVEL_COLUMNS, TAGS
from core.models.card import Model, ModelSet, TvContext
from core.models.registry import Registry
from core.scoring.cache import AudioScores
from core.scoring.derive import is_present, quiet_below_dbfs, segment_table, tags_from
from core.scoring.detector import EVIDENCE_SCHEMA
from core.scoring.signals import SIGNALS_KEY

LIVE, CLEAR_TV = {"adult_speech": 0.95, "tv": 0.05}, {"adult_speech": 0.1, "tv": 0.9}
UNCLEAR_TV = {"adult_speech": 0.6, "tv": 0.2}


@pytest.fixture
def plain(tmp_path):
    return Registry(tmp_path).model_set("builtin-1")


@pytest.fixture
def models(plain):
    chaos, tags, events = plain.models
    context = TvContext(window_s=60, from_score=0.3, voice_from_score=0.85)
    return ModelSet(
        Model(replace(chaos.card, quiet_follows_floor=True), chaos.folder),
        Model(replace(tags.card, tv_context=context), tags.folder),
        events,
    )


def on_grid(table, window_s):
    onset_s = pl.int_range(pl.len()) * float(window_s)
    return table.with_columns(onset_s=onset_s, offset_s=onset_s + window_s)


def tagged(model, windows):
    raw = pl.DataFrame([dict.fromkeys(TAGS, 0.01) | window for window in windows])
    return tags_from(on_grid(raw, 4), model)


def test_a_tv_owns_its_unclear_windows_and_ends_where_it_is_switched_off(models):
    tv = [CLEAR_TV, UNCLEAR_TV, UNCLEAR_TV] * 10 + [CLEAR_TV]
    table = tagged(models.tags, [LIVE] * 20 + tv + [LIVE] * 20)
    assert table["tag"].to_list() == ["adult_speech"] * 20 + ["tv"] * 31 + ["adult_speech"] * 20
    assert table.filter(is_present("tv", models.tags)).height == 31
    assert table.filter(is_present("adult_speech", models.tags)).height == 40


def test_a_parent_over_the_tv_is_still_adult_speech(models):
    over = tagged(models.tags, [CLEAR_TV] * 15 + [LIVE] * 2 + [CLEAR_TV] * 15)[15:17]
    assert over["tag"].to_list() == ["adult_speech"] * 2
    assert over.select(is_present("tv", models.tags).all()).item()


@pytest.mark.parametrize("windows", [[LIVE] * 15 + [CLEAR_TV] + [LIVE] * 15, [UNCLEAR_TV | {"tv": 0.4}]])
def test_a_moment_switches_no_tv_on(models, plain, windows):
    assert tagged(models.tags, windows).equals(tagged(plain.tags, windows))


def test_a_card_without_context_keeps_each_windows_own_scores(models, plain):
    assert tagged(plain.tags, [CLEAR_TV, UNCLEAR_TV] * 15)["tag"].to_list() == ["tv", "adult_speech"] * 15
    assert models.key != plain.key


def levels(folder, models, dbfs, sound="white_noise"):
    """Of segments that the model calls Low."""
    scores, signals = AudioScores(folder), pl.DataFrame({"level_dbfs": np.array(dbfs, float)})
    scores.write(SIGNALS_KEY, on_grid(signals, 5).with_columns(digital_silence=False))
    chances = pl.DataFrame([[0.2, 0.8, 0.0, 0.0]] * len(dbfs), LEVEL_COLUMNS, orient="row")
    scores.write(models.chaos.cache_key, on_grid(chances, 5))
    evidence = pl.DataFrame([([], None, None)] * len(dbfs), EVIDENCE_SCHEMA, orient="row")
    scores.write(models.events.cache_key, on_grid(evidence, 5))
    tags = tagged(models.tags, [{sound: 0.99}] * (len(dbfs) * 5 // 4))
    return segment_table(scores, models, tags, quiet_below_dbfs([scores], models))["chaos_level"].to_list()


@pytest.mark.parametrize(
    ("dbfs", "expected"),
    [
        ([-51, -49, -48, -35], [0, 0, 0, 1]),  # a noisy recorder, and then a sleep machine
        ([-70, -70, -48, -35], [0, 0, 1, 1]),  # on a quiet recorder, the same -48 is a sound
        ([-45, -45, -45, -45], [1, 1, 1, 1]),  # a faint machine that never stops is no floor
    ],
)
def test_quiet_is_judged_against_the_recorders_floor(tmp_path, models, dbfs, expected):
    assert levels(tmp_path, models, dbfs * 10) == expected * 10


def test_the_floor_silences_neither_faint_talk_nor_an_earlier_generation(tmp_path, models, plain):
    assert (
        levels(tmp_path, models, [-49] * 8, "adult_speech") == levels(tmp_path, plain, [-49] * 8) == [1] * 8
    )
