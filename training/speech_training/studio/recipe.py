"""The studio pack's stages. It shares the labels, donors and teacher of a live pack."""

import functools
from pathlib import Path

import numpy as np
import torch

from ..corpora import Clip
from ..corruption import Surroundings
from ..donors import DONORS
from ..errors import TrainingError
from ..plots import plot_losses
from ..recipe import Recipe
from ..store import load_arrays, load_checkpoint, restore, save_arrays
from ..teacher import Teacher
from .pack import read_translator, write_pack
from .pitch import Vocoder, pitch_of
from .readings import Library, Reading
from .translator import Translator
from .tutor import Tutor

PITCH_SCRIPTS = 25
CONTRAST = 1.25


class StudioRecipe(Recipe):
    first_translator: Translator | None = None

    def start_from(self, pack: Path) -> None:
        self.first_translator = read_translator(pack)

    def donors(self) -> None:
        if not self.first_translator:
            super().donors()

    def teacher(self) -> None:
        if not self.first_translator:
            super().teacher()

    @functools.cached_property
    def clips(self) -> list[Clip]:
        return [clip for clip in super().clips if clip.text]

    @property
    def translator_path(self) -> Path:
        return self.options.work / "translator.pt"

    def _habits_path(self, donor: int) -> Path:
        return self.options.work / "readings" / f"habits{donor}.npz"

    def _find_habits(self, recited: list[Reading]) -> None:
        for number, donor in enumerate(DONORS):
            if not self._habits_path(number).exists():
                scripts = [s for one in recited for s in one.scripts if s.donor == number]
                hertz, octave = pitch_of(Vocoder(donor, self.options.jobs), scripts[:PITCH_SCRIPTS])
                mean = np.concatenate([s.priors[s.places] for s in scripts]).mean(0, np.float32)
                found = {"hertz": np.array(hertz), "octave": octave, "mean": mean}
                save_arrays(self._habits_path(number), **found)

    def _habits(self) -> list[dict[str, np.ndarray]]:
        return [load_arrays(self._habits_path(number)) for number in range(len(DONORS))]

    def _mean_priors(self) -> torch.Tensor:
        return torch.from_numpy(np.stack([one["mean"] for one in self._habits()]))

    def _guide(self, recited: list[Reading]) -> Translator:
        """A translator that is good enough to find the words in real speech."""
        if self.first_translator:
            self.first_translator.sharpen(1 / CONTRAST, self._mean_priors())
            return self.first_translator.to(self.device)
        translator = Translator(self.trained_teacher[0]).to(self.device)
        tutor = Tutor(translator, self.options.work / "guide.pt")
        list(tutor.run(recited, len(recited), self.options.seed))
        return translator

    def student(self) -> None:
        options = self.options
        library = Library(options.work / "readings", self.reader, options.seed, options.jobs)
        recited = library.recited([clip.text for clip in self.clips], options.recitals)
        self._find_habits(recited)
        noises = library.noises(Surroundings(options.noise, options.rooms), options.recitals // 3)
        torch.manual_seed(options.seed)
        translator = self._guide(recited)
        labelled = {path.stem for path in self.labels_path.glob("*.npz")}
        clips = [clip for clip in self.clips if clip.text and clip.name in labelled]
        real = library.transcribed(clips, self.labels_path, translator, recited)
        tutor = Tutor(translator, self.translator_path)
        for _ in tutor.run([*recited, *noises, *real], options.steps, options.seed):
            plot_losses([], tutor.course.history, options.work / "studio-losses.png")

    def pack(self) -> None:
        if not self.translator_path.exists():
            raise TrainingError(f"{self.translator_path} is missing: train the student first")
        saved, translator = load_checkpoint(self.translator_path), Translator(Teacher())
        restore(translator, saved["translator"])
        training = {"seed": self.options.seed, "steps": len(saved["history"])}
        translator.sharpen(CONTRAST, self._mean_priors())
        pitches = [(float(one["hertz"]), one["octave"]) for one in self._habits()]
        write_pack(translator, pitches, self.options.out, self.options.credit, training)
        print(f"Wrote {self.options.out}")
