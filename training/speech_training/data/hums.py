"""Synthetic hums, such as "mm-hm". Read speech has none, so a model would take them for notes."""

from dataclasses import dataclass

import numpy as np
from scipy import signal
from speech_eval.audio import rms

from ..timing import RATE, STEP
from . import voice_frames as voice
from .augmentation import Random, notes, resonance
from .phonemes import PARTS, PHONEMES, ROW_SIZES

# Each phoneme has its least and most steps, and its usual pitch in semitones.
MM_HM = ("m", 7, 16, -1), ("h", 2, 7, 0), ("m", 9, 20, 2)
MM_MM = ("m", 7, 13, 1), ("ʔ", 3, 6, 0), ("m", 8, 16, -2)  # noqa: RUF001
FORMS = MM_HM, MM_HM, MM_MM, (("m", 14, 34, 0),), (("h", 3, 7, 1), ("m", 12, 30, -1))
MARGIN_STEPS, TUNE_STEPS = 25, 100


@dataclass(frozen=True)
class Voice:
    pitch_hz: float = 150
    tilt: float = 1  # A harmonic's amplitude falls with this power of its number.
    formants_hz: tuple[float, ...] = (260, 1150, 2300, 3300)
    bandwidths_hz: tuple[float, ...] = (100, 350, 300, 450)
    antiresonance_hz: float = 0
    ripple_db: float = 0  # A real nose has many more resonances.
    treble_db: float = 0  # And it passes more than these four do.
    glide_seconds: float = 0.1  # From one phoneme to the next.
    breath: float = 0.2
    voice_in_breath: float = 0.05
    unsteadiness: float = 0


@dataclass
class Hum:
    samples: np.ndarray
    rows: np.ndarray  # By step, as `phonemes.ROW_SIZES` has them.
    frames: np.ndarray  # The same hum in one fixed voice, so they hold nothing but its timing.

    def has(self, phoneme: str) -> np.ndarray:
        """By step."""
        return self.rows[:, 0] // PARTS == PHONEMES.index(phoneme)


def _any_voice(random: Random) -> Voice:
    return Voice(
        pitch_hz=random.uniform(80, 260),
        tilt=random.uniform(0.6, 1.6),
        formants_hz=tuple(random.uniform([200, 850, 1900, 2800], [340, 1500, 2700, 3900])),
        bandwidths_hz=tuple(random.uniform([50, 150, 150, 200], [160, 600, 500, 700])),
        antiresonance_hz=random.uniform(700, 1400) * (random.random() < 0.5),
        ripple_db=random.uniform(1, 7),
        treble_db=random.uniform(0, 70),
        glide_seconds=random.uniform(0.03, 0.15),
        breath=10 ** -random.uniform(0.4, 1.1),
        voice_in_breath=random.uniform(0, 0.25),
        unsteadiness=random.uniform(0.1, 1.3),
    )


def _hummed(said: np.ndarray, melody: np.ndarray, own: Voice, random: Random) -> np.ndarray:
    """`said` and `melody` have each sample's phoneme and pitch."""

    def wandering(spread: float, period: int) -> np.ndarray:
        knots = random.normal(0, spread * own.unsteadiness, len(said) // period + 2)
        return np.interp(np.arange(len(said)) / period, np.arange(len(knots)), knots)

    window = signal.windows.hann(round(own.glide_seconds * RATE))
    is_voiced, is_breath = (
        signal.fftconvolve(said == phoneme, window / window.sum(), "same") for phoneme in "mh"
    )
    hertz = own.pitch_hz * 2 ** ((melody + wandering(2, 4000) + wandering(0.15, 200)) / 12)
    harmonics = np.arange(1, RATE / 2 / hertz.max())[:, None]
    pulses = np.sin(2 * np.pi * harmonics * np.cumsum(hertz) / RATE) / harmonics**own.tilt
    loudness = np.exp(wandering(0.3, 3000)) * (is_voiced + own.voice_in_breath * is_breath)
    breath = own.breath * (is_breath + 0.06 * is_voiced) * random.normal(size=len(said))
    sound = loudness * pulses.sum(axis=0) + breath
    for formant in zip(own.formants_hz, own.bandwidths_hz, strict=True):
        sound = signal.lfilter([1], resonance(*formant), sound)
    if own.antiresonance_hz:
        sound = signal.lfilter(resonance(own.antiresonance_hz, 300), [1], sound)
    rising = np.linspace(0, 1.3, 40).clip(max=1)
    colour = own.ripple_db * random.normal(size=40) + own.treble_db * rising
    spectrum = np.fft.rfft(sound)
    gains = np.interp(np.linspace(0, 39, len(spectrum)), np.arange(40), 10 ** (colour / 20))
    sound = np.fft.irfft(spectrum * gains)
    return sound * voice.SPEECH_RMS / rms(sound[said == "m"])


def _rows(phonemes: tuple[str, ...], lengths: np.ndarray) -> np.ndarray:
    """A hummed m is marked as stressed, which a consonant never is."""
    numbers = [*map(PHONEMES.index, phonemes), 0]
    rows = [
        (PARTS * numbers[at] + PARTS * step // length, after, phonemes[at] == "m", after == 0)
        for at, (length, after) in enumerate(zip(lengths, numbers[1:], strict=True))
        for step in range(length)
    ]
    return np.pad(np.array(rows, np.uint8), ((MARGIN_STEPS, MARGIN_STEPS), (0, 0)))


def hum(random: Random) -> Hum:
    phonemes, least, most, pitches = zip(*FORMS[random.integers(len(FORMS))], strict=True)
    lengths = random.integers(least, most, endpoint=True)
    said = np.pad(np.repeat(phonemes, STEP * lengths), STEP * MARGIN_STEPS)
    middles = STEP * (MARGIN_STEPS + lengths.cumsum() - lengths / 2)
    melody = np.interp(np.arange(len(said)), middles, pitches)
    samples = _hummed(said, random.uniform(0.5, 2.5) * melody, _any_voice(random), random)
    # A guessed melody could turn a no into a yes. The element adds the speaker's own rise.
    frames = voice.Analysis(_hummed(said, 0 * melody, Voice(), random)).frames(1, Voice.pitch_hz)
    return Hum(0.9 * samples / np.abs(samples).max(), _rows(phonemes, lengths), frames)


def unsaid(samples: np.ndarray) -> Hum:
    """A sound whose answer is silence."""
    steps = len(samples) // STEP
    rows = np.zeros((steps, len(ROW_SIZES)), np.uint8)
    return Hum(samples, rows, np.zeros((2 * steps, voice.SIZE), np.float32))


def tune(random: Random) -> Hum:
    """What is most like a hum, and must stay silent."""
    samples = signal.lfilter([1], [1, -random.uniform(0, 0.95)], notes(STEP * TUNE_STEPS, random))
    return unsaid(0.9 * samples / np.abs(samples).max())
