"""The paper's attacker: a VGGVox-style network on 40 log-mel bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from ..cache import digest_of, remember, seed_of, steps
from ..models.features import MEL_BANDS, log_mels
from ..sampling import Clip, digest_of_clips, speakers_by_group

CROP_FRAMES = 100
BATCH = 24
TRAINING_STEPS = 600
FINE_TUNING_STEPS = 160


def _layers(classes: int) -> nn.Module:
    def convolution(inputs: int, outputs: int, kernel: object, **options: object) -> nn.Module:
        layer = nn.Conv2d(inputs, outputs, kernel, bias=False, **options)
        return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())

    return nn.Sequential(
        convolution(1, 16, 5, stride=(1, 4), padding=2),
        convolution(16, 32, 3, stride=2, padding=1),
        nn.MaxPool2d(2),
        convolution(32, 48, 3, padding=1),
        convolution(48, 48, 3, padding=1),
        convolution(48, 48, 3, padding=1),
        convolution(48, 128, (MEL_BANDS // 4, 1)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(128, classes),
    ).to(memory_format=torch.channels_last)


def _spectrum(clip: Clip) -> np.ndarray:
    mels = log_mels(clip.sound)
    return np.pad(mels, ((0, 0), (0, max(0, CROP_FRAMES - mels.shape[1]))), mode="wrap")


def random_crop(frames: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """`length` rows from anywhere in `frames`, repeated if there are too few."""
    start = random.integers(max(0, len(frames) - length) + 1)
    return frames.take(np.arange(start, start + length), axis=0, mode="wrap")


def _recoloured(crops: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A smooth random filter for each crop, so that a few microphones are not learned by heart."""
    shapes = np.cos(np.outer(np.arange(8), np.linspace(0, np.pi, MEL_BANDS)))
    return crops + (random.normal(0, 0.8, (len(crops), 8)) @ shapes)[:, :, None].astype(np.float32)


@dataclass(frozen=True)
class Classifier:
    """Trained for a fixed number of steps: no checkpoint is ever chosen."""

    clips: Sequence[Clip]
    parent: "Classifier | None" = None  # The network to fine-tune.

    @property
    def key(self) -> str:
        parent = self.parent.key if self.parent else None
        settings = (CROP_FRAMES, BATCH, TRAINING_STEPS, FINE_TUNING_STEPS)
        return digest_of("cnn", 1, settings, digest_of_clips(self.clips), parent)

    @property
    def groups(self) -> list[str]:
        return list(speakers_by_group(self.clips))

    def _network(self) -> nn.Module:
        weights = remember(self.key, self._train)
        network = _layers(len(self.groups))
        network.load_state_dict(weights)
        return network

    def _train(self) -> dict[str, torch.Tensor]:
        start = self.parent._network() if self.parent else None
        random = np.random.default_rng(torch.manual_seed(seed_of(self.key)).initial_seed())
        network = start or _layers(len(self.groups))
        count, rate = (FINE_TUNING_STEPS, 2e-3) if self.parent else (TRAINING_STEPS, 3e-3)
        spectra = [[_spectrum(c).T for c in self.clips if c.group == g] for g in self.groups]
        labels = np.arange(BATCH) % len(spectra)
        optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=count)
        for _ in steps("fine-tuning the CNN" if self.parent else "training the CNN", count):
            chosen = [spectra[label][random.integers(len(spectra[label]))] for label in labels]
            crops = np.stack([random_crop(frames, CROP_FRAMES, random).T for frames in chosen])
            logits = network(torch.from_numpy(_recoloured(crops, random))[:, None])
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
            optimizer.step()
            schedule.step()
        return network.state_dict()

    def guess(self, clips: Sequence[Clip]) -> list[str]:
        def run() -> list[str]:
            network, groups = self._network().eval(), self.groups
            with torch.inference_mode():
                spectra = (torch.from_numpy(_spectrum(clip))[None, None] for clip in clips)
                return [groups[network(spectrum).argmax()] for spectrum in spectra]

        return remember((self.key, [clip.sound.digest for clip in clips]), run)
