"""The one part of the studio pack that is trained: from content to the donors' priors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .. import content
from ..donors import DONORS
from ..layers import ConvNext
from ..teacher import WIDTH, Teacher
from .reciter import PRIOR_WIDTH

FURTHER_BLOCKS = 2
# For each 10 ms: each donor's prior, and the log odds of speech.
FRAME_VALUES = len(DONORS) * PRIOR_WIDTH + 1


class Translator(nn.Module):
    """It starts from the teacher's trunk, which already ignores who is speaking."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, teacher: Teacher) -> None:
        super().__init__()
        self.register_buffer("mean", teacher.mean.clone())
        self.register_buffer("deviation", teacher.deviation.clone())
        self.entry = nn.Linear(content.WIDTH, WIDTH)
        taught = teacher.trunk[1:-1]
        self.blocks = nn.Sequential(
            *(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(len(taught) + FURTHER_BLOCKS))
        )
        self.norm = nn.LayerNorm(WIDTH)
        self.exit = nn.Linear(WIDTH, 2 * FRAME_VALUES)
        for ours, theirs in zip([self.entry, *self.blocks], teacher.trunk[:-1], strict=False):
            ours.load_state_dict(theirs.state_dict())

    def forward(self, contents: Tensor, noise: float = 0) -> tuple[Tensor, Tensor]:
        """For one clip: priors by donor and frame, and each frame's log odds of speech."""
        heard = (contents.float() - self.mean) / self.deviation
        hidden = self.blocks(self.entry(heard + noise * torch.randn_like(heard))[None])[0]
        frames = self.exit(self.norm(hidden)).reshape(-1, FRAME_VALUES)
        return frames[:, :-1].unflatten(1, (len(DONORS), -1)).transpose(0, 1), frames[:, -1]

    @torch.no_grad()
    def sharpen(self, contrast: float, means: Tensor) -> None:
        """Moves priors away from their mean: a doubtful one lies too near it to be clear."""
        gains = torch.tensor([contrast] * (FRAME_VALUES - 1) + [1]).repeat(2)
        self.exit.weight *= gains[:, None]
        self.exit.bias += (gains - 1) * (
            self.exit.bias - functional.pad(means.flatten(), (0, 1)).repeat(2)
        )
