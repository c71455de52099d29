"""A config's stages, from its starting weights to its pack, with checkpoints on the way."""

import copy
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speech_eval.cache import progress, write_whole

from . import start
from .checkpoints import load_checkpoint, save_checkpoint
from .config import Config, Norms, Source, Stage, Start
from .data.batches import Batch, Batches, Needs
from .errors import TrainingError
from .export.live_pack import STUDENTS, read_student, write_live_pack
from .export.manifest import manifest_of
from .export.studio_pack import StudioPacks
from .export.teacher_file import TEACHER_FILE
from .losses.base import Resources
from .losses.objective import needs_of
from .losses.targets import Target, phoneme_target, teacher_target
from .material import Material
from .models import whisper
from .models.prediction import Model
from .models.student import Student
from .models.translator import Translator
from .plots import plot_losses
from .timing import STEPS_A_SECOND
from .trainer import Trainer, check_trained_parts

STEPS_A_CHECKPOINT = 100
SAMPLE_BATCHES = 16


def _as_trained(pack: Path) -> Student:
    student = read_student(pack)
    student.add_norms(Norms())
    return student


def run_folder(work: Path, config_path: Path) -> Path:
    return work / config_path.stem


def pack_of(source: str, work: Path) -> Path:
    """`source` is a pack, or a config that was trained in `work`."""
    if not source.endswith(".toml"):
        return Path(source)
    if not (pack := run_folder(work, Path(source)) / "pack").exists():
        raise TrainingError(f"{pack} is missing: train {source}, or name a pack in its place")
    return pack


