"""Run as a script, so that TensorFlow loads once and stays out of the test process.

keras_oracle.py TOOLS FOLDER writes two stand-in models into FOLDER, and the plain pipeline's features and
probabilities beside each WAV file there.
"""

import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile

sys.path.insert(0, sys.argv[1])
plain = importlib.import_module("plain_pipeline")
folder, layers, first = Path(sys.argv[2]), plain.keras.layers, {"data_format": "channels_first"}

# On some processors TensorFlow refuses channels first, or takes minutes. Keras's backend transposes instead.
backend = plain.keras.backend
layers.Conv2D.convolution_op = lambda layer, x, kernel: backend.conv2d(
    x, kernel, layer.strides, layer.padding, layer.data_format
)
layers.MaxPooling2D.call = lambda layer, x: backend.pool2d(
    x, layer.pool_size, layer.strides, layer.padding, layer.data_format
)

plain.standin(folder / "published")
shutil.copytree(folder / "published", folder / "unusual")
unusual = plain.keras.Sequential(
    [
        layers.Conv2D(5, (4, 3), padding="same", use_bias=False, input_shape=(1, 100, 96), **first),
        layers.BatchNormalization(axis=1, scale=False, epsilon=0.1, beta_initializer="random_normal"),
        layers.MaxPooling2D((3, 5), strides=(7, 4), **first),
        layers.Conv2D(19, (2, 5), activation="relu", bias_initializer="random_normal", **first),
        layers.Conv2D(3, 1, **first),
        layers.Flatten(**first),
        layers.BatchNormalization(center=False, moving_mean_initializer="random_normal"),
        layers.Dense(4),
        layers.Activation("softmax"),
    ]
)
unusual.save(folder / "unusual/model.h5")

for audio in folder.glob("*.wav"):
    rate = soundfile.info(audio).samplerate
    features = [plain.log_mel(segment, rate, "kaiser_best") for segment in soundfile.blocks(audio, 5 * rate)]
    models = ("published", "unusual") if rate == 44_100 else ("published",)
    answers = {model: list(plain.probabilities(folder / model, audio, "kaiser_best")) for model in models}
    np.savez(audio.with_suffix(".npz"), features=features, **answers)
