"""Synthetic voices: Piper's, each at several sizes of speaker, and eSpeak NG's."""

import io
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import soundfile

from .. import audio, programs
from ..audio import RATE, Sound
from ..cache import remember
from ..models.runtime import onnx_session
from ..splits import Split

LEVEL = 0.05


@cache
def _piper(name: str) -> Any:
    import json
    from pathlib import Path

    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    file = f"en/{name.replace('-', '/')}/{name}.onnx"
    graph, settings = (
        Path(hf_hub_download("rhasspy/piper-voices", file + suffix)) for suffix in ("", ".json")
    )
    onnxruntime.set_seed(0)
    return PiperVoice(onnx_session(graph), PiperConfig.from_dict(json.loads(settings.read_bytes())))


@dataclass(frozen=True)
class Voice:
    name: str
    speed: float = 1  # As of a tape, so that pitch and formants follow.

    def __str__(self) -> str:
        return f"{self.name} x{self.speed}"

    def _synthesize(self, text: str) -> tuple[np.ndarray, int]:
        if "+" in self.name:
            wav = programs.run(["espeak-ng", "-v", self.name, "--stdout"], text.encode()).stdout
            samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
            return samples, rate
        voice = _piper(self.name)
        rate = voice.config.sample_rate
        pieces = [np.pad(p.audio_float_array, (0, rate // 2)) for p in voice.synthesize(text)]
        return np.concatenate(pieces)[: -rate // 2], rate

    def say(self, text: str) -> Sound:
        def make() -> Sound:
            samples, rate = self._synthesize(text)
            samples = audio.resample(samples, round(rate * self.speed), RATE)
            return audio.store(samples * LEVEL / audio.rms(samples))

        return remember(("said", str(self), text), make)


def voices(split: Split) -> list[Voice]:
    """No synthesizer's speaker is in both parts."""
    piper = {"dev": ("john", "ljspeech"), "test": ("bryce", "kristin", "norman")}[split]
    speeds = {"dev": (0.93, 1, 1.1), "test": (0.9, 0.95, 1, 1.05, 1.1, 1.15)}[split]
    espeak = {
        "dev": "en-us+m3 en-gb+f2",
        "test": "en-us+m1 en-us+f3 en-gb+m2 en-gb+f4 en-gb-x-rp+m4 en-us+m7",
    }[split]
    named = [Voice(f"en_US-{name}-medium", speed) for speed in speeds for name in piper]
    return named + [Voice(name) for name in espeak.split()]
