"""The one part of the studio pack that is trained: from content to the donors' priors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.donors import DONORS
from ..data.reciter import PRIOR_WIDTH
from . import wav2vec2
from .layers import ConvNext
from .teacher import WIDTH, Teacher

BLOCKS = 6
# These also hear the whole chunk's mean, and so can allow for the speaker's habits.
INFORMED_BLOCKS = (0, 4)
INPUT_NOISE = 0.5
# For each 10 ms: each donor's prior, and the log odds of speech.
FRAME_VALUES = len(DONORS) * PRIOR_WIDTH + 1


class Translator(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(wav2vec2.WIDTH))
        self.register_buffer("deviation", torch.ones(wav2vec2.WIDTH))
        self.entry = nn.Linear(wav2vec2.WIDTH, WIDTH)
        self.blocks = nn.Sequential(*(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(BLOCKS)))
        self.norm = nn.LayerNorm(WIDTH)
        self.exit = nn.Linear(WIDTH, 2 * FRAME_VALUES)
        self.contexts = nn.ModuleDict({str(n): nn.Linear(WIDTH, WIDTH) for n in INFORMED_BLOCKS})
        for weight in self.contexts.parameters():
            nn.init.zeros_(weight)

    def take_trunk(self, teacher: Teacher) -> None:
        """It already ignores who is speaking. Any further blocks stay as they are."""
        entry, *blocks, _ = teacher.trunk
        for ours, theirs in zip((self.entry, *self.blocks), (entry, *blocks), strict=False):
            ours.load_state_dict(theirs.state_dict())
        self.mean.copy_(teacher.mean)
        self.deviation.copy_(teacher.deviation)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """For one clip: priors by donor and 10 ms, and each 10 ms's log odds of speech."""
        heard = (features[None] - self.mean) / self.deviation
        content = self.entry(heard + INPUT_NOISE * torch.randn_like(heard) * self.training)
        for number, block in enumerate(self.blocks):
            if number in INFORMED_BLOCKS:
                mean = functional.layer_norm(content, (WIDTH,)).mean(dim=1, keepdim=True)
                content = content + self.contexts[str(number)](mean)
            content = block(content)
        values = self.exit(self.norm(content)).reshape(-1, FRAME_VALUES)
        return values[:, :-1].unflatten(1, (len(DONORS), -1)).transpose(0, 1), values[:, -1]

    @torch.no_grad()
    def sharpen(self, contrast: float, means: Tensor) -> None:
        """Moves priors away from their mean: a doubtful one lies too near it to be clear."""
        gains = torch.tensor([contrast] * (FRAME_VALUES - 1) + [1]).repeat(2)
        self.exit.weight *= gains[:, None]
        self.exit.bias += (gains - 1) * (
            self.exit.bias - functional.pad(means.flatten(), (0, 1)).repeat(2)
        )
