"""What the adversarial model adds to the student, and its step as an ONNX graph."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from .. import graph, voice_frames
from ..layers import ConvNext, Perceptron
from ..onnx_writer import Writer
from ..student import CODE_SIZE, Shape, Student

ATTRIBUTES = ("speaker", "gender", "accent")
# The 40 ms that it may take beyond the VAE all go to one more encoder layer, for the words' sake.
FURTHER_AHEAD = 2
GENERATOR_TAPS = 7
# What its manifest has of its own. The generator restores most of what the VAE's rendering has to.
FIELDS = {"attributes": list(ATTRIBUTES), "rendering": {"contrast": 0.1, "intonation": 1.0}}


def _silence(*layers: nn.Linear) -> None:
    for weight in (weight for layer in layers for weight in layer.parameters()):
        nn.init.zeros_(weight)


class Generator(nn.Module):
    """Gives back the detail that the decoder averaged away."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = 3 * shape.decoder_width // 4
        self.entry = nn.Linear(shape.bottleneck + shape.decoder_width + CODE_SIZE, width)
        self.blocks = nn.Sequential(
            *(ConvNext(width, GENERATOR_TAPS, ahead=0) for _ in range(shape.decoder_blocks))
        )
        self.norm = nn.LayerNorm(width)
        self.exit = nn.Linear(width, 2 * voice_frames.SIZE)
        _silence(self.exit)

    def forward(self, content: Tensor, decoded: Tensor, code: Tensor, speech: Tensor) -> Tensor:
        """The residual. Outside speech it is zero, so that silence stays silent."""
        given = torch.cat([content, decoded, code[:, None].expand(-1, content.shape[1], -1)], dim=2)
        residual = self.exit(self.norm(self.blocks(self.entry(given)))) * speech
        return residual.reshape(len(content), -1, voice_frames.SIZE)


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
        _silence(*(eraser.narrow for eraser in self.erasers.values()))
        self.generator = Generator(shape)

    @classmethod
    def grown_from(cls, vae: Student) -> "GanStudent":
        """It starts by saying just what the VAE says, later."""
        lookaheads = (*vae.shape.lookaheads, FURTHER_AHEAD)
        student = cls(replace(vae.shape, lookaheads=lookaheads))
        student.load_state_dict(vae.state_dict(), strict=False)
        added = student.encoder.layers[-1]
        added.load_state_dict(vae.encoder.layers[-1].state_dict())
        _silence(added.merge, added.perceptron.narrow)
        nn.init.zeros_(added.filter.weight)
        return student

    def freeze_trunk(self) -> None:
        """Leaves the added layer and the decoder to learn."""
        self.encoder.requires_grad_(False)
        for part in (self.encoder.layers[-1], self.encoder.norm):
            part.requires_grad_(True)

    def content_without(self, attribute: str, normed: Tensor) -> Tensor:
        return self.bottleneck(normed) + self.erasers[attribute](normed)

    def speak(self, mels: Tensor, code: Tensor, attribute: str) -> Tensor:
        encoding = self.encode(mels)
        content = self.content_without(attribute, encoding.normed)
        decoded = self.decode(content, code, encoding.speech)
        residual = self.generator(content, decoded, code, encoding.speech)
        return self.decoder.frames(decoded) + residual


def write_step(op: Writer, student: GanStudent) -> None:
    step = graph.Step(op, student)
    choice = op.input("attribute", 1, len(ATTRIBUTES))
    changes = [graph.perceptron(op, student.erasers[name], step.normed) for name in ATTRIBUTES]
    content = op("Add", step.content, op("MatMul", choice, op("Concat", *changes, axis=0)))
    decoded, generator = step.decode(content), student.generator
    row = op.linear(generator.entry, op("Concat", content, decoded, step.code, axis=1))
    for block in generator.blocks:
        row = graph.conv_next(op, block, row)
    residual = op.linear(generator.exit, graph.layer_norm(op, generator.norm, row))
    plain = op.linear(student.decoder.exit, decoded)
    step.finish(op("Add", plain, op("Mul", residual, step.speech)))
