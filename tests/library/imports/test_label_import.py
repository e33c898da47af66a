from datetime import time
from pathlib import Path

import openpyxl
import pympi
import pytest

from core.analysis.evaluation.windows import first_opinions, study_windows
from core.errors import AccessError, HubbubError
from core.formats.annotations.reading import read_annotations
from core.formats.label_names import LabelMapping, standard_meaning
from core.library.imports.label_options import WHOLE_FILE, ImportOptions, parse_range
from core.library.imports.labels import import_labels
from core.library.sessions.labels import Queue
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


def test_crying_is_absent_only_where_a_file_says_so(study, session):
    def crying():
        return first_opinions(study_windows(study, "crying")).select("onset_s", "truth").rows()

    bring(
        study, f"{HEADER}Day,50,55,infant_cry\nDay,55,60,no_cry\nDay,55,60,1\nDay,80,84,heard\nDay,80,84,tv\n"
    )
    assert crying() == [(50, 1), (55, 0)]
    grid = textgrid(15, baby=[(6, 8, "wail"), (12, 13, "child_voice")])
    mapping = LabelMapping.of([("wail", "Infant crying")])
    bring(study, grid, "Day.TextGrid", mapping=mapping, heard_s=WHOLE_FILE, coder="Bo")
    assert crying()[:3] == [(0, 0), (5, 1), (10, 0)]
    assert ("child_voice", 6, 8) in stored(study)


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
    assert study.label_imports.remove(study.label_imports.named("labels.csv").id) == 2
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


SPEECH = [("adult_speech", 5, 10)]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FA1\tFA1\t5000\t10000\t5000\thello.\n", SPEECH),
        ("FA1\t007\t5.0\t10.0\t2\n", SPEECH),
        ("FA1\t00:00:05.000\t00:00:10.000\t\n", SPEECH),
        (
            '"#file:///C:/Day.wav -- offset: 0, duration: 00:01:40.000 / 100.0 / 100000"\n\n'
            "FA1\t\t00:00:05.000\t5.0\t5000\t00:00:10.000\t10.0\t10000\t00:00:05.000\t5.0\t5000\thi\n"
            "chaos\t\t00:00:01.500\t1.5\t1500\t00:00:09.000\t9.0\t9000\t00:00:07.500\t7.5\t7500\t3\n",
            [*SPEECH, ("3", 1.5, 9)],
        ),
        (
            "Begin Time - msec\tEnd Time - msec\tDuration - msec\tFA1\tchaos\n"
            "5000\t10000\t5000\thello\t\n0\t5000\t5000\t\t1\n",
            [*SPEECH, ("1", 0, 5)],
        ),
        (
            f"{RAVEN}\tAnnotation\n1\tWaveform 1\t1\t5.0\t10.0\t0\tFA1\n1\tSpectrogram 1\t1\t5\t10\t0\tFA1",
            SPEECH,
        ),
        (f"{RAVEN}\tBegin File\tFile Offset (s)\tAnnotation\n1\tx\t1\t605\t610\t0\tDay.wav\t5\tFA1", SPEECH),
        ("chaos_ordinal,chaos_onset,chaos_offset,chaos_level\n1,5000,10000,2", [("2", 5, 10)]),
        ("ordinal,onset,offset,code01\n1,50,100,tv", [("tv", 0.05, 0.1)]),
        (
            "chaos.ordinal,chaos.onset,chaos.offset,chaos.code01,tv.ordinal,tv.onset,tv.offset,tv.on\n"
            "1,00:00:05:000,00:00:10:000,2,1,0,4000,0\n,,,,2,4000,8000,1\n",
            [("2", 5, 10), ("tv", 4, 8)],
        ),
        ("Onset (ms);Offset (ms);label\n5000;10000;2", [("2", 5, 10)]),
    ],
    ids=range(11),
)
def test_exports_of_elan_raven_and_datavyu(study, session, text, expected):
    bring(study, text, "day.txt", mapping=LabelMapping.of([("FA1", "adult_speech")]))
    assert stored(study) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("day.csv", "onset,offset,label\n5000,10000,2", "seconds or milliseconds"),
        ("day.txt", "5000\t10000\t2", "seconds or milliseconds"),
        ("day.rttm", "SPEAKER day 1 5.0", "line 1: expected SPEAKER"),
        ("day.xml", "<?xml?><ITS/>", "a model's output"),
        ("day.cha", "@UTF8\n@Begin\n*CHI:\tball .", "CLAN transcript"),
        ("day.csv", "onset,offset,level_of_tv\n1,2,3", "no column named label"),
    ],
)
def test_what_cannot_be_taken_as_it_is_gets_named(study, session, name, text, cause):
    with pytest.raises(HubbubError, match=f"{name}.*{cause}"):
        bring(study, text, name)


def test_codes_about_speech_are_no_chaos_levels(study, session, tmp_path):
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/D%61y.wav", mimetype="audio/x-wav")
    for tier, text in {
        "CHI": "0.",
        "mwu@CHI": "1",
        "FA1": "TV.",
        "lex": "0",
        "pitch": "high",
        "Chaos": "2",
    }.items():
        document.add_tier(tier)
        document.add_annotation(tier, 0, 3000, text)
    document.to_file(str(path := tmp_path / "coded.eaf"))
    mapping = LabelMapping.of([("CHI", "child_voice"), ("*", "ignore")])
    import_labels(study, read_annotations(path), ImportOptions(mapping=mapping))
    assert stored(study, "label") == [("child_voice",), ("2",)]


def test_a_tier_of_another_name_holds_levels_when_alone_or_said_to(study, session):
    bring(study, textgrid(30, Ana=[(0, 5, "1"), (5, 10, "3")]), "day.TextGrid")
    text = textgrid(30, noise=[(10, 15, "1")], notes=[(0, 5, "2")])
    with pytest.raises(HubbubError, match="TIER=chaos"):
        bring(study, text, "b.TextGrid", audio="day")
    bring(
        study, text, "b.TextGrid", audio="day", mapping=LabelMapping.of([("noise", "chaos"), ("*", "ignore")])
    )
    assert stored(study) == [("1", 0, 5), ("3", 5, 10), ("1", 10, 15)]


def test_minutes_that_excel_took_for_hours_read_as_they_were_typed(study, session, tmp_path):
    book = openpyxl.Workbook()
    for row in ["onset", "offset", "label"], [time(1, 30), time(1, 35), 2], [time(0, 0, 5), time(0, 1), 1]:
        book.active.append(row)
    book.active["A2"].number_format = book.active["B2"].number_format = "h:mm"
    book.save(tmp_path / "day.xlsx")
    import_labels(study, read_annotations(tmp_path / "day.xlsx"))
    assert stored(study) == [("2", 90, 95), ("1", 5, 60)]


def test_rttm_is_read_but_never_validates_a_model(study, session):
    text = "SPEAKER day 1 4.000 8.000 <NA> <NA> FEM <NA> <NA>\nSPEAKER day 1 20 5 <NA> <NA> 2 <NA> <NA>\n"
    mapping = LabelMapping.of([("FEM", "adult_speech"), ("*", "ignore")])
    imported = bring(study, text, "all.rttm", mapping=mapping, queue=Queue.RANDOM)
    assert any("no person's labels" in note for note in imported.notes)
    assert stored(study, "label", "onset_s", "offset_s", "queue") == [("adult_speech", 4, 12, "selected")]
    study.labels.add([label(session, "tv", 4, 8, "owner")])
    judged = first_opinions(study_windows(study, "tags"))
    assert judged.select("coder", "unfiltered").rows() == [("owner", True), ("RTTM file", False)]
