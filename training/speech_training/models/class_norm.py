"""A running normalization for each class of sound.

A speaker shows in how their version of each sound lies off its usual place. The delta rule (Widrow
and Hoff, 1960) learns those offsets as a stream goes on, and they are taken off.
"""

import torch
from torch import Tensor, nn

from ..config import ClassNormSettings

BLOCK_STEPS = 128
CLUSTERING_ROUNDS = 12
# The softmax's temperature, as a share of the mean squared distance to the nearest centre.
SOFTNESS = 0.2
RIDGE = 0.1
# Smaller shares become zero, since subnormal numbers are slow on some processors.
LEAST_SHARE = 1e-6


def _k_means(rows: Tensor, count: int) -> Tensor:
    centres = rows[torch.linspace(0, len(rows) - 1, count).long()]
    for _ in range(CLUSTERING_ROUNDS):
        nearest = torch.cdist(rows, centres).argmin(dim=1)
        members = nearest.bincount(minlength=count)[:, None]
        sums = torch.zeros_like(centres).index_add(0, nearest, rows)
        centres = torch.where(members > 0, sums / members.clamp(min=1), centres)
    return centres


class ClassNorm(nn.Module):
    """It has several sets of classes: a coarse one learns early, and a fine one learns more.

    A class has a usual place for each donor, so that a voice's blend is not taken for an offset.
    """

    keys: Tensor
    biases: Tensor
    usual: Tensor
    rates: Tensor

    def __init__(self, settings: ClassNormSettings, size: int, donors: int = 1) -> None:
        super().__init__()
        self.settings, self.size, count = settings, size, sum(settings.classes)
        self.register_buffer("keys", torch.zeros(size, count))
        self.register_buffer("biases", torch.zeros(count))
        self.register_buffer("usual", torch.zeros(count, donors * size))
        rates = torch.tensor(settings.rates).repeat_interleave(torch.tensor(settings.classes))
        self.register_buffer("rates", rates.float())

    def scores(self, steps: Tensor) -> Tensor:
        return steps @ self.keys + self.biases

    def shares_of(self, scores: Tensor) -> Tensor:
        sets = scores.split(self.settings.classes, dim=-1)
        return (torch.cat([one.softmax(dim=-1) for one in sets], dim=-1) - LEAST_SHARE).relu()

    def shares(self, steps: Tensor) -> Tensor:
        """How much each step belongs to each class. Each set's shares sum to one."""
        return self.shares_of(self.scores(steps))

    def fit(self, rows: Tensor, blends: Tensor | None = None, weights: Tensor | float = 1) -> None:
        """`rows` are many speakers' steps. `weights` are each value's part in choosing a class."""
        keys, biases, weighed = [], [], rows * weights
        for count in self.settings.classes:
            centres = _k_means(weighed, count)
            distances = torch.cdist(weighed, centres).amin(dim=1)
            temperature = SOFTNESS * distances.square().mean() + 1e-6
            # Relative to the mean's score: large ones would lose their differences to rounding.
            offsets = centres - (mean := weighed.mean(dim=0))
            keys.append(2 * (offsets * weights).T / temperature)
            biases.append(-(offsets * (centres + mean)).sum(dim=1) / temperature)
        self.keys, self.biases = torch.cat(keys, dim=1), torch.cat(biases)
        shares = self.shares(rows).double()
        if blends is not None:
            shares = (shares[:, :, None] * blends[:, None]).flatten(1)
        products = shares.T @ shares + RIDGE * torch.eye(shares.shape[1])
        self.usual = torch.linalg.solve(products, shares.T @ rows.double()).float()
        self.usual = self.usual.reshape(len(self.biases), -1)

    def forward(self, steps: Tensor, speech: Tensor, blend: Tensor | None = None) -> Tensor:
        """Only speech is changed or learnt from, so that no offset makes a sound out of a pause."""
        shares = self.shares(steps)
        usual = shares @ self.usual
        if blend is not None:
            usual = torch.einsum("btdv,bd->btv", usual.unflatten(2, (-1, self.size)), blend)
        offsets, left = steps.new_zeros(len(self.usual), self.size), []
        blocks = (one.split(BLOCK_STEPS, dim=1) for one in (steps - usual, shares * speech))
        for block, own in zip(*blocks, strict=True):
            # Within a block, the rule's steps are one triangular system.
            learning = (own * self.rates).mT
            errors = torch.linalg.solve_triangular(
                own @ learning, block - own @ offsets, upper=False, unitriangular=True
            )
            offsets = offsets + learning @ errors
            left.append(errors)
        return usual + torch.cat(left, dim=1)
