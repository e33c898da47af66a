"""Unlike teachers that name the kind of a sound. They weed the corpus, and label what has no label."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.audio.front_ends.log_mel import BANDS, log_mel_patches
from core.data.vocabulary import LEVELS, SEGMENT_S, TAGS
from core.models.builtin.runner import embeddings
from core.models.card import ModelSet
from core.simulation.published_labels import UNLABELLED
from core.simulation.rubric import KINDS
from core.simulation.signals import at_level, count
from core.simulation.sounds import Sound, chances
from core.training.builtin.listening import Impression, Window
from core.training.builtin.training_scenes import TRAINING_SHARES

NAMED = tuple(kind for kind in KINDS if kind not in ("room_tone", "tv"))  # those two depend on the room
LEVEL_OF_KIND = np.array([[KINDS[kind].level == level for level in LEVELS] for kind in NAMED], np.float32)
TAG_OF_KIND = np.array([[KINDS[kind].tag == tag for tag in TAGS] for kind in NAMED], np.float32)

FOLDS = 4
THREADS = 6
COMPONENTS = 384
HEARD_DBFS = -28
# Their labels are file names, genres, or hold for only a part of the clip.
LOOSELY_LABELLED: tuple[str, ...] = (
    "audioset",
    "babblecor",
    "berklee",
    "childrens_songs",
    "emotify",
    "fsdkaggle2018",
    "gtzan",
)
LOOSELY_LABELLED += ("other_music", "screams", "sleep_apps", "urbansound8k", "ased/raised_voice")
SAY_ON_LOOSE_LABELS, SAY_ON_OTHERS = 0.35, 0.12  # the teachers' share in a sound's level
FEWEST_GROUPS = 15  # of a kind, for the teachers to know it
WEED_KIND_BELOW, WEED_LEVEL_BELOW = 0.02, 0.15

Floats = NDArray[np.float32]
Views = tuple[Floats, Floats]  # [windows, features]: Whisper's, and the earlier generation's with textures


def views_of(waves: Sequence[Samples], impressions: Sequence[Impression], earlier: ModelSet) -> Views:
    def own_view(wave: Samples) -> Floats:
        samples = at_level(np.resize(wave, count(SEGMENT_S)), HEARD_DBFS)
        chunk = Chunk.from_samples(samples, MODEL_RATE_HZ)
        embedded = (embeddings(model, chunk)[0] for model in (earlier.chaos, earlier.tags))
        return np.concatenate([*embedded, _texture(samples)])

    with threadpool_limits(1), ThreadPoolExecutor(THREADS) as pool:
        own = np.stack(list(pool.map(own_view, waves)))
    return np.stack([each.pooled for each in impressions]).astype(np.float32), own


@dataclass
class Teachers:
    """A linear head and a hidden layer on Whisper, and a hidden layer on the other view, for each fold."""

    reducers: list[Pipeline]
    folds: list[list[LogisticRegression | MLPClassifier]]

    def opinions(self, views: Views, fold: int | None = None) -> Floats:
        """[windows, NAMED]: the geometric mean of the heads, of one fold or of all."""
        logs = []
        inputs = self.inputs(views)
        for heads in self.folds if fold is None else [self.folds[fold]]:
            for head, features in zip(heads, inputs, strict=True):
                probabilities = np.zeros((len(features), len(NAMED)), np.float32)
                probabilities[:, head.classes_] = head.predict_proba(features)
                logs.append(np.log(probabilities + 1e-4))
        return softmax(np.mean(logs, axis=0), axis=1)

    def inputs(self, views: Views) -> list[Floats]:
        whisper, own = (_half_whitened(*pair) for pair in zip(self.reducers, views, strict=True))
        return [whisper, whisper, own]


def train_teachers(
    sounds: Sequence[Sound], windows: Sequence[Window], views: Views, seed: int
) -> tuple[Teachers, Floats]:
    """Also returns their opinion of each window, from heads that never heard its group."""
    components = min(COMPONENTS, len(windows) - 1)
    reducers = [make_pipeline(StandardScaler(), PCA(components, random_state=seed)).fit(v) for v in views]
    teachers, of_window = Teachers(reducers, []), [sounds[window.sound] for window in windows]
    kinds = np.array([NAMED.index(s.kind) if s.kind in NAMED else -1 for s in of_window])
    weights = np.zeros(len(windows))
    for index in np.unique(kinds[kinds >= 0]):
        within = chances(list(compress(of_window, kinds == index)))
        weights[kinds == index] = TRAINING_SHARES.get(NAMED[index], 1) * within / within.sum()
    weights = np.minimum(weights / weights[kinds >= 0].mean(), 8)

    inputs, opinions = teachers.inputs(views), np.zeros((len(windows), len(NAMED)), np.float32)
    for fold, (seen, unseen) in enumerate(
        GroupKFold(FOLDS).split(kinds, groups=[s.group for s in of_window])
    ):
        seen = seen[kinds[seen] >= 0]
        hidden = (MLPClassifier((384,), alpha=0.1, max_iter=25, random_state=seed + fold) for _ in range(2))
        heads = [LogisticRegression(alpha=33, max_iter=120), *hidden]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for head, features in zip(heads, inputs, strict=True):
                head.fit(features[seen], kinds[seen], sample_weight=weights[seen])
        teachers.folds.append(heads)
        opinions[unseen] = teachers.opinions((views[0][unseen], views[1][unseen]), fold)
    return teachers, opinions


def reviewed(sounds: Sequence[Sound], windows: Sequence[Window], opinions: Floats) -> list[Sound]:
    """The same sounds, with the teachers' say in their level. Those not what they claim lose their label."""
    totals = np.zeros((len(sounds), len(NAMED)))
    np.add.at(totals, [window.sound for window in windows], opinions)
    groups = {kind: len({sound.group for sound in sounds if sound.kind == kind}) for kind in NAMED}

    def review(sound: Sound, total: NDArray[np.float64]) -> Sound:
        if groups.get(sound.kind, 0) < FEWEST_GROUPS or not total.any():
            return sound
        opinion, index = total / total.sum(), NAMED.index(sound.kind)
        levels, is_loose = opinion @ LEVEL_OF_KIND, sound.origin.startswith(LOOSELY_LABELLED)
        if (
            is_loose
            and opinion[index] < WEED_KIND_BELOW
            and levels[KINDS[sound.kind].level] < WEED_LEVEL_BELOW
        ):
            return replace(sound, kind=UNLABELLED)
        say = SAY_ON_LOOSE_LABELS if is_loose else SAY_ON_OTHERS
        return replace(sound, levels=tuple(say * levels + (1 - say) * LEVEL_OF_KIND[index]))

    return list(map(review, sounds, totals, strict=True))


def _half_whitened(reducer: Pipeline, features: Floats) -> Floats:
    """So that the first few components do not drown out the rest."""
    spread = np.sqrt(reducer[-1].explained_variance_) + 1e-6
    return (reducer.transform(features) / np.sqrt(spread * spread.mean())).astype(np.float32)


def _texture(samples: Samples) -> Floats:
    """How each band's level is spread, and how fast it moves."""
    bands = log_mel_patches(samples).reshape(-1, BANDS).clip(-85)
    broad = bands.reshape(len(bands), 8, -1).mean(axis=2)
    modulation = np.add.reduceat(np.abs(np.fft.rfft(broad, axis=0)) ** 2, 2 ** np.arange(8), axis=0)
    spreads = bands.mean(axis=0), bands.std(axis=0), np.abs(np.diff(bands, axis=0)).mean(axis=0)
    return np.concatenate([*spreads, np.log1p(modulation).ravel()]).astype(np.float32)
