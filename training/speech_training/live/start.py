"""A live model's first weights: Whisper's encoder, with distances in place of positions."""

import torch
from torch import Tensor

from ..errors import TrainingError
from ..models import whisper
from ..models.encoder import ContentEncoder

LAYER_PARTS = {
    "attention_norm": "self_attn_layer_norm",
    "perceptron_norm": "final_layer_norm",
    "merge": "self_attn.out_proj",
    "perceptron.widen": "fc1",
    "perceptron.narrow": "fc2",
}
# Positions in the middle of a clip are the most usual.
FIRST_POSITION = 300


def _renamed(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    weights = {}
    for kind in ("weight", "bias"):
        for ours, name in (("first", "conv1"), ("second", "conv2"), ("norm", "layer_norm")):
            tensor = theirs[f"{name}.{kind}"]
            weights[f"{ours}.{kind}"] = tensor.mT.flatten(1) if tensor.ndim == 3 else tensor
        for layer in (f"layers.{number}" for number in range(layers)):
            for ours, name in LAYER_PARTS.items():
                weights[f"{layer}.{ours}.{kind}"] = theirs[f"{layer}.{name}.{kind}"]
            # Whisper's keys have no bias.
            absent = torch.zeros_like(theirs[f"{layer}.self_attn.q_proj.{kind}"])
            parts = [theirs.get(f"{layer}.self_attn.{p}_proj.{kind}", absent) for p in "qkv"]
            weights[f"{layer}.query_key_value.{kind}"] = torch.cat(parts)
    return weights


def check_fit(encoder: ContentEncoder, name: str) -> None:
    width, layers = (
        whisper.WIDTHS[name],
        whisper.whisper(name, encoder.offset.device).encoder.layers,
    )
    ours = len(encoder.offset), encoder.layers[0].heads
    if ours != (width, width // whisper.HEAD_WIDTH) or len(encoder.layers) > len(layers):
        raise TrainingError(f"the shape's width, heads or layers do not fit {name}")


@torch.no_grad()
def take_whisper(encoder: ContentEncoder, name: str, mels: Tensor) -> None:
    """`mels` is a batch of speech, on which the sinusoids' effect on attention is measured."""
    theirs = whisper.whisper(name, mels.device).encoder
    encoder.load_state_dict(_renamed(theirs.state_dict(), len(encoder.layers)), strict=False)
    for number, layer in enumerate(encoder.layers, 1):
        layer.perceptron.narrow.weight[:, whisper.REGISTER_NEURONS.get((name, number), [])] = 0
    frames = encoder.front(mels)
    positions = theirs.embed_positions.weight[FIRST_POSITION:][: frames.shape[1]]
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
