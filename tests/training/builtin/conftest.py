import numpy as np
import pytest
from transformers import WhisperConfig, WhisperModel

from core.models.registry import Registry
from core.simulation.composer import Composer
from core.simulation.made import synthesised
from core.simulation.sounds import SoundBank


@pytest.fixture(scope="module")
def random_whisper(tmp_path_factory):
    folder, sizes = (
        tmp_path_factory.mktemp("whisper"),
        dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim", "d_model"), 72),
    )
    WhisperModel(
        WhisperConfig(encoder_layers=4, decoder_layers=1, vocab_size=4, pad_token_id=0, **sizes)
    ).save_pretrained(folder)
    return folder


@pytest.fixture
def first_generation(tmp_path):
    return Registry(tmp_path).model_set("builtin-1")


@pytest.fixture
def composer():
    rng, kinds = np.random.default_rng(0), ["room_tone", "sleep_machine", "hum", "cry", "dishes"]
    return Composer(SoundBank(synthesised(rng, kinds, 1)), rng)
