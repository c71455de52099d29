"""The last stage: the model learns to be understood, and is held near what it was.

It needs transcripts and no teacher. Whole clips also show it its norms in their settled state.
"""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.errors import EvaluationError
from torch import Tensor
from torch.nn import functional

from .. import features
from .. import voice_frames as voice
from ..corpora import Clip
from ..corruption import Random, Surroundings, another_microphone, another_speaker
from ..course import Course, Losses, find_gradients, follow
from ..errors import TrainingError
from ..labelling import LONGEST_SECONDS, speech_of
from ..lessons import CROP_STEPS
from ..objective import draw_blends, speech_in
from ..timing import RATE, STEP
from ..trainer import AVERAGE_RATE, optimizer_of
from ..voice_losses import trait_losses, voice_loss
from .examiner import Examiner, plain_words
from .model import ATTRIBUTES, GanStudent

RATE_SCALE, WARM_UP_STEPS = 0.4, 20
PIECES_A_STEP = 0.06
NOISE_ONLY_SHARE = 0.08
CONTENT_WEIGHT = 0.2
MOST_DRAWS = 1000


def _mels(samples: np.ndarray) -> Tensor:
    return features.log_mels(features.power_spectra(torch.from_numpy(samples).float()))


class Dictation:
    def __init__(
        self, start: GanStudent, clips: Sequence[Clip], surroundings: Surroundings, checkpoint: Path
    ) -> None:
        self.clips = [clip for clip in clips if plain_words(clip.text)]
        self.surroundings, self.device = surroundings, start.donor_codes.device
        self.examiner = Examiner(self.device)
        self.anchor, self.average, self.student = (
            copy.deepcopy(start).eval().requires_grad_(False) for _ in range(3)
        )
        student = self.student
        for part in (student.encoder, student.speech, student.bottleneck, student.decoder):
            part.requires_grad_()
        self.optimizer = optimizer_of(student)
        parts = {"student": student, "average": self.average, "optimizer": self.optimizer}
        self.course = Course(checkpoint, parts)

    def run(self, steps: int, recognition: float, crops: int, seed: int) -> Iterator[None]:
        """A step hears about as much as `crops` crops. Yields after each checkpoint."""

        def take_step(step: int, random: Random) -> Losses:
            each: list[Losses] = []
            heard = 0
            while heard < (crops - 1) * CROP_STEPS or not each:
                clean, corrupted, words = self._draw(random)
                attribute = ATTRIBUTES[random.integers(len(ATTRIBUTES))]
                each.append(self._summed_losses(clean, corrupted, words, attribute, recognition))
                heard += clean.shape[1] // 2
            losses = {name: torch.stack([one[name] for one in each]).sum() for name in each[0]}
            losses = {name: total / heard for name, total in losses.items()}
            find_gradients(self.optimizer, losses)
            scale = min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / steps))
            self.optimizer.advance(RATE_SCALE * scale)
            follow(self.average, self.student, step, AVERAGE_RATE)
            return losses

        return self.course.run(take_step, steps, seed)

    def _whole_clip(self, random: Random) -> tuple[np.ndarray, Clip]:
        for _ in range(MOST_DRAWS if self.clips else 0):
            clip = self.clips[random.integers(len(self.clips))]
            try:
                samples = speech_of(clip.path)
            except EvaluationError:
                continue
            if len(samples) < LONGEST_SECONDS * RATE:
                return samples, clip
        raise TrainingError(f"dictation needs transcribed clips of under {LONGEST_SECONDS} s")

    def _draw(self, random: Random) -> tuple[Tensor, Tensor, str]:
        """What the anchor hears, what the student hears, and the words."""
        clean: np.ndarray
        if random.random() < NOISE_ONLY_SHARE:
            clean, sex, words = np.zeros(CROP_STEPS * STEP), "", ""
            corrupted = self.surroundings.noise(len(clean), random) * 10 ** -random.uniform(0.8, 3)
        else:
            samples, clip = self._whole_clip(random)
            sex, words = clip.sex, plain_words(clip.text)
            clean = np.pad(samples, (0, self.student.shape.lag_steps * STEP))
            clean = clean[: len(clean) // STEP * STEP] * 10 ** -random.uniform(0, 0.6)
            corrupted = self.surroundings.corrupt(clean, rms(clean), random)
        power = features.power_spectra(torch.from_numpy(corrupted).float())
        power = another_microphone(another_speaker(power, sex, random), random)
        mels = features.log_mels(power * 10 ** -random.uniform(0, 1.5))
        return _mels(clean)[None].to(self.device), mels[None].to(self.device), words

    def _summed_losses(
        self, clean: Tensor, corrupted: Tensor, words: str, attribute: str, recognition: float
    ) -> Losses:
        code = draw_blends(1, self.device) @ self.anchor.donor_codes
        with torch.no_grad():
            meant = self.anchor.encode(clean)
            meant_content = self.anchor.content_without(attribute, meant.normed)
            wanted = self.anchor.decoded(meant_content, code, meant.speech)[0]
            wanted[..., voice.VOICING].sigmoid_()
        encoding = self.student.encode(corrupted)
        content = self.student.content_without(attribute, encoding.normed)
        plain, given = self.student.decoded(content, code, encoding.speech)
        gate = functional.binary_cross_entropy_with_logits(encoding.speech_log_odds, meant.speech)
        losses = {
            "voice": voice_loss(plain, wanted),
            **trait_losses(plain, wanted, speech_in(wanted)),
            # What the adversaries took out of the code stays out.
            "content": CONTENT_WEIGHT * functional.l1_loss(content, meant_content),
            "speech": 0.05 * gate,
        }
        losses = {name: loss * content.shape[1] for name, loss in losses.items()}
        losses["recognition"] = torch.zeros((), device=self.device)
        if words:
            frames = self.student.generator(plain, given, encoding.speech)
            losses["recognition"] = recognition * self.examiner.loss(frames, words) / PIECES_A_STEP
        return losses
