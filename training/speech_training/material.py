"""All that studio's models learn from. Each part is made when first needed, and then kept."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.cache import digest_of, steps

from .config import StudioConfig
from .data import labelling, voices
from .data.augmentation import Random, Surroundings, telephone_band
from .data.corpora import read_corpora, read_surroundings
from .data.scripts import Scripts
from .data.shards import Description, Shards, StoredClip
from .detector_training import scene_of, train_detector
from .errors import TrainingError
from .export.teacher_file import TEACHER_FILE, read_teacher, write_teacher
from .models.teacher import Teacher, pretrained_encoder
from .plots import plot_losses
from .teacher_training import train_teacher

BABBLE_TALKERS = 5
TELEPHONE_SHARE = 0.15
MOST_SCENES = 500


class Material:
    def __init__(
        self,
        config: StudioConfig,
        data: Path,
        work: Path,
        pack: Path | None,
        device: torch.device,
        jobs: int,
        teacher: Path | None = None,
    ) -> None:
        if teacher and read_teacher(teacher).settings != config.teacher:
            raise TrainingError(f"{teacher} was trained with other settings than the config's")
        self.given_teacher = teacher
        self.config, self.data, self.pack, self.device, self.jobs = config, data, pack, device, jobs
        # Configs whose teachers read the same layer share their labels.
        layer = f"{Path(config.teacher.encoder).name}-{config.teacher.layer}"
        self.folder = work / (layer if config.teacher.registers else f"{layer}-no-registers")
        self.clips = Shards(self.folder / "clips")

    @cached_property
    def corpora(self) -> labelling.Corpora:
        return read_corpora(self.config.data.corpora, self.data)

    def descriptions(self) -> list[Description]:
        return [clip.about for clips in self.corpora.values() for clip in clips]

    @cached_property
    def encode(self) -> labelling.Encode:
        return pretrained_encoder(self.config.teacher, self.device)

    @cached_property
    def surroundings(self) -> Surroundings:
        return read_surroundings(self.config.data, self.data)

    def label(self, hours: float) -> list[StoredClip]:
        """Gives all that is labelled, which another process may have taken further."""
        seconds = 3600 * min(hours, self.config.data.hours)
        labelling.label(self.corpora, seconds, lambda samples: self.encode(samples), self.clips)
        return self.clips.clips

    def _guises(self, name: str) -> Shards:
        return Shards(
            self.folder / (f"{name}-corrupted" if self.config.teacher.corrupted else name)
        )

    def _corrupt(self, samples: np.ndarray, random: Random) -> np.ndarray:
        if not self.config.teacher.corrupted:
            return samples
        others = self.clips.clips or self.label(self.config.data.first_hours)
        chosen = random.integers(len(others), size=BABBLE_TALKERS)
        talkers = [others[at].arrays["samples"] for at in chosen]
        samples = self.surroundings.corrupt(samples, rms(samples), talkers, random)
        return telephone_band(samples) if random.random() < TELEPHONE_SHARE else samples

    def _donor_clips(self) -> list[StoredClip]:
        shards, seconds = self._guises("donors"), 60 * self.config.teacher.donor_minutes
        voices.record_donors(
            self.corpora, seconds, self.encode, self._corrupt, shards, self.config.seed, self.jobs
        )
        return shards.clips

    def _real_clips(self) -> list[StoredClip]:
        shards, seconds = self._guises("real"), 60 * self.config.teacher.real_minutes
        seed = self.config.seed
        voices.analyse_real(self.corpora, seconds, self.encode, self._corrupt, shards, seed)
        return shards.clips if seconds else []

    @cached_property
    def scripts(self) -> Scripts:
        if (count := self.config.data.recitals) < 2:
            raise TrainingError("the donors' priors need data.recitals to be 2 or more")
        scripts = Scripts(self.config.seed, self.jobs)
        scripts.recite(self.descriptions(), count, self.encode, Shards(self.folder / "recitals"))
        return scripts

    @cached_property
    def teacher_path(self) -> Path:
        """A pack that the run goes on from has it, unless its settings have changed."""
        settings = self.config.teacher
        kept = self.given_teacher or (self.pack and self.pack / TEACHER_FILE)
        if kept and kept.exists() and read_teacher(kept).settings == settings:
            return kept
        return self.folder / f"teacher-{digest_of(asdict(settings))[:12]}.safetensors"

    def _train_detector(
        self, teacher: Teacher, labelled: list[StoredClip]
    ) -> Iterator[dict[str, float]]:
        random, clips = np.random.default_rng(self.config.seed), labelled[:MOST_SCENES]
        hearing = self.surroundings, self._corrupt, self.encode, random
        scenes = [scene_of(clips[at], *hearing) for at in steps("scenes", len(clips))]
        return train_detector(teacher, scenes, self._real_clips(), random)

    @cached_property
    # A run that finds the teacher made must draw the same numbers as one that makes it.
    @torch.random.fork_rng()
    def teacher(self) -> Teacher:
        config = self.config
        if not self.teacher_path.exists():
            if not (labelled := self.label(config.data.first_hours)):
                raise TrainingError("no clip is labelled, so there is nothing to learn from")
            clips = self._donor_clips(), self._real_clips(), labelled
            teacher, history = train_teacher(config.teacher, *clips, config.seed, self.device)
            if teacher.detector:
                history += self._train_detector(teacher, labelled)
            write_teacher(teacher, self.teacher_path)
            plot_losses(history, self.teacher_path.with_suffix(".png"))
        return read_teacher(self.teacher_path).to(self.device)
