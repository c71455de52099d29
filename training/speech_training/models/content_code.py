"""The live models' bottleneck. English passes as phonemes, and other languages as sounds.

Two people who say the same phonemes get the same code, which hides far more than a learnt code
does. But English's phonemes would lose the words of other languages.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..config import Shape
from ..data.phonemes import ROW_SIZES
from .running_norm import running_mean

# The evidence for English adds up over about so much speech.
LANGUAGE_STEPS = 256
# Makes a second or two of clear evidence decisive.
LANGUAGE_GAIN = 8.0


@dataclass
class Parts:
    scores: Tensor  # Log odds for each column of `ROW_SIZES`.
    detail: Tensor  # The Gaussian code's mean: what English needs beside its phonemes.
    sounds: Tensor  # The same for other languages, where it is all that there is.
    english_log_odds: Tensor


class ContentCode(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.scores = nn.Linear(shape.width, sum(ROW_SIZES))
        self.embedding = nn.Linear(sum(ROW_SIZES), shape.bottleneck)
        self.detail = nn.Linear(shape.width, shape.bottleneck)
        self.sounds = nn.Linear(shape.width, shape.bottleneck)
        self.evidence = nn.Linear(shape.width, 1)
        nn.init.normal_(self.embedding.weight, std=0.4)
        nn.init.zeros_(self.evidence.weight)

    def forward(self, hidden: Tensor, normed: Tensor, speech: Tensor) -> Parts:
        """The language shows in what lasts, so it is judged before the instance norm."""
        log_odds = LANGUAGE_GAIN * running_mean(self.evidence(hidden), speech / LANGUAGE_STEPS)
        return Parts(self.scores(normed), self.detail(normed), self.sounds(normed), log_odds)

    def english(self, parts: Parts, detail: Tensor | float, sharpness: float = 1) -> Tensor:
        chances = [one.softmax(dim=2) for one in (sharpness * parts.scores).split(ROW_SIZES, dim=2)]
        return self.embedding(torch.cat(chances, dim=2)) + detail * parts.detail
