"""What the adversarial model adds to the student."""

import torch
from torch import Tensor, nn

from ..config import Shape
from ..data.classes import ATTRIBUTES
from .generator import Generator
from .layers import Perceptron
from .student import Student


def silence(*layers: nn.Module) -> None:
    for weight in (weight for layer in layers for weight in layer.parameters()):
        nn.init.zeros_(weight)


class GanStudent(Student):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        # Each attribute's own part of the content encoder, which alone meets its adversary.
        self.erasers = nn.ModuleDict(
            {name: Perceptron(shape.width, shape.width // 8) for name in ATTRIBUTES}
        )
        silence(*(eraser.narrow for eraser in self.erasers.values()))
        self.generator = Generator(shape)

    def erased(self, normed: Tensor, attributes: Tensor) -> Tensor:
        changes = torch.stack([eraser(normed) for eraser in self.erasers.values()], dim=3)
        return normed + (changes * attributes[:, None, None]).sum(dim=3)

    def refined(
        self, frames: Tensor, content: Tensor, hidden: Tensor, blend: Tensor, speech: Tensor
    ) -> Tensor:
        codes = (blend @ self.donor_codes)[:, None].expand(-1, content.shape[1], -1)
        return self.generator(frames, torch.cat([content, hidden, codes], dim=2), speech)
