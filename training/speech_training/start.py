"""A model's first weights. Whatever does not fit is an error, unless the config names it."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from safetensors.torch import load_file
from speech_eval.models.runtime import model_folder
from torch import Tensor
from torch.nn import functional

from .config import Average, Start
from .data.batches import Batch
from .errors import TrainingError
from .losses.targets import teacher_target
from .models import whisper
from .models.gan import silence
from .models.layers import fitted_linear
from .models.prediction import Model
from .models.student import CONTEXT_STEPS, ENCODER_TAPS, ContentEncoder, Student
from .models.teacher import Teacher

Weights = Mapping[str, Tensor]
WHISPER_LAYERS, WHISPER_HEADS = 4, 6
LAYER_PARTS = {
    "attention_norm": "self_attn_layer_norm",
    "perceptron_norm": "final_layer_norm",
    "merge": "self_attn.out_proj",
    "perceptron.widen": "fc1",
    "perceptron.narrow": "fc2",
}


def lies_under(name: str, parts: Iterable[str]) -> bool:
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


def take_weights(model: Model, weights: Weights, start: Start) -> None:
    ours = {n: w for n, w in model.state_dict().items() if not lies_under(n, start.fresh)}
    theirs = {n: w for n, w in weights.items() if not lies_under(n, start.fresh + start.dropped)}
    for name in sorted(ours.keys() | theirs.keys()):
        if name not in theirs:
            fault = f"has no {name}: name it under start.fresh"
        elif name not in ours:
            fault = f"has {name}, and this shape does not: name it under start.dropped"
        elif ours[name].shape != theirs[name].shape:
            fault = f"has {name} of {list(theirs[name].shape)}, not {list(ours[name].shape)}"
        else:
            continue
        raise TrainingError(f"the shape cannot take its starting weights: {start.weights} {fault}")
    model.load_state_dict(theirs, strict=False)
    if isinstance(model, Student):
        _pass_through_fresh_layers(model.encoder, start.fresh)


def averaged(weights: Weights, others: Iterable[tuple[Average, Weights]]) -> Weights:
    """Models that were tuned from one model can be averaged (Wortsman et al., 2022)."""
    moved = dict(weights)
    for average, theirs in others:
        for name, weight in weights.items():
            if lies_under(name, average.except_for):
                continue
            if name not in theirs or theirs[name].shape != weight.shape:
                raise TrainingError(f"start.averages: {average.weights} has another shape")
            moved[name] = moved[name] + average.share * (theirs[name] - weight)
    return moved


def _pass_through_fresh_layers(encoder: ContentEncoder, fresh: Sequence[str]) -> None:
    """An added layer starts by changing nothing."""
    for number, layer in enumerate(encoder.layers):
        if number and f"encoder.layers.{number}" in fresh:
            layer.load_state_dict(encoder.layers[number - 1].state_dict())
            silence(layer.merge, layer.perceptron.narrow, layer.filter)


def _whisper_encoder() -> dict[str, Tensor]:
    stored = load_file(model_folder(whisper.TINY) / "model.safetensors")
    return {name.removeprefix("model.encoder."): w.float() for name, w in stored.items()}


def whisper_weights() -> Weights:
    theirs, width = _whisper_encoder(), whisper.WIDTHS[whisper.TINY]
    weights = {"offset": torch.zeros(width)}
    for kind in ("weight", "bias"):
        for ours, name in (("first", "conv1"), ("second", "conv2"), ("norm", "layer_norm")):
            tensor = theirs[f"{name}.{kind}"]
            weights[f"{ours}.{kind}"] = tensor.mT.flatten(1) if tensor.ndim == 3 else tensor
        for layer in (f"layers.{number}" for number in range(WHISPER_LAYERS)):
            for ours, name in LAYER_PARTS.items():
                weights[f"{layer}.{ours}.{kind}"] = theirs[f"{layer}.{name}.{kind}"]
            # Whisper's keys have no bias.
            absent = torch.zeros_like(theirs[f"{layer}.self_attn.q_proj.{kind}"])
            parts = [theirs.get(f"{layer}.self_attn.{p}_proj.{kind}", absent) for p in "qkv"]
            weights[f"{layer}.query_key_value.{kind}"] = torch.cat(parts)
            weights[f"{layer}.distance_bias"] = torch.zeros(WHISPER_HEADS, CONTEXT_STEPS)
            weights[f"{layer}.filter.weight"] = torch.zeros(ENCODER_TAPS, width)
    return {f"encoder.{name}": weight for name, weight in weights.items()}


@torch.no_grad()
def replace_whispers_positions(encoder: ContentEncoder, mels: Tensor) -> None:
    """`mels` is a batch of speech, on which the sinusoids' effect on attention is measured."""
    frames = encoder.front(mels)
    positions = _whisper_encoder()["embed_positions.weight"][300 : 300 + frames.shape[1]].to(mels)
    encoder.offset.copy_(positions.mean(dim=0))
    placed, unplaced = frames + positions, frames + encoder.offset
    for layer in encoder.layers:
        with_places, without = (
            layer.scores(layer.attention_norm(given))[0][:, :, 1:].mean(dim=(0, 2, 3))
            for given in (placed, unplaced)
        )
        placed = layer(placed)
        bias = with_places - without
        layer.distance_bias.copy_(bias - bias.mean(dim=1, keepdim=True))
        unplaced = layer(unplaced)


def teacher_weights(teacher: Teacher) -> Weights:
    """For the translator. The teacher's trunk already ignores who is speaking."""
    entry, *blocks, _ = teacher.trunk
    parts = {"entry": entry} | {f"blocks.{number}": block for number, block in enumerate(blocks)}
    weights = {f"{at}.{n}": w for at, part in parts.items() for n, w in part.state_dict().items()}
    return weights | {"mean": teacher.mean, "deviation": teacher.deviation}


@torch.no_grad()
def take_decoder(student: Student, other: Student, clips: Sequence[Tensor]) -> None:
    """Fits the bottleneck on log-mels, so the decoder gets about what its own encoder gave it."""
    ours, theirs = (
        torch.cat([model.eval().encode(mels).normed[0] for mels in clips])
        for model in (student, other)
    )
    student.bottleneck = fitted_linear(ours, other.bottleneck(theirs))
    student.decoder, student.donor_codes = other.decoder, other.donor_codes


@torch.no_grad()
def take_codebook(
    student: Student, teacher: Teacher, batches: Iterable[Batch], before: Weights
) -> None:
    """Fits the layers on each side of it, so the decoder is given about what it was `before`."""
    assert student.codebook and teacher.codebook
    student.codebook.load_state_dict(teacher.codebook.state_dict())
    rows = [(student.eval().predict(b).normed, teacher_target(teacher, b).content) for b in batches]
    normed, content = (torch.cat(part).flatten(0, 1) for part in zip(*rows, strict=True))
    wanted = student.codebook.scale * functional.normalize(content, dim=1)
    student.bottleneck = fitted_linear(normed, wanted)
    if "decoder.entry.weight" in before:
        entered = normed
        for layer in ("bottleneck", "decoder.entry"):
            weight, bias = (before[f"{layer}.{part}"].to(normed) for part in ("weight", "bias"))
            entered = functional.linear(entered, weight, bias)
        student.decoder.entry = fitted_linear(student.codebook(student.bottleneck(normed)), entered)
