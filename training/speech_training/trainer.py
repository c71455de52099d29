"""Takes one stage's steps. Each is seeded by its number, so a resumed run is the same run."""

import copy
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from speech_eval.cache import seed_of
from torch import Tensor

from .config import Source, Stage
from .data.batches import Batch, Batches
from .errors import TrainingError
from .losses.base import Example, Resources
from .losses.objective import Objective
from .losses.targets import Target, anchored_target
from .models.prediction import Model, Perturb, unperturbed
from .models.student import Student
from .optimizer import Soap, clip_gradients, weights_of
from .start import lies_under

AVERAGE_RATE = 0.015
PRETRAINED_RATE, NEW_RATE, BIAS_RATE = 5e-4, 1.5e-3, 1e-2
SAMPLE_STEPS = 10
NORM_RAMP_STEPS = 150


def _rate_of(name: str, weight: Tensor) -> float:
    if name.endswith("distance_bias"):
        return BIAS_RATE
    is_pretrained = name.startswith("encoder.") and weight.ndim == 2 and "filter" not in name
    return PRETRAINED_RATE if is_pretrained else NEW_RATE


def _frozen(model: Model) -> Model:
    return copy.deepcopy(model).eval().requires_grad_(False)


def check_trained_parts(stage: Stage, model: Model) -> None:
    names = [name for name, _ in model.named_parameters()]
    for part in stage.trains:
        if not any(lies_under(name, [part]) for name in names):
            raise TrainingError(f"stage {stage.name} trains {part}, which the model does not have")


class Trainer:
    def __init__(
        self,
        start: Model,
        anchor: Model | None,
        stage: Stage,
        batches: Batches,
        taught: Callable[[Source, Batch], Target],
        resources: Resources,
    ) -> None:
        self.stage, self.batches, self.seed = stage, batches, resources.config.seed
        # A running average of the weights is better than any one step's.
        self.model, self.average = copy.deepcopy(start).train(not stage.trains), _frozen(start)
        self.anchor, self.taught = _frozen(anchor) if anchor else torch.nn.Identity(), taught
        with torch.no_grad():
            drawn = (batch for n in range(SAMPLE_STEPS) for batch in self._draw(-1 - n))
            samples = [self._example(self.average, batch) for batch in drawn]
        self.objective = Objective(stage, resources, samples)
        groups = {PRETRAINED_RATE: [], NEW_RATE: self.objective.heads(), BIAS_RATE: []}
        for name, weight in self.model.named_parameters():
            if weight.requires_grad_(
                not stage.trains or lies_under(name, stage.trains)
            ).requires_grad:
                groups[_rate_of(name, weight)].append(weight)
        self.optimizer = Soap([{"params": g, "lr": r} for r, g in groups.items()], 0.05)
        self.steps_taken = 0

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "anchor", "objective", "optimizer")}

    def state(self) -> dict[str, Any]:
        """All but the average, which is the run's model."""
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return parts | {"steps_taken": self.steps_taken}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps_taken = state["steps_taken"]

    def _draw(self, step: int) -> list[Batch]:
        torch.manual_seed(seed := seed_of(self.seed, self.stage.name, step))
        return self.batches.draw(step, np.random.default_rng(seed))

    def target_of(self, batch: Batch) -> Target:
        source = self.stage.source_for(batch.clips[0].about.language)
        return (
            anchored_target(self.anchor, batch)
            if source == "anchor"
            else self.taught(source, batch)
        )

    def _example(self, model: Model, batch: Batch, perturb: Perturb = unperturbed) -> Example:
        return Example(model, batch, model.predict(batch, perturb), lambda: self.target_of(batch))

    def take_step(self, step: int) -> dict[str, float]:
        if isinstance(self.model, Student):
            strength = self.model.norm_strength
            strength += (1 if self.stage.instance_norm else -1) / NORM_RAMP_STEPS
            strength.clamp_(0, 1)
        batches, losses = self._draw(step), Counter[str]()
        length = sum(batch.is_taught.numel() for batch in batches)
        self.optimizer.zero_grad()
        for place, batch in enumerate(batches):
            example = self._example(self.model, batch, self.objective.perturb(step))
            terms = self.objective(example, step, place, len(batches))
            share = batch.is_taught.numel() / length
            if terms and (total := share * sum(terms.values())).requires_grad:
                total.backward(inputs=weights_of(self.optimizer))
            losses.update({name: share * term.item() for name, term in terms.items()})
        clip_gradients(self.optimizer)
        self.optimizer.advance(self.stage.rate_scale(step, step - self.steps_taken))
        self.steps_taken += 1
        averaged, rate = self.average.state_dict(), max(AVERAGE_RATE, min(1, 10 / self.steps_taken))
        for name, weight in self.model.state_dict().items():
            averaged[name].lerp_(weight, rate)
        return dict(losses)
