"""The donors: synthetic voices, and the only ones that a pack speaks in."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy import signal
from speech_eval.audio import resample, rms

from ..errors import TrainingError
from ..timing import RATE
from .shards import Description
from .voice_frames import SPEECH_RMS

REPOSITORY = "rhasspy/piper-voices"


@dataclass(frozen=True)
class Donor:
    name: str
    pitch_hz: float
    # Brings all donors to one vocal tract length, so that points between them are not blurred.
    formant_scale: float
    # Phonemes whose first m, when it is held, sounds like a hum in this voice.
    hum: str

    @property
    def file(self) -> str:
        return f"en/en_US/{self.name}/medium/en_US-{self.name}-medium.onnx"

    def download(self, suffix: str = "") -> Path:
        return Path(hf_hub_download(REPOSITORY, self.file + suffix))


DONORS = (Donor("ljspeech", 215, 1.0, "hˈʌm."), Donor("john", 110, 1.15, "sˈʌm mˈʌni"))  # noqa: RUF001
# What the donors can read out.
LANGUAGE = "en"


class Speaker:
    def __init__(self, donor: Donor, seed: int, threads: int) -> None:
        from piper import PiperConfig, PiperVoice

        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = threads
        onnxruntime.set_seed(seed)
        settings = donor.download(".json").read_text()
        self.voice = PiperVoice(
            session=onnxruntime.InferenceSession(donor.download(), self.options),
            config=PiperConfig.from_dict(json.loads(settings)),
        )

    def say(self, text: str, random: np.random.Generator) -> np.ndarray:
        from piper import SynthesisConfig

        style = SynthesisConfig(length_scale=random.uniform(0.8, 1.2), noise_scale=0.5)
        pieces = [piece.audio_float_array for piece in self.voice.synthesize(text, style)]
        samples = resample(np.concatenate(pieces), self.voice.config.sample_rate, RATE)
        samples = signal.sosfilt(signal.butter(2, 50, "high", fs=RATE, output="sos"), samples)
        silences = random.integers(RATE // 20, RATE // 3, 2)
        return np.pad(samples * SPEECH_RMS / rms(samples), tuple(silences))


def sentences(clips: Iterable[Description]) -> list[str]:
    texts = (about.text for about in clips if about.language == LANGUAGE)
    if not (usable := list(dict.fromkeys(text for text in texts if 30 <= len(text) <= 250))):
        raise TrainingError(f"the donors need sentences: no corpus in {LANGUAGE!r} has transcripts")
    return usable
