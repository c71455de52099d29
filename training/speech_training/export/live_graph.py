"""One 20 ms step of the student as an ONNX graph, with all that it remembers as explicit state."""

from collections.abc import Sequence

from torch import nn

from ..data import voice_frames
from ..data.donors import DONORS
from ..data.features import BANDS
from ..data.phonemes import ROW_SIZES
from ..models.class_norm import LEAST_SHARE, ClassNorm
from ..models.code_norms import CodeNorms
from ..models.content_code import LANGUAGE_GAIN, LANGUAGE_STEPS
from ..models.encoder import CONTEXT_STEPS, ContentEncoder, EncoderLayer
from ..models.layers import ConvNext, Perceptron, TimeFilter
from ..models.running_norm import NORM_EPSILON, RunningInstanceNorm
from ..models.student import CODE_SIZE, Decoder, Student
from ..models.usage_norm import MOST_HANDICAP, UsageNorm
from .onnx_writer import Writer


def rows(op: Writer, value: str, start: int, end: int, axis: int = 0) -> str:
    return op("Slice", value, [start], [end], [axis])


def _split(op: Writer, row: str, count: int, width: int) -> list[str]:
    return op.several(count, "Split", row, [width] * count, axis=1)


def gelu(op: Writer, value: str) -> str:
    # Spelled out as the back ends recognize it: the operator itself needs a newer opset.
    gate = op("Add", op("Erf", op("Div", value, 2**0.5)), 1.0)
    return op("Mul", op("Mul", value, gate), 0.5)


def layer_norm(op: Writer, norm: nn.LayerNorm, row: str) -> str:
    return op("LayerNormalization", row, norm.weight, norm.bias, epsilon=norm.eps)


def perceptron(op: Writer, layers: Perceptron, row: str) -> str:
    return op.linear(layers.narrow, gelu(op, op.linear(layers.widen, row)))


def _recent(op: Writer, newest: str, *shape: int) -> str:
    """The last `shape[-2]` rows, oldest first."""
    state, axis = op.state(*shape), len(shape) - 2
    return op.keep(state, op("Concat", rows(op, state, 1, shape[-2], axis), newest, axis=axis))


def _delayed(op: Writer, row: str, width: int) -> str:
    state = op.state(1, width)
    op.keep(state, row)
    return state


def _time_filter(op: Writer, layer: TimeFilter, row: str) -> str:
    weighted = op("Mul", _recent(op, row, *layer.weight.shape), layer.weight)
    return op("MatMul", [[1.0] * len(layer.weight)], weighted)


def _encoder_layer(op: Writer, layer: EncoderLayer, row: str) -> str:
    width = layer.merge.in_features
    heads, head_width = layer.heads, width // layer.heads
    normed = layer_norm(op, layer.attention_norm, row)
    query, key, value = _split(op, op.linear(layer.query_key_value, normed), 3, width)
    for _ in range(layer.ahead):
        row, query = _delayed(op, row, width), _delayed(op, query, width)
    keys, values = (
        _recent(op, op("Reshape", part, [heads, 1, head_width]), heads, CONTEXT_STEPS, head_width)
        for part in (key, value)
    )
    query = op("Reshape", op("Mul", query, head_width**-0.5), [heads, 1, head_width])
    scores = op("MatMul", query, op("Transpose", keys, perm=[0, 2, 1]))
    scores = op("Add", scores, op("Unsqueeze", layer.distance_bias, [1]))
    attended = op("Reshape", op("MatMul", op("Softmax", scores), values), [1, width])
    row = op("Add", row, op.linear(layer.merge, attended))
    row = op("Add", row, _time_filter(op, layer.filter, normed))
    normed = layer_norm(op, layer.perceptron_norm, row)
    return op("Add", row, perceptron(op, layer.perceptron, normed))


def _encoder(op: Writer, encoder: ContentEncoder, mels: str) -> str:
    width = encoder.second.out_features
    earlier = op.state(2, BANDS)
    four = op("Concat", earlier, op.keep(earlier, mels), axis=0)
    windows = [op("Reshape", rows(op, four, at, at + 3), [1, 3 * BANDS]) for at in (0, 1)]
    older, newer = (gelu(op, op.linear(encoder.first, window)) for window in windows)
    three = op("Concat", _delayed(op, newer, width), older, newer, axis=1)
    row = op("Add", gelu(op, op.linear(encoder.second, three)), encoder.offset)
    for layer in encoder.layers:
        row = _encoder_layer(op, layer, row)
    return layer_norm(op, encoder.norm, row)


def _running_mean(op: Writer, value: str, rate: str, width: int) -> str:
    state = op.state(1, width)
    op.speaker_states.add(state)
    return op.keep(state, op("Add", state, op("Mul", rate, op("Sub", value, state))))


def _instance_norm(op: Writer, norm: RunningInstanceNorm, row: str, rate: str) -> str:
    standard, width = op("Div", op("Sub", row, norm.mean), norm.deviation), len(norm.mean)
    centred = op("Sub", standard, _running_mean(op, standard, rate, width))
    excess = _running_mean(op, op("Sub", op("Mul", centred, centred), 1.0), rate, width)
    normed = op("Div", centred, op("Sqrt", op("Add", excess, 1 + NORM_EPSILON)))
    return op("Add", op("Mul", normed, norm.deviation), norm.mean)


def _scores(op: Writer, norm: ClassNorm, row: str) -> str:
    return op("Add", op("MatMul", row, norm.keys), norm.biases)


