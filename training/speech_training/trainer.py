"""Trains the student, or as much of it as is not frozen."""

import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from .course import Course, Losses, find_gradients, follow
from .lessons import Lessons
from .objective import Objective
from .optimizer import Soap
from .schedule import Schedule
from .student import Student

AVERAGE_RATE = 0.015
PRETRAINED_RATE, NEW_RATE, BIAS_RATE = 5e-4, 1.5e-3, 1e-2


def _rate_of(name: str, weight: torch.Tensor) -> float:
    if name.endswith("distance_bias"):
        return BIAS_RATE
    is_pretrained = name.startswith("encoder.") and weight.ndim == 2 and "filter" not in name
    return PRETRAINED_RATE if is_pretrained else NEW_RATE


def optimizer_of(*models: torch.nn.Module) -> Soap:
    groups: dict[float, list[torch.Tensor]] = {PRETRAINED_RATE: [], NEW_RATE: [], BIAS_RATE: []}
    for name, weight in (pair for model in models for pair in model.named_parameters()):
        if weight.requires_grad:
            groups[_rate_of(name, weight)].append(weight)
    return Soap([{"params": g, "lr": r} for r, g in groups.items()], weight_decay=0.05)


class Trainer:
    def __init__(self, student: Student, checkpoint: Path, device: torch.device) -> None:
        self.student, self.device = student.to(device), device
        self.objective = Objective(student.shape).to(device)
        self.average = copy.deepcopy(student).eval().requires_grad_(False)
        self.optimizer = optimizer_of(student, self.objective)
        models = {"student": self.student, "average": self.average, "objective": self.objective}
        self.course = Course(checkpoint, models | {"optimizer": self.optimizer})

    def run(self, lessons: Lessons, schedule: Schedule, crops: int, seed: int) -> Iterator[None]:
        """Yields after each checkpoint."""

        def take_step(step: int, random: np.random.Generator) -> Losses:
            batch, weights = lessons.batch(crops, random).to(self.device), schedule.weights(step)
            self.student.norm_strength.fill_(weights.bottleneck)
            losses = self.objective(self.student, lessons.teacher, batch, weights)
            find_gradients(self.optimizer, losses)
            self.optimizer.advance(schedule.rate_scale(step))
            follow(self.average, self.student, step, AVERAGE_RATE)
            return losses

        for _ in self.course.run(take_step, schedule.steps, seed):
            lessons.refresh()
            yield
