"""The adversarial pack's stages. It shares the labels, donors and teacher of a VAE pack."""

import copy
import functools
from argparse import Namespace

import torch

from ..corruption import Surroundings
from ..errors import TrainingError
from ..plots import plot_losses
from ..recipe import Recipe
from ..store import load_checkpoint, restore
from ..student import Student
from .adversaries import Adversaries
from .dictation import Dictation
from .encodings import encodings_of
from .model import GanStudent
from .refinement import Refinement


class GanRecipe(Recipe):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if not self.first_student:
            raise TrainingError("--kind gan starts from a pack: give --from-pack models/vae")
        self.finished_pack: GanStudent | None = None
        if isinstance(self.first_student, GanStudent):
            self.finished_pack = self.first_student
        else:
            torch.manual_seed(options.seed)
            self.first_student = GanStudent.grown_from(self.first_student)
        self.first_student.freeze_trunk()
        self.folder = options.work / "gan"
        self.student_path, self.plot_path = self.folder / "student.pt", self.folder / "student.png"
        self.adversaries_path = self.folder / "adversaries.pt"
        self.generator_path = self.folder / "generator.pt"
        self.dictation_path = self.folder / "dictation.pt"

    @functools.cached_property
    def taught(self) -> GanStudent:
        student = super().trained_student()[0]
        assert isinstance(student, GanStudent)
        return student.to(self.device).eval().requires_grad_(False)

    def student(self) -> None:
        super().student()
        options, (teacher, _) = self.options, self.trained_teacher
        encodings = encodings_of(
            self.taught,
            self.lessons,
            self.clips,
            options.encoded_crops,
            options.seed,
            self.folder / "encodings.pt",
        )
        torch.manual_seed(options.seed)
        first = Adversaries(self.taught, encodings, self.adversaries_path)
        steps, strength = options.adversary_steps, options.adversary
        for _ in first.run(teacher, steps, strength, options.crops, options.seed):
            plot_losses([], first.course.history, self.folder / "adversaries.png")
        torch.manual_seed(options.seed)
        second = Refinement(self.taught, encodings, self.donors_path, self.generator_path)
        steps, restraint = options.generator_steps, options.restraint
        for _ in second.run(steps, restraint, options.crops, options.seed):
            plot_losses([], second.course.history, self.folder / "generator.png")

    def dictation(self) -> None:
        options = self.options
        if options.dictation_steps:
            surroundings = Surroundings(options.noise, options.rooms)
            stage = Dictation(self._contested()[0], self.clips, surroundings, self.dictation_path)
            steps, recognition = options.dictation_steps, options.recognition
            for _ in stage.run(steps, recognition, options.crops, options.seed):
                plot_losses([], stage.course.history, self.folder / "dictation.png")

    def trained_student(self) -> tuple[Student, dict[str, int]]:
        student, steps = self._contested()
        if self.dictation_path.exists():
            saved, student = load_checkpoint(self.dictation_path), copy.deepcopy(student)
            restore(student, saved["average"])
            steps["dictation_steps"] = len(saved["history"])
        return student, steps

    def _contested(self) -> tuple[GanStudent, dict[str, int]]:
        """A stage with no checkpoint adds nothing."""
        if self.finished_pack and not self.student_path.exists():
            return self.finished_pack.to(self.device), {}
        steps = super().trained_student()[1]
        for path, part, key in (
            (self.adversaries_path, self.taught.erasers, "erasers"),
            (self.generator_path, self.taught.generator, "average"),
        ):
            if path.exists():
                saved = load_checkpoint(path)
                restore(part, saved[key])
                steps[f"{path.stem}_steps"] = len(saved["history"])
        return self.taught, steps
