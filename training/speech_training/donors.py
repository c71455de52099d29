"""Synthetic speech in the donors' voices, the only voices that the teacher learns to make."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from scipy import signal
from speech_eval.audio import resample, rms, to_pcm16
from speech_eval.cache import progress

from .content import ContentReader
from .errors import TrainingError
from .store import load_arrays, save_arrays
from .timing import RATE
from .voice_frames import SPEECH_RMS, Analysis

REPOSITORY = "rhasspy/piper-voices"


@dataclass(frozen=True)
class Donor:
    name: str
    pitch_hz: float
    # Brings all donors to one vocal tract length, so that points between them are not blurred.
    formant_scale: float

    @property
    def file(self) -> str:
        return f"en/en_US/{self.name}/medium/en_US-{self.name}-medium.onnx"

    def download(self, suffix: str = "") -> Path:
        return Path(hf_hub_download(REPOSITORY, self.file + suffix))


DONORS = (Donor("ljspeech", 215, 1.0), Donor("john", 110, 1.15))
TURNS = (0, 0, 0, 1)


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


def disguised(
    samples: np.ndarray, analysis: Analysis, donor: Donor, random: np.random.Generator
) -> np.ndarray:
    """Makes the teacher's input unlike the donor, as real speakers will be."""
    if random.random() < 0.6:
        scale = random.uniform(0.78, 1.05) * donor.formant_scale
        samples = analysis.respoken(scale, random.uniform(85, 245))
    if random.random() < 0.4:
        decay = np.logspace(0, -3, round(random.uniform(0.1, 0.5) * RATE))
        tail = random.normal(size=len(decay)) * decay
        tail *= random.uniform(0.1, 0.6) / np.linalg.norm(tail)
        samples = samples + signal.fftconvolve(samples, tail)[: len(samples)]
    noise = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.normal(size=len(samples)))
    return samples + noise * rms(samples) / rms(noise) * 10 ** (-random.uniform(20, 50) / 20)


def sentences(texts: Sequence[str]) -> list[str]:
    usable = list(dict.fromkeys(text for text in texts if 30 <= len(text) <= 250))
    if not usable:
        raise TrainingError("the donors need sentences: no corpus has transcripts")
    return usable


def _turns(texts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    usable = sentences(texts)
    for number in range(10**6):
        yield number, TURNS[number % len(TURNS)], usable[number % len(usable)]


def record(
    texts: Sequence[str], minutes: float, reader: ContentReader, folder: Path, seed: int, jobs: int
) -> None:
    speakers: dict[int, Speaker] = {}
    seconds = 0.0
    with progress("donors (s of speech)", round(minutes * 60)) as bar:
        for number, index, text in _turns(texts):
            if seconds >= minutes * 60 and number >= len(TURNS):
                return
            path, donor = folder / f"{number:06}.npz", DONORS[index]
            if not path.exists():
                if index not in speakers:
                    speakers[index] = Speaker(donor, seed, jobs)
                random = np.random.default_rng([seed, number])
                samples = speakers[index].say(text, random)
                analysis = Analysis(samples)
                content = reader.read(disguised(samples, analysis, donor, random))
                frames = analysis.frames(donor.formant_scale, donor.pitch_hz)[: 2 * len(content)]
                save_arrays(
                    path,
                    samples=to_pcm16(samples),
                    content=content,
                    frames=frames.astype(np.float16),
                    donor=index,
                    seconds=len(samples) / RATE,
                )
            seconds += float(load_arrays(path, "seconds")["seconds"])
            bar.update(min(round(seconds), bar.total) - bar.n)


def tapes(folder: Path, key: str) -> list[torch.Tensor]:
    """Each donor's clips, end to end: every clip begins and ends in silence."""
    clips = [load_arrays(path, key, "donor") for path in sorted(folder.glob("*.npz"))]
    return [
        torch.from_numpy(np.concatenate([clip[key] for clip in clips if clip["donor"] == donor]))
        for donor in range(len(DONORS))
    ]
