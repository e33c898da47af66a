"""A shared export holds the study's figures, and no id, date, name or path from it."""

import re
import zipfile
from dataclasses import replace
from datetime import date, datetime

import polars as pl
import pytest
from msgspec.structs import replace as with_fields

from core.analysis.export.contents import SHAREABLE, TABLES
from core.analysis.export.folder import export
from core.analysis.summaries.dictionary import ACCOUNTS, DICTIONARY, FIGURES
from core.data.attributes import coarse_age
from core.data.records import Decision, SpanKind
from core.data.sharing import consents, is_consent, why_revealing
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.models.card import Model
from tests.labelling import label, member
from tests.r import run_r
from tests.scores import add_scored, runs
from tests.tracks import add_lena, add_signal, talk

CHOSEN = ["arm", "score", "first_contact_day", "participant", "source"]
SECRETS = (
    *("quokka", "wombat", "numbat", "dingo", "marsupial", "zora", "rita", "ulrike", "chicago", "sunnyside"),
    *("in the car", "bath", "server-folder", ".wav", "+00:00", "-06:00", "-05:00"),
)


@pytest.fixture
def study(library):
    """Wombat has not consented. Every place that takes text holds one of the SECRETS."""
    study = library.create_study("Marsupial trial")
    own = Model(
        with_fields(study.models.chaos.card, name="zora-2026", title="Zora's"),
        library.folders.models / "zora-2026",
    )
    own.folder.mkdir(parents=True)
    own.write_card()
    study.use_models(library.registry.model_set(chaos="zora-2026"))
    study.set_daytime(7, 19, 0.1)
    for index, (name, consent) in enumerate(
        {"Quokka": "Yes", "Wombat": "pending", "Numbat": "1", "Dingo": "y"}.items()
    ):
        about = {
            "Consent to share": consent,
            "arm": "ab"[index % 2],
            "participant": f"{name}-1",
            "site": "Sunnyside",
        }
        about |= {"birth_date": "2025-12-01", "mother": "Zora", "first_contact_day": "3 Feb 2026"}
        study.attributes.set(study.families.create(name, "America/Chicago"), about)
        for day in (2, 12):
            session = add_scored(
                study, runs((1, 6), (3, index + day // 4 + 1)), datetime(2026, 3, day + index, 9, 30), name,
                name=f"{name}_202603{day:02}", notes="Zora's bath",
                attributes={"score": str(day), "source": f"{name}.wav"},
            )  # fmt: skip
    study.attributes.set_private("first_contact_day", False)
    add_scored(study, runs((1, 1)), datetime(2026, 3, 15, 9, 31), "Dingo", name="Dingo again")
    add_scored(study, runs((2, 1)), None, "Dingo", name="Dingo undated")
    first, *_ = study.sessions.all()
    member(study, "rita", Role.RESEARCHER).sessions.decide([first], Decision.REJECTED, "In the car")
    study.spans.mark(session, SpanKind.EXCLUDED, 0, 10, "Bath")
    study.labels.add([label(one, 1, 20, 25, "Ulrike") for one in study.sessions.all()])
    add_signal(study, add_lena(study, session, talk(2)), range(60))
    add_signal(study, session, range(60), name="Pulse of Dingo")
    return study


def all_text(folder):
    for path in folder.rglob("*"):
        content = path.read_bytes()
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                content = b"".join(
                    book.read(name) for name in book.namelist() if "sheets/" in name or "docProps" in name
                )
                content = re.sub(rb'xmlns\S*="[^"]*"', b"", content)
        elif path.suffix == ".parquet":
            content = (
                pl.read_parquet(path).write_csv().encode() + pl.read_parquet_metadata(path)["hubbub"].encode()
            )
        yield (
            path.name,
            re.sub(r"\b(?:[0-9a-f]{64}|[FS]-\w{8})\b", "", f"{path.name} {content.decode()}").lower(),
        )


@pytest.mark.parametrize(
    ("file_format", "what"),
    [("csv", SHAREABLE), ("parquet", ["daily"]), pytest.param("xlsx", ["sessions"], marks=pytest.mark.slow)],
)
def test_nothing_of_the_study_is_in_it(study, tmp_path, file_format, what):
    study.freezes.create("Zora's paper")
    source = study if file_format == "csv" else study.frozen("Zora's paper")
    export(source.shared(CHOSEN), tmp_path / "out", what, file_format)
    dates = r"\d{4}-\d\d-\d\d|(?<![.\d])202[5-9]\b(?!\.\d)"
    for name, text in all_text(tmp_path / "out"):
        assert (name, [one for one in (*SECRETS, str(tmp_path).lower()) if one in text]) == (name, [])
        assert (name, re.findall(dates, text)) == (name, [])
    types = pl.read_csv(tmp_path / "out/data_dictionary.csv")
    assert {"date", "time"}.isdisjoint(types["type"])
    assert [name for name in types["column"] if name.endswith("_id")] == []


def test_the_figures_are_the_studys_own_under_stable_pseudonyms(library, study, tmp_path):
    def tables(study, *what):
        export(study, tmp_path / "out", what)
        return [pl.read_csv(tmp_path / f"out/{name}.csv") for name in what]

    shared, codes = study.shared(CHOSEN), study.pseudonyms()
    assert (shared.disclosure.attributes, shared.disclosure.withheld) == (("arm", "score"), 1)
    assert list(shared.disclosure.dropped) == ["first_contact_day", "participant", "source", "Pulse of Dingo"]
    [real] = tables(study, "daily")
    daily, hourly, labels = tables(shared, "daily", "hourly", "labels")
    assert f"Quokka as {codes['Quokka']}" in study.activity(1)["subject"][0]
    assert run_r(
        tmp_path / "out", 'invisible(capture.output(source("load_tables.R"))); cat(class(model))'
    ) == ["lme"]

    real = real.filter(pl.col("family") != "Wombat").with_columns(pl.col("family").replace(codes))
    same = [name for name in real.columns if name in ACCOUNTS | FIGURES and name != "longest_calm_start"]
    same += ["family", "age_months", "family_arm", "session_score", "lena_turns", "track_heart_rate_mean"]
    assert daily.select(same).equals(real.sort("family", maintain_order=True).select(same))
    assert daily.filter(family=codes["Numbat"]).select("day", "age_months").rows() == [(0, 3.1), (10, 3.4)]
    assert hourly.filter(family=codes["Numbat"])["time_of_day"].to_list() == ["09:00:00.000"] * 2
    assert hourly["family"].is_sorted()
    assert set(labels["coder"]) == {"coder 1"}

    study.editing.edit_family(study.families.get("Quokka"), name="Bilby")
    assert study.pseudonyms()["Bilby"] == codes["Quokka"]
    study.freezes.create("paper")
    study.attributes.set(study.families.get("Dingo"), {"Consent to share": "no"})
    assert set(tables(study.frozen("paper").shared(), "daily")[0]["family"]) == {
        codes["Quokka"],
        codes["Numbat"],
    }


def test_what_is_not_declared_stays_behind(study, tmp_path, monkeypatch):
    def more(tables):
        for piece in tables.sessions():
            yield piece.with_columns(
                secret=pl.lit("Zora"), born=20251201, days=pl.lit("Zora"), visit=date(2026, 3, 2)
            )

    monkeypatch.setitem(TABLES, "sessions", replace(TABLES["sessions"], pieces=more))
    monkeypatch.setitem(DICTIONARY, "secret", "A column that someone adds.")
    export(study.shared(), tmp_path / "out", ["sessions"])
    assert {"secret", "born", "days", "visit", "family_arm"}.isdisjoint(
        pl.read_csv(tmp_path / "out/sessions.csv").columns
    )
    for name in ("goals", "flow", "textgrid"):
        with pytest.raises(HubbubError, match=f"'{name}' cannot be shared"):
            export(study.shared(), tmp_path / "other", [name])
    for name in ("birth_date", "mother", "amr"):
        with pytest.raises(HubbubError, match=f"no attribute '{name}'"):
            study.shared([name])
    with pytest.raises(HubbubError, match="No family has a plain yes under 'arm'"):
        study.shared(consent="Arm")
    with pytest.raises(HubbubError, match="no consent"):
        export(study.shared(), tmp_path / "other", sessions=study.sessions.all(study.families.get("Wombat")))
    with pytest.raises(AccessError):
        member(study, "ravi", Role.RESEARCHER).pseudonyms()


def test_pseudonyms_differ_between_libraries_and_a_dated_visit_is_dropped(library, tmp_path):
    studies = [type(library)(tmp_path / name).study() for name in "ab"]
    for study in studies:
        add_scored(study, runs((1, 1)), attributes={"visit": "2 March"})
    assert studies[0].pseudonyms()["A"] != studies[1].pseudonyms()["A"]
    assert [one.visit for one in studies[0].shared().sessions.all()] == [None]


def test_which_values_give_something_away():
    def why(text, name="x"):
        return why_revealing(name, [("007", text), ("12", "1"), ("Cedar", "2")], ["007", "12", "Cedar"])

    dates = (
        "2026-03-07",
        "3/7/26",
        "07.03.2026 14:00",
        "20260307",
        "7 March",
        "Mar-26",
        "2026-03",
        "3/2026",
        "1772874000",
    )
    assert {why(text) for text in (*dates, "7 de marzo", "e20260307_0900")} == {"it holds dates"}
    assert {why("46088", name) for name in ("visit_date", "Enrolled", "epds_timestamp", "birth_month")} == {
        "it holds dates"
    }
    assert {why(text) for text in ("day1.WAV", "/data/x", r"D:\x")} == {"it names files"}
    assert (
        why("twin of cedar")
        == why_revealing("x", [("007", "P007"), ("12", "P12")], [])
        == "it holds families' ids"
    )
    harmless = (
        "control",
        "12",
        "3.25",
        "0.20260307",
        "6 months",
        "n/a",
        "25000-50000",
        "3 married",
        "2000",
        "-1.5",
    )
    assert {why(text) for text in harmless} == {None}


def test_only_a_plain_yes_is_consent():
    assert all(map(is_consent, ("consent_to_share", "Data sharing consent", "shareOK", "may_share")))
    assert not any(map(is_consent, ("consent_date", "do_not_share", "no_consent_to_share", "shares_room")))
    assert all(map(consents, (["Yes"], ["1", "", "TRUE"], ["Sí"])))
    assert not any(
        map(consents, ([], [""], ["pending"], ["yes", "no"], ["0"], ["-1"], ["yes, but not audio"]))
    )


def test_an_ordinary_export_has_no_exact_age_beside_its_dates(library, tmp_path):
    study = library.study()
    ages = {"child_age_months": "3.0226", "Age (weeks)": "13.143", "weight_for_age_z": "0.345"}
    session = add_scored(study, runs((1, 1)), family="Bilby", attributes=ages)
    export(study, tmp_path / "out", ["sessions"], sessions=[session])
    row = pl.read_csv(tmp_path / "out/sessions.csv").row(0, named=True)
    assert [value for name, value in row.items() if "age" in name] == [3.0, 13, 3, 0.345]
    assert [
        coarse_age(name, text) for name, text in [("age_days", "92"), ("age_years", "0.2519"), ("age", "4")]
    ] == ["93", "0.25", "4"]
