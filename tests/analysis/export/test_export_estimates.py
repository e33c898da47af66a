import json

import numpy as np
import polars as pl
import pytest

from core.analysis.export.folder import export
from core.analysis.summaries.selection import Scope
from core.errors import HubbubError
from tests.erring import add_day, label_at_random
from tests.serving import run_hubbub


@pytest.fixture
def days(study):
    rng = np.random.default_rng(0)
    about = [{"arm": ("control", "=coached")[number % 2], "score": str(number // 2)} for number in range(8)]
    return [
        add_day(study, rng, f"F{number}", 0.2 + 0.4 * visit, visit, about=about[number])
        for number in range(8)
        for visit in range(2)
    ]


def estimates(study, folder, **grouping):
    export(study, folder, ["estimates"], "parquet", scope=Scope(), **grouping)
    return pl.read_parquet(folder / "estimates.parquet"), json.loads((folder / "about.json").read_bytes())


def test_without_labels_there_is_no_corrected_number(study, days, tmp_path):
    table, about = estimates(study, tmp_path, by="family_score")
    assert table["corrected"].is_null().all()
    medium = table.filter(measure="chaos_medium_share")
    assert medium["model"][0] == pytest.approx(np.mean([day.scored == 2 for day in days]), abs=1e-6)
    assert dict(medium["estimate"].value_counts().rows()) == {
        "mean": 5,
        "difference": 6,
        "slope": 1,
        "icc": 1,
    }
    assert set(medium["correction"].drop_nulls()) == {"not enough yet"}
    assert set(table.filter(measure="level_mean_dbfs")["correction"].drop_nulls()) == {"not possible"}
    assert "too few random labels" in about["methods"]


def test_the_command_writes_corrected_changes_and_cites_the_method(library, study, days, tmp_path):
    label_at_random(study, np.random.default_rng(1), days, 2000)
    options = "--what", "estimates", "--by", "Arm", "--over", "visit", "--all-hours"
    done = run_hubbub("export", "--library", library.folders.root, "--out", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    table = pl.read_csv(tmp_path / "out" / "estimates.csv", infer_schema_length=None)
    changes = table.filter(measure="chaos_medium_share", estimate="change")
    assert changes["group"].to_list() == ["'=coached", "'=coached", "control"]
    for row in changes.filter(pl.col("against").is_null()).iter_rows(named=True):
        assert row["model_high"] < 0  # as the model misses more at the second visit
        assert row["corrected_low"] < 0 < row["corrected_high"]
    about = json.loads((tmp_path / "out" / "about.json").read_bytes())
    assert "(Angelopoulos et al., 2023)" in about["methods"]
    assert "2,000 labelled for chaos" in about["methods"]
    assert any(one.startswith("Angelopoulos") for one in about["references"])


def test_a_grouping_that_cannot_be_made_is_refused_before_anything_is_written(study, days, tmp_path):
    for what, grouping, cause in (
        ("estimates", {"by": "site"}, "Choose from: visit, arm and score"),
        ("estimates", {"over": "score"}, "use --by"),
        ("estimates", {"by": "visit", "over": "visit"}, "only one"),
        ("daily", {"by": "arm"}, "Add --what estimates"),
    ):
        with pytest.raises(HubbubError, match=cause):
            export(study, tmp_path / "out", [what], **grouping)
    assert not (tmp_path / "out").exists()
