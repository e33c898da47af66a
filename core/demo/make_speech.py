"""Regenerates the demo's speech: `python -m core.demo.make_speech`.

Needs espeak-ng on the PATH, the `train` extra and, the first time, a network. The three Piper voices
were trained by Bryce Beattie on public-domain LibriVox recordings, and are in the public domain.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.demo.sounds import LINE_S, SPEECH_FOLDER
from core.simulation.signals import at_level, count, faded

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
}
PARENT_LINES = """\
Good morning, did you have a nice sleep?
Shall we find you some clean socks?
Here comes the spoon, open wide.
Look at the big red ball over there.
I think somebody is getting tired.
Where did the little rabbit go?
We need more milk and a loaf of bread.
Did you remember to call your sister?
The parcel should be here on Thursday.
That is a lovely tower you are building.
One more bite and then we are all done.
The water is nice and warm today.
And the bear walked home through the woods.
Can you pass me the blue towel please?
I will put the kettle on in a minute.
It looks like rain again this afternoon.
There you are, I can see you.
What shall we have for dinner tonight?
I left the keys on the kitchen table.
All right, let me pick you up.
The duck says quack and the cow says moo.
We can go to the park after lunch.
Hush now, it is time to close your eyes.
How was the meeting this morning?"""
CHILD_LINES = """\
Look what I made, it is a rocket!
Can I have some more juice please?
No, that one is mine, give it back!
I do not want to go to bed yet!
Watch me, I can jump really high!
Where is my other shoe?
The baby took my dinosaur!
You have to count to ten and find me!
Why is the moon out in the daytime?
It is my turn now, you already had a go!"""
BABBLE_LINES = "Bah bah bah.\nDah dah, dah?\nMah mah mah mah.\nAh goo.\nOoh, gah gah!\nNah nah, bah?"
SCRIPTS = {
    "parent": (PARENT_LINES, ("ljspeech", "cori", "john")),
    "child": (CHILD_LINES, ("ljspeech", "cori")),
    "babble": (BABBLE_LINES, ("ljspeech", "cori")),
}


class Voice:
    def __init__(self, file: str) -> None:
        self._session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", file))
        self._config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{file}.json")).read_bytes())

    def say(self, line: str) -> Samples:
        """Exactly LINE_S long, so that a file of lines needs no index."""
        config, ids = self._config, self._config["phoneme_id_map"]
        command = ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], line]
        clauses = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
        phonemes = "^" + ", ".join(clauses.strip().splitlines()) + line[-1]
        sequence = [i for phoneme in phonemes if phoneme in ids for i in ids[phoneme] + ids["_"]] + ids["$"]
        scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
        inputs = {
            "input": [sequence],
            "input_lengths": [len(sequence)],
            "scales": np.array(scales, np.float32),
        }
        spoken = self._session.run(None, inputs)[0].reshape(-1)
        samples = faded(
            soxr.resample(spoken, config["audio"]["sample_rate"], MODEL_RATE_HZ)[: count(LINE_S - 0.1)]
        )
        return np.pad(at_level(samples, -22), (0, count(LINE_S) - len(samples)))


def main() -> None:
    onnxruntime.set_seed(0)
    voices = {name: Voice(file) for name, file in VOICES.items()}
    for role, (lines, speakers) in SCRIPTS.items():
        for name in speakers:
            samples = np.concatenate([voices[name].say(line) for line in lines.splitlines()])
            soundfile.write(SPEECH_FOLDER / f"{role}-{name}.ogg", samples, MODEL_RATE_HZ, "OPUS")


if __name__ == "__main__":
    main()
