import sqlite3
from datetime import datetime

import av
import numpy as np
import polars as pl
import pytest
import soundfile
from msgspec.structs import replace

import hubbub
from core.data.records import SpanKind
from core.errors import AccessError, HubbubError
from core.formats.annotations.reading import read_annotations
from core.library.catalog.withdrawals import last_withdrawal, withdrawn_models
from core.library.imports.labels import import_labels
from core.models.card import Model
from tests.labelling import label
from tests.owner import library_of
from tests.recordings import RATE_HZ, sound, write_audio, write_recording


def add(study, path, family="a"):
    return study.sessions.add(path, study.families.create(family, "UTC"), datetime(2026, 3, 7, 9))


@pytest.mark.parametrize("copy", ["again.wav", "again.flac"])
def test_a_withdrawal_outlives_its_family_and_holds_in_another_study(study, tmp_path, copy):
    path = write_recording(tmp_path / "day.wav", 40)
    session = add(study, path)
    study.spans.mark(session, SpanKind.WITHDRAWN, 10, 20)
    study.removal.delete_family(session.family)

    other = library_of(study).create_study("other")
    again = add(other, write_audio(tmp_path / copy, soundfile.read(path, dtype="int16")[0]))
    other.labels.add([label(again, 1, 0, 40)])
    hubbub.work(library_of(study))
    hubbub.export(other, tmp_path / "out")

    with pytest.raises(AccessError, match="withdrawn"):
        other.audio.listen(again, 12, 18)
    for clip, _ in (
        other.audio.listen(again, 5, 25),
        other.audio.for_training(again, again.recordings[0].id, 5, 25),
    ):
        assert clip.reshape(4, -1).any(axis=1).tolist() == [True, False, False, True]
    assert other.labels.table().select("onset_s", "offset_s").rows() == [(0, 10), (20, 40)]
    exported = pl.read_csv(tmp_path / "out" / "segments.csv")
    assert exported.filter(pl.col("level_dbfs").is_null(), "excluded")["onset_s"].to_list() == [10, 15]
    with pytest.raises(HubbubError, match="cannot be undone"):
        other.spans.unmark(again, other.spans.of(again)[0])


def test_recordings_that_are_merely_silent_in_the_middle_are_not_confused(study, tmp_path):
    def silent_in_the_middle(seed):
        samples = np.concatenate([sound(10, seed=seed), np.zeros(20 * RATE_HZ)])
        return add(study, write_audio(tmp_path / f"{seed}.wav", samples), str(seed))

    one, other = silent_in_the_middle(1), silent_in_the_middle(2)
    study.spans.mark(one, SpanKind.WITHDRAWN, 0, 10)
    assert (len(study.spans.of(one)), study.spans.of(other)) == (1, [])


def recode(path, suffix, codec):
    """As ffmpeg does it."""
    copy = path.with_name(f"copy{suffix}")
    with av.open(str(path)) as source, av.open(str(copy), "w") as target:
        original = source.streams.audio[0].cctx
        stream = target.add_stream(
            codec, rate=original.rate, layout=["mono", "stereo"][original.channels - 1]
        )
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return copy


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("is_gated", [False, True], ids=["sound throughout", "silent at first and midway"])
@pytest.mark.parametrize(
    "form", [(".flac", "flac"), (".w64", "pcm_s16le"), (".mka", "flac"), (".aiff", "pcm_s24be")]
)
def test_every_lossless_copy_is_known(study, tmp_path, form, is_gated, channels):
    samples = np.stack([sound(50.0013, seed=seed) for seed in range(channels)], axis=1)
    if is_gated:
        samples[: 3 * RATE_HZ] = samples[20 * RATE_HZ : 30 * RATE_HZ] = 0
    path = write_audio(tmp_path / "day.wav", samples)
    session = add(study, path)
    study.spans.mark(session, SpanKind.WITHDRAWN, 10, 20)
    copy = recode(path, *form)

    other = library_of(study).create_study("other")
    assert add(other, copy).recordings[0].intervals(SpanKind.WITHDRAWN) == [(10, 20)]
    scored = hubbub.score(copy, library=library_of(study).folders.root)
    assert scored.segments.filter("excluded")["onset_s"].to_list() == [10, 15]
    assert study.sessions.add(copy, session.family).id == session.id


