"""A new speaker talks to a voice menu built on wav2vec 2.0. Run: python -m examples.speech

Piper speaks the inputs, a little differently each time.
"""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.signal import resample_poly
from transformers import AutoModelForCTC, AutoProcessor

from driftgauge.extraction import Extracted, Extractor
from examples.backtest import backtest

MODEL = "facebook/wav2vec2-base-960h"
RATE = 16_000
WORDS = ["yes", "no", "stop"]

rng = random.Random(0)
processor = AutoProcessor.from_pretrained(MODEL)


def heard_words(output: Any) -> list[str]:
    transcripts = processor.batch_decode(output.logits.argmax(-1))
    return [text.lower() if text.lower() in WORDS else "other" for text in transcripts]


extractor = Extractor(AutoModelForCTC.from_pretrained(MODEL), "wav2vec2", pooling="mean", predict=heard_words)


def calls(speaker: str, count: int) -> Iterator[Extracted]:
    """One clip at a time, since this model was trained without a mask for padding."""
    name = f"en/en_US/{speaker}/medium/en_US-{speaker}-medium.onnx"
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json"))
    )
    for _ in range(count):
        [speech] = voice.synthesize(rng.choice(WORDS), SynthesisConfig(length_scale=rng.uniform(0.8, 1.2)))
        clip = resample_poly(speech.audio_float_array, RATE, speech.sample_rate).astype(np.float32)
        yield extractor(**processor(clip, sampling_rate=RATE, return_tensors="pt"))


backtest(usual=calls("ljspeech", 500), changed=calls("john", 60), window=30)
