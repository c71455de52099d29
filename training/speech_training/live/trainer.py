"""One step of a live model's training."""

from collections import defaultdict
from collections.abc import Callable

import torch
from speech_eval.cache import seed_of
from torch import Tensor, nn

from ..config import LiveStage
from ..models.student import Student
from ..precision import fused
from ..trainer import Trainer
from .humming import Humming
from .objective import Objective

PRETRAINED_RATE, NEW_RATE, BIAS_RATE = 7e-4, 2e-3, 1e-2
WEIGHT_DECAY = 0.08


def _rate_and_decay(name: str, weight: Tensor) -> tuple[float, float]:
    if name.endswith("distance_bias"):
        return BIAS_RATE, 0
    if weight.ndim == 1 or "filter" in name or "embedding" in name:
        return NEW_RATE, 0
    return PRETRAINED_RATE if name.startswith("encoder.") else NEW_RATE, WEIGHT_DECAY


class LiveTrainer(Trainer[Student]):
    def __init__(
        self,
        stage: LiveStage,
        start: Student,
        objective_for: Callable[[Student], Objective | Humming],
        seed: int,
    ) -> None:
        super().__init__(start, stage, seed)
        self.stage: LiveStage = stage
        for layer in self.model.encoder.layers:
            layer.dropout.p = stage.dropout
        for layer in (*self.model.encoder.layers, *self.model.decoder.blocks):
            layer.forward = fused(layer.forward, start.donor_codes.device)
        torch.manual_seed(seed_of(self.seed, stage.name))
        self.objective = objective_for(self.average)
        groups = defaultdict(list, {(NEW_RATE, 0.0): self.objective.heads()})
        for name, weight in self.model.named_parameters():
            groups[_rate_and_decay(name, weight)].append(weight)
        self.rates = [rate for rate, _ in groups]
        self.weights = [weight for group in groups.values() for weight in group]
        settings = [{"params": own, "weight_decay": decay} for (_, decay), own in groups.items()]
        self.optimizer = torch.optim.AdamW(settings, betas=(0.9, 0.98), fused=True)
        self.parts |= {"objective": self.objective, "optimizer": self.optimizer}

    def _learn(self, rate_scale: float) -> dict[str, Tensor]:
        stage = self.stage
        terms = self.objective(self.model)
        self.optimizer.zero_grad()
        total = torch.stack([stage.losses[name] * term for name, term in terms.items()]).sum()
        total.backward(inputs=self.weights)
        nn.utils.clip_grad_norm_(self.weights, 1)
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * rate_scale
        self.optimizer.step()
        return terms
