"""What the teacher learns from: clips with their own voice frames, each heard in two guises."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import signal
from speech_eval.audio import rms
from speech_eval.cache import progress

from ..timing import FRAME, RATE
from . import voice_frames as voice
from .augmentation import Random
from .donors import DONORS, Speaker, sentences
from .labelling import Corpora, Encode, seconds_in, unstored
from .shards import Description, Shards

DONOR_TURNS = (0, 0, 0, 1)
# A real clip's pauses must be this far under its vowels, in power, to serve as a target.
LEAST_CONTRAST = 10**3.8
FEWEST_VOICED_FRAMES = 50
# The donors' formant scales follow this power of their pitches.
TRACT_BY_PITCH = 0.2

Corrupt = Callable[[np.ndarray, Random], np.ndarray]


def _elsewhere(samples: np.ndarray, random: Random) -> np.ndarray:
    """In another room, before another microphone."""
    if random.random() < 0.4:
        decay = np.logspace(0, -3, round(random.uniform(0.1, 0.5) * RATE))
        tail = random.normal(size=len(decay)) * decay
        tail *= random.uniform(0.1, 0.6) / np.linalg.norm(tail)
        samples = samples + signal.fftconvolve(samples, tail)[: len(samples)]
    gains = 10 ** (random.normal(0, 4, 7) / 20)
    colour = signal.firwin2(65, [0, 300, 700, 1500, 3000, 5000, RATE / 2], gains, fs=RATE)
    samples = signal.fftconvolve(samples, colour, "same")
    noise = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.normal(size=len(samples)))
    return samples + noise * rms(samples) / rms(noise) * 10 ** (-random.uniform(20, 50) / 20)


def _arrays(
    first: np.ndarray, analysis: voice.Analysis, scale: float, pitch_hz: float, encode: Encode,
    corrupt: Corrupt, random: Random,
) -> dict[str, np.ndarray]:  # fmt: skip
    """The second guise has the same words at the same times, from another vocal tract."""
    height = random.uniform(0, 1)
    other_scale = scale * (0.8 + 0.25 * height) * np.exp(random.normal(0, 0.03))
    second = _elsewhere(analysis.respoken(other_scale, 85 * 3**height), random)
    features = np.stack([encode(first), encode(corrupt(second, random))], axis=1)
    frames = analysis.frames(scale, pitch_hz)[: 2 * len(features)].astype(np.float16)
    return {"features": features[: len(frames) // 2], "frames": frames[: len(frames) // 2 * 2]}


def record_donors(
    corpora: Corpora, seconds: float, encode: Encode, corrupt: Corrupt, shards: Shards, seed: int,
    jobs: int,
) -> None:  # fmt: skip
    """A clip's speaker is its donor's name."""
    if (missing := seconds - seconds_in(shards.clips)) <= 0:
        return
    turns = itertools.zip_longest(*corpora.values())
    texts = sentences(clip.about for turn in turns for clip in turn if clip)
    speakers = [Speaker(donor, seed, jobs) for donor in DONORS]
    with progress("donors (s of speech)", round(missing)) as bar:
        for number in itertools.count(len(shards.clips)):
            if missing <= 0 and number >= len(DONOR_TURNS):
                break
            turn = DONOR_TURNS[number % len(DONOR_TURNS)]
            donor, random = DONORS[turn], np.random.default_rng([seed, number])
            samples = speakers[turn].say(text := texts[number % len(texts)], random)
            first, analysis = _elsewhere(samples, random), voice.Analysis(samples)
            usual = donor.formant_scale, donor.pitch_hz
            arrays = _arrays(first, analysis, *usual, encode, corrupt, random)
            shards.add(Description(str(number), speaker=donor.name, text=text), **arrays)
            missing -= len(samples) / RATE
            bar.update(round(len(samples) / RATE))
    shards.flush()


def _is_clean(samples: np.ndarray) -> bool:
    power = np.square(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    quiet, loud = np.quantile(power, [0.07, 0.95])
    return loud > LEAST_CONTRAST * quiet


def analyse_real(
    corpora: Corpora, seconds: float, encode: Encode, corrupt: Corrupt, shards: Shards, seed: int
) -> None:
    """The donors have only one language's sounds. These clips have the others'."""
    if (missing := seconds - seconds_in(shards.clips)) <= 0:
        return
    with progress("real voices (s of speech)", round(missing)) as bar:
        for about, samples in unstored(corpora, shards):
            if not _is_clean(samples):
                continue
            analysis = voice.Analysis(samples * voice.SPEECH_RMS / rms(samples))
            if analysis.voiced.sum() < FEWEST_VOICED_FRAMES:
                continue
            pitch_hz = float(np.median(analysis.pitch[analysis.voiced]))
            scale = (DONORS[0].pitch_hz / pitch_hz) ** TRACT_BY_PITCH
            random = np.random.default_rng([seed, int(about.name, 16)])
            arrays = _arrays(samples, analysis, scale, pitch_hz, encode, corrupt, random)
            shards.add(about, **arrays | {"frames": voice.without_pauses(arrays["frames"])})
            bar.update(round(len(samples) / RATE))
            if (missing := missing - len(samples) / RATE) <= 0:
                break
    shards.flush()
