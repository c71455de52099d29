"""Statistics that follow a stream."""

import torch
from torch import Tensor, nn

NORM_EPSILON = 1e-2
NORM_BLOCK_STEPS = 128


def running_mean(values: Tensor, rates: Tensor) -> Tensor:
    """From zero, each step goes its rate of the way to its value. In blocks, for long streams."""
    means, last = [], torch.zeros_like(values[:, :1])
    blocks = (one.split(NORM_BLOCK_STEPS, dim=1) for one in (values, rates))
    for block, own in zip(*blocks, strict=True):
        kept = torch.log1p(-own).cumsum(dim=1)
        means.append(((kept - kept.mT).exp().tril() * own.mT) @ block + kept.exp() * last)
        last = means[-1][:, -1:]
    return torch.cat(means, dim=1)


class RunningInstanceNorm(nn.Module):
    """Swaps each channel's recent mean and variance for those of all speakers."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.rate = 1 / steps
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def forward(self, frames: Tensor, speech: Tensor) -> Tensor:
        """Only speech moves the statistics, so a pause of any length leaves them alone."""
        if self.training:
            self._follow_all_speakers(frames.detach(), speech)
        rates = self.rate * speech
        standard = (frames - self.mean) / self.deviation
        centred = standard - running_mean(standard, rates)
        variance = 1 + running_mean(centred.square() - 1, rates)
        return centred / (variance + NORM_EPSILON).sqrt() * self.deviation + self.mean

    def _follow_all_speakers(self, frames: Tensor, speech: Tensor) -> None:
        weights = speech / (speech.sum() + 1e-6)
        self.mean.lerp_((frames * weights).sum(dim=(0, 1)), 0.03)
        variance = ((frames - self.mean).square() * weights).sum(dim=(0, 1))
        self.deviation.lerp_((variance + 1e-6).sqrt(), 0.03)
