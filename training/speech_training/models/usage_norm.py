"""A running normalization of how often each class of sound is used.

A speaker also shows in which versions of a sound they choose. A class that has had more than its
usual share is handicapped, which moves its steps toward the classes beside it.
"""

import torch
from torch import Tensor

from ..config import ClassNormSettings
from .class_norm import ClassNorm

# In log odds. It keeps a long sound from being pushed into another.
MOST_HANDICAP = 5.0
# Softer classes overlap more, so a step has neighbours to move toward.
SHARPNESS = 0.5


class UsageNorm(ClassNorm):
    usual_shares: Tensor

    def __init__(self, settings: ClassNormSettings, size: int) -> None:
        super().__init__(settings, size)
        self.register_buffer("usual_shares", torch.zeros(len(self.usual)))

    def fit_usage(self, rows: Tensor, speech: Tensor) -> None:
        """`rows` are many speakers' steps, and `speech` their chances of being speech."""
        self.fit(rows)
        self.keys, self.biases = SHARPNESS * self.keys, SHARPNESS * self.biases
        self.usual_shares = (self.shares(rows) * speech).sum(dim=0) / speech.sum()

    def forward(self, steps: Tensor, speech: Tensor, blend: Tensor | None = None) -> Tensor:
        handicaps, taken = steps.new_zeros(len(steps), len(self.usual)), []
        for scores, chance in zip(self.scores(steps).unbind(1), speech.unbind(1), strict=True):
            taken.append(shares := self.shares_of(scores - handicaps))
            handicaps = handicaps + chance * self.rates * (shares - self.usual_shares)
            handicaps = handicaps.clamp(-MOST_HANDICAP, MOST_HANDICAP)
        return steps + speech * ((torch.stack(taken, dim=1) - self.shares(steps)) @ self.usual)
