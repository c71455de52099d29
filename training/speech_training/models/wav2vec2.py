"""A hidden layer of wav2vec2, which knows only English."""

import numpy as np
import torch
from speech_eval.models.runtime import model_folder
from torch import Tensor, nn
from torch.nn import functional
from transformers import Wav2Vec2Model

from ..config import STUDIO_TEACHER
from ..precision import quick_products, uses_bfloat16

MODEL, LAYER = STUDIO_TEACHER
WIDTH = 768


class StridedConvolution(nn.Module):
    """A convolution as one matrix product, which is faster on a CPU and can be quantized."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        self.kernel, self.stride = convolution.kernel_size[0], convolution.stride[0]
        weight = convolution.weight.detach().transpose(1, 2).flatten(1)
        self.product = nn.Linear(weight.shape[1], weight.shape[0], bias=False)
        self.product.weight.data = weight.contiguous()

    def forward(self, frames: Tensor) -> Tensor:
        width = frames.shape[1]
        return self.product(
            frames.flatten().unfold(0, self.kernel * width, self.stride * width).contiguous()
        )


class Wav2Vec2Features(nn.Module):
    def __init__(self, layer: int, device: torch.device) -> None:
        super().__init__()
        # PyTorch's fused attention is slow in bfloat16 on a CPU.
        model = Wav2Vec2Model.from_pretrained(
            model_folder(MODEL), mask_time_prob=0, attn_implementation="eager"
        )
        layers = model.feature_extractor.conv_layers
        self.convolutions = nn.ModuleList(StridedConvolution(layer.conv) for layer in layers)
        self.first_norm = layers[0].layer_norm
        self.projection, self.encoder = model.feature_projection, model.encoder
        self.encoder.layers = self.encoder.layers[:layer]
        nn.utils.parametrize.remove_parametrizations(self.encoder.pos_conv_embed.conv, "weight")
        if uses_bfloat16(device):
            for part in (*self.convolutions[1:].modules(), *self.encoder.layers.modules()):
                if isinstance(part, nn.Linear):
                    part.bfloat16()
        self.device = device
        self.to(device).eval()

    def _front(self, samples: Tensor) -> Tensor:
        first, *later = self.convolutions
        windows = samples.unfold(0, first.kernel, first.stride)
        # The first layer is linear, so its group norm follows from the windows' covariance.
        windows = windows - windows.mean(dim=0)
        weight, norm = first.product.weight, self.first_norm
        # For a low, pure sound, rounding can take a variance below zero.
        variance = (weight @ (windows.T @ windows / len(windows)) * weight).sum(dim=1).abs()
        weight = weight * (norm.weight * (variance + norm.eps).rsqrt())[:, None]
        pieces = []
        # A second at a time stays in the processor's cache. A frame reads 79 windows, 64 apart.
        for start in range(0, len(windows) - 78, 50 * 64):
            piece = windows[start : start + 49 * 64 + 79]
            frames = functional.gelu(functional.linear(piece, weight, norm.bias))
            with quick_products(self.device):
                for convolution in later:
                    frames = functional.gelu(convolution(frames))
            pieces.append(frames.float())
        return torch.cat(pieces)

    @torch.no_grad()
    def forward(self, samples: np.ndarray) -> np.ndarray:
        """One row for each 20 ms; row `n` is centred on sample `320 n + 200`."""
        signal = torch.from_numpy(samples).float().to(self.device)
        frames = self._front((signal - signal.mean()) / (signal.std() + 1e-6))
        hidden = self.projection(frames[None])[0]
        hidden = self.encoder.layer_norm(hidden + self.encoder.pos_conv_embed(hidden))
        with quick_products(self.device):
            for layer in self.encoder.layers:
                hidden = layer(hidden)[0]
        return hidden[0].half().cpu().numpy()
