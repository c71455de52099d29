"""Tells lifelike envelopes from generated ones.

It sees only patches of about 200 ms. With more in view, it tells them apart by what is said.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from ..data import voice_frames as voice
from ..precision import quick_products
from .generator import USUAL_LEVEL

# Frames for each verdict.
STRIDE = 4
# Under this noise, what nobody could hear gives no frame away.
BLUR = 0.03
DETAIL_GAIN = 8


def _layer(inputs: int, outputs: int, size: tuple[int, int], stride: tuple[int, int]) -> nn.Module:
    """Spectral normalization (Miyato et al., 2018) bounds its slope, as a gradient penalty does."""
    return spectral_norm(nn.Conv2d(inputs, outputs, size, stride, (size[0] // 2, size[1] // 2)))


class Discriminator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.entry = _layer(3, width, (3, 5), (1, 2))
        self.place = nn.Parameter(torch.zeros(width, 1, voice.ENVELOPE_POINTS // 2))
        self.layers = nn.Sequential(
            nn.LeakyReLU(0.2),
            _layer(width, 2 * width, (5, 3), (2, 2)),
            nn.LeakyReLU(0.2),
            _layer(2 * width, 2 * width, (5, 3), (2, 2)),
            nn.LeakyReLU(0.2),
            _layer(2 * width, 1, (1, 1), (1, 1)),
        )

    def forward(self, frames: Tensor) -> Tensor:
        """Gives each patch's log odds of being real."""
        envelope = frames[..., voice.ENVELOPE].clamp(min=0)
        envelope = envelope + BLUR * torch.randn_like(envelope)
        peaks = envelope - functional.avg_pool1d(envelope, 7, 1, 3, count_include_pad=False)
        change = envelope.diff(dim=1, prepend=envelope[:, :1])
        views = envelope - USUAL_LEVEL, DETAIL_GAIN * peaks, DETAIL_GAIN * change
        with quick_products(frames.device):
            entered = self.entry(torch.stack(views, dim=3).permute(0, 3, 1, 2))
            verdicts = self.layers(entered + self.place.to(entered)).float()
        return verdicts[:, 0]
