"""One step of the adversarial model as an ONNX graph."""

import numpy as np

from ..data import voice_frames as voice
from ..data.classes import ATTRIBUTES
from ..models.gan import GanStudent
from ..models.generator import (
    DETAIL_GAIN,
    EXTENSION,
    NEIGHBOUR,
    PAST_FRAMES,
    PATCH,
    POINTS,
    REACH,
    USUAL_LEVEL,
    Generator,
)
from .live_graph import Step, gelu, perceptron, rows
from .onnx_writer import Writer


def _generator(op: Writer, layers: Generator, plain: str, given: str, speech: str) -> str:
    newest = op("MatMul", rows(op, plain, 0, POINTS, axis=1), EXTENSION)
    past = op.state(PAST_FRAMES, POINTS + 2 * REACH)
    window = op("Concat", past, newest, axis=0)
    op.keep(past, rows(op, window, 2, PAST_FRAMES + 2))
    window = op("Transpose", window, perm=[1, 0])
    shifted = [rows(op, window, at, at + POINTS) for at in range(2 * REACH + 1)]
    patches = op("Concat", *shifted, axis=1)
    level = op("MatMul", patches, np.full((PATCH, 1), 1 / PATCH))
    detail = op("Mul", op("Sub", patches, level), DETAIL_GAIN)
    first = op.linear(layers.first, op("Concat", detail, op("Sub", level, USUAL_LEVEL), axis=1))
    bias = op("Add", layers.place, op.linear(layers.condition, given))
    hidden = gelu(op, op("Add", first, bias))
    edge = np.zeros((NEIGHBOUR, layers.exit.in_features))
    below = op("Concat", edge, rows(op, hidden, 0, POINTS - NEIGHBOUR), axis=0)
    above = op("Concat", rows(op, hidden, NEIGHBOUR, POINTS), edge, axis=0)
    second = gelu(op, op.linear(layers.second, op("Concat", below, hidden, above, axis=1)))
    residual = op("Transpose", op.linear(layers.exit, op("Add", hidden, second)), perm=[1, 0])
    others = np.zeros((2, voice.SIZE - POINTS))
    return op("Add", plain, op("Concat", op("Mul", residual, speech), others, axis=1))


def write_step(op: Writer, student: GanStudent) -> None:
    step = Step(op, student)
    choice = op.input("attribute", 1, len(ATTRIBUTES))
    changes = [perceptron(op, student.erasers[name], step.normed) for name in ATTRIBUTES]
    change = op("MatMul", choice, op("Concat", *changes, axis=0))
    content = step.content(op("Add", step.normed, change))
    hidden = step.decode(content)
    plain = op("Reshape", op.linear(student.decoder.exit, hidden), [2, voice.SIZE])
    given = op("Concat", content, hidden, step.code, axis=1)
    step.finish(_generator(op, student.generator, plain, given, step.speech))
