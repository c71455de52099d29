"""Noises and rooms, and what they and a lossy line do to one clip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import signal
from speech_eval.audio import read_mono, rms

from ..timing import RATE, STEP

LONGEST_ROOM = int(0.7 * RATE)

Random = np.random.Generator


def read_sounds(paths: Sequence[Path]) -> list[np.ndarray]:
    return [sound for sound in (read_mono(path, RATE) for path in paths) if sound.any()]


class Surroundings:
    """Rooms, noises and lossy lines. With no recordings, it makes do with synthetic ones."""

    def __init__(self, noises: Sequence[Path], rooms: Sequence[Path]) -> None:
        self.noises = read_sounds(noises)
        self.rooms = [room[np.abs(room).argmax() :][:LONGEST_ROOM] for room in read_sounds(rooms)]

    def noise(self, length: int, random: Random) -> np.ndarray:
        """Of unit power."""
        kind, noise = random.random(), random.normal(size=length)
        if kind < 0.35 and self.noises:
            recording = self.noises[random.integers(len(self.noises))]
            noise = excerpt(recording, length, random) + 1e-5 * noise
        elif kind < 0.5:
            noise = notes(length, random) + 10 ** -random.uniform(2, 5) * noise
        elif kind < 0.6:
            noise = _laughter(length, random) + 10 ** -random.uniform(2, 4) * noise
        elif kind < 0.68:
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

    def room(self, random: Random) -> np.ndarray:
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
            samples = signal.fftconvolve(samples, self.room(random))[: len(samples)]
        if (kind := random.random()) < 0.35:
            gain = level * 10 ** (-random.uniform(4, 30) / 20)
            samples = samples + gain * self.noise(len(samples), random)
        elif kind < 0.47:
            voices = [excerpt(talker, len(samples), random) for talker in talkers]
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


def excerpt(recording: np.ndarray, length: int, random: Random) -> np.ndarray:
    start = random.integers(len(recording))
    return recording.take(np.arange(start, start + length), mode="wrap").astype(np.float32)


def _mu_law(samples: np.ndarray) -> np.ndarray:
    """G.711's rounding."""
    levels = np.round(np.log1p(255 * np.abs(samples)) / np.log(256) * 127)
    return np.sign(samples) * np.expm1(levels / 127 * np.log(256)) / 255


def notes(length: int, random: Random) -> np.ndarray:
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


def beeps(length: int, random: Random) -> np.ndarray:
    """A telephone's signals: one or two sines at a time, with nothing in between."""
    sound, start = np.zeros(length), 0
    while start < length:
        times = np.arange(min(length - start, round(random.uniform(0.05, 1.5) * RATE))) / RATE
        ratios = [1, 2 ** random.uniform(0, 1) ** 2][: random.integers(1, 3)]
        hertz = 2 ** random.uniform(8, 11) * np.array(ratios)
        fades = signal.windows.tukey(len(times), random.uniform(0, 0.03) * RATE / len(times))
        sound[start : start + len(times)] = (
            np.sin(2 * np.pi * np.outer(hertz, times)).sum(0) * fades
        )
        start += len(times) + round(random.uniform(0, 0.8) * RATE)
    return sound


def resonance(hertz: float, bandwidth: float) -> np.ndarray:
    """A filter's denominator for a formant, or its numerator for an antiresonance."""
    root = np.exp((2j * hertz - bandwidth) * np.pi / RATE)
    return np.poly([root, root.conjugate()])


def _laughter(length: int, random: Random) -> np.ndarray:
    """Bouts of short, breathy calls on one open vowel, each a little lower than the last."""
    sound, start, breathiness = np.zeros(length), 0, 10 ** -random.uniform(0, 1.3)
    usual_hertz, period = (
        np.exp(random.uniform(np.log(140), np.log(550))),
        random.uniform(0.13, 0.27),
    )
    while start < length:
        hertz, gain = usual_hertz * random.uniform(0.85, 1.4), 1.0
        for _ in range(random.integers(4, 14)):
            parts = np.linspace(0, 1, round(period * random.uniform(0.9, 1.1) * RATE))
            swell = np.sin(np.pi * (parts / random.uniform(0.35, 0.75)).clip(max=1) ** 0.6)
            pulses = signal.sawtooth(2 * np.pi * np.cumsum(hertz * (0.8 + 0.2 * swell)) / RATE)
            call = swell**2 * pulses + breathiness * (0.4 + swell) * random.normal(size=len(parts))
            sound[start : start + len(call)] += gain * call[: max(0, length - start)]
            start += len(call)
            hertz, gain = hertz * random.uniform(0.91, 1.03), gain * random.uniform(0.75, 1.1)
        start += round(random.uniform(0.1, 0.7) * RATE)
    for formant in random.uniform([500, 1050, 2300, 3400], [1050, 1900, 3100, 4500]):
        sound = signal.lfilter([1], resonance(formant, random.uniform(90, 260)), sound)
    return sound / rms(sound)


def _knocks(length: int, random: Random) -> np.ndarray:
    """The loudness of typing and tapping."""
    onsets = (random.random(length) < random.uniform(2, 12) / RATE) * random.random(length)
    return signal.lfilter([1], [1, -np.exp(-1 / random.uniform(20, 300))], onsets) + 1e-3
