"""Takes noise and babble out before wav2vec2, which learnt from clean speech alone."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..precision import quick_products
from ..timing import FRAME, STEP
from .layers import ConvNext

# A window is so many frames long.
OVERLAP = 3
WINDOW = OVERLAP * FRAME
BINS = WINDOW // 2
WIDTH, BLOCKS = 256, 6
# Under the mean power. Digital silence is taken for this.
FLOOR = 1e-6
# Brings the logs to about unit spread.
LOG_SCALE = 0.4
OPEN_LOG_ODDS = 2
# This share of the input is always kept, so that speech taken for noise is only softer.
KEPT = 0.1


def _basis() -> np.ndarray:
    """Windowed cosines and then sines. Its transpose, overlapped and added, is its inverse."""
    times = np.arange(WINDOW)[:, None] + 0.5
    phases = 2 * np.pi * times * (np.arange(BINS) + 0.5) / WINDOW
    window = np.sin(np.pi * times / WINDOW) * 2 / np.sqrt(WINDOW * OVERLAP)
    return np.hstack([window * np.cos(phases), window * np.sin(phases)]).astype(np.float32)


class Denoiser(nn.Module):
    """A mask for each bin of a whole chunk's spectra. Sounds are (batch, samples)."""

    basis: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("basis", torch.from_numpy(_basis()), persistent=False)
        self.entry, self.usual = nn.Linear(2 * BINS, WIDTH), nn.Linear(BINS, WIDTH)
        self.blocks = nn.Sequential(*(ConvNext(WIDTH, taps=9, ahead=4) for _ in range(BLOCKS)))
        self.norm = nn.LayerNorm(WIDTH)
        # A slope on each bin's own level follows the harmonics, which the trunk is too narrow for.
        self.offsets, self.slopes = nn.Linear(WIDTH, 2 * BINS), nn.Linear(WIDTH, 2 * BINS)
        nn.init.constant_(self.offsets.bias, OPEN_LOG_ODDS)

    def spectra(self, sounds: Tensor) -> Tensor:
        """By sound, frame, part and bin. Two frames make a step."""
        padded = functional.pad(sounds, (STEP, STEP + -sounds.shape[1] % STEP))
        return (padded.unfold(1, WINDOW, FRAME) @ self.basis).unflatten(2, (2, BINS))

    def masked(self, spectra: Tensor) -> Tensor:
        power = spectra.square().mean(dim=2)
        logs = LOG_SCALE * (power / (power.mean(dim=(1, 2), keepdim=True) + 1e-20) + FLOOR).log()
        usual = logs.mean(dim=1, keepdim=True)
        steps = (logs - usual).reshape(len(logs), -1, 2 * BINS)
        hidden = self.norm(self.blocks(self.entry(steps) + self.usual(usual)))
        with quick_products(spectra.device):
            offsets, slopes = self.offsets(hidden), self.slopes(hidden)
        return spectra * (offsets + slopes * steps).sigmoid().view(len(logs), -1, 1, BINS)

    def sounds(self, spectra: Tensor) -> Tensor:
        """They are whole steps long."""
        parts = (spectra.flatten(2) @ self.basis.T).split(FRAME, dim=2)
        return (parts[0][:, 2:] + parts[1][:, 1:-1] + parts[2][:, :-2]).flatten(1)

    def forward(self, sounds: Tensor) -> Tensor:
        masked = self.sounds(self.masked(self.spectra(sounds)))
        return masked[:, : sounds.shape[1]].lerp(sounds, KEPT)
