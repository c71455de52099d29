"""Whisper's encoder, on clips of any length: a teacher's features, and what losses hear."""

import copy
import functools

import numpy as np
import torch
from speech_eval.models.runtime import model_folder
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperModel

from ..data.features import mel_filters, power_spectra
from ..precision import quick_products, uses_bfloat16
from ..timing import FRAME, WINDOW

# The levels that it tells apart, in log10 of power.
RANGE = 8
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
    # PyTorch's fused attention is slow in bfloat16 on a CPU.
    attention = "eager" if uses_bfloat16(device) else "sdpa"
    # Loading draws random numbers, and a resumed run must draw the same ones.
    with torch.random.fork_rng():
        model = WhisperModel.from_pretrained(model_folder(name), attn_implementation=attention)
    return model.to(device).eval().requires_grad_(False)


def encode(encoder: nn.Module, levels: Tensor, floor: Tensor, layers: int | None = None) -> Tensor:
    """The encoder's own `forward` insists on 30 s. This also leaves out its last norm."""
    mels = (levels.maximum(floor) / 4 + 1).mT
    with quick_products(levels.device):
        frames = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).mT
        frames = frames.contiguous() + encoder.embed_positions.weight[: frames.shape[1]]
        for layer in encoder.layers[:layers]:
            frames = layer(frames, None, None)[0]
    return frames.float()


class WhisperFeatures:
    def __init__(self, name: str, layer: int, device: torch.device, registers: bool = True) -> None:
        self.encoder, self.layer, self.device = whisper(name, device).encoder, layer, device
        if not registers:
            self.encoder = copy.deepcopy(self.encoder)
            self.encoder.layers[layer - 1].fc2.weight[:, REGISTER_NEURONS[name, layer]] = 0

    @torch.no_grad()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """One row for each 20 ms; row `n` is centred on sample `320 n + 200`."""
        signal = torch.from_numpy(samples * (0.5 / (np.abs(samples).max() + 1e-9))).float()
        power = power_spectra(signal[WINDOW % FRAME :])[1:-1]
        levels = (power @ mel_filters() + 1e-10).log10()[None].to(self.device)
        frames = encode(self.encoder, levels, levels.max() - RANGE, self.layer)[0]
        return functional.layer_norm(frames, frames.shape[1:]).half().cpu().numpy()
