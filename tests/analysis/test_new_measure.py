import subprocess
import sys

import polars as pl

from tests.serving import REPOSITORY

# In a process of its own, where the declaration comes before anything that reads it.
PROGRAM = """
import sys
import polars as pl
from core.data.measures import MEASURES, time_spent

MEASURES += time_spent("loud", "over -30 dBFS", {"loud_s": pl.col("level_dbfs") > -30}, "Loud")

from core.analysis.export.folder import export
from core.analysis.summaries.comparison import MENU, Comparison
from core.library.library import Library
from tests.scores import add_scored, runs

study = Library().study()
add_scored(study, runs((1, 180), (3, 60)))
selection = export(study, sys.argv[1], ["five_minutes", "hourly", "daily", "families"])
print(selection.hours["loud_s"].sum(), Comparison(selection, MENU["Loud"]).families["value"].item())
"""


def test_one_declaration_reaches_the_sums_the_tables_the_dictionary_and_the_menu(tmp_path):
    out = tmp_path / "out"
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, out], cwd=REPOSITORY, text=True)
    assert printed.split() == ["3600.0", "25.0"]
    dictionary = pl.read_csv(out / "data_dictionary.csv").filter(column="loud_min")
    assert dictionary["table"].to_list() == ["five_minutes", "hourly", "daily", "families"]
    assert set(dictionary["definition"]) == {"Minutes over -30 dBFS."}
    for table in dictionary["table"]:
        assert pl.read_csv(out / f"{table}.csv")["loud_min"].sum() == 60
    assert pl.read_csv(out / "daily.csv")["loud_share"].item() == 0.25
