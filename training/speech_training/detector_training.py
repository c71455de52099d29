"""Trains a teacher's detector, on speech that lies between other sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.cache import steps
from torch import Tensor
from torch.nn import functional

from .data.augmentation import Random, Surroundings
from .data.donors import LANGUAGE
from .data.labelling import Encode
from .data.shards import StoredClip
from .data.voices import Corrupt
from .models.teacher import Teacher
from .optimizer import Soap, find_gradients
from .timing import STEP

CROPS, CROP_STEPS = 24, 96
RATE, INPUT_NOISE = 3e-3, 0.4
LONGEST_NOISE_STEPS = 200
# Of the scenes, and of their noises.
SPEECHLESS_SHARE, SILENT_SHARE = 0.25, 0.15


@dataclass(frozen=True)
class Scene:
    features: np.ndarray
    is_speech: np.ndarray
    is_english: bool


def scene_of(
    clip: StoredClip, surroundings: Surroundings, corrupt: Corrupt, encode: Encode, random: Random
) -> Scene:
    speech = corrupt(clip.arrays["samples"][: clip.steps * STEP] / 32768, random)
    before, after = (
        surroundings.noise(int(length) * STEP, random)
        * (rms(speech) * 10 ** -random.uniform(0, 1.5) * (random.random() > SILENT_SHARE))
        for length in random.integers(1, LONGEST_NOISE_STEPS, 2)
    )
    speech = speech[: 0 if random.random() < SPEECHLESS_SHARE else None]
    features = encode(np.concatenate([before, speech, after]))
    is_speech = np.repeat([0, 1, 0], [len(part) // STEP for part in (before, speech, after)])
    return Scene(features, is_speech[: len(features)], clip.about.language == LANGUAGE)


def _plain_scenes(real: Sequence[StoredClip]) -> Iterator[Scene]:
    for clip in real:
        for guise in clip.arrays["features"].swapaxes(0, 1):
            yield Scene(guise, np.ones(clip.steps), clip.about.language == LANGUAGE)


def _crop(scenes: Sequence[Scene], random: Random) -> tuple[Tensor, ...]:
    scene = scenes[int(random.integers(len(scenes)))]
    places = (random.integers(len(scene.features)) + np.arange(CROP_STEPS)) % len(scene.features)
    parts = scene.features[places], scene.is_speech[places], scene.is_english
    return tuple(torch.tensor(part).float() for part in parts)


def train_detector(
    teacher: Teacher, scenes: Sequence[Scene], real: Sequence[StoredClip], random: Random
) -> Iterator[dict[str, float]]:
    """English is half of what it hears, so that its log odds favour no language."""
    assert teacher.detector
    detector, count = teacher.detector.requires_grad_(), teacher.settings.detector_steps
    sources = [
        own
        for kind in (scenes, list(_plain_scenes(real)))
        for is_english in (False, True)
        if (own := [scene for scene in kind if scene.is_english == is_english])
    ]
    optimizer = Soap([{"params": list(detector.parameters()), "lr": RATE}], weight_decay=0.1)
    for step in steps("detector", count):
        crops = [_crop(sources[n % len(sources)], random) for n in range(CROPS)]
        features, is_speech, is_english = (
            torch.stack(part).to(teacher.mean.device) for part in zip(*crops, strict=True)
        )
        heard = teacher.standardized(features)
        speech, english = detector(heard + INPUT_NOISE * torch.randn_like(heard)).unbind(2)
        english = (english * is_speech).sum(dim=1) / (is_speech.sum(dim=1) + 1e-3)
        cross_entropy = functional.binary_cross_entropy_with_logits
        losses = {"speech": cross_entropy(speech, is_speech)}
        losses["english"] = cross_entropy(english, is_english, is_speech.mean(dim=1))
        find_gradients(optimizer, losses)
        optimizer.advance(min(1, 1.5 * (1 - step / count)))
        yield {name: loss.item() for name, loss in losses.items()}
    detector.requires_grad_(False)
