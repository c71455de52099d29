"""Starts the content encoder from Whisper-tiny's."""

import torch
from safetensors.torch import load_file
from speech_eval.models.runtime import model_folder
from torch import Tensor

from .student import ContentEncoder

MODEL = "openai/whisper-tiny"
LAYER_PARTS = {
    "attention_norm": "self_attn_layer_norm",
    "perceptron_norm": "final_layer_norm",
    "merge": "self_attn.out_proj",
    "perceptron.widen": "fc1",
    "perceptron.narrow": "fc2",
}


def _renamed(whisper: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    weights = {}
    for kind in ("weight", "bias"):
        for ours, theirs in (("first", "conv1"), ("second", "conv2"), ("norm", "layer_norm")):
            tensor = whisper[f"{theirs}.{kind}"]
            weights[f"{ours}.{kind}"] = tensor.mT.flatten(1) if tensor.ndim == 3 else tensor
        for layer in (f"layers.{number}" for number in range(layers)):
            for ours, theirs in LAYER_PARTS.items():
                weights[f"{layer}.{ours}.{kind}"] = whisper[f"{layer}.{theirs}.{kind}"]
            # Whisper's keys have no bias.
            absent = torch.zeros_like(whisper[f"{layer}.self_attn.q_proj.{kind}"])
            parts = [whisper.get(f"{layer}.self_attn.{p}_proj.{kind}", absent) for p in "qkv"]
            weights[f"{layer}.query_key_value.{kind}"] = torch.cat(parts)
    return weights


@torch.no_grad()
def start_from_whisper(encoder: ContentEncoder, mels: Tensor) -> None:
    """`mels` is a batch of speech, on which the sinusoids' effect on attention is measured."""
    stored = load_file(model_folder(MODEL) / "model.safetensors")
    whisper = {name.removeprefix("model.encoder."): w.float() for name, w in stored.items()}
    encoder.load_state_dict(_renamed(whisper, len(encoder.layers)), strict=False)
    frames = encoder.front(mels)
    positions = whisper["embed_positions.weight"][300 : 300 + frames.shape[1]]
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
