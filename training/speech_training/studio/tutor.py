"""Trains the translator. Real speech is aligned with its words anew at every step."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..course import Course, Losses, find_gradients
from ..optimizer import Soap
from .alignment import align, is_speech
from .readings import Reading
from .translator import Translator

CONTENT_ROWS_A_STEP = 800
INPUT_NOISE = 0.5


def reading_losses(translator: Translator, reading: Reading) -> dict[str, Tensor]:
    """Summed over frames."""
    device = translator.mean.device
    priors, log_odds = translator(torch.from_numpy(reading.content).to(device), INPUT_NOISE)
    error, speech = torch.zeros((), device=device), np.zeros(len(log_odds), bool)
    for script in reading.scripts:
        predicted, wanted = priors[script.donor], script.priors.astype(np.float32)
        places = script.places
        if places is None:
            places = align(predicted.detach().cpu().numpy(), wanted, script.usual_lengths)
        # Distance, unlike its square, is least at one sound and not between two.
        error = error + (predicted - torch.from_numpy(wanted[places]).to(device)).norm(dim=1).sum()
        speech |= is_speech(script.is_sound[places])
    gate = functional.binary_cross_entropy_with_logits(
        log_odds, torch.from_numpy(speech).to(log_odds), reduction="sum"
    )
    return {"prior": 0.1 * error, "speech": 0.2 * gate}


class Tutor:
    def __init__(self, translator: Translator, checkpoint: Path) -> None:
        self.translator = translator
        self.optimizer = Soap([{"params": list(translator.parameters()), "lr": 2e-3}], 0.1)
        self.course = Course(checkpoint, {"translator": translator, "optimizer": self.optimizer})

    def run(self, readings: Sequence[Reading], steps: int, seed: int) -> Iterator[None]:
        """Goes on up to step `steps`, and yields after each checkpoint."""

        def take_step(step: int, random: np.random.Generator) -> Losses:
            each, rows = [], 0
            while rows < CONTENT_ROWS_A_STEP:
                reading = readings[int(random.integers(len(readings)))]
                each.append(reading_losses(self.translator, reading))
                rows += len(reading.content)
            losses = {name: torch.stack([one[name] for one in each]).sum() for name in each[0]}
            losses = {name: total / (2 * rows) for name, total in losses.items()}
            find_gradients(self.optimizer, losses)
            self.optimizer.advance(min((step + 1) / 20, 1, 1.5 * (1 - step / steps)))
            return losses

        return self.course.run(take_step, steps, seed)
