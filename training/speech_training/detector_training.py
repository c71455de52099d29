"""Trains a teacher's detector, on speech that lies between other sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from speech_eval.audio import rms
from speech_eval.cache import steps
from torch import Tensor
from torch.nn import functional

from .data.augmentation import Random, Surroundings, beeps
from .data.donors import LANGUAGE
from .data.hums import MARGIN_STEPS, hum
from .data.labelling import Encode
from .data.music import Music
from .data.shards import StoredClip
from .data.voices import Corrupt
from .models.detector import Detector
from .models.teacher import Teacher
from .optimizer import Soap, find_gradients
from .timing import RATE, STEP

CROPS, CROP_STEPS = 24, 96
LEARNING_RATE, INPUT_NOISE = 3e-3, 0.4
LONGEST_NOISE_STEPS = 200
# Of the scenes, and of their other sounds.
SPEECHLESS_SHARE, BACKGROUND_SHARE, HUM_SHARE, ANSWER_SHARE = 0.25, 0.3, 0.04, 0.1
BEEP_SHARE, MUSIC_SHARE, SILENT_SHARE = 0.08, 0.37, 0.15


@dataclass(frozen=True)
class Scene:
    features: np.ndarray
    is_speech: np.ndarray
    is_english: bool


@dataclass(frozen=True)
class Scenery:
    surroundings: Surroundings
    music: Music
    corrupt: Corrupt
    encode: Encode

    def _other_sound(self, length: int, random: Random) -> np.ndarray:
        """Of unit power, or silent."""
        if (kind := random.random()) > BEEP_SHARE + MUSIC_SHARE:
            return self.surroundings.noise(length, random) * (kind < 1 - SILENT_SHARE)
        is_beep = kind < BEEP_SHARE
        sound = beeps(length, random) if is_beep else self.music.draw(length // STEP, random)
        return self.corrupt(sound, random) / rms(sound)

    def _speech(self, clip: StoredClip, random: Random) -> np.ndarray:
        """Some is a hum, or as short as an answer."""
        samples = clip.arrays["samples"][: clip.steps * STEP] / 32768
        if (kind := random.random()) < HUM_SHARE:
            samples = hum(random).samples[STEP * MARGIN_STEPS // 2 : -STEP * MARGIN_STEPS // 2]
        elif kind < HUM_SHARE + ANSWER_SHARE:
            start = max(0, np.abs(samples).argmax() - RATE // 5)
            samples = samples[start : start + round(random.uniform(0.35, 1) * RATE)]
        return self.corrupt(samples[: len(samples) // STEP * STEP], random)

    def scene(self, clip: StoredClip, random: Random) -> Scene:
        level = rms(speech := self._speech(clip, random))
        speech = speech[: 0 if random.random() < SPEECHLESS_SHARE else None]
        before, after = (
            level * 10 ** -random.uniform(-0.2, 1.5) * self._other_sound(STEP * int(n), random)
            for n in random.integers(10, LONGEST_NOISE_STEPS, 2)
        )
        samples = np.concatenate([before, speech, after])
        if random.random() < BACKGROUND_SHARE:
            gain = level * 10 ** -random.uniform(0.2, 1.5)
            samples = samples + gain * self._other_sound(len(samples), random)
        features = self.encode(samples)
        is_speech = np.repeat([0, 1, 0], [len(part) // STEP for part in (before, speech, after)])
        return Scene(features, is_speech[: len(features)], clip.about.language == LANGUAGE)


def _plain_scene(clip: StoredClip) -> Scene:
    return Scene(clip.arrays["features"], np.ones(clip.steps), clip.about.language == LANGUAGE)


def _crop(scenes: Sequence[Scene], random: Random) -> tuple[Tensor, ...]:
    scene = scenes[int(random.integers(len(scenes)))]
    places = (random.integers(len(scene.features)) + np.arange(CROP_STEPS)) % len(scene.features)
    parts = scene.features[places], scene.is_speech[places], scene.is_english
    return tuple(torch.tensor(part).float() for part in parts)


def train_detector(
    teacher: Teacher, clips: Sequence[StoredClip], scenery: Scenery, random: Random
) -> Iterator[dict[str, float]]:
    """English is half of what it hears, so that its log odds favour no language."""
    scenes = [scenery.scene(clips[at], random) for at in steps("scenes", len(clips))]
    detector = teacher.detector = Detector(len(teacher.mean)).to(teacher.mean.device)
    count = teacher.settings.detector_steps
    sources = [
        own
        for kind in (scenes, scenes, list(map(_plain_scene, clips)))
        for is_english in (False, True)
        if (own := [scene for scene in kind if scene.is_english == is_english])
    ]
    weights = list(detector.parameters())
    optimizer = Soap([{"params": weights, "lr": LEARNING_RATE}], weight_decay=0.1)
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
