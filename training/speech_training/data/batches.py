"""Batches: corrupted crops of real speech, beside the labels of the clean clip."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from speech_eval.audio import rms
from torch import Tensor

from ..config import Corpus, Stage
from ..timing import FIRST_VOICE_FRAME, FRAME, LEAST_DELAY, STEP
from . import features
from .augmentation import Random, Surroundings, another_microphone, another_speaker
from .classes import ATTRIBUTES, class_chances, label_of
from .donors import DONORS, LANGUAGE
from .labelling import Encode
from .phonemes import has_phonemes
from .sampling import Pool, balanced_chances
from .shards import Description, StoredClip

# A crop that starts this far into a content frame is answered a whole number of frames behind.
CROP_PHASE = (FIRST_VOICE_FRAME + FRAME + LEAST_DELAY) % STEP
# The teacher's context, on each side of a crop.
MARGIN_STEPS = 8
NOISE_ONLY_SHARE = 0.05
BABBLE_TALKERS = 5
NOISE = StoredClip(Description("noise"), {})


@dataclass
class Batch:
    mels: Tensor  # These go on for the model's lag after `is_taught`.
    clean_mels: Tensor  # Empty, unless the target is a model's answer for them.
    features: Tensor  # These have a margin on each side of `is_taught`.
    is_heard: Tensor  # For `features`: false outside the clip, where the answer is silence.
    blend: Tensor
    clips: list[StoredClip]
    attribute: str
    firsts: Sequence[int] = ()  # The step of each clip at which its crop begins.

    @property
    def is_taught(self) -> Tensor:
        return self.is_heard[:, MARGIN_STEPS:-MARGIN_STEPS, None]


@dataclass(frozen=True)
class Needs:
    """What a stage's losses ask of its clips."""

    text: Callable[[Description], bool] | None = None
    labels: bool = False


def draw_blends(count: int) -> Tensor:
    """Voices lie near the first donor, of whom the teacher heard most."""
    blend = torch.rand(count, len(DONORS))
    blend[:, 0] += 0.5
    return blend / blend.sum(dim=1, keepdim=True)


def _spectra(samples: np.ndarray) -> Tensor:
    return features.power_spectra(torch.from_numpy(samples).float())


