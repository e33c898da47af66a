from collections import Counter
from pathlib import Path

import pytest

from core.errors import HubbubError
from core.formats.annotations.reading import read_annotations


@pytest.fixture
def sample(test_data):
    return lambda name: read_annotations(test_data / "formats" / name)


def tiers(file):
    return Counter(mark.tier for mark in file.marks)


@pytest.mark.parametrize("form", ["utf8", "utf16", "short.utf16"])
def test_textgrid_forms(sample, form):
    file = sample(f"textgrid/the_north_wind_and_the_sun.{form}.TextGrid")
    assert tiers(file)["phonemes"] == 15
    assert file.extent_s[1] == pytest.approx(1.283265, abs=1e-6)
    assert file.marks[0][:3] == ("ð", pytest.approx(0.068350, abs=1e-6), pytest.approx(0.088677, abs=1e-6))
    assert all(mark.onset_s == mark.offset_s for mark in file.marks if mark.tier != "phonemes")


def test_textgrids_with_quotes_newlines_and_elans_style(sample):
    file = sample("textgrid/bobby_words_with_newlines.TextGrid")
    assert list(tiers(file).values())[:2] == [4, 1]
    assert '"' in file.marks[0].tier
    assert any("\n" in mark.text for mark in file.marks)
    elan = sample("textgrid/bobby_phones_elan.TextGrid")
    assert len(elan.marks) == 13
    assert elan.marks[0][:2] == ("B", pytest.approx(0.064691, abs=1e-6))


def test_eaf_samples(sample):
    file = sample("eaf/test.eaf")
    assert sorted(tiers(file).values()) == [3, 8, 8, 12, 12]
    for tier in "Person1 (Utterance)", "Person1 (Language)":
        assert next(mark[1:3] for mark in file.marks if mark.tier == tier) == (1.04, 2.33)
    assert sorted(tiers(sample("eaf/fables_01_03_aesop_64kb.eaf")).values()) == [3, 16, 22, 28, 28]


def eaf(slots, spans):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{index}" {"" if ms is None else f"TIME_VALUE={str(ms)!r}"}/>'
        for index, ms in enumerate(slots)
    )
    spans = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{index}" TIME_SLOT_REF1="t{first}" '
        f'TIME_SLOT_REF2="t{last}"><ANNOTATION_VALUE>tv</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'
        for index, (first, last) in enumerate(spans)
    )
    return (
        "<ANNOTATION_DOCUMENT><HEADER>"
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20day.wav" TIME_ORIGIN="60000" '
        f'MIME_TYPE="audio/x-wav"/></HEADER><TIME_ORDER>{slots}</TIME_ORDER><TIER TIER_ID="x">{spans}</TIER>'
        "</ANNOTATION_DOCUMENT>"
    ).encode()


def test_eaf_time_origin_and_slots_without_a_time():
    file = read_annotations(Path("a.EAF"), eaf([0, None, None, 3000], [(0, 1), (1, 2), (2, 3)]))
    assert [mark[1:3] for mark in file.marks] == [(60, 61), (61, 62), (62, 63)]


def test_audacity_and_childproject_samples(sample):
    song = sample("audacity/103_marron1_May_24_2016_73006746.audacity.txt").marks
    assert (len(song), song[0][:3], song[-1][:3]) == (19, ("SIL", 0, 0.919), ("B1", 8.292, 8.973))
    spinetail = sample("audacity/spinetail.txt").marks
    assert (len(spinetail), spinetail[0][:3]) == (18, ("SP", 0.101385, 0.367520))
    voices = sample("childproject/annotations/vtc_present/converted/sound_0_4000.csv").marks
    assert (len(voices), voices[0][:3]) == (11, ("FEM", 0, 0.453))
    assert read_annotations(Path("a.txt"), b"1,500000\t2,250000\ttv\r\n").marks[0][:3] == ("tv", 1.5, 2.25)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.eaf", b"<ANNOTATION_DOCUMENT><TIER"),
        ("a.eaf", b"<html/>"),
        ("a.eaf", eaf([0, None, None], [(0, 1), (1, 2), (2, 1)])),
        ("a.eaf", eaf([0], [(0, 5)])),
        ("a.TextGrid", b'"ooTextFile"\n"TextGrid"\n0 9 <exists> 1 "IntervalTier" "x" 0 9 2 0 1 "tv"'),
        ("a.TextGrid", b""),
        ("a.txt", b"\t5\t1\n"),
        ("a.txt", b"1\t2\ttv\nnonsense\n"),
        ("a.csv", b"audio,onset_s,offset_s,label\na.wav,10,5,1\n"),
        ("a.csv", b"audio,onset_s,label\na.wav,10,1\n"),
    ],
)
def test_a_damaged_file_is_named(name, content):
    with pytest.raises(HubbubError, match=name):
        read_annotations(Path(name), content)
