"""What the adversarial model adds to the student, and its step as an ONNX graph."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from .. import graph, voice_frames
from ..layers import Perceptron
from ..onnx_writer import Writer
from ..student import Shape, Student
from .generator import Generator

ATTRIBUTES = ("speaker", "gender", "accent")
# The 40 ms that it may take beyond the VAE all go to one more encoder layer, for the words' sake.
FURTHER_AHEAD = 2
# The generator restores some of what the VAE's rendering has to.
CONTRAST, INTONATION, VOICING = 0.4, 1.2, (-1.5, 3.5)
RENDERING = {"contrast": CONTRAST, "intonation": INTONATION, "expansion": 0, "voicing": VOICING}
FIELDS = {"attributes": list(ATTRIBUTES), "rendering": RENDERING}


def silence(*layers: nn.Linear) -> None:
    for weight in (weight for layer in layers for weight in layer.parameters()):
        nn.init.zeros_(weight)


class GanStudent(Student):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        # Each attribute's own part of the content encoder, which alone meets its adversary.
        self.erasers = nn.ModuleDict(
            {
                name: Perceptron(shape.width, shape.width // 4, shape.bottleneck)
                for name in ATTRIBUTES
            }
        )
        silence(*(eraser.narrow for eraser in self.erasers.values()))
        self.generator = Generator(shape)

    @classmethod
    def grown_from(cls, vae: Student) -> "GanStudent":
        """It starts by saying just what the VAE says, later."""
        lookaheads = (*vae.shape.lookaheads, FURTHER_AHEAD)
        student = cls(replace(vae.shape, lookaheads=lookaheads))
        student.load_state_dict(vae.state_dict(), strict=False)
        added = student.encoder.layers[-1]
        added.load_state_dict(vae.encoder.layers[-1].state_dict())
        silence(added.merge, added.perceptron.narrow)
        nn.init.zeros_(added.filter.weight)
        return student

    def freeze_trunk(self) -> None:
        """Leaves the added layer and the decoder to learn."""
        self.encoder.requires_grad_(False)
        for part in (self.encoder.layers[-1], self.encoder.norm):
            part.requires_grad_(True)

    def content_without(self, attribute: str, normed: Tensor) -> Tensor:
        return self.bottleneck(normed) + self.erasers[attribute](normed)

    def decoded(self, content: Tensor, code: Tensor, speech: Tensor) -> tuple[Tensor, Tensor]:
        """Stage one's frames, and what else the generator is given."""
        hidden, codes = self.decode(content, code, speech), code[:, None]
        given = torch.cat([content, hidden, codes.expand(-1, content.shape[1], -1)], dim=2)
        return self.decoder.frames(hidden), given

    def speak(self, mels: Tensor, code: Tensor, attribute: str) -> Tensor:
        encoding = self.encode(mels)
        content = self.content_without(attribute, encoding.normed)
        return self.generator(*self.decoded(content, code, encoding.speech), encoding.speech)


def write_step(op: Writer, student: GanStudent) -> None:
    step = graph.Step(op, student)
    choice = op.input("attribute", 1, len(ATTRIBUTES))
    changes = [graph.perceptron(op, student.erasers[name], step.normed) for name in ATTRIBUTES]
    content = op("Add", step.content, op("MatMul", choice, op("Concat", *changes, axis=0)))
    hidden = step.decode(content)
    plain = op("Reshape", op.linear(student.decoder.exit, hidden), [2, voice_frames.SIZE])
    given = op("Concat", content, hidden, step.code, axis=1)
    step.finish(student.generator.write(op, plain, given, step.speech))