@dataclass
class Batches:
    corpora: Sequence[Corpus]
    surroundings: Surroundings
    lag_steps: int
    device: torch.device
    recitals: Sequence[StoredClip] = ()
    # For a model that reads features, and so must be given those of noise.
    encode: Encode | None = None

    def prepare(self, stage: Stage, needs: Needs, stored: Sequence[StoredClip]) -> None:
        """Chooses what to draw from, until it is called again."""
        self.stage, folders = stage, {corpus.folder for corpus in self.corpora}
        clips = [clip for clip in stored if clip.about.corpus in folders]
        self.talkers = Pool(clips, np.ones(len(clips)), "clip that could be labelled")
        if needs.text:
            clips = [clip for clip in clips if needs.text(clip.about)]
        if stage.phonemes:
            clips = [c for c in clips if c.about.language != LANGUAGE or has_phonemes(c.about)]
        chances = balanced_chances(clips, self.corpora) if clips else np.zeros(0)
        self.pools = dict.fromkeys(ATTRIBUTES, Pool(clips, chances, "transcript that suits a loss"))
        for attribute in ATTRIBUTES if needs.labels else ():
            classes = class_chances([clip.about for clip in clips], attribute)
            labels = [label_of(clip.about, attribute) for clip in clips]
            counts = Counter(labels)
            chances = np.array([classes.get(label, 0) / counts[label] for label in labels])
            self.pools[attribute] = Pool(clips, chances, f"{attribute} label")

    def draw(self, step: int, random: Random) -> list[Batch]:
        """A batch of crops for each kind of target, or as much speech in batches of one clip."""
        stage, attribute = self.stage, ATTRIBUTES[step % len(ATTRIBUTES)]
        if not stage.whole_clips:
            kinds = defaultdict(list)
            for clip in (self._clip(attribute, random) for _ in range(stage.crops)):
                kinds[stage.source_for(clip.about.language)].append(clip)
            return [self._batch(own, stage.crop_steps, attribute, random) for own in kinds.values()]
        batches, left = [], (stage.crops - 0.5) * stage.crop_steps
        while left > 0:
            clip = self._clip(attribute, random)
            steps = stage.crop_steps if clip is NOISE else clip.steps + self.lag_steps
            batches.append(self._batch([clip], steps, attribute, random))
            left -= steps
        return batches

    def _clip(self, attribute: str, random: Random) -> StoredClip:
        if random.random() < NOISE_ONLY_SHARE:
            return NOISE
        if random.random() < self.stage.recital_share:
            return self.recitals[int(random.integers(len(self.recitals)))]
        return self.pools[attribute].draw(random)

    def _batch(self, clips: list[StoredClip], steps: int, attribute: str, random: Random) -> Batch:
        firsts, crops = zip(*(self._crop(clip, steps, random) for clip in clips), strict=True)
        parts = [*map(torch.stack, zip(*crops, strict=True)), draw_blends(len(clips))]
        mels, clean, heard, is_heard, blend = (part.to(self.device) for part in parts)
        return Batch(mels, clean, heard.float(), is_heard, blend, clips, attribute, list(firsts))

    def _noise(self, steps: int, random: Random) -> tuple[np.ndarray, np.ndarray]:
        samples = self.surroundings.noise(steps * STEP, random) * 10 ** -random.uniform(0.8, 3)
        if self.encode:
            return samples, self.encode(samples)
        return samples * (random.random() > 0.05), self.talkers.clips[0].arrays["features"]

    def _crop(self, clip: StoredClip, steps: int, random: Random) -> tuple[int, tuple[Tensor, ...]]:
        first, clean = 0, np.zeros(steps * STEP, np.float32)
        if clip is NOISE:
            samples, stored = self._noise(steps, random)
        else:
            spare = max(0, clip.steps + self.lag_steps - steps)
            # The ends are drawn more often, or few crops would hold them.
            first = int(np.clip(random.integers(-steps // 4, spare + steps // 8), 0, spare))
            whole, stored = clip.arrays["samples"] / np.float32(32768), clip.arrays["features"]
            cut = whole[first * STEP + CROP_PHASE :][: len(clean)]
            clean[: len(cut)] = cut
            talkers = [self.talkers.draw(random).arrays["samples"] for _ in range(BABBLE_TALKERS)]
            samples = self.surroundings.corrupt(clean, rms(whole), talkers, random)
        places = np.arange(-MARGIN_STEPS, steps - self.lag_steps + MARGIN_STEPS) + first
        is_heard = (places >= 0) & (places < len(stored)) & (clip is not NOISE)
        is_anchored = self.stage.source_for(clip.about.language) == "anchor"
        return first, (
            self._mels(samples, clip.about.sex, first == 0, random),
            features.log_mels(_spectra(clean / 2)) if is_anchored else torch.empty(0),
            torch.from_numpy(stored[places.clip(0, len(stored) - 1)]),
            torch.from_numpy(is_heard),
        )

    def _mels(self, samples: np.ndarray, sex: str, is_start: bool, random: Random) -> Tensor:
        power = _spectra(samples)
        if self.stage.disguise:
            power = another_speaker(power, sex, random)
        power = another_microphone(power, random) * 10 ** -random.uniform(0, 3)
        peak = features.FIRST_PEAK
        if random.random() < (0.4 if is_start else 0.9):
            above = random.uniform(-0.4, 0.4) + (random.random() < 0.15) * random.uniform(0, 2.5)
            peak = features.levels(power).max().item() + above
        return features.log_mels(power, peak)


def made_clean(batch: Batch) -> Batch:
    return replace(batch, mels=batch.clean_mels)
