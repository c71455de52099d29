"""The adversarial model's generator, which gives back the detail that the decoder averaged away.

It slides along the envelope, so that what it learns of one formant holds for all.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import Shape
from ..data import voice_frames as voice
from .student import CODE_SIZE

POINTS = voice.ENVELOPE_POINTS
# A patch is a step's two frames and these before them, over this many points to each side.
PAST_FRAMES, REACH = 6, 3
PATCH = (PAST_FRAMES + 2) * (2 * REACH + 1)
# The second layer also sees the patches this far below and above.
NEIGHBOUR = 4
# Detail is small beside the level, and would be learnt slowly at its own scale.
DETAIL_GAIN, USUAL_LEVEL = 3.0, 2.0
# Repeats the first and last points.
EXTENSION = np.eye(POINTS, dtype="f")[:, np.arange(-REACH, POINTS + REACH).clip(0, POINTS - 1)]


class Generator(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.decoder_width // 8
        self.condition = nn.Linear(shape.bottleneck + shape.decoder_width + CODE_SIZE, width)
        self.place = nn.Parameter(torch.zeros(POINTS, width))
        self.first, self.second = nn.Linear(PATCH + 1, width), nn.Linear(3 * width, width)
        self.exit = nn.Linear(width, 2)
        self.register_buffer("extension", torch.from_numpy(EXTENSION), persistent=False)
        for weight in (self.condition.weight, *self.exit.parameters()):
            nn.init.zeros_(weight)

    def forward(self, plain: Tensor, given: Tensor, speech: Tensor) -> Tensor:
        """Adds a residual to `plain`. Outside speech it is zero, so that silence stays silent.

        `given` is each step's content, the decoder's last layer and the voice's code.
        """
        extended = plain[..., voice.ENVELOPE] @ self.extension
        windows = functional.pad(extended, (0, 0, PAST_FRAMES, 0)).unfold(1, PAST_FRAMES + 2, 2)
        patches = torch.cat([windows[:, :, at : at + POINTS] for at in range(2 * REACH + 1)], dim=3)
        level = patches.mean(dim=3, keepdim=True)
        seen = torch.cat([(patches - level) * DETAIL_GAIN, level - USUAL_LEVEL], dim=3)
        hidden = functional.gelu(self.first(seen) + self.place + self.condition(given)[:, :, None])
        padded = functional.pad(hidden, (0, 0, NEIGHBOUR, NEIGHBOUR))
        around = torch.cat([padded[:, :, :POINTS], hidden, padded[:, :, -POINTS:]], dim=3)
        residual = self.exit(hidden + functional.gelu(self.second(around))).mT * speech[..., None]
        return plain + functional.pad(residual.flatten(1, 2), (0, voice.SIZE - POINTS))
