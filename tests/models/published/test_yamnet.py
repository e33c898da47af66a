"""YAMNet, with Google's real weights."""

import csv
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from core.audio.chunk import Chunk
from core.errors import HubbubError
from core.models.published.yamnet import class_table, import_yamnet
from core.models.runtime import load_runner


@pytest.fixture
def weights(test_data):
    return test_data / "published/yamnet.tflite"


@pytest.fixture
def yamnet(registry, weights):
    return import_yamnet(registry, weights)


def test_the_table_groups_every_class_by_the_papers_rules(test_data):
    def rows(name):
        return list(csv.DictReader((test_data / "published" / name).read_text().splitlines()))

    counts = {
        row["label_id"]: (int(row["num_true"]), int(row["num_rated"])) for row in rows("qa_true_counts.csv")
    }
    for ours, google in zip(class_table(), rows("yamnet_class_map.csv"), strict=True):
        right, rated = counts[google["mid"]]
        assert ours["name"] == google["display_name"]
        assert (ours["group"] == "left_out_low_quality") == (rated > 0 and 3 * right <= rated)

    groups = {row["name"]: row["group"] for row in class_table()}
    papers_examples = {
        "high_chaos": "Children shouting|Screaming|Car|Traffic noise, roadway noise|Applause|Drum roll|Bark|"
        "Electronic music|Fire alarm|Tools|Chainsaw|Drill|Inside, public space|Shatter|Baby cry, infant cry",
        "not_high_chaos": "Silence|Pulse|Breathing|Wind|Singing|Classical music|White noise|Shuffling cards|"
        "Child speech, kid speaking|Toilet flush|Doorbell|Alarm clock|Hair dryer|Pop music|Vacuum cleaner",
        "left_out_not_in_homes": "Artillery fire|Motorboat, speedboat",
    }
    for group, names in papers_examples.items():
        assert {groups[name] for name in names.split("|")} == {group}
    assert set(groups.values()) == {*papers_examples, "left_out_low_quality"}


def test_a_segment_is_the_mean_of_googles_patches(yamnet, weights, real_sounds):
    interpreter = Interpreter(str(weights))
    interpreter.allocate_tensors()

    def mean_of_patches(clip, count):
        padded, rows = np.pad(clip, (0, 16_000)), []
        for patch in range(count):
            interpreter.set_tensor(0, padded[patch * 7_680 :][:15_600])
            interpreter.invoke()
            rows.append(interpreter.get_tensor(120)[0])
        return np.mean(rows, axis=0)[[row["name"] in yamnet.card.classes for row in class_table()]]

    sounds, run = real_sounds(16_000)[80_000:], load_runner(yamnet)
    for length, patches in (80_000, 10), (64_000, 8), (15_601, 2), (15_600, 1), (1, 1):
        scores = run(Chunk.from_samples(sounds[: 80_000 + length], 16_000))
        np.testing.assert_array_equal(scores[1], mean_of_patches(sounds[80_000:][:length], patches))


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_real_sounds_are_heard_as_such_from_several_threads(yamnet, real_sounds, rate_hz):
    samples = np.concatenate([real_sounds(rate_hz)[5 * rate_hz :], np.zeros(5 * rate_hz)])
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(
            load_runner(yamnet), [Chunk.from_samples(samples, rate_hz) for _ in range(3)]
        )
    music, speech, cry, silence = (yamnet.card.classes[column] for column in first.argmax(axis=1))
    assert (music, speech, silence) == ("Music", "Speech", "Silence")
    assert cry in yamnet.card.detector.cry
    assert all(np.array_equal(first, other) for other in others)


def test_a_recorders_offset_is_not_heard(yamnet):
    room = np.random.default_rng(0).normal(0, 0.0008, 80_000)
    plain, shifted = (load_runner(yamnet)(Chunk.from_samples(room + by, 16_000)) for by in (0, 0.05))
    np.testing.assert_allclose(shifted, plain, atol=0.02)


def test_any_other_file_is_refused(registry, weights, tmp_path):
    whole, path = weights.read_bytes(), tmp_path / "mine.tflite"
    for content in (
        whole[:-1],
        whole[:2_000_000] + bytes([whole[2_000_000] ^ 1]) + whole[2_000_001:],
        b"<html>",
    ):
        path.write_bytes(content)
        with pytest.raises(HubbubError, match=r"mine\.tflite is damaged, cut short or not Google's YAMNet"):
            import_yamnet(registry, path)
    assert "yamnet" not in registry.installed()
