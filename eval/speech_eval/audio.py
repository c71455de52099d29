"""Mono 16-bit sound, stored in the cache under a hash of its samples."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from .cache import digest_of_file, entry_path, remember, remember_each, write_whole
from .errors import EvaluationError

RATE = 16_000
SHORTEST_SECONDS = 0.2


@dataclass(frozen=True)
class Sound:
    digest: str
    rate: int
    frames: int

    @property
    def path(self) -> Path:
        return entry_path(self.digest, ".flac")

    @property
    def seconds(self) -> float:
        return self.frames / self.rate

    def samples(self, rate: int = RATE) -> np.ndarray:
        return resample(soundfile.read(self.path, dtype="float32")[0], self.rate, rate)


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def to_pcm16(samples: np.ndarray) -> np.ndarray:
    return np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def encode(samples: np.ndarray, rate: int, container: str) -> bytes:
    encoded = io.BytesIO()
    soundfile.write(encoded, to_pcm16(samples), rate, format=container)
    return encoded.getvalue()


def store(samples: np.ndarray, rate: int = RATE) -> Sound:
    if len(samples) < SHORTEST_SECONDS * rate:
        raise EvaluationError(f"the audio is shorter than {SHORTEST_SECONDS} s")
    if not np.isfinite(samples).all():
        raise EvaluationError("the audio has samples that are not finite")
    digest = hashlib.sha256(b"%d " % rate + to_pcm16(samples).tobytes()).hexdigest()[:32]
    sound = Sound(digest, rate, len(samples))
    if not sound.path.exists():
        write_whole(sound.path, encode(samples, rate, "FLAC"))
    return sound


def read_mono(path: Path, rate: int) -> np.ndarray:
    try:
        channels, file_rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise EvaluationError(f"{path} is not readable audio: {error.error_string}") from error
    return resample(channels.mean(axis=1), file_rate, rate)


def seconds_in(path: Path) -> float:
    if not path.is_file():
        raise EvaluationError(f"the audio file {path} is missing")
    try:
        return soundfile.info(path).duration
    except soundfile.LibsndfileError as error:
        raise EvaluationError(f"{path} is not readable audio: {error.error_string}") from error


def load(path: Path) -> Sound:
    def convert() -> Sound:
        samples = read_mono(path, RATE)
        if not np.isfinite(samples).all():
            raise EvaluationError(f"{path} has samples that are not finite")
        return store(samples)

    return remember(("load", digest_of_file(path)), convert)


def excerpt(sound: Sound, start_seconds: float, seconds: float) -> Sound:
    """Cuts a piece out, moving it earlier if the sound ends too soon."""

    def cut() -> Sound:
        length = round(seconds * sound.rate)
        start = max(0, min(round(start_seconds * sound.rate), sound.frames - length))
        return store(sound.samples(sound.rate)[start : start + length], sound.rate)

    return remember(("excerpt", sound.digest, start_seconds, seconds), cut)


def speech_span(sound: Sound) -> tuple[float, float]:
    """The times of the first and last 20 ms within 20 dB of the loudest."""
    samples, frame = sound.samples(), RATE // 50
    power = np.square(samples[: len(samples) // frame * frame]).reshape(-1, frame).mean(axis=1)
    loud = np.flatnonzero(power >= power.max() / 100)
    return int(loud[0]) / 50, int(loud[-1] + 1) / 50


def transform(
    label: str, recipe: object, sounds: Sequence[Sound], change: Callable[[Sound], Sound], jobs: int
) -> list[Sound]:
    return remember_each(label, ("transform", recipe), sounds, change, jobs)
