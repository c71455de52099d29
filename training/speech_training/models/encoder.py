"""The live models' content encoder: Whisper's, made causal."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import Shape
from ..data.features import BANDS
from ..precision import quick_products
from .layers import Perceptron, TimeFilter

CONTEXT_STEPS = 32
ENCODER_TAPS = 5


def delayed(frames: Tensor, steps: int) -> Tensor:
    return functional.pad(frames, (0, 0, steps, 0))[:, : frames.shape[1]] if steps else frames


class EncoderLayer(nn.Module):
    """Whisper's layer, with a short memory. It looks ahead by answering `ahead` steps late."""

    def __init__(self, width: int, heads: int, ahead: int) -> None:
        super().__init__()
        self.heads, self.ahead = heads, ahead
        self.attention_norm, self.perceptron_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        # Only distance counts, never position, so a stream can run for ever.
        self.distance_bias = nn.Parameter(torch.zeros(heads, CONTEXT_STEPS))
        self.filter = TimeFilter(width, ENCODER_TAPS)
        self.perceptron = Perceptron(width, 4 * width)
        self.dropout = nn.Dropout(0)

    def _blocks(self, frames: Tensor, past: int) -> Tensor:
        """By head, block, value and step. In blocks, a clip's cost grows only with its length."""
        padded = functional.pad(frames, (0, 0, past, -frames.shape[1] % CONTEXT_STEPS))
        by_head = padded.unflatten(2, (self.heads, -1)).transpose(1, 2)
        return by_head.unfold(2, past + CONTEXT_STEPS, CONTEXT_STEPS)

    def scores(self, normed: Tensor) -> tuple[Tensor, Tensor]:
        """Each block's steps' scores for their context, oldest first, and the values to weigh."""
        query, key, value = self.query_key_value(normed).chunk(3, dim=2)
        query = self._blocks(delayed(query, self.ahead), 0).mT
        key, value = (self._blocks(part, CONTEXT_STEPS - 1) for part in (key, value))
        every = functional.pad((query @ key).flatten(3), (0, CONTEXT_STEPS))
        band = every.unflatten(3, (CONTEXT_STEPS, -1))[..., :CONTEXT_STEPS]
        return band * query.shape[4] ** -0.5, value.mT

    def forward(self, frames: Tensor) -> Tensor:
        normed = self.attention_norm(frames)
        scores, value = self.scores(normed)
        band = (scores + self.distance_bias[:, None, None]).softmax(dim=4)
        weights = functional.pad(band, (0, CONTEXT_STEPS)).flatten(3)[..., :-CONTEXT_STEPS]
        by_head = (weights.unflatten(3, (CONTEXT_STEPS, -1)) @ value).flatten(2, 3)
        attended = by_head[:, :, : frames.shape[1]].transpose(1, 2).flatten(2)
        frames = delayed(frames, self.ahead) + self.dropout(self.merge(attended))
        frames = frames + self.filter(normed)
        return frames + self.dropout(self.perceptron(self.perceptron_norm(frames)))


class ContentEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.first = nn.Linear(3 * BANDS, shape.width)
        self.second = nn.Linear(3 * shape.width, shape.width)
        self.offset = nn.Parameter(torch.zeros(shape.width))
        self.layers = nn.Sequential(
            *(EncoderLayer(shape.width, shape.heads, ahead) for ahead in shape.lookaheads)
        )
        self.norm = nn.LayerNorm(shape.width)

    def front(self, mels: Tensor) -> Tensor:
        """Whisper's two convolutions, made causal."""
        windows = functional.pad(mels, (0, 0, 2, 0)).unfold(1, 3, 1).transpose(2, 3).flatten(2)
        older, newer = functional.gelu(self.first(windows)).unflatten(1, (-1, 2)).unbind(2)
        return functional.gelu(self.second(torch.cat([delayed(newer, 1), older, newer], dim=2)))

    def forward(self, mels: Tensor) -> Tensor:
        with quick_products(mels.device):
            return self.norm(self.layers(self.front(mels) + self.offset))
