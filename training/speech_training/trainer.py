"""Takes one stage's steps. Each is seeded by its number, so a resumed run is the same run."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import torch
from speech_eval.cache import seed_of
from torch import Tensor, nn

from .config import Stage

AVERAGE_RATE = 0.01

Model = TypeVar("Model", bound=nn.Module)


class Trainer(ABC, Generic[Model]):
    def __init__(self, start: Model, stage: Stage, seed: int) -> None:
        self.stage, self.seed, self.steps_taken = stage, seed, 0
        self.model = copy.deepcopy(start).train().requires_grad_()
        # A running average of the weights is better than any one step's.
        self.average = copy.deepcopy(start).eval().requires_grad_(False)
        self.pairs = [list(one.state_dict().values()) for one in (self.average, self.model)]
        # All that a checkpoint keeps but the average, which is the run's model.
        self.parts: dict[str, Any] = {"model": self.model}

    @abstractmethod
    def _learn(self, rate_scale: float) -> dict[str, Tensor]:
        """Changes the model once, and gives its losses."""

    def take_step(self, step: int) -> dict[str, Tensor]:
        """The losses stay on the device, so that nothing waits for it."""
        torch.manual_seed(seed_of(self.seed, self.stage.name, step))
        losses = self._learn(self.stage.rate_scale(step, step - self.steps_taken))
        self.steps_taken += 1
        torch._foreach_lerp_(*self.pairs, max(AVERAGE_RATE, min(1, 10 / self.steps_taken)))
        return {name: loss.detach() for name, loss in losses.items()}

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self.parts.items()}
        return parts | {"steps_taken": self.steps_taken}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        self.steps_taken = state["steps_taken"]
