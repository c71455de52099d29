"""The stages from corpora to a pack. Each finds what earlier runs left in the work folder."""

import copy
import functools
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch

from . import donors, labelling
from .content import ContentReader
from .corpora import Clip, interleave, read_clips
from .corruption import Surroundings
from .errors import TrainingError
from .lessons import Lessons
from .pack import read_student, write_pack
from .plots import plot_losses
from .schedule import Schedule
from .store import load_checkpoint, restore, save_checkpoint
from .student import SHAPES, Shape, Student
from .teacher import Teacher, train_teacher
from .trainer import Trainer
from .warm_start import fit_objective
from .whisper_start import start_from_whisper

SAMPLE_BATCHES = 16


def _device(name: str) -> torch.device:
    has_gpu = torch.cuda.is_available()
    if name not in ("auto", "cpu") and not (name.startswith("cuda") and has_gpu):
        raise TrainingError(f"this PyTorch has no device {name!r}")
    return torch.device({"auto": "cuda" if has_gpu else "cpu"}.get(name, name))


class Recipe:
    def __init__(self, options: Namespace) -> None:
        self.options, self.device = options, _device(options.device)
        self.labels_path, self.donors_path = options.work / "labels", options.work / "donors"
        self.teacher_path = options.work / "teacher.pt"
        self.student_path, self.plot_path = options.work / "student.pt", options.work / "losses.png"
        # A bad pack is named now, and not after hours of labelling.
        self.first_student: Student | None = None
        if options.from_pack:
            self.start_from(options.from_pack)

    def start_from(self, pack: Path) -> None:
        self.first_student = read_student(pack)

    @functools.cached_property
    def clips(self) -> list[Clip]:
        corpora = map(read_clips, self.options.corpus)
        return list(interleave(list(zip(corpora, self.options.shares, strict=True))))

    @functools.cached_property
    def reader(self) -> ContentReader:
        return ContentReader(self.device)

    def label(self) -> None:
        labelling.label(self.clips, self.options.hours, self.reader, self.labels_path)

    def donors(self) -> None:
        texts, options = [clip.text for clip in self.clips], self.options
        minutes = options.donor_minutes
        donors.record(texts, minutes, self.reader, self.donors_path, options.seed, options.jobs)

    def teacher(self) -> None:
        if self.teacher_path.exists():
            return
        for folder in (self.labels_path, self.donors_path):
            if not any(folder.glob("*.npz")):
                raise TrainingError(f"{folder} is empty, so there is nothing to learn from")
        count, seed = self.options.teacher_steps, self.options.seed
        model, losses = train_teacher(self.donors_path, self.labels_path, count, seed, self.device)
        save_checkpoint(self.teacher_path, {"teacher": model.state_dict(), "losses": losses})

    @functools.cached_property
    def trained_teacher(self) -> tuple[Teacher, list[float]]:
        """With its losses. `--only student` trains one if there is none."""
        self.teacher()
        saved = load_checkpoint(self.teacher_path)
        teacher = Teacher().to(self.device).eval().requires_grad_(False)
        teacher.load_state_dict(saved["teacher"])
        return teacher, saved["losses"]

    @property
    def shape(self) -> Shape:
        return self.first_student.shape if self.first_student else SHAPES[self.options.size]

    @functools.cached_property
    def lessons(self) -> Lessons:
        options, (teacher, _) = self.options, self.trained_teacher
        surroundings = Surroundings(options.noise, options.rooms)
        return Lessons(options.work, teacher, surroundings, self.shape.lag_steps)

    def student(self) -> None:
        options, (teacher, teacher_losses) = self.options, self.trained_teacher
        torch.manual_seed(options.seed)
        trainer = Trainer(self._untaught_student(), self.student_path, self.device)
        if self.first_student and not trainer.course.history:
            random = np.random.default_rng(options.seed)
            batches = (self.lessons.batch(options.crops, random) for _ in range(SAMPLE_BATCHES))
            fit_objective(trainer.objective, trainer.average, teacher, batches)
        schedule = Schedule(
            options.steps,
            options.bottleneck_from,
            options.private_from,
            options.listener_from,
            options.cooling_from,
            options.divergence,
            options.reconstruction,
            options.listener,
        )
        for _ in trainer.run(self.lessons, schedule, options.crops, options.seed):
            plot_losses(teacher_losses, trainer.course.history, self.plot_path)

    def _untaught_student(self) -> Student:
        if self.first_student:
            return self.first_student
        student = Student(self.shape)
        if student.shape == Shape() and not self.student_path.exists():
            speech = self.lessons.batch(16, np.random.default_rng(self.options.seed)).mels
            start_from_whisper(student.encoder, speech)
        return student

    def dictation(self) -> None:
        if self.options.dictation_steps:
            raise TrainingError("--dictation-steps needs --kind gan")

    def trained_student(self) -> tuple[Student, dict[str, int]]:
        """With the steps that it took."""
        if not self.student_path.exists():
            raise TrainingError(f"{self.student_path} is missing: train the student first")
        saved = load_checkpoint(self.student_path)
        student = copy.deepcopy(self.first_student) or Student(self.shape)
        restore(student, saved["average"])
        return student, {"steps": len(saved["history"])}

    def pack(self) -> None:
        student, steps = self.trained_student()
        write_pack(
            student, self.options.out, self.options.credit, {"seed": self.options.seed} | steps
        )
        print(f"Wrote {self.options.out}")
