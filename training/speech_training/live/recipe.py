"""A live model's stages: what they learn from, where they start, and the pack that they leave."""

import copy
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speech_eval.audio import to_pcm16
from speech_eval.cache import digest_of, digest_of_file
from torch import Tensor

from ..checkpoints import load_checkpoint, save_checkpoint
from ..config import LiveConfig, LiveStage, Norms
from ..data import labelling
from ..data.corpora import read_corpora, read_music, read_surroundings
from ..data.donors import LANGUAGE
from ..data.features import log_mels, power_spectra
from ..data.phonemes import has_phonemes, states_of
from ..data.shards import StoredClip
from ..errors import TrainingError
from ..export.live_pack import STUDENTS, read_student, write_live_pack
from ..export.teacher_file import read_teacher
from ..models import whisper
from ..models.student import Student
from ..recipe import Places, Recipe, Weights
from ..timing import STEP
from .batches import Batches, Inputs
from .corruption import Corruption
from .humming import Humming, is_humming
from .labels import Labels, label
from .objective import Objective, check_losses
from .start import check_fit, take_whisper
from .store import Store
from .trainer import LiveTrainer

STUDIO_TEACHER = Path(__file__).parents[2] / "studio-teacher.safetensors"
FITTING_SECONDS = 1200


class LiveRecipe(Recipe[Student]):
    def __init__(
        self, config: LiveConfig, places: Places, device: torch.device, teacher: Path | None
    ) -> None:
        for stage in config.stages:
            check_losses(stage)
        torch.manual_seed(config.seed)
        super().__init__(config, places, STUDENTS[config.kind](config.shape).to(device))
        self.config: LiveConfig = config
        self.device, self.teacher_path = device, teacher or STUDIO_TEACHER
        self.teacher = read_teacher(self.teacher_path).to(device)
        if not self.teacher.settings.pool:
            raise TrainingError(f"{self.teacher_path} has no pool, so it would teach the speaker")

    @cached_property
    def corpora(self) -> labelling.Corpora:
        return read_corpora(self.config.data.corpora, self.places.data)

    @cached_property
    def store(self) -> Store:
        clips = []
        for about, samples in labelling.sample(self.corpora, 3600 * self.config.data.hours):
            arrays = {"samples": to_pcm16(samples)}
            script = {"script": states_of(about.text)} if has_phonemes(about) else {}
            clips.append(StoredClip(about, arrays | script))
        if not any("script" in clip.arrays for clip in clips):
            raise TrainingError("the corpora have no English clip with a transcript")
        return Store(clips, self.device)

    def label(self) -> Labels:
        """Configs with the same speech and settings share their labels."""
        config, clips = self.config, [asdict(clip.about) for clip in self.store.clips]
        key = digest_of(
            clips, asdict(config.labels), digest_of_file(self.teacher_path), config.seed
        )
        if (path := self.places.work / f"labels-{key[:12]}.pt").exists():
            return Labels(**{name: t.to(self.device) for name, t in load_checkpoint(path).items()})
        torch.manual_seed(config.seed)
        save_checkpoint(path, vars(labels := label(self.store, self.teacher, config.labels)))
        return labels

    @cached_property
    def corruption(self) -> Corruption:
        config, surroundings = self.config, read_surroundings(self.config.data, self.places.data)
        return Corruption(surroundings, config.labels.noises, config.seed, self.device)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.store, self.label(), self.corruption, self.config.data.corpora)

    def _mels_of(self, is_english: bool) -> list[Tensor]:
        chosen = {
            corpus: own
            for corpus, clips in self.corpora.items()
            if (own := [clip for clip in clips if (clip.about.language == LANGUAGE) == is_english])
        }
        clips = (samples for _, samples in labelling.sample(chosen, FITTING_SECONDS))
        steps = (torch.from_numpy(np.float32(one[: len(one) // STEP * STEP] / 2)) for one in clips)
        return [log_mels(power_spectra(samples))[None] for samples in steps]

    @cached_property
    def fitting_mels(self) -> tuple[list[Tensor], list[Tensor]]:
        """For the norms: English, and the other languages. With none, English taught their code."""
        english = self._mels_of(is_english=True)
        return english, self._mels_of(is_english=False) or english

    def _begin(self, source: str) -> bool:
        if source in whisper.WIDTHS:
            check_fit(self.model.encoder, source)
            batches, stage = self.batches, replace(self.config.stages[0], crop_steps=224)
            torch.manual_seed(self.config.seed)
            take_whisper(self.model.encoder, source, batches.draw(stage, 0).mels)
        return source in (*whisper.WIDTHS, "random")

    def _weights_in(self, pack: Path) -> Weights:
        (student := read_student(pack)).add_norms(Norms())
        return student.state_dict()

    def _trainer(self, stage: LiveStage) -> LiveTrainer:
        config = self.config
        objective_for: Callable[[Student], Objective | Humming]
        if is_humming(stage):
            inputs = Inputs(self.store, self.corruption, config.data.corpora)
            music = read_music(config.data, self.places.data) if "music" in stage.losses else None
            objective_for = partial(Humming, config, stage, inputs=inputs, music=music)
        else:
            objective_for = partial(Objective, config, stage, batches=self.batches)
        return LiveTrainer(stage, self.model, objective_for, config.seed)

    def _write_pack(self, training: dict[str, Any]) -> None:
        config, model = self.config, copy.deepcopy(self.model).cpu()
        model.code = config.code
        if config.norms != Norms():
            model.fit_norms(config.norms, *self.fitting_mels)
        write_live_pack(model, config.rendering, self.places.pack, config.credits, training)
