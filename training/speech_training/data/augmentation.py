"""What is done to the student's input, and never to its target, so that it learns to ignore it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import signal
from speech_eval.audio import read_mono, rms
from torch import Tensor

from ..timing import FRAME, RATE, STEP, WINDOW
from .features import power_spectra

BINS = WINDOW // 2 + 1
LONGEST_ROOM = int(0.7 * RATE)
ENVELOPE_QUEFRENCIES = 30

Random = np.random.Generator


def _read_all(paths: Sequence[Path]) -> list[np.ndarray]:
    return [sound for sound in (read_mono(path, RATE) for path in paths) if sound.any()]


class Surroundings:
    """Rooms, noises and lossy lines. With no recordings, it makes do with synthetic ones."""

    def __init__(self, noises: Sequence[Path], rooms: Sequence[Path]) -> None:
        self.noises = _read_all(noises)
        self.rooms = [room[np.abs(room).argmax() :][:LONGEST_ROOM] for room in _read_all(rooms)]

    def noise(self, length: int, random: Random) -> np.ndarray:
        """Of unit power."""
        kind, noise = random.random(), random.normal(size=length)
        if kind < 0.35 and self.noises:
            recording = self.noises[random.integers(len(self.noises))]
            noise = _excerpt(recording, length, random) + 1e-5 * noise
        elif kind < 0.5:
            noise = _notes(length, random) + 10 ** -random.uniform(2, 5) * noise
        elif kind < 0.6:
            noise *= _knocks(length, random)
            noise = signal.lfilter([1], [1, -random.uniform(-0.5, 0.95)], noise)
        else:
            hertz = np.maximum(np.fft.rfftfreq(length, 1 / RATE), 60)
            noise = np.fft.irfft(np.fft.rfft(noise) * hertz ** -random.uniform(0, 1), length)
            if random.random() < 0.15:
                phase = 2 * np.pi * random.uniform(45, 300) * np.arange(length) / RATE
                hum = sum(random.random() / k * np.sin(k * phase) for k in range(1, 6))
                noise = noise / rms(noise) + random.uniform(0, 5) * hum
        return noise / rms(noise)

    def _room(self, random: Random) -> np.ndarray:
        if self.rooms and random.random() < 0.5:
            room = self.rooms[random.integers(len(self.rooms))]
            tail = room * np.sign(room[0])
        else:
            decay = np.logspace(0, -3, round(random.uniform(0.15, 0.7) * RATE))
            tail = np.pad(
                random.normal(size=len(decay)) * decay, (int(random.integers(20, 160)), 0)
            )
        response = tail / np.linalg.norm(tail) * random.uniform(0.2, 1.2)
        response[0] += 1
        return response

    def corrupt(
        self, samples: np.ndarray, level: float, talkers: Sequence[np.ndarray], random: Random
    ) -> np.ndarray:
        """`level` is the whole clip's RMS, and babble is made of `talkers`."""
        if random.random() < 0.25:
            samples = signal.fftconvolve(samples, self._room(random))[: len(samples)]
        if (kind := random.random()) < 0.35:
            gain = level * 10 ** (-random.uniform(4, 30) / 20)
            samples = samples + gain * self.noise(len(samples), random)
        elif kind < 0.47:
            voices = [_excerpt(talker, len(samples), random) for talker in talkers]
            babble = sum(voice / (rms(voice) + 1e-9) for voice in voices) / len(voices) ** 0.5
            samples = samples + level * 10 ** (-random.uniform(7, 25) / 20) * babble
        if random.random() < 0.1:
            arrived = random.random(len(samples) // STEP + 2) > random.uniform(0.02, 0.08)
            samples = samples * np.repeat(arrived, STEP)[random.integers(STEP) :][: len(samples)]
        if random.random() < 0.03:
            samples = np.clip(samples, -3 * level, 3 * level)
        if random.random() < 0.08:
            samples = _mu_law(samples)
        return samples


def telephone_band(samples: np.ndarray) -> np.ndarray:
    band = signal.butter(6, [250, 3500], "band", fs=RATE, output="sos")
    return signal.sosfiltfilt(band, samples).copy()


def _excerpt(recording: np.ndarray, length: int, random: Random) -> np.ndarray:
    start = random.integers(len(recording))
    return recording.take(np.arange(start, start + length), mode="wrap").astype(np.float32)


def _mu_law(samples: np.ndarray) -> np.ndarray:
    """G.711's rounding. Its band is one of `another_microphone`'s."""
    levels = np.round(np.log1p(255 * np.abs(samples)) / np.log(256) * 127)
    return np.sign(samples) * np.expm1(levels / 127 * np.log(256)) / 255


def _notes(length: int, random: Random) -> np.ndarray:
    """Tones, ringing and simple music: steady pitches, which no speech has."""
    sound, fall, odd_only = np.zeros(length), random.uniform(0.5, 4), random.integers(1, 3)
    for _ in range(random.integers(1, 4)):
        start, centre = 0, np.exp(random.uniform(np.log(110), np.log(1400)))
        while start < length:
            times = np.arange(min(length - start, round(random.uniform(0.1, 0.9) * RATE))) / RATE
            hertz = centre * 2 ** (random.integers(-7, 8) / 12)
            partials = np.arange(1, min(9, RATE / 2 / hertz), odd_only)
            phases = np.outer(2 * np.pi * hertz * partials, times).astype(np.float32)
            note = partials**-fall @ np.sin(phases) * np.exp(-times * random.uniform(0, 6))
            sound[start : start + len(times)] += note
            start += len(times) + round(random.choice([0, 0.2]) * random.random() * RATE)
    return sound


def _knocks(length: int, random: Random) -> np.ndarray:
    """The loudness of typing and tapping."""
    onsets = (random.random(length) < random.uniform(2, 12) / RATE) * random.random(length)
    return signal.lfilter([1], [1, -np.exp(-1 / random.uniform(20, 300))], onsets) + 1e-3


def _stretched(spectra: Tensor, places: np.ndarray) -> Tensor:
    # What lies past the top is mirrored back.
    places = np.abs((places + BINS - 1) % (2 * (BINS - 1)) - (BINS - 1))
    below = np.minimum(places.astype(int), BINS - 2)
    return spectra[:, below].lerp(spectra[:, below + 1], torch.from_numpy(places - below).float())


def another_speaker(power: Tensor, sex: str, random: Random) -> Tensor:
    """Moves formants and pitch apart from each other, mostly toward the other sex."""
    if random.random() < 0.25:
        return power
    toward = {"F": -1, "M": 1}.get(sex, 0) * random.uniform(0, 1)
    formant_scale = np.exp(0.16 * toward + random.normal(0, 0.06))
    bins = np.arange(BINS)
    bends = np.interp(bins, [0, 12, 35, 70, BINS], np.exp(random.normal(0, 0.025, 5)))
    log_power = (power + 1e-12).log()
    if random.random() < 0.4:
        return _stretched(log_power, bins * bends / formant_scale).exp()
    cepstra = torch.fft.irfft(log_power)
    cepstra[:, ENVELOPE_QUEFRENCIES : 1 - ENVELOPE_QUEFRENCIES] = 0
    envelope = torch.fft.rfft(cepstra).real
    pitch_scale = np.exp(0.5 * toward + random.normal(0, 0.15))
    harmonics = _stretched(log_power - envelope, bins / pitch_scale)
    if random.random() < 0.06:
        # A whisper has noise in place of harmonics, and little under 500 Hz.
        breath = power_spectra(torch.from_numpy(random.normal(size=len(power) * FRAME)).float())
        harmonics = (breath / breath.mean()).log() - torch.from_numpy(
            (18 - bins).clip(0) / 3
        ).float()
    return (_stretched(envelope, bins * bends / formant_scale) + harmonics).exp()


def another_microphone(power: Tensor, random: Random) -> Tensor:
    hertz = np.linspace(0, RATE / 2, BINS)
    knots = [0, 150, 400, 900, 1800, 3200, 5200, 8000]
    decibels = np.interp(
        hertz, knots, random.normal(0, 3, 8) + random.normal(0, 0.8) * np.arange(8)
    )
    if random.random() < 0.18:
        top = random.choice([3400, 3700, 3700, random.uniform(4000, 7500)])
        decibels -= np.clip((hertz - top) / 4, 0, 90)
        if random.random() < 0.5:
            decibels -= np.clip((300 - hertz) / 8, 0, 40)
    return power * torch.from_numpy(10 ** (decibels / 10)).float()
