"""Trains studio's translator for English, on whole clips and their transcripts."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.cache import write_whole
from torch import Tensor

from .config import StudioConfig, StudioStage
from .data.augmentation import Random, excerpt
from .data.hums import hum
from .data.sampling import balanced_chances
from .data.scripts import can_be_recited, hummed_clip
from .data.shards import StoredClip
from .errors import TrainingError
from .export.studio_pack import StudioPacks
from .export.teacher_file import TEACHER_FILE
from .losses.priors import prior_losses
from .material import Material
from .models.translator import Translator
from .optimizer import Soap, clip_gradients
from .recipe import Places, Recipe, Weights
from .timing import STEP, STEPS_A_SECOND
from .trainer import Trainer

RATE, WEIGHT_DECAY = 1.5e-3, 0.05
NOISE_ONLY_SHARE, NOISE_STEPS = 0.05, 96


class StudioTrainer(Trainer[Translator]):
    def __init__(
        self, start: Translator, stage: StudioStage, material: Material, earlier_steps: int
    ) -> None:
        super().__init__(start, stage, material.config.seed)
        self.stage: StudioStage = stage
        self.material, self.all_steps = material, earlier_steps
        self.optimizer = Soap([{"params": list(self.model.parameters()), "lr": RATE}], WEIGHT_DECAY)
        self.parts["optimizer"] = self.optimizer
        self._label()

    def _label(self) -> None:
        """Labelling keeps pace with what has been heard since this work folder was begun."""
        data, hours = self.material.config.data, self.all_steps * self.stage.seconds / 3600
        folders = {corpus.folder for corpus in data.corpora}
        clips = self.material.label(data.first_hours + hours / data.hearings)
        self.clips = [c for c in clips if c.about.corpus in folders and can_be_recited(c.about)]
        if not self.clips:
            raise TrainingError("the corpora have no English clip with a transcript")
        self.chances = balanced_chances(self.clips, data.corpora)

    def _hum(self, random: Random) -> StoredClip:
        """Half are heard after a second of speech, which changes what wav2vec2 makes of them."""
        one, other = hum(random), self.clips[random.integers(len(self.clips))]
        speech = other.arrays["samples"] / 32768
        before = excerpt(speech, STEPS_A_SECOND * STEP * int(random.integers(2)), random)
        level = rms(samples := one.samples * 10 ** -random.uniform(0, 0.8))
        samples = np.concatenate([before, samples])
        samples = self.material.surroundings.corrupt(samples, level / 3, [speech], random)
        return hummed_clip(one, self.material.encode(samples)[len(before) // STEP :])

    def _draw(self, random: Random) -> Iterator[tuple[StoredClip | None, np.ndarray]]:
        """Clips with their features. Noise has no clip."""
        material, left = self.material, self.stage.seconds * STEPS_A_SECOND
        while left > 0:
            if random.random() < NOISE_ONLY_SHARE:
                noise = material.surroundings.noise(NOISE_STEPS * STEP, random)
                clip, features = None, material.encode(noise * 10 ** -random.uniform(0.8, 3))
            elif random.random() < self.stage.hum_share:
                clip = self._hum(random)
                features = clip.arrays["features"]
            else:
                is_recital = random.random() < self.stage.recital_share
                clips = material.scripts.recitals if is_recital else self.clips
                clip = clips[random.choice(len(clips), p=None if is_recital else self.chances)]
                features = clip.arrays["features"]
            left -= len(features)
            yield clip, features

    def _learn(self, rate_scale: float) -> dict[str, Tensor]:
        drawn = list(self._draw(np.random.default_rng(torch.initial_seed())))
        losses: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
        self.optimizer.zero_grad()
        for clip, features in drawn:
            priors, log_odds = self.model(
                torch.tensor(features, device=self.material.device).float()
            )
            share = len(features) / sum(len(other) for _, other in drawn)
            if terms := prior_losses(priors, log_odds, clip, self.material.scripts):
                (share * torch.stack(list(terms.values())).sum()).backward()
            losses |= {name: losses[name] + share * term.item() for name, term in terms.items()}
        clip_gradients(self.optimizer)
        self.optimizer.advance(rate_scale)
        self.all_steps += 1
        if self.all_steps % self.material.config.checkpoint_steps == 0:
            self._label()
        return losses


class StudioRecipe(Recipe[Translator]):
    def __init__(self, config: StudioConfig, places: Places, material: Material) -> None:
        torch.manual_seed(config.seed)
        super().__init__(config, places, Translator().to(material.device))
        self.material = material

    @cached_property
    def packs(self) -> StudioPacks:
        return StudioPacks(self.material.scripts, self.material.jobs, self.places.from_pack)

    def _begin(self, source: str) -> bool:
        if source == "teacher":
            self.model.take_trunk(self.material.teacher)
        return source == "teacher"

    def _weights_in(self, pack: Path) -> Weights:
        return self.packs.read(pack).state_dict()

    def _trainer(self, stage: StudioStage) -> StudioTrainer:
        return StudioTrainer(self.model, stage, self.material, len(self.history))

    def _write_pack(self, training: dict[str, Any]) -> None:
        pack, model = self.places.pack, copy.deepcopy(self.model).cpu()
        training = training | {"denoiser": asdict(self.material.config.denoiser)}
        self.packs.write(self.material.denoiser, model, pack, self.config.credits, training)
        if (teacher := self.material.teacher_path).exists():
            write_whole(pack / TEACHER_FILE, teacher.read_bytes())
