"""Finds speech among other sounds, and tells English from other languages."""

from torch import Tensor, nn

from .layers import ConvNext

WIDTH = 64


class Detector(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.entry = nn.Linear(size, WIDTH)
        self.blocks = nn.Sequential(*(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(2)))
        self.norm = nn.LayerNorm(WIDTH)
        self.exit = nn.Linear(WIDTH, 2)

    def forward(self, standardized: Tensor) -> Tensor:
        """Each step's log odds of speech, and of English. The second are meant to be averaged."""
        return self.exit(self.norm(self.blocks(self.entry(standardized))))
