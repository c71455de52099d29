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
from .data.scripts import Script, can_be_recited, hummed_clip
from .data.shards import StoredClip
from .errors import TrainingError
from .export.studio_pack import CONTRAST, StudioPacks, mean_priors
from .export.teacher_file import TEACHER_FILE
from .losses.priors import LastingErrors, prior_losses
from .material import Material
from .models.translator import Translator
from .optimizer import Soap, find_gradients
from .recipe import Places, Recipe, Weights
from .timing import STEP, STEPS_A_SECOND
from .trainer import Trainer

RATE, WEIGHT_DECAY = 1.5e-3, 0.05
NOISE_ONLY_SHARE, NOISE_STEPS = 0.05, 96
COMPANY_SHARE = 0.15


class StudioTrainer(Trainer[Translator]):
    def __init__(
        self, start: Translator, stage: StudioStage, material: Material, earlier_steps: int
    ) -> None:
        super().__init__(start, stage, material.config.seed)
        self.stage: StudioStage = stage
        self.material, self.all_steps = material, earlier_steps
        self.optimizer = Soap([{"params": list(self.model.parameters()), "lr": RATE}], WEIGHT_DECAY)
        self.parts["optimizer"] = self.optimizer
        self.aligner = self.parts["aligner"] = copy.deepcopy(self.average)
        self.aligner.sharpen(CONTRAST, mean_priors(material.scripts).to(material.device))
        self.kept_scripts: dict[str, list[Script]] = {}
        self.lasting_errors = LastingErrors(material.scripts.recited, self.seed)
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

    def _scripts(self, clip: StoredClip, features: Tensor, priors: Tensor) -> list[Script]:
        scripts, name = self.material.scripts, clip.about.name
        if not (self.stage.keeps_alignment and clip.about.text):
            return scripts.of(clip, priors.detach().cpu().numpy())
        if name not in self.kept_scripts:
            self.kept_scripts[name] = scripts.of(clip, self.aligner(features)[0].cpu().numpy())
        return self.kept_scripts[name]

    def _hear(self, features: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
        """A chunk of a call may also hold another talker, a hum or noise."""
        has_company = torch.rand(()) < COMPANY_SHARE
        priors, log_odds = self.model(torch.cat([features, other]) if has_company else features)
        return priors[:, : 2 * len(features)], log_odds[: 2 * len(features)]

    def _learn(self, rate_scale: float) -> dict[str, Tensor]:
        drawn = list(self._draw(np.random.default_rng(torch.initial_seed())))
        device, length = self.material.device, sum(len(features) for _, features in drawn)
        losses: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=device))
        real = []
        heard = [torch.tensor(features, device=device).float() for _, features in drawn]
        for at, ((clip, _), features) in enumerate(zip(drawn, heard, strict=True)):
            priors, log_odds = self._hear(features, heard[at - 1])
            scripts = self._scripts(clip, features, priors) if clip else []
            if clip and not scripts:
                continue
            terms = prior_losses(priors, log_odds, scripts)
            losses |= {n: losses[n] + len(features) / length * term for n, term in terms.items()}
            if clip and clip.about.text:
                real.append((priors, scripts))
        if self.stage.lasting and real:
            losses["lasting"] = self.stage.lasting * self.lasting_errors(real)
        if losses:
            find_gradients(self.optimizer, losses)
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
