"""Whisper's encoder, on clips of any length: a teacher's features, and what losses hear."""

import copy
import functools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from speech_eval.models.runtime import model_folder
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperModel

from ..data.features import band_levels, power_spectra
from ..precision import quick_products
from ..timing import FRAME, WINDOW

# The levels that it tells apart, in log10 of power.
RANGE = 8
HEAD_WIDTH = 64
TINY = "openai/whisper-tiny"
WIDTHS = {TINY: 384, "openai/whisper-base": 512, "openai/whisper-small": 768}
# By model and layer, the perceptron's neurons that turn one step in fifty into a register (Darcet
# et al., 2024), whose huge values hide its sound. They are ten times as active there as elsewhere.
REGISTER_NEURONS = {
    ("openai/whisper-base", 4): [
        104, 177, 244, 247, 250, 280, 295, 425, 439, 499, 559, 729, 831, 901, 984, 1054, 1143,
        1179, 1378, 1398, 1411, 1434, 1447, 1481, 1578, 1603, 1629, 1654, 1933, 1941,
    ],
}  # fmt: skip


@functools.cache
def whisper(name: str, device: torch.device) -> nn.Module:
    # Loading draws random numbers, and a resumed run must draw the same ones.
    with torch.random.fork_rng():
        model = WhisperModel.from_pretrained(model_folder(name))
    return model.to(device).eval().requires_grad_(False)


def through_layer(layer: nn.Module, frames: Tensor) -> Tensor:
    attention, normed = layer.self_attn, layer.self_attn_layer_norm(frames)
    parts = (attention.q_proj, attention.k_proj, attention.v_proj)
    by_head = (part(normed).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2) for part in parts)
    attended = functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)
    frames = frames + attention.out_proj(attended)
    return frames + layer.fc2(functional.gelu(layer.fc1(layer.final_layer_norm(frames))))


def layers_of(
    encoder: nn.Module,
    levels: Tensor,
    floor: Tensor | float,
    numbers: Sequence[int],
    through: Callable[[nn.Module, Tensor], Tensor] = through_layer,
) -> list[Tensor]:
    """These layers' outputs, each step normalized. The encoder's own `forward` insists on 30 s."""
    mels, outputs = (levels.clamp(min=floor) / 4 + 1).mT, []
    with quick_products(levels.device):
        frames = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).mT
        frames = frames.contiguous().float() + encoder.embed_positions.weight[: frames.shape[1]]
        for number, layer in enumerate(encoder.layers[: max(numbers)], 1):
            frames = through(layer, frames)
            if number in numbers:
                outputs.append(functional.layer_norm(frames, frames.shape[2:]))
    return outputs


def levels_of(samples: Tensor) -> tuple[Tensor, Tensor]:
    """With each signal's floor. Whisper's row `n` will be centred on sample `320 n + 200`."""
    signals = samples * (0.5 / (samples.abs().amax(dim=1, keepdim=True) + 1e-9))
    levels = band_levels(power_spectra(signals[:, WINDOW % FRAME :])[:, 1:-1]).clamp(min=-10)
    return levels, levels.amax(dim=(1, 2), keepdim=True) - RANGE


class WhisperFeatures:
    def __init__(self, name: str, layer: int, device: torch.device, registers: bool = True) -> None:
        self.encoder, self.layer, self.device = whisper(name, device).encoder, layer, device
        if not registers:
            self.encoder = copy.deepcopy(self.encoder)
            self.encoder.layers[layer - 1].fc2.weight[:, REGISTER_NEURONS[name, layer]] = 0

    @torch.no_grad()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """One row for each 20 ms; row `n` is centred on sample `320 n + 200`."""
        levels, floor = levels_of(torch.from_numpy(samples).float().to(self.device)[None])
        return layers_of(self.encoder, levels, floor, [self.layer])[0][0].half().cpu().numpy()