@pytest.mark.parametrize("withdrawn_first", [False, True])
def test_copies_are_known_among_audio_that_was_added_without_an_opening_print(
    study, tmp_path, withdrawn_first
):
    path = write_recording(tmp_path / "day.wav", 20.0013)
    session, other = add(study, path), library_of(study).create_study("other")
    add(other, recode(path, ".mka", "flac"))
    if withdrawn_first:
        study.spans.mark(session, SpanKind.WITHDRAWN, 5, 10)
    with sqlite3.connect(library_of(study).folders.catalog) as catalog:
        catalog.executescript(
            "UPDATE recordings SET opening_print = NULL; UPDATE withdrawals SET opening_print = NULL"
        )

    library = hubbub.Library(library_of(study).folders.root)
    if not withdrawn_first:
        library.study().spans.mark(session, SpanKind.WITHDRAWN, 5, 10)

    (copy,) = library.study("other").sessions.all()
    assert copy.recordings[0].intervals(SpanKind.WITHDRAWN) == [(5, 10)]


def test_recordings_that_start_with_the_same_greeting_are_not_confused(study, tmp_path):
    one, other = (
        add(
            study, write_audio(tmp_path / f"{seed}.wav", np.append(sound(8), sound(40, seed=seed))), str(seed)
        )
        for seed in (1, 2)
    )
    study.spans.mark(one, SpanKind.WITHDRAWN, 0, 10)
    assert study.spans.of(other) == []


def test_no_label_is_stored_in_withdrawn_time(study, tmp_path):
    session = add(study, write_recording(tmp_path / "day.wav", 40))
    study.spans.mark(session, SpanKind.WITHDRAWN, 10, 20)
    (tmp_path / "day.txt").write_text("5\t15\tHigh\n15\t20\tLow\n20\t25\tLow\n")

    imported = import_labels(study, read_annotations(tmp_path / "day.txt"))

    assert imported.notes[0] == "Cut or left out, as the family has withdrawn that time: 2."
    with sqlite3.connect(library_of(study).folders.catalog) as catalog:
        assert catalog.execute("SELECT onset_s, offset_s FROM labels").fetchall() == [(5, 10), (20, 25)]


def test_the_note_stays_in_its_study_and_goes_with_the_family(study, tmp_path):
    path = write_recording(tmp_path / "day.wav", 40)
    session, other = add(study, path), library_of(study).create_study("other")
    study.spans.mark(session, SpanKind.WITHDRAWN, 10, 20, "Asked by phone")

    assert [span.note for span in study.spans.of(session)] == ["Asked by phone"]
    assert [span.note for span in other.spans.of(add(other, path))] == [""]
    study.removal.delete_family(session.family)
    assert b"Asked by phone" not in library_of(study).folders.catalog.read_bytes()


def test_a_model_that_learnt_before_a_withdrawal_cannot_be_chosen(study, tmp_path):
    path = write_recording(tmp_path / "day.wav", 40)
    session, other = add(study, path), library_of(study).create_study("other")
    database, current = library_of(study).database, study.models

    def trained(name):
        audio = (session.recordings[0].content_hash,)
        card = replace(current.chaos.card, name=name, trained_on_audio=audio)
        model = Model(
            replace(card, withdrawals_known=last_withdrawal(database)),
            library_of(study).folders.models / name,
        )
        model.folder.mkdir(parents=True)
        model.write_card()
        return model

    before = trained("before")
    other.spans.mark(add(other, recode(path, ".flac", "flac")), SpanKind.WITHDRAWN, 10, 20)
    after = trained("after")

    assert withdrawn_models(database, [before, after, current.chaos]) == ["before"]
    with pytest.raises(
        HubbubError, match="before may have learnt from audio that a family has since withdrawn"
    ):
        study.use_models(library_of(study).registry.model_set(chaos="before"))
    study.use_models(library_of(study).registry.model_set(chaos="after"))
