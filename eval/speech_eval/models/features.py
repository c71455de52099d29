"""Log-mel spectra, and statistics of a clip's spectrum and rhythm."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from scipy import fft, ndimage, signal

from ..audio import RATE, Sound
from ..cache import remember_each
from .pitch import FRAMES_A_SECOND, pitch_tracks

MEL_BANDS = 40


@cache
def _mel_spectrogram() -> torch.nn.Module:
    from torchaudio.transforms import MelSpectrogram

    return MelSpectrogram(RATE, 512, 400, RATE // FRAMES_A_SECOND, n_mels=MEL_BANDS)


def log_mels(sound: Sound) -> np.ndarray:
    """Bands by frames, relative to the clip's mean power, so that gain does not matter."""
    power = _mel_spectrogram()(torch.from_numpy(sound.samples())).numpy()
    return np.log(power / (power.mean() + 1e-12) + 1e-6)


def _spectral_statistics(sound: Sound) -> np.ndarray:
    mels, hertz = log_mels(sound), pitch_tracks([sound])[0]
    cepstra = fft.dct(mels, axis=0, norm="ortho")[1:25]
    loudness = mels.mean(axis=0)
    speech = cepstra[:, loudness >= np.percentile(loudness, 35)]
    voiced = np.log(hertz[hertz > 0]) if (hertz > 0).any() else np.zeros(1)
    pitch = [*np.percentile(voiced, [10, 50, 90]), voiced.std(), (hertz > 0).mean()]
    return np.concatenate([speech.mean(axis=1), speech.std(axis=1), pitch])


def spectral_statistics(sounds: Sequence[Sound]) -> np.ndarray:
    """Means and spreads of 24 cepstral coefficients, and percentiles of log pitch."""
    pitch_tracks(sounds)
    return np.stack(remember_each("cepstra", ("cepstra", 1), sounds, _spectral_statistics))


def _run_lengths(mask: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(np.concatenate([[0], mask, [0]])))
    return edges[1::2] - edges[::2]


def _rhythm_statistics(sound: Sound) -> np.ndarray:
    level = ndimage.gaussian_filter1d(np.log(np.exp(log_mels(sound)).mean(axis=0)), 2)
    loud = level > np.percentile(level, 95) - np.log(10**2.5)  # Within 25 dB of the peaks.
    first, last = np.flatnonzero(loud)[[0, -1]]
    loud, level = loud[first : last + 1], level[first : last + 1]
    voiced = pitch_tracks([sound])[0][first : last + 1] > 0
    syllables = signal.find_peaks(np.where(loud, level, level.min()), prominence=0.5)[0]
    statistics = [loud.mean(), len(syllables) / loud.sum()]
    for lengths in (*map(_run_lengths, (loud, ~loud, voiced, ~voiced)), np.diff(syllables)):
        logs = np.log(lengths) if len(lengths) else np.zeros(1)
        statistics += [len(lengths) / len(loud), logs.mean(), logs.std(), np.median(logs)]
    return np.array(statistics)


def rhythm_statistics(sounds: Sequence[Sound]) -> np.ndarray:
    """How long speech, pauses, voicing and syllables last; nothing of timbre or pitch height."""
    pitch_tracks(sounds)
    return np.stack(remember_each("durations", ("rhythm", 1), sounds, _rhythm_statistics))
