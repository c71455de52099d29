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
from ..objective import draw_blends, speech_in, taught_frames
from ..teacher import Teacher
from ..voice_losses import trait_losses
from .discriminator import CEPSTRA, Discriminator
from .encodings import Encodings
from .model import ATTRIBUTES, GanStudent

RATE, BETAS, AVERAGE_RATE = 6e-4, (0.6, 0.99), 0.01
LABEL_WEIGHT = 0.05
# Intonation is predicted worst, and changes no word.
SOURCE_FREEDOM = 2


def _mean(values: Tensor, is_speech: Tensor) -> Tensor:
    return (values.mean(dim=2, keepdim=True) * is_speech).sum() / (is_speech.sum() + 1)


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
        width = student.shape.decoder_width // 2
        self.discriminator = Discriminator(torch.cat(self.tapes), width).to(self.device)
        self.generating, self.judging = (
            torch.optim.AdamW(part.parameters(), RATE, BETAS)
            for part in (self.generator, self.discriminator)
        )
        models = {"average": student.generator, "generator": self.generator}
        models |= {"discriminator": self.discriminator}
        optimizers = {"generating": self.generating, "judging": self.judging}
        self.course = Course(checkpoint, models | optimizers)

    def run(
        self, master: Teacher, steps: int, restraint: float, crops: int, seed: int
    ) -> Iterator[None]:
        """Yields after each checkpoint."""

        def take_step(step: int, random: np.random.Generator) -> Losses:
            chosen = random.integers(len(self.encodings.normed), size=crops)
            batch, blend = self.encodings.at(chosen, self.device), draw_blends(crops, self.device)
            plain, frames = self._speak(batch, blend, ATTRIBUTES[step % len(ATTRIBUTES)])
            is_voiced, is_speech = plain[..., voice.VOICING, None] > 0, speech_in(plain)
            judging = self._train_discriminator(frames.detach(), is_voiced, is_speech, random)

            realness, log_odds = self.discriminator(frames, is_voiced)
            wanted = taught_frames(master, batch.hidden, batch.is_taught, blend)
            # What it adds over a whole crop must not depend on who speaks.
            lasting = trait_losses(frames, wanted, is_speech * speech_in(wanted))["trait means"]
            losses = {
                "realness": _mean((realness - 1).square(), is_speech[:, ::2]),
                "label": _label_loss(log_odds, blend, is_speech[:, ::2]),
                "departure": restraint * self._departure(frames, plain),
                "trait means": lasting,
            }
            find_gradients(self.generating, losses)
            self.generating.step()
            follow(self.student.generator, self.generator, step, AVERAGE_RATE)
            return losses | judging

        return self.course.run(take_step, steps, seed)

    def _speak(self, batch: Encodings, blend: Tensor, attribute: str) -> tuple[Tensor, Tensor]:
        """Stage one's frames, and the same with the residual."""
        student = self.student
        with torch.no_grad():
            code = blend @ student.donor_codes
            content = student.content_without(attribute, batch.normed)
            decoded = student.decode(content, code, batch.speech)
            plain = student.decoder.frames(decoded)
        return plain, plain + self.generator(content, decoded, code, batch.speech)

    def _departure(self, frames: Tensor, plain: Tensor) -> Tensor:
        """Squared, so that detail is nearly free and another sound is dear."""
        change = self.discriminator.standardized(frames) - self.discriminator.standardized(plain)
        change = torch.cat([change[..., :CEPSTRA], change[..., CEPSTRA:] / SOURCE_FREEDOM], dim=2)
        # The discriminator is blind to finer ripples, so this alone keeps them down.
        return change.square().mean() + 10 * (frames - plain)[..., voice.ENVELOPE].square().mean()

    def _train_discriminator(
        self, made: Tensor, is_voiced: Tensor, is_speech: Tensor, random: np.random.Generator
    ) -> Losses:
        """Least squares (Mao et al., 2017) is stable with no gradient penalty."""
        lengths = np.array([len(tape) for tape in self.tapes])
        length = min(made.shape[1], lengths.min() // 2 * 2)
        donors = random.choice(len(DONORS), len(made), p=lengths / lengths.sum())
        starts = zip(donors, random.integers(lengths[donors] - length + 1), strict=True)
        real = torch.stack([self.tapes[donor][at : at + length] for donor, at in starts])
        blend = functional.one_hot(torch.from_numpy(donors), len(DONORS)).to(real)
        realness, log_odds = self.discriminator(real, real[..., voice.VOICING, None] > 0.5)
        is_real_speech = speech_in(real)[:, ::2]
        losses = {
            "judging real": _mean((realness - 1).square(), is_real_speech),
            "judging made": _mean(
                self.discriminator(made, is_voiced)[0].square(), is_speech[:, ::2]
            ),
            "judging label": _label_loss(log_odds, blend, is_real_speech),
        }
        find_gradients(self.judging, losses)
        self.judging.step()
        return losses
