"""Stage two: the generator learns a residual that makes the decoder's frames pass for real."""

import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .. import voice_frames as voice
from ..course import Course, Losses, find_gradients, follow
from ..donors import DONORS, tapes
from ..objective import draw_blends, speech_in
from .discriminator import STRIDE, Discriminator
from .encodings import Encodings
from .model import ATTRIBUTES, GanStudent

RATE, BETAS, AVERAGE_RATE = 1.5e-3, (0.5, 0.99), 0.01
LABEL_WEIGHT = 0.05


def _mean(values: Tensor, is_speech: Tensor) -> Tensor:
    weights = is_speech[:, ::STRIDE]
    return (values.mean(dim=2, keepdim=True) * weights).sum() / (weights.sum() + 1)


def _label_loss(log_odds: Tensor, blend: Tensor, is_speech: Tensor) -> Tensor:
    return LABEL_WEIGHT * _mean(-log_odds.log_softmax(dim=2) * blend[:, None], is_speech)


class Refinement:
    def __init__(
        self, student: GanStudent, encodings: Encodings, donors: Path, checkpoint: Path
    ) -> None:
        self.student, self.encodings, self.device = student, encodings, student.donor_codes.device
        self.tapes = [tape.float().to(self.device) for tape in tapes(donors, "frames")]
        # The student's own generator is the running average of the one that trains.
        self.generator = copy.deepcopy(student.generator).requires_grad_()
        self.discriminator = Discriminator(student.shape.decoder_width // 16).to(self.device)
        self.generating, self.judging = (
            torch.optim.AdamW(part.parameters(), RATE, BETAS)
            for part in (self.generator, self.discriminator)
        )
        models = {"average": student.generator, "generator": self.generator}
        models |= {"discriminator": self.discriminator}
        optimizers = {"generating": self.generating, "judging": self.judging}
        self.course = Course(checkpoint, models | optimizers)

    def run(self, steps: int, restraint: float, crops: int, seed: int) -> Iterator[None]:
        """Yields after each checkpoint."""

        def take_step(step: int, random: np.random.Generator) -> Losses:
            chosen = random.integers(len(self.encodings.normed), size=crops)
            batch, blend = self.encodings.at(chosen, self.device), draw_blends(crops, self.device)
            plain, frames = self._speak(batch, blend, ATTRIBUTES[step % len(ATTRIBUTES)])
            is_speech = speech_in(plain)
            judging = self._train_discriminator(frames.detach(), is_speech, random)
            realness, log_odds = self.discriminator(frames)
            losses = {
                "realness": _mean(functional.softplus(-realness), is_speech),
                "label": _label_loss(log_odds, blend, is_speech),
                # Squared, so that detail is nearly free and another sound is dear.
                "departure": restraint * (frames - plain)[..., voice.ENVELOPE].square().mean(),
            }
            find_gradients(self.generating, losses)
            self.generating.step()
            follow(self.student.generator, self.generator, step, AVERAGE_RATE)
            return losses | judging

        return self.course.run(take_step, steps, seed)

    def _speak(self, batch: Encodings, blend: Tensor, attribute: str) -> tuple[Tensor, Tensor]:
        """Stage one's frames, and the same with the residual."""
        with torch.no_grad():
            content = self.student.content_without(attribute, batch.normed)
            code = blend @ self.student.donor_codes
            plain, given = self.student.decoded(content, code, batch.speech)
        return plain, self.generator(plain, given, batch.speech)

    def _train_discriminator(
        self, made: Tensor, is_speech: Tensor, random: np.random.Generator
    ) -> Losses:
        lengths = np.array([len(tape) for tape in self.tapes])
        length = min(made.shape[1], lengths.min())
        donors = random.choice(len(DONORS), len(made), p=lengths / lengths.sum())
        starts = zip(donors, random.integers(lengths[donors] - length + 1), strict=True)
        real = torch.stack([self.tapes[donor][at : at + length] for donor, at in starts])
        blend = functional.one_hot(torch.from_numpy(donors), len(DONORS)).to(real)
        (realness, log_odds), is_real_speech = self.discriminator(real), speech_in(real)
        losses = {
            "judging real": _mean(functional.softplus(-realness), is_real_speech),
            "judging made": _mean(functional.softplus(self.discriminator(made)[0]), is_speech),
            "judging label": _label_loss(log_odds, blend, is_real_speech),
        }
        find_gradients(self.judging, losses)
        self.judging.step()
        return losses
