from pathlib import Path

import pytest

from core.errors import AccessError, HubbubError
from core.formats.annotation_readers import read_annotations
from core.formats.label_names import LabelMapping, standard_meaning
from core.library.imports.labels import WHOLE_FILE, ImportOptions, import_labels, parse_range
from tests.labelling import label
from tests.owner import library_of
from tests.recordings import write_recording

HEADER = "audio,onset_s,offset_s,label\n"


@pytest.fixture
def session(study, tmp_path):
    path = write_recording(tmp_path / "first" / "Day.wav", 100)
    return study.sessions.add(path, study.families.create("007", "UTC"))


def bring(study, text, name="labels.csv", **options):
    return import_labels(study, read_annotations(Path(name), text.encode()), ImportOptions(**options))


def stored(study, *columns):
    return study.labels.table().select(columns or ("label", "onset_s", "offset_s")).rows()


def textgrid(end_s, **tiers):
    body = "".join(
        f'"IntervalTier" "{name}" 0 {end_s} {len(spans)}\n'
        + "".join(f'{a} {b} "{text}"\n' for a, b, text in spans)
        for name, spans in tiers.items()
    )
    return f'"ooTextFile"\n"TextGrid"\n0 {end_s} <exists> {len(tiers)}\n{body}'


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        *[("3", "3"), ("3.0", "3"), ("2,0", "2"), ("Chaos 1", "1"), ("None", "0"), ("no chaos", "0")],
        *[("HIGH", "3"), ("3 High", "3"), ("Adult speech", "adult_speech"), ("White-noise", "white_noise")],
        *[
            ("4", None),
            ("-1", None),
            ("1.5", None),
            ("0.3", None),
            ("2?", None),
            ("1/2", None),
            ("FEM", None),
        ],
    ],
)
def test_words_that_need_no_mapping(text, meaning):
    assert standard_meaning(text) == meaning


def test_a_table_keeps_who_and_which_queue_and_is_not_added_twice(study, session):
    text = "File;Start;End;Label;Coder;Sampling\n"
    text += "C:\\x\\DAY.WAV;0;5;Low;Ana;random\nday;7,5;0:00:12;tv;;\nday;20;25;;;\n"
    assert "blank or ignored: 1" in bring(study, text).notes[0]
    assert stored(study, "task", "label", "onset_s", "offset_s", "coder", "queue") == [
        ("chaos", "1", 0, 5, "Ana", "random"),
        ("tags", "tv", 7.5, 12, "owner", "selected"),
    ]
    assert bring(study, text).added == 0
    assert study.labels.remove_import("labels.csv") == 2
    assert stored(study) == []
    assert study.activity()["action"][:2].to_list() == ["removed labels", "labelled"]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("night.wav,0,5,1", "row 3: there is no recording named 'night.wav'"),
        ("day.wav,5000,10000,1", "row 3: 5000 s to 10000 s does not lie in Day.wav"),
        ("day.wav,-5,5,tv", "does not lie"),
        ("day.wav,5,10,7", "row 3: Hubbub does not know what '7'"),
        ("day.wav,0,5,3", "row 2 and labels.csv, row 3 give the same time different levels"),
    ],
)
def test_one_bad_row_imports_nothing(study, session, row, problem):
    with pytest.raises(HubbubError, match=problem):
        bring(study, f"{HEADER}day.wav,0,5,1\n{row}\n")
    assert stored(study) == []


def test_recordings_of_one_name_are_told_apart_by_family_or_folder(study, session, tmp_path):
    study.sessions.add(
        write_recording(tmp_path / "second" / "Day.wav", 20, 1), study.families.create("8", "UTC")
    )
    with pytest.raises(HubbubError, match="several recordings"):
        bring(study, f"{HEADER}day.wav,0,5,1")
    bring(study, "family,audio,onset_s,offset_s,label\n007,day.wav,0,5,1\n,second/Day.wav,0,5,2")
    assert stored(study, "family", "label") == [("007", "1"), ("8", "2")]


def test_a_clip_is_shifted_and_only_its_annotated_range_and_sounds_are_heard(study, session):
    text = textgrid(
        30, FAN=[(1, 3, "hello"), (3, 9, ""), (18, 25, "bye")], TV=[(2, 4, "1")], notes=[(0, 1, "x")]
    )
    mapping = LabelMapping.of([("fan", "Adult speech"), ("*", "ignore")])
    bring(
        study,
        text,
        "clip.TextGrid",
        audio="day",
        mapping=mapping,
        clip_offset_s=60,
        heard_s=parse_range("0-0:20"),
    )
    assert stored(study) == [
        ("adult_speech", 61, 63),
        ("adult_speech", 78, 80),
        ("tv", 62, 64),
        ("heard:adult_speech", 60, 80),
        ("heard:tv", 60, 80),
    ]


def test_an_annotation_file_finds_the_recording_of_its_own_name(study, session):
    bring(study, textgrid(30, music=[(1, 3, "x")]), "day.TextGrid", heard_s=WHOLE_FILE)
    assert stored(study) == [("music", 1, 3), ("heard:music", 0, 30)]
    with pytest.raises(HubbubError, match="does not say how long"):
        bring(study, "1\t2\ttv", "day.txt", heard_s=WHOLE_FILE, clip_offset_s=10)


def test_labels_stay_in_their_study_and_only_their_coder_undoes_them(study, session):
    with pytest.raises(AccessError):
        library_of(study).create_study("other").labels.add([label(session, 1, 0, 5)])
    ids = study.labels.add([label(session, 1, 0, 5, "Ana"), label(session, 2, 0, 5, "owner")])
    library_of(study).study("other").labels.undo(ids)
    assert len(stored(study)) == 2
    study.labels.undo(ids)
    assert stored(study, "coder") == [("Ana",)]
