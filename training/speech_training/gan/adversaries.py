"""Stage one: each attribute's content code is trained against a classifier of that attribute."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..course import Course, Losses, find_gradients
from ..layers import ConvNext
from ..objective import draw_blends, speech_in, taught_frames
from ..teacher import Teacher
from ..voice_losses import trait_losses, voice_loss
from .encodings import Encodings, balanced_chances
from .model import ATTRIBUTES, GanStudent

WIDTH = 48
CLASSIFIER_STEPS, CLASSIFIER_CROPS = 5, 12
CLASSIFIER_RATE, ERASER_RATE = 2e-3, 1e-3
RAMP_SHARE = 0.3


class Classifier(nn.Module):
    def __init__(self, code_size: int, classes: int) -> None:
        super().__init__()
        self.frames = nn.Sequential(nn.Linear(code_size, WIDTH), ConvNext(WIDTH, taps=7, ahead=3))
        self.verdict = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * WIDTH, classes))

    def forward(self, content: Tensor, speech: Tensor) -> Tensor:
        frames, shares = self.frames(content), speech / (speech.sum(dim=1, keepdim=True) + 1e-3)
        mean = (frames * shares).sum(dim=1)
        variance = ((frames - mean[:, None]).square() * shares).sum(dim=1)
        return self.verdict(torch.cat([mean, (variance + 1e-4).sqrt()], dim=1))


class Contest(nn.Module):
    """One attribute's classifier, against the part of the encoder that hides it."""

    def __init__(self, attribute: str, code_size: int, classes: np.ndarray) -> None:
        super().__init__()
        self.attribute, self.chances = attribute, balanced_chances(classes)
        self.classifier = Classifier(code_size, classes.max() + 1)
        shares = np.bincount(classes.clip(min=0), self.chances)
        self.register_buffer("prior", torch.from_numpy(shares).float())

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        return random.choice(len(self.chances), count, p=self.chances)

    def cross_entropy(self, content: Tensor, crops: Encodings) -> Tensor:
        """Over that of a blind guess, so that 1 is chance for any number of classes."""
        labels = crops.labels[:, ATTRIBUTES.index(self.attribute)]
        entropy = torch.special.entr(self.prior).sum() + 1e-6
        return functional.cross_entropy(self.classifier(content, crops.speech), labels) / entropy


class Adversaries:
    def __init__(self, student: GanStudent, encodings: Encodings, checkpoint: Path) -> None:
        self.student, self.encodings, self.device = student, encodings, student.donor_codes.device
        self.contests = nn.ModuleList(
            Contest(attribute, student.shape.bottleneck, classes)
            for attribute, classes in zip(ATTRIBUTES, encodings.labels.T.numpy(), strict=True)
        ).to(self.device)
        self.guessing = torch.optim.AdamW(self.contests.parameters(), CLASSIFIER_RATE, (0.5, 0.99))
        self.erasing = torch.optim.AdamW(
            student.erasers.requires_grad_().parameters(), ERASER_RATE, (0.5, 0.99)
        )
        models = {"erasers": student.erasers, "contests": self.contests}
        optimizers = {"guessing": self.guessing, "erasing": self.erasing}
        self.course = Course(checkpoint, models | optimizers)

    def run(
        self, master: Teacher, steps: int, strength: float, crops: int, seed: int
    ) -> Iterator[None]:
        """The attributes take turns. Yields after each checkpoint."""

        def take_step(step: int, random: np.random.Generator) -> Losses:
            contest = self.contests[step % len(ATTRIBUTES)]
            for _ in range(CLASSIFIER_STEPS):
                self._train_classifier(contest, random)
            batch = self.encodings.at(contest.draw(crops, random), self.device)
            content = self.student.content_without(contest.attribute, batch.normed)
            losses, guess = (
                self._words(master, content, batch),
                contest.cross_entropy(content, batch),
            )
            # Past chance, the classifier would only be fooled, and could learn the trick.
            hiding = -strength * min(1, step / (RAMP_SHARE * steps)) * guess.clamp(max=1.1)
            find_gradients(self.erasing, losses | {"hiding": hiding})
            self.erasing.param_groups[0]["lr"] = ERASER_RATE * min(1, 2 * (1 - step / steps))
            self.erasing.step()
            return losses | {f"{contest.attribute} classifier": guess}

        return self.course.run(take_step, steps, seed)

    def _train_classifier(self, contest: Contest, random: np.random.Generator) -> None:
        batch = self.encodings.at(contest.draw(CLASSIFIER_CROPS, random), self.device)
        with torch.no_grad():
            content = self.student.content_without(contest.attribute, batch.normed)
        find_gradients(self.guessing, {"guess": contest.cross_entropy(content, batch)})
        self.guessing.step()

    def _words(self, master: Teacher, content: Tensor, batch: Encodings) -> Losses:
        """The autoencoder's loss. Its target is the teacher's: the input would bring the voice."""
        student, blend = self.student, draw_blends(len(content), self.device)
        decoded = student.decode(content, blend @ student.donor_codes, batch.speech)
        answered = slice(2 * student.shape.lag_steps, None)
        frames = student.decoder.frames(decoded)[:, answered]
        wanted = taught_frames(master, batch.hidden, batch.is_taught, blend)[:, answered]
        return {
            "voice": voice_loss(frames, wanted),
            **trait_losses(frames, wanted, speech_in(wanted)),
        }
