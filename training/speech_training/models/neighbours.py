"""Swaps each step's features for the mean of the nearest ones from other speakers."""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

# The pool is kept in 8 bits, with this many levels to a standard deviation.
LEVELS = 20
# Nearness is judged on this many main axes.
KEY_SIZE = 192
# A mean lies nearer to the centre than its parts.
GAIN = 1.3


def main_axes(rows: Tensor, count: int) -> Tensor:
    return torch.linalg.eigh((rows.T @ rows).double())[1].flip(1)[:, :count].float()


class Neighbours(nn.Module):
    pool: Tensor

    def __init__(self, steps: int, size: int, count: int, kept_share: float) -> None:
        super().__init__()
        self.count, self.kept_share = count, kept_share
        self.register_buffer("pool", torch.zeros(steps, size, dtype=torch.int8))

    def fill(self, rows: Tensor) -> None:
        chosen = rows[torch.randperm(max(len(rows), len(self.pool)))[: len(self.pool)] % len(rows)]
        self.pool.copy_((LEVELS * chosen).round().clamp(-127, 127))

    @cached_property
    def _index(self) -> tuple[Tensor, Tensor, Tensor]:
        values = self.pool / LEVELS
        axes = main_axes(values, KEY_SIZE)
        return axes, functional.normalize(values @ axes, dim=1).T.contiguous(), values

    def forward(self, centred: Tensor) -> Tensor:
        axes, keys, values = self._index
        queries = (centred.flatten(0, -2) @ axes).split(256)
        nearest = torch.cat([(part @ keys).topk(self.count, sorted=False)[1] for part in queries])
        means = functional.embedding_bag(nearest, values, mode="mean").view_as(centred)
        return (GAIN * means).lerp(centred, self.kept_share)


class NeighboursOnAxes(Neighbours):
    """It keeps only the main axes, which makes a large pool small enough for a pack."""

    axes: Tensor

    def __init__(self, steps: int, size: int, axes: int, count: int, kept_share: float) -> None:
        super().__init__(steps, axes, count, kept_share)
        self.register_buffer("axes", torch.zeros(size, axes))

    def fill(self, rows: Tensor) -> None:
        axes = main_axes(rows, self.axes.shape[1])
        self.axes.copy_(axes / (rows @ axes).std())
        super().fill(rows @ self.axes)

    def forward(self, centred: Tensor) -> Tensor:
        return super().forward(centred @ self.axes)
