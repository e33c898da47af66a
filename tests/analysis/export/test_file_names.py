import random
from unicodedata import normalize

import pytest
from pypdf import PdfReader

from core.analysis.export.folder import export
from core.safe_names import name_for_id
from dashboard.cli.export import report
from tests.owner import library_of
from tests.scores import add_scored, runs

ORDINARY = ["007", "Ann", "A_1", "Zoë", "P 01.b (pilot)", "राम", "रीम"]
AWKWARD = ["A/1", "A:1", "-007", "007.", "ANN", "CON", "_CON", "王" * 60 + "1", "王" * 60 + "2"]


def on_a_mac(name):
    return normalize("NFD", name).lower()


def write_report(study, family, out):
    report(family, out, library=library_of(study).folders.root, study=study.name)


def test_every_family_has_a_folder_of_its_own_whoever_is_exported_with_it(study, tmp_path):
    sessions = [add_scored(study, runs((1, 1)), family=name) for name in ORDINARY + AWKWARD]
    export(study, tmp_path / "all", ["audacity"])
    names = {path.name for path in (tmp_path / "all/audacity").iterdir()}
    assert len(set(map(on_a_mac, names))) == len(sessions)
    assert set(ORDINARY) <= names
    export(study, tmp_path / "some", ["audacity"], sessions=sessions[len(ORDINARY) :])
    assert {path.name for path in (tmp_path / "some/audacity").iterdir()} == names - set(ORDINARY)


def test_recordings_that_differ_only_in_the_spelling_of_an_accent_stay_apart(study, tmp_path):
    for form in ("NFC", "NFD"):
        add_scored(study, runs((1, 1)), None, name=normalize(form, "한é"))
    export(study, tmp_path, ["audacity", "childproject"])
    for folder in ("audacity/A", "childproject/annotations/hubbub_tags/raw"):
        assert len({on_a_mac(path.name) for path in (tmp_path / folder).iterdir()}) == 2


@pytest.mark.parametrize("pair", [("A/1", "A:1"), ("007", "-007"), ("राम", "रीम"), ("Ann", "ANN")])
def test_one_familys_report_never_replaces_anothers(study, tmp_path, pair):
    for name in pair:
        add_scored(study, runs((1, 1)), family=name)
    for name in (*pair, pair[0]):
        write_report(study, name, tmp_path / "reports")
    paths = list((tmp_path / "reports").iterdir())
    assert len({on_a_mac(path.name) for path in paths}) == len(paths) == 2
    assert {PdfReader(path).metadata.title.split()[2][:-1] for path in paths} == set(pair)


def test_namesakes_in_two_studies_keep_their_reports(library, tmp_path):
    studies = library.study(), library.create_study("other")
    for study in studies:
        add_scored(study, runs((1, 1)), family="007")
    for study in (*studies, studies[1]):
        write_report(study, "007", tmp_path / "reports")
    assert {path.name: PdfReader(path).metadata.subject for path in (tmp_path / "reports").iterdir()} == {
        "007-2026-03-02.pdf": "Study main",
        "007-2026-03-02-2.pdf": "Study other",
    }


def test_no_two_ids_share_a_name():
    rng = random.Random(0)
    ids = list(dict.fromkeys("".join(rng.choices("aAéÉ/:_-. ~ि", k=rng.randint(1, 3))) for _ in range(600)))
    names = [name_for_id(one, ids[:index]) for index, one in enumerate(ids)]
    assert len({on_a_mac(name).rstrip(". ") for name in names}) == len(ids)
    assert not set("".join(names)) & set("/:")
