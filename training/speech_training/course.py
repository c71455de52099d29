"""Steps with checkpoints. Each is seeded by its number, so a resumed run is the same run."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speech_eval.cache import progress, seed_of
from torch import Tensor, nn

from .errors import TrainingError
from .store import load_checkpoint, restore, save_checkpoint

STEPS_A_CHECKPOINT = 50

Losses = dict[str, Tensor]
Step = Callable[[int, np.random.Generator], Losses]


class Course:
    def __init__(self, checkpoint: Path, parts: Mapping[str, Any]) -> None:
        """`parts` are the models and optimizers, which are set to the checkpoint's if it exists."""
        self.checkpoint, self.parts = checkpoint, parts
        self.history: list[dict[str, float]] = []
        if checkpoint.exists():
            saved = load_checkpoint(checkpoint)
            self.history = saved["history"]
            for name, part in parts.items():
                restore(part, saved[name])

    def run(self, take_step: Step, steps: int, seed: int) -> Iterator[None]:
        """Goes on up to step `steps`, and yields after each checkpoint."""
        with progress(self.checkpoint.stem, max(0, steps - len(self.history))) as bar:
            for step in range(len(self.history), steps):
                torch.manual_seed(seed_of(seed, step))
                losses = take_step(step, np.random.default_rng(seed_of(seed, step)))
                self.history.append({name: loss.item() for name, loss in losses.items()})
                bar.update()
                if (step + 1) % STEPS_A_CHECKPOINT == 0 or step + 1 == steps:
                    recent = [sum(losses.values()) for losses in self.history[-STEPS_A_CHECKPOINT:]]
                    bar.set_postfix(loss=np.mean(recent), refresh=False)
                    state = {name: part.state_dict() for name, part in self.parts.items()}
                    save_checkpoint(self.checkpoint, state | {"history": self.history})
                    yield


def find_gradients(optimizer: torch.optim.Optimizer, losses: Losses) -> None:
    """Of the losses' sum, and only for what the optimizer trains."""
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    optimizer.zero_grad()
    torch.stack(list(losses.values())).sum().backward(inputs=weights)
    if not nn.utils.clip_grad_norm_(weights, 1).isfinite():
        raise TrainingError("training diverged; the last checkpoint is kept")


def follow(average: nn.Module, model: nn.Module, step: int, least_rate: float) -> None:
    """A running average of the weights is better than any one step's."""
    averaged, rate = average.state_dict(), max(least_rate, min(1, 10 / (step + 1)))
    for name, weight in model.state_dict().items():
        averaged[name].lerp_(weight, rate)
