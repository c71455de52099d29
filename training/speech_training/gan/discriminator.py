"""Tells the donors' real frames from generated ones, and says which donor they are."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .. import voice_frames as voice
from ..donors import DONORS
from ..layers import ConvNext
from ..objective import speech_in
from ..voice_losses import traits

CEPSTRA = 40
TRAITS = CEPSTRA + voice.APERIODICITY_POINTS + 1
# WORLD's own jitter is in every real frame. Under this noise, it gives no frame away.
BLUR = 0.3


class Discriminator(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, real: Tensor, width: int) -> None:
        super().__init__()
        spoken = traits(real[None], CEPSTRA)[0][speech_in(real[None]).flatten() > 0]
        self.register_buffer("mean", spoken.mean(dim=0))
        self.register_buffer("deviation", spoken.std(dim=0) + 0.02)
        self.entry = nn.Linear(2 * TRAITS, width)
        self.blocks = nn.Sequential(*(ConvNext(width, taps, taps // 2) for taps in (5, 9, 17)))
        self.exit = nn.Linear(width, 1 + len(DONORS))

    def standardized(self, frames: Tensor) -> Tensor:
        """In units of real speech's spread, where a dull formant is as plain as a wrong level."""
        return (traits(frames, CEPSTRA) - self.mean) / self.deviation

    def forward(self, frames: Tensor, is_voiced: Tensor) -> tuple[Tensor, Tensor]:
        """Gives each step's realness, and its log odds for each donor."""
        cepstra, source = self.standardized(frames).split([CEPSTRA, TRAITS - CEPSTRA], dim=2)
        cepstra = cepstra + BLUR * torch.randn_like(cepstra)
        source = (source + BLUR / 4 * torch.randn_like(source)) * is_voiced
        pairs = torch.cat([cepstra, source], dim=2).reshape(len(frames), -1, 2 * TRAITS)
        verdicts = self.exit(self.blocks(functional.gelu(self.entry(pairs))))
        return verdicts[..., :1], verdicts[..., 1:]
