"""The adversarial pack's stages. It shares the labels, donors and teacher of a VAE pack."""

import functools
from argparse import Namespace

import torch

from ..errors import TrainingError
from ..plots import plot_losses
from ..recipe import Recipe
from ..store import load_checkpoint, restore
from ..student import Student
from .adversaries import Adversaries
from .encodings import encodings_of
from .model import GanStudent
from .refinement import Refinement


class GanRecipe(Recipe):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if not self.first_student:
            raise TrainingError("--kind gan starts from a pack: give --from-pack models/vae")
        if not isinstance(self.first_student, GanStudent):
            torch.manual_seed(options.seed)
            self.first_student = GanStudent.grown_from(self.first_student)
        self.first_student.freeze_trunk()
        self.folder = options.work / "gan"
        self.student_path, self.plot_path = self.folder / "student.pt", self.folder / "student.png"
        self.adversaries_path = self.folder / "adversaries.pt"
        self.generator_path = self.folder / "generator.pt"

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

    def trained_student(self) -> tuple[Student, dict[str, int]]:
        """A stage with no checkpoint adds nothing, which is how the ablation's packs are made."""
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
