"""Batches for the student: corrupted crops of real speech, with the teacher's answers."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.cache import digest_of
from torch import Tensor

from . import features
from .corruption import Random, Surroundings, another_microphone, another_speaker
from .errors import TrainingError
from .store import load_arrays, save_arrays
from .teacher import Teacher
from .timing import FIRST_VOICE_FRAME, FRAME, LEAST_DELAY, STEP

CROP_STEPS = 128
# A crop that starts this far into a content frame is answered a whole number of frames behind.
CROP_PHASE = (FIRST_VOICE_FRAME + FRAME + LEAST_DELAY) % STEP
NOISE_ONLY_SHARE = 0.04
SEXES = ("F", "M")


@dataclass
class Lesson:
    samples: np.ndarray
    content: Tensor
    hidden: Tensor
    sex: str


@dataclass
class Batch:
    mels: Tensor
    content: Tensor
    hidden: Tensor
    is_taught: Tensor  # False outside the clip, where the answer is silence.
    sex: Tensor  # An index into `SEXES`, or -1.

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


class Lessons:
    def __init__(
        self, work: Path, teacher: Teacher, surroundings: Surroundings, lag_steps: int
    ) -> None:
        self.lag_steps = lag_steps
        self.labels, self.teacher, self.surroundings = work / "labels", teacher, surroundings
        self.answers = work / "answers" / digest_of(teacher.heads.bias.tolist())[:12]
        self.lessons: dict[str, Lesson] = {}
        self.refresh()
        if not self.lessons:
            raise TrainingError("no clip of the corpora could be labelled")

    def refresh(self) -> None:
        """Takes in what has been labelled since, perhaps by another process."""
        for path in self.labels.glob("*.npz"):
            if path.stem not in self.lessons:
                self.lessons[path.stem] = self._read(path)
        self.ordered = [self.lessons[name] for name in sorted(self.lessons)]
        lengths = np.array([len(lesson.content) for lesson in self.ordered])
        self.chances = lengths / max(1, lengths.sum())

    def _read(self, path: Path) -> Lesson:
        clip, answer = load_arrays(path), self.answers / path.name
        content = torch.from_numpy(clip["content"])
        if not answer.exists():
            heard = self.teacher.standardized(content[None].to(self.teacher.mean.device))
            save_arrays(answer, hidden=self.teacher.trunk(heard)[0].half().cpu().numpy())
        hidden = torch.from_numpy(load_arrays(answer)["hidden"])
        return Lesson(clip["samples"], content, hidden, str(clip["sex"]))

    def batch(self, size: int, random: Random) -> Batch:
        chosen = random.choice(len(self.ordered), size, p=self.chances)
        return self.batch_of([self.ordered[index] for index in chosen], random, is_disguised=True)

    def batch_of(self, lessons: list[Lesson], random: Random, is_disguised: bool) -> Batch:
        crops = [self._crop(lesson, random, is_disguised) for lesson in lessons]
        return Batch(*(torch.stack(parts) for parts in zip(*crops, strict=True)))

    def _crop(self, lesson: Lesson, random: Random, is_disguised: bool) -> tuple[Tensor, ...]:
        spare = max(0, len(lesson.content) - CROP_STEPS)
        # The ends are drawn more often, or few crops would hold them.
        first = int(np.clip(random.integers(-45, spare + 30), 0, spare))
        whole = lesson.samples.astype(np.float32) / 32768
        samples = whole[first * STEP + CROP_PHASE :][: CROP_STEPS * STEP]
        samples = np.pad(samples, (0, CROP_STEPS * STEP - len(samples)))
        places = torch.arange(CROP_STEPS) + first - self.lag_steps
        is_taught = (places >= 0) & (places < len(lesson.content))
        sex = lesson.sex
        if random.random() < NOISE_ONLY_SHARE:
            samples = self.surroundings.noise(len(samples), random) * 10 ** -random.uniform(0.8, 3)
            samples *= random.random() > 0.05
            is_taught, sex = torch.zeros_like(is_taught), ""
        else:
            samples = self.surroundings.corrupt(samples, rms(whole), random)
        power = features.power_spectra(torch.from_numpy(samples).float())
        if is_disguised:
            power = another_speaker(power, sex, random)
        power = another_microphone(power, random)
        power *= 10 ** -random.uniform(0, 3)
        peak = features.FIRST_PEAK
        if random.random() < (0.4 if first == 0 else 0.9):
            above = random.uniform(-0.4, 0.4) + (random.random() < 0.15) * random.uniform(0, 2.5)
            peak = features.levels(power).max().item() + above
        places = places.clamp(0, len(lesson.content) - 1)
        return (
            features.log_mels(power, peak),
            lesson.content[places],
            lesson.hidden[places],
            is_taught,
            torch.tensor(SEXES.index(sex) if sex else -1),
        )
