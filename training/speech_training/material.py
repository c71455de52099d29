"""All that studio's models learn from. Each part is made when first needed, and then kept."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from speech_eval.audio import rms, to_pcm16
from speech_eval.cache import digest_of

from .checkpoints import load_checkpoint, save_checkpoint
from .config import StudioConfig
from .data import labelling, voices
from .data.augmentation import Random, Surroundings, telephone_band
from .data.corpora import read_corpora, read_music, read_surroundings
from .data.scripts import Scripts, can_be_recited
from .data.shards import Description, Shards, StoredClip
from .denoiser_training import train_denoiser
from .detector_training import Scenery, train_detector
from .errors import TrainingError
from .export.studio_pack import read_denoiser
from .export.teacher_file import TEACHER_FILE, read_teacher, write_teacher
from .mixtures import Mixtures
from .models.denoiser import Denoiser
from .models.teacher import Teacher, pretrained_encoder
from .models.units import with_units
from .plots import plot_losses
from .teacher_training import train_teacher

BABBLE_TALKERS = 5
TELEPHONE_SHARE = 0.15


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
        wanted = config.teacher.without_detector
        if teacher and read_teacher(teacher).settings.without_detector != wanted:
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
        corpora = self.corpora
        if self.config.kind == "studio":
            corpora = {k: [c for c in own if can_be_recited(c.about)] for k, own in corpora.items()}
        labelling.label(corpora, seconds, lambda samples: self.encode(samples), self.clips)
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

    def _speaker(self, labelled: list[StoredClip]) -> tuple[Teacher, list[dict[str, float]]]:
        """All of the teacher but its detector."""
        config = self.config
        if not self.given_teacher:
            clips = self._donor_clips(), self._real_clips(), labelled
            return train_teacher(config.teacher, *clips, config.seed, self.device)
        teacher = read_teacher(self.given_teacher).to(self.device)
        teacher.settings, teacher.detector = config.teacher, None
        return teacher, []

    def _train_detector(self, teacher: Teacher) -> Iterator[dict[str, float]]:
        config, music = self.config, read_music(self.config.data, self.data)
        scenery = Scenery(self.surroundings, music, self._corrupt, self.encode)
        clips = self.label(config.teacher.detector_hours)
        torch.manual_seed(config.seed)
        return train_detector(teacher, clips, scenery, np.random.default_rng(config.seed))

    @cached_property
    # A run that finds the teacher made must draw the same numbers as one that makes it.
    @torch.random.fork_rng()
    def teacher(self) -> Teacher:
        if not self.teacher_path.exists():
            if not (labelled := self.label(self.config.data.first_hours)):
                raise TrainingError("no clip is labelled, so there is nothing to learn from")
            teacher, history = self._speaker(labelled)
            if teacher.settings.detector_steps:
                history += self._train_detector(teacher)
            write_teacher(teacher, self.teacher_path)
            plot_losses(history, self.teacher_path.with_suffix(".png"))
        return read_teacher(self.teacher_path).to(self.device)

    def teacher_with_units(self) -> Teacher:
        teacher, clips = self.teacher, self.label(self.config.data.first_hours)
        features = [torch.tensor(clip.arrays["features"]) for clip in clips]
        return with_units(teacher, features, self.config.units)

    def _mixtures(self) -> Mixtures:
        config = self.config
        sampled = labelling.sample(self.corpora, 3600 * config.denoiser.hours)
        clips = [StoredClip(about, {"samples": to_pcm16(samples)}) for about, samples in sampled]
        noises, corpora = config.denoiser.noises, config.data.corpora
        return Mixtures(clips, corpora, self.surroundings, noises, config.seed, self.device)

    @cached_property
    @torch.random.fork_rng()
    def denoiser(self) -> Denoiser:
        """A pack that the run goes on from has it, unless its settings have changed."""
        settings = self.config.denoiser
        if self.pack and (kept := read_denoiser(self.pack, settings)):
            return kept
        if not (path := self.folder / f"denoiser-{digest_of(asdict(settings))[:12]}.pt").exists():
            denoiser, history = train_denoiser(settings, self._mixtures(), self.config.seed)
            save_checkpoint(path, denoiser.state_dict())
            plot_losses(history, path.with_suffix(".png"))
        (denoiser := Denoiser()).load_state_dict(load_checkpoint(path))
        return denoiser
