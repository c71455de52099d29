"""Losses that hold each of the model's layers to its target's."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import Source
from ..models.layers import fitted_linear
from .base import Example, Loss, Resources, Terms
from .voice import speech_in, trait_losses, voice_loss

# Added noise hides what a pause's features are made of.
PAUSE_WEIGHT = 0.3
# These turn a regression's shares into log odds, and their loss into one of the others' size.
STATE_SHARPNESS, STATE_WEIGHT = 12, 0.4


def _step_weights(example: Example) -> Tensor:
    is_speech = speech_in(example.target.frames)[:, ::2]
    return PAUSE_WEIGHT + (1 - PAUSE_WEIGHT) * is_speech


class Voice(Loss):
    def forward(self, example: Example) -> Terms:
        return {"voice": voice_loss(example.prediction.frames, example.target.frames)}


class Traits(Loss):
    def forward(self, example: Example) -> Terms:
        return trait_losses(example.prediction.frames, example.target.frames)


class Speech(Loss):
    def forward(self, example: Example) -> Terms:
        log_odds, is_speech = example.prediction.frame_log_odds, speech_in(example.target.frames)
        return {"speech": functional.binary_cross_entropy_with_logits(log_odds, is_speech)}


class _Head(nn.Module):
    """Fitted at the start. Left random, it would undo what a trained model knows."""

    spread: Tensor

    def __init__(self, ours: Tensor, theirs: Tensor) -> None:
        super().__init__()
        self.linear: nn.Module = fitted_linear(ours, theirs)
        self.register_buffer("spread", theirs.std(dim=0).mean())

    def forward(self, ours: Tensor, theirs: Tensor) -> Tensor:
        return (self.linear(ours) - theirs).abs() / self.spread


class _StateHead(_Head):
    """For a target that names one state in each step."""

    def forward(self, ours: Tensor, theirs: Tensor) -> Tensor:
        log_chances = (STATE_SHARPNESS * self.linear(ours)).log_softmax(dim=2)
        return -STATE_WEIGHT * (log_chances * theirs).sum(dim=2, keepdim=True)


class _Layer(Loss):
    """Through a linear head for each kind of target."""

    ours: str
    theirs: str

    def __init__(self, resources: Resources, samples: Sequence[Example]) -> None:
        super().__init__(resources, samples)
        rows = defaultdict(list)
        for one in samples:
            is_taught = one.batch.is_taught[..., 0]
            if is_taught.any():  # Noise alone has nothing to fit.
                rows[one.target.source].append([side[is_taught] for side in self._sides(one)])
        self.heads = nn.ModuleDict(
            {
                kind: self._head(kind)(*map(torch.cat, zip(*own, strict=True)))
                for kind, own in rows.items()
            }
        )

    def _head(self, source: Source) -> type[_Head]:
        return _StateHead if (source, self.theirs) == ("phonemes", "features") else _Head

    def _sides(self, example: Example) -> tuple[Tensor, Tensor]:
        return getattr(example.prediction, self.ours), getattr(example.target, self.theirs)

    def forward(self, example: Example) -> Terms:
        if example.target.source not in self.heads:
            return {}
        errors = self.heads[example.target.source](*self._sides(example))
        return {self.theirs: (errors * _step_weights(example) * example.batch.is_taught).mean()}


class Features(_Layer):
    ours, theirs = "encoded", "features"


class Hidden(_Layer):
    ours, theirs = "hidden", "hidden"


class Content(_Layer):
    """With a codebook only the direction counts, and the mean one is the safest guess at a unit."""

    ours, theirs = "content", "content"

    def __init__(self, resources: Resources, samples: Sequence[Example]) -> None:
        super().__init__(resources, samples)
        self.has_units = resources.config.kind != "studio" and resources.config.shape.units > 0
        for kind, head in self.heads.items():
            if self.has_units or kind == "anchor":
                head.linear = nn.Identity()

    def forward(self, example: Example) -> Terms:
        if not self.has_units:
            return super().forward(example)
        cosines = functional.cosine_similarity(*self._sides(example), dim=2)[..., None]
        return {"content": ((1 - cosines) * _step_weights(example)).mean()}
