"""A config's stages, from its starting weights to its pack, with checkpoints on the way."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Generic

from speech_eval.cache import progress
from torch import Tensor

from .checkpoints import load_checkpoint, save_checkpoint
from .config import Config, Stage
from .errors import TrainingError
from .export.manifest import manifest_of
from .plots import plot_losses
from .trainer import Model, Trainer

Weights = Mapping[str, Tensor]


@dataclass(frozen=True)
class Places:
    data: Path
    work: Path
    run: Path
    from_pack: Path | None

    @property
    def pack(self) -> Path:
        return self.run / "pack"

    @property
    def checkpoint(self) -> Path:
        return self.run / "checkpoint.pt"

    def pack_of(self, source: str) -> Path:
        """`source` is a pack, or a config that was trained in `work`."""
        if not source.endswith(".toml"):
            return Path(source)
        if not (pack := self.work / Path(source).stem / "pack").exists():
            raise TrainingError(f"{pack} is missing: train {source}, or name a pack in its place")
        return pack


class Recipe(ABC, Generic[Model]):
    def __init__(self, config: Config, places: Places, model: Model) -> None:
        self.config, self.places, self.model = config, places, model
        # The steps taken in each stage.
        self.progress: dict[str, int] = {}
        self.history: list[dict[str, float]] = []
        self.unfinished: tuple[Stage | None, dict[str, Any]] = None, {}

    @abstractmethod
    def _begin(self, source: str) -> bool:
        """Gives the model its first weights, or is false if `source` is for a pack."""

    @abstractmethod
    def _weights_in(self, pack: Path) -> Weights: ...

    @abstractmethod
    def _trainer(self, stage: Any) -> Trainer[Model]: ...

    @abstractmethod
    def _write_pack(self, training: dict[str, Any]) -> None: ...

    def _take(self, weights: Weights, source: Path) -> None:
        ours = self.model.state_dict()
        for name in sorted(ours.keys() | weights.keys()):
            found, wanted = (list(w[name].shape) if name in w else "none" for w in (weights, ours))
            if found != wanted:
                raise TrainingError(f"another shape: {source} has {name} of {found}, not {wanted}")
        self.model.load_state_dict(weights)

    def _load(self) -> None:
        """A checkpoint comes before the pack to go on from, and that before the config's start."""
        if self.places.checkpoint.exists():
            saved = load_checkpoint(self.places.checkpoint)
            self._take(saved["average"], self.places.checkpoint)
            self.progress, self.history = saved["progress"], saved["history"]
            for stage in self.config.stages:
                # Its length may have changed since. After any other change, it has a new optimizer.
                if _identity(stage) == saved["stage"]:
                    self.unfinished = stage, saved["trainer"]
        elif pack := self.places.from_pack:
            self._take(self._weights_in(pack), pack)
            with manifest_of(pack) as manifest:
                self.progress = dict(manifest["training"].get("progress", {}))
        elif not self._begin(self.config.start):
            pack = self.places.pack_of(self.config.start)
            self._take(self._weights_in(pack), pack)

    def _train(self, stage: Stage) -> None:
        trainer, first, recent = self._trainer(stage), self.progress.get(stage.name, 0), []
        if self.unfinished[0] is stage:
            trainer.restore(self.unfinished[1])
        self.model = trainer.average
        with progress(stage.name, stage.steps - first) as bar:
            for step in range(first, stage.steps):
                recent.append(trainer.take_step(step))
                bar.update()
                if (step + 1) % self.config.checkpoint_steps == 0 or step + 1 == stage.steps:
                    self.history += [{n: one.item() for n, one in r.items()} for r in recent]
                    if not math.isfinite(sum(self.history[-1].values())):
                        raise TrainingError("training diverged; the last checkpoint is kept")
                    self.progress[stage.name], recent = step + 1, []
                    self._save(trainer)

    def _save(self, trainer: Trainer[Model]) -> None:
        state = {"average": self.model.state_dict(), "progress": self.progress}
        state |= {"history": self.history, "stage": _identity(trainer.stage)}
        save_checkpoint(self.places.checkpoint, state | {"trainer": trainer.state()})
        self._write_pack({"seed": self.config.seed, "progress": self.progress})
        plot_losses(self.history, self.places.run / "losses.png")

    def run(self, is_pack_only: bool) -> None:
        places = self.places
        if is_pack_only and not (places.checkpoint.exists() or places.from_pack):
            raise TrainingError(f"{places.checkpoint} is missing: train first, or give --from-pack")
        self._load()
        for stage in () if is_pack_only else self.config.stages:
            if self.progress.get(stage.name, 0) < stage.steps:
                self._train(stage)
        self._write_pack({"seed": self.config.seed, "progress": self.progress})
        print(f"Wrote {places.pack}")


def _identity(stage: Stage) -> dict[str, Any]:
    return asdict(replace(stage, steps=0))
