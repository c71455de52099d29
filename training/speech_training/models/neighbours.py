"""Swaps each step's features for the mean of the nearest ones from other speakers."""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

# The pool is kept in 8 bits, with this many levels to a standard deviation.
LEVELS = 20
# A mean lies nearer to the centre than its parts.
GAIN = 1.3


def main_axes(rows: Tensor, count: int) -> Tensor:
    return torch.linalg.eigh((rows.T @ rows).double())[1].flip(1)[:, :count].float()


def nearest(rows: Tensor, keys: Tensor, count: int) -> Tensor:
    """By cosine. The columns of `keys` have unit length."""
    return torch.cat([(part @ keys).topk(count, sorted=False)[1] for part in rows.split(1024)])


class Neighbours(nn.Module):
    """It keeps only the main axes, which makes a large pool small enough for a pack."""

    pool: Tensor
    axes: Tensor

    def __init__(self, steps: int, size: int, axes: int, count: int) -> None:
        super().__init__()
        self.count = count
        self.register_buffer("pool", torch.zeros(steps, axes, dtype=torch.int8))
        self.register_buffer("axes", torch.zeros(size, axes))

    def fill(self, rows: Tensor) -> None:
        axes = main_axes(rows, self.axes.shape[1])
        axes /= (rows @ axes).std()
        chosen = rows[torch.randperm(max(len(rows), len(self.pool)))[: len(self.pool)] % len(rows)]
        self.hold(chosen @ axes, axes)

    def hold(self, pool: Tensor, axes: Tensor) -> None:
        self.axes.copy_(axes)
        self.pool.copy_((LEVELS * pool).round().clamp(-127, 127))

    @cached_property
    def _index(self) -> tuple[Tensor, Tensor]:
        values = self.pool / LEVELS
        return functional.normalize(values, dim=1).T.contiguous(), values

    def forward(self, centred: Tensor) -> Tensor:
        (keys, values), steps = self._index, centred @ self.axes
        found = nearest(steps.flatten(0, -2), keys, self.count)
        return GAIN * functional.embedding_bag(found, values, mode="mean").view_as(steps)