class Recipe:
    def __init__(self, config: Config, material: Material, folder: Path) -> None:
        self.config, self.material, self.folder = config, material, folder
        self.checkpoint, self.pack = folder / "checkpoint.pt", folder / "pack"
        self.needs = {stage.name: needs_of(stage) for stage in config.stages}
        torch.manual_seed(config.seed)
        is_studio = config.kind == "studio"
        self.model: Model = Translator() if is_studio else STUDENTS[config.kind](config.shape)
        self.model.to(material.device)
        for stage in config.stages:
            check_trained_parts(stage, self.model)
        # The steps taken in each stage.
        self.progress: dict[str, int] = {}
        self.history: list[dict[str, float]] = []
        self.unfinished: tuple[Stage | None, dict[str, Any]] = None, {}

    @cached_property
    def studio_packs(self) -> StudioPacks:
        return StudioPacks(self.material.scripts, self.material.jobs)

    @cached_property
    def batches(self) -> Batches:
        config, material = self.config, self.material
        batches = Batches(
            config.data.corpora, material.surroundings, self.model.lag_steps, material.device
        )
        if any(stage.recital_share for stage in config.stages):
            batches.recitals = material.scripts.recitals
        if config.kind == "studio":
            batches.encode = material.encode
        return batches

    def _weights_in(self, pack: Path) -> start.Weights:
        with manifest_of(pack) as manifest:
            is_studio = manifest["kind"] == "studio"
        return (self.studio_packs.read(pack) if is_studio else _as_trained(pack)).state_dict()

    def _samples(self) -> list[Batch]:
        crops = replace(self.config.stages[0], crops=12, crop_steps=96, whole_clips=False)
        self.batches.prepare(crops, Needs(), self.material.label(self.config.data.first_hours))
        random = np.random.default_rng(self.config.seed)
        torch.manual_seed(self.config.seed)
        return [self.batches.draw(step, random)[0] for step in range(SAMPLE_BATCHES)]

    def _first_weights(self, source: str) -> start.Weights:
        if source == "teacher":
            return start.teacher_weights(self.material.teacher)
        if source == whisper.TINY:
            return start.whisper_weights()
        return self._weights_in(self._pack_of(source))

    def _pack_of(self, source: str) -> Path:
        return pack_of(source, self.folder.parent)

    def _anchor(self, stage: Stage) -> Model | None:
        if stage.target in ("teacher", "start"):
            return self.model if stage.target == "start" else None
        anchor = _as_trained(self._pack_of(stage.target))
        if anchor.lag_steps != self.model.lag_steps:
            raise TrainingError(f"stage {stage.name}: {stage.target} has another lookahead")
        return anchor.to(self.material.device)

    def _begin(self) -> None:
        model, first = self.model, self.config.start
        weights = {} if first.weights == "random" else self._first_weights(first.weights)
        if weights:
            others = ((one, self._first_weights(one.weights)) for one in first.averages)
            start.take_weights(model, start.averaged(weights, others), first)
        if first.weights == whisper.TINY:
            start.replace_whispers_positions(model.encoder, self._samples()[0].mels)
        lacks_units = not weights or "codebook" in first.fresh
        if isinstance(model, Student) and model.codebook and lacks_units:
            start.take_codebook(model, self.material.teacher, self._samples(), weights)
        if first.decoder:
            other = _as_trained(self._pack_of(first.decoder)).to(self.material.device)
            if not isinstance(model, Student) or other.shape != model.shape:
                raise TrainingError(f"start.decoder: {first.decoder} has another shape")
            clips = [mels.to(self.material.device) for mels in self.material.clean_mels]
            start.take_decoder(model, other, clips)

    def _resume(self) -> None:
        saved = load_checkpoint(self.checkpoint)
        start.take_weights(self.model, saved["average"], Start(str(self.checkpoint)))
        self.progress, self.history = saved["progress"], saved["history"]
        for stage in self.config.stages:
            # Its length may have changed since. After any other change, it has a new optimizer.
            if _identity(stage) == saved["stage"]:
                self.unfinished = stage, saved["trainer"]

    def load(self) -> None:
        """A checkpoint comes before the pack to go on from, and that before the config's start."""
        if self.checkpoint.exists():
            self._resume()
        elif pack := self.material.pack:
            start.take_weights(self.model, self._weights_in(pack), Start(str(pack)))
            with manifest_of(pack) as manifest:
                self.progress = dict(manifest["training"].get("progress", {}))
        else:
            self._begin()

    def _prepare(self, stage: Stage) -> None:
        """Labelling keeps pace with what has been heard since this work folder was begun."""
        hours = len(self.history) * stage.crops * stage.crop_steps / STEPS_A_SECOND / 3600
        data = self.config.data
        clips = self.material.label(data.first_hours + hours / data.hearings)
        self.batches.prepare(stage, self.needs[stage.name], clips)

    def _trainer(self, stage: Stage) -> Trainer:
        material = self.material
        resources = Resources(
            self.config,
            material.device,
            material.descriptions,
            material.donor_clips,
            lambda: material.scripts,
        )

        def taught(source: Source, batch: Batch) -> Target:
            if source == "phonemes":
                return phoneme_target(material.phoneme_teacher, batch)
            return teacher_target(material.teacher, batch)

        trainer = Trainer(self.model, self._anchor(stage), stage, self.batches, taught, resources)
        if self.unfinished[0] is stage:
            trainer.restore(self.unfinished[1])
        return trainer

    def _train(self, stage: Stage) -> None:
        self._prepare(stage)
        trainer, first = self._trainer(stage), self.progress.get(stage.name, 0)
        self.model = trainer.average
        with progress(stage.name, stage.steps - first) as bar:
            for step in range(first, stage.steps):
                self.history.append(trainer.take_step(step))
                self.progress[stage.name] = step + 1
                bar.update()
                if (step + 1) % STEPS_A_CHECKPOINT == 0 or step + 1 == stage.steps:
                    recent = [sum(losses.values()) for losses in self.history[-STEPS_A_CHECKPOINT:]]
                    bar.set_postfix(loss=np.mean(recent), refresh=False)
                    self._save(trainer)
                    self._prepare(stage)

    def _save(self, trainer: Trainer) -> None:
        state = {"average": self.model.state_dict(), "progress": self.progress}
        state |= {"history": self.history, "stage": _identity(trainer.stage)}
        save_checkpoint(self.checkpoint, state | {"trainer": trainer.state()})
        self.write_pack()
        plot_losses(self.history, self.folder / "losses.png")

    def write_pack(self) -> None:
        config, model = self.config, copy.deepcopy(self.model).cpu()
        training = {"seed": config.seed, "progress": self.progress}
        if isinstance(model, Translator):
            self.studio_packs.write(model, self.pack, config.credits, training)
        else:
            if config.norms != Norms():
                model.fit_norms(config.norms, self.material.clean_mels)
            write_live_pack(model, config.rendering, self.pack, config.credits, training)
        if (teacher := self.material.teacher_path).exists():
            write_whole(self.pack / TEACHER_FILE, teacher.read_bytes())

    def train(self) -> None:
        self.load()
        for stage in self.config.stages:
            if self.progress.get(stage.name, 0) < stage.steps:
                self._train(stage)
        self.write_pack()
        print(f"Wrote {self.pack}")


def _identity(stage: Stage) -> dict[str, Any]:
    return asdict(replace(stage, steps=0))
