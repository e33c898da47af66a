"""A few minutes of the demo's sounds, for comparing models without writing its recordings."""

import numpy as np

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.data.vocabulary import TAG_WINDOW_S
from core.demo.activities import ACTIVITIES
from core.demo.design import CEDAR, SEED
from core.demo.home import Home
from core.demo.sounds import demo_bank

WINDOWS_PER_ACTIVITY = 2


def sample_sounds() -> Samples:
    """Tag windows from every household activity of the demo, end to end at 16 kHz."""
    rng = np.random.default_rng(SEED)
    home, windows = Home(rng, demo_bank(rng), CEDAR.floor_dbfs), []
    for layers in ACTIVITIES.values():
        minute = home.minute(rng, layers).mix().reshape(-1, TAG_WINDOW_S * MODEL_RATE_HZ)
        windows.append(rng.choice(minute, WINDOWS_PER_ACTIVITY, replace=False))
    return np.concatenate(windows).ravel().clip(-1, 1)
