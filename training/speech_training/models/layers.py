"""Parts that the teacher and the student share. Sequences are (batch, time, channels)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..precision import quick_products

RIDGE = 0.01


class TimeFilter(nn.Module):
    """A convolution of each channel by itself, with `ahead` of its taps in the future."""

    def __init__(self, width: int, taps: int, ahead: int = 0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(taps, width))
        self.padding = (0, 0, taps - 1 - ahead, ahead)

    def forward(self, frames: Tensor) -> Tensor:
        # As a channels-last image, the sequence needs no copy.
        image = functional.pad(frames, self.padding)[:, None].permute(0, 3, 1, 2)
        kernel = self.weight.T[:, None, None]
        with quick_products(frames.device, is_wanted=False):
            filtered = functional.conv2d(image.float(), kernel, groups=frames.shape[2])
        return filtered[:, :, 0].transpose(1, 2)


class Perceptron(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, frames: Tensor) -> Tensor:
        return self.narrow(functional.gelu(self.widen(frames)))


class ConvNext(nn.Module):
    def __init__(self, width: int, taps: int, ahead: int) -> None:
        super().__init__()
        self.filter = TimeFilter(width, taps, ahead)
        self.norm = nn.LayerNorm(width)
        self.perceptron = Perceptron(width, 3 * width)
        with torch.no_grad():
            self.filter.weight.normal_(std=0.3)[taps - 1 - ahead] += 0.5
            self.perceptron.narrow.weight.mul_(0.5)

    def forward(self, frames: Tensor) -> Tensor:
        normed = self.norm(self.filter(frames))
        with quick_products(frames.device):
            return frames + self.perceptron(normed)


@torch.no_grad()
def fitted_linear(inputs: Tensor, targets: Tensor) -> nn.Linear:
    """By ridge regression on the rows."""
    rows = functional.pad(inputs, (0, 1), value=1).double()
    ridge = RIDGE * len(rows) * torch.eye(rows.shape[1], device=rows.device)
    solution = torch.linalg.solve(rows.T @ rows + ridge, rows.T @ targets.double()).float()
    layer = nn.Linear(inputs.shape[1], targets.shape[1], device=inputs.device)
    layer.weight.copy_(solution[:-1].T)
    layer.bias.copy_(solution[-1])
    return layer
