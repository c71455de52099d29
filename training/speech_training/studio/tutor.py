"""Trains the translator. Real speech is aligned with its words anew at every step."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from speech_eval.cache import progress, seed_of
from torch import Tensor
from torch.nn import functional

from ..optimizer import Soap
from ..store import load_checkpoint, restore, save_checkpoint
from .alignment import align, is_speech
from .readings import Reading
from .translator import Translator

CONTENT_ROWS_A_STEP = 800
STEPS_A_CHECKPOINT = 200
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
            places = align(predicted.detach().cpu().numpy(), wanted)
        # Distance, unlike its square, is least at one sound and not between two.
        error = error + (predicted - torch.from_numpy(wanted[places]).to(device)).norm(dim=1).sum()
        speech |= is_speech(script.is_sound[places])
    gate = functional.binary_cross_entropy_with_logits(
        log_odds, torch.from_numpy(speech).to(log_odds), reduction="sum"
    )
    return {"prior": 0.1 * error, "speech": 0.2 * gate}


class Tutor:
    def __init__(self, translator: Translator, checkpoint: Path) -> None:
        self.translator, self.checkpoint = translator, checkpoint
        self.optimizer = Soap([{"params": list(translator.parameters()), "lr": 2e-3}], 0.1)
        self.history: list[dict[str, float]] = []
        if checkpoint.exists():
            saved = load_checkpoint(checkpoint)
            restore(translator, saved["translator"])
            restore(self.optimizer, saved["optimizer"])
            self.history = saved["history"]

    def run(self, readings: Sequence[Reading], steps: int, seed: int) -> Iterator[None]:
        """Goes on up to step `steps`, and yields after each checkpoint."""
        with progress("translator", max(0, steps - len(self.history))) as bar:
            for step in range(len(self.history), steps):
                self._step(readings, seed_of(seed, step))
                self.optimizer.advance(min((step + 1) / 20, 1, 1.5 * (1 - step / steps)))
                bar.update()
                if (step + 1) % STEPS_A_CHECKPOINT == 0 or step + 1 == steps:
                    parts = {"translator": self.translator, "optimizer": self.optimizer}
                    state = {name: part.state_dict() for name, part in parts.items()}
                    save_checkpoint(self.checkpoint, state | {"history": self.history})
                    yield

    def _step(self, readings: Sequence[Reading], seed: int) -> None:
        torch.manual_seed(seed)
        random, rows = np.random.default_rng(seed), 0
        totals: dict[str, float] = {}
        self.optimizer.zero_grad()
        while rows < CONTENT_ROWS_A_STEP:
            reading = readings[random.integers(len(readings))]
            losses = reading_losses(self.translator, reading)
            (torch.stack(list(losses.values())).sum() / (2 * CONTENT_ROWS_A_STEP)).backward()
            totals = {name: totals.get(name, 0) + loss.item() for name, loss in losses.items()}
            rows += len(reading.content)
        torch.nn.utils.clip_grad_norm_(self.translator.parameters(), 1, error_if_nonfinite=True)
        self.history.append({name: total / (2 * rows) for name, total in totals.items()})