def _shares(op: Writer, sizes: Sequence[int], scores: str) -> str:
    sets = [op("Softmax", one) for one in op.several(len(sizes), "Split", scores, sizes, axis=1)]
    return op("Relu", op("Sub", op("Concat", *sets, axis=1), LEAST_SHARE))


def _usage_norm(op: Writer, norm: UsageNorm, row: str, speech: str) -> str:
    scores, handicaps = _scores(op, norm, row), op.state(1, len(norm.usual))
    op.speaker_states.add(handicaps)
    taken = _shares(op, norm.settings.classes, op("Sub", scores, handicaps))
    excess = op("Mul", op("Mul", op("Sub", taken, norm.usual_shares), norm.rates), speech)
    grown = op("Add", handicaps, excess)
    # The built-in back end has no Clip.
    over, under = op("Sub", grown, MOST_HANDICAP), op("Sub", -MOST_HANDICAP, grown)
    op.keep(handicaps, op("Add", op("Sub", grown, op("Relu", over)), op("Relu", under)))
    shift = op("MatMul", op("Sub", taken, _shares(op, norm.settings.classes, scores)), norm.usual)
    return op("Add", row, op("Mul", shift, speech))


def _class_norm(op: Writer, norm: ClassNorm, row: str, speech: str, blend: str = "") -> str:
    shares, count = _shares(op, norm.settings.classes, _scores(op, norm, row)), len(norm.usual)
    usual, offsets = op("MatMul", shares, norm.usual), op.state(count, norm.size)
    if blend:
        usual = op("MatMul", blend, op("Reshape", usual, [len(DONORS), norm.size]))
    op.speaker_states.add(offsets)
    shares = op("Mul", shares, speech)
    normed = op("Sub", row, op("MatMul", shares, offsets))
    learning = op("Reshape", op("Mul", shares, norm.rates), [count, 1])
    op.keep(offsets, op("Add", offsets, op("Mul", learning, op("Sub", normed, usual))))
    return normed


def _code_norms(op: Writer, norms: CodeNorms, row: str, speech: str) -> str:
    if norms.content:
        row = _class_norm(op, norms.content, row, speech)
    return _usage_norm(op, norms.usage, row, speech) if norms.usage else row


def _conv_next(op: Writer, block: ConvNext, row: str) -> str:
    normed = layer_norm(op, block.norm, _time_filter(op, block.filter, row))
    return op("Add", row, perceptron(op, block.perceptron, normed))


def _decoder(op: Writer, decoder: Decoder, content: str, code: str, rate: str) -> str:
    style = op.linear(decoder.style, code)
    scale, shift, last_scale, last_shift = _split(op, style, 4, decoder.entry.out_features)
    row = _instance_norm(op, decoder.instance_norm, op.linear(decoder.entry, content), rate)
    row = op("Add", op("Mul", row, scale), shift)
    for block in decoder.blocks:
        row = _conv_next(op, block, row)
    return op("Add", op("Mul", layer_norm(op, decoder.norm, row), last_scale), last_shift)


class Step:
    """The encoder's values, to which a model adds its own before it decodes them."""

    def __init__(self, op: Writer, student: Student) -> None:
        self.op, self.student = op, student
        mels, self.code = op.input("mels", 2, BANDS), op.input("code", 1, CODE_SIZE)
        hidden, content = _encoder(op, student.encoder, mels), student.content
        self.speech = op("Sigmoid", op.linear(student.speech, hidden))
        self.rate = op("Mul", self.speech, student.instance_norm.rate)
        self.normed = _instance_norm(op, student.instance_norm, hidden, self.rate)
        rate = op("Mul", self.speech, 1 / LANGUAGE_STEPS)
        evidence = _running_mean(op, op.linear(content.evidence, hidden), rate, 1)
        log_odds = op("Add", op("Mul", evidence, LANGUAGE_GAIN), float(student.code.english_odds))
        self.is_english = op("Sigmoid", log_odds)

    def content(self, normed: str) -> str:
        op, student = self.op, self.student
        layers, code = student.content, student.code
        scores = op("Mul", op.linear(layers.scores, normed), float(code.sharpness))
        phonemes = op.linear(layers.embedding, _shares(op, ROW_SIZES, scores))
        english = op(
            "Add", phonemes, op("Mul", op.linear(layers.detail, normed), float(code.detail))
        )
        english_speech = op("Mul", self.speech, self.is_english)
        english = _code_norms(op, student.english_norms, english, english_speech)
        sounds = op.linear(layers.sounds, normed)
        sounds = _code_norms(op, student.sounds_norms, sounds, self.speech)
        return op("Add", sounds, op("Mul", self.is_english, op("Sub", english, sounds)))

    def decode(self, content: str) -> str:
        return _decoder(self.op, self.student.decoder, content, self.code, self.rate)

    def finish(self, frames: str) -> None:
        op, shape = self.op, [2, voice_frames.SIZE]
        if norm := self.student.frame_norm:
            blend = op("MatMul", self.code, self.student.donor_codes.detach().pinverse().numpy())
            row = op("Reshape", frames, [1, norm.size])
            frames = _class_norm(op, norm, row, self.speech, blend)
        op.output("frames", op("Reshape", frames, shape), *shape)
        op.output("speech", self.speech, 1, 1)


def write_step(op: Writer, student: Student) -> None:
    step = Step(op, student)
    step.finish(op.linear(student.decoder.exit, step.decode(step.content(step.normed))))
