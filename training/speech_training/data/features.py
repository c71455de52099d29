"""The student's input: Whisper's log-mels, relative to the recent peak. Rust has the twin."""

import functools
import math

import librosa
import torch
from torch import Tensor
from torch.nn import functional

from ..timing import FRAME, RATE, WINDOW

BANDS = 80
# Levels are log10 of power. The peak falls by 3 dB a second, and spans about -60 to -10 dBFS.
PEAK_FALL = 0.003
LOWEST_PEAK, HIGHEST_PEAK = -3.1, 2.0
# A usual level: from the lowest, a first breath would look as loud as a word.
FIRST_PEAK = 0.5
RANGE = 7.5
OFFSET, SCALE = 5.5, 4.0


@functools.cache
def mel_filters(device: torch.device | str = "cpu") -> Tensor:
    return torch.from_numpy(librosa.filters.mel(sr=RATE, n_fft=WINDOW, n_mels=BANDS)).T.to(device)


def power_of(windows: Tensor) -> Tensor:
    spectra = torch.fft.rfft(windows * torch.hann_window(WINDOW, device=windows.device))
    return spectra.real.square() + spectra.imag.square()


def power_spectra(samples: Tensor) -> Tensor:
    """Frame `n` ends with sample `160 (n + 1)`."""
    return power_of(functional.pad(samples, (WINDOW - FRAME, 0)).unfold(-1, WINDOW, FRAME))


def band_levels(power: Tensor) -> Tensor:
    return (power @ mel_filters(power.device) + 1e-20).log10()


def levels(power: Tensor) -> Tensor:
    return ((power @ mel_filters(power.device)).sum(dim=-1) + 1e-20).log10()


def mixed(mels: Tensor, background: Tensor, decibels: Tensor) -> Tensor:
    """The log-mels of two sounds together, where the second is so much quieter at its peaks."""
    to_log = SCALE * math.log(10)
    return (to_log * mels).logaddexp(to_log * (background - decibels / 10 / SCALE)) / to_log


def log_mels(power: Tensor, first_peak: Tensor | float = FIRST_PEAK) -> Tensor:
    """`first_peak` stands for what came before the spectra."""
    frames = torch.arange(1, power.shape[-2] + 1, dtype=torch.float64, device=power.device)
    fallen, heard = PEAK_FALL * frames, levels(power).clamp(max=HIGHEST_PEAK)
    peaks = (heard + fallen).cummax(dim=-1).values.clamp(min=first_peak) - fallen
    relative = band_levels(power) - peaks.clamp(min=LOWEST_PEAK).float()[..., None]
    return (relative.clamp(min=-RANGE) + OFFSET) / SCALE
