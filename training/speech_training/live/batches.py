"""Batches: corrupted crops of real speech, beside the labels of the clean clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..config import Corpus, LiveStage
from ..data import features
from ..data.classes import ATTRIBUTES
from ..data.donors import LANGUAGE
from ..data.sampling import balanced_chances
from ..timing import FIRST_VOICE_FRAME, FRAME, LEAST_DELAY, STEP, WINDOW
from .blends import blended, draw_blends
from .corruption import Corruption, happens, uniform
from .labels import Labels
from .store import Store

# A crop that starts this far into a content frame is answered a whole number of frames behind.
CROP_PHASE = (FIRST_VOICE_FRAME + FRAME + LEAST_DELAY) % STEP
FIRST_STEP_CENTRE = FIRST_VOICE_FRAME + FRAME // 2
MOST_TEMPO = 1.18
NOISE_ONLY_SHARE = 0.06
BABBLE_TALKERS = 32
# Crops whose code follows the model's own guess at the language. The others are told which to take.
GUESSING_SHARE = 0.35
# Of the English crops that are told: these take the other languages' code, which needs the data.
FOREIGN_SHARE = 0.35


@dataclass
class Batch:
    """Flags and shares have one value for each crop, in three dimensions."""

    numbers: Tensor  # The clips'.
    mels: Tensor  # These go on for the model's lag after the targets.
    clean_levels: Tensor  # Of the heard crops, with a spectrum centred on each voice frame.
    blend: Tensor
    attributes: Tensor
    is_speech: Tensor
    is_english: Tensor
    is_guessing: Tensor
    takes_phonemes: Tensor  # Whether `frames` are from English's teacher.
    detail: Tensor
    is_taught: Tensor  # By step: false outside the clip, where the answer is silence.
    features: Tensor
    rows: Tensor
    frames: Tensor  # Voicing is a share.
    lifelike: Tensor | None  # For a discriminator: the many-language teacher's, for every crop.


def draw_attributes(count: int, device: torch.device) -> Tensor:
    choices = torch.randint(len(ATTRIBUTES), (count,), device=device)
    return functional.one_hot(choices, len(ATTRIBUTES)).float()


def _spectra(samples: Tensor, centres: Tensor) -> Tensor:
    """`samples` begin a step before the crop."""
    starts = (centres + STEP - WINDOW // 2).round().long()
    crops = torch.arange(len(samples), device=samples.device)[:, None]
    return features.power_of(samples.unfold(1, WINDOW, 1)[crops, starts])


class Crops:
    """Where each crop lies in its clip, and how much faster it goes."""

    def __init__(self, store: Store, numbers: Tensor) -> None:
        self.store, self.numbers, lengths = store, numbers, store.lengths[numbers, None]
        self.is_speech, self.is_start = ~happens(numbers, NOISE_ONLY_SHARE), happens(numbers, 0.35)
        early, anywhere = -40 * uniform(numbers, 0, 1) ** 2, uniform(numbers, 0, 1) * lengths
        self.firsts = early.where(self.is_start, anywhere).long()
        # Most go on through the clip again, and the others end in silence.
        self.ends = lengths * (1 + 1000 * happens(numbers, 0.75))
        self.tempo = MOST_TEMPO ** (uniform(numbers, -1, 1) * happens(numbers, 0.8))

    def times(self, first: int, spacing: int, count: int) -> Tensor:
        """Where evenly spaced samples of the crop lie in the clip, from the crop's first step."""
        return self.tempo * (first + spacing * torch.arange(count, device=self.tempo.device))

    def places(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """With whether each is heard."""
        steps = self.firsts + steps
        is_heard = (steps >= 0) & (steps < self.ends) & self.is_speech
        return self.store.places(self.numbers, steps), is_heard


class Inputs:
    """What the model hears, without labels."""

    def __init__(self, store: Store, corruption: Corruption, corpora: Sequence[Corpus]) -> None:
        self.store, self.corruption = store, corruption
        chances = balanced_chances(store.clips, corpora)
        self.bounds = torch.from_numpy(chances.cumsum()).float().to(store.device)
        about = [clip.about for clip in store.clips]
        self.is_english = torch.tensor([one.language == LANGUAGE for one in about]).to(store.device)
        toward = [{"F": -1, "M": 1}.get(one.sex, 0) for one in about]
        self.toward = torch.tensor(toward).to(store.device)

    def _clips(self, count: int) -> Tensor:
        draws = torch.rand(count, device=self.store.device) * self.bounds[-1]
        return torch.searchsorted(self.bounds, draws)

    def _clean(self, crops: Crops, steps: int) -> Tensor:
        span = torch.arange(-1, math.ceil(MOST_TEMPO * steps) + 2, device=self.store.device)
        places, is_heard = crops.places(span)
        return (self.store.samples(places) * is_heard[..., None]).flatten(1)

    def _mels(self, crops: Crops, clean: Tensor, steps: int) -> Tensor:
        store, corruption, others = self.store, self.corruption, self._clips(BABBLE_TALKERS)
        talkers = store.excerpts(others, clean.shape[1] // STEP) / store.rms[others, None]
        noise = corruption.noise(clean) * 10 ** -uniform(clean, 0.8, 3) * happens(clean, 0.95)
        samples = corruption.elsewhere(clean, store.rms[crops.numbers, None], talkers)
        centres = crops.times(CROP_PHASE + FRAME - WINDOW // 2, FRAME, 2 * steps)
        power = _spectra(samples.where(crops.is_speech, noise), centres)
        power = corruption.another_speaker(power, self.toward[crops.numbers, None])
        power = corruption.another_microphone(power) * 10 ** -uniform(power, 0, 3)[..., None]
        above = uniform(power, -0.4, 0.4) + happens(power, 0.15) * uniform(power, 0, 2.5)
        peak = features.levels(power).amax(dim=1, keepdim=True) + above
        is_known = uniform(power, 0, 1) < 0.9 - 0.5 * crops.is_start
        return features.log_mels(power, peak.where(is_known, features.FIRST_PEAK))

    def mels(self, stage: LiveStage) -> Tensor:
        crops = Crops(self.store, self._clips(stage.crops))
        return self._mels(crops, self._clean(crops, stage.crop_steps), stage.crop_steps)


class Batches(Inputs):
    def __init__(
        self, store: Store, labels: Labels, corruption: Corruption, corpora: Sequence[Corpus]
    ) -> None:
        super().__init__(store, corruption, corpora)
        self.labels = labels

    def _frames(self, crops: Crops, steps: int, takes_phonemes: Tensor, blend: Tensor) -> Tensor:
        at = (crops.times(FIRST_VOICE_FRAME, FRAME, 2 * steps) - FIRST_VOICE_FRAME) / FRAME
        before, sides = at.floor().long(), []
        for frames in (before, before + 1):
            places, is_heard = crops.places(frames // 2)
            each = self.labels.frames[takes_phonemes.long(), 2 * places + frames % 2]
            sides.append(blended(each, blend) * is_heard[..., None])
        return sides[0].lerp(sides[1], (at - before)[..., None])

    @torch.no_grad()
    def draw(self, stage: LiveStage, lag_steps: int) -> Batch:
        device, steps = self.store.device, stage.crop_steps - lag_steps
        crops = Crops(self.store, numbers := self._clips(stage.crops))
        clean = self._clean(crops, stage.crop_steps)
        centres = crops.times(FIRST_VOICE_FRAME, FRAME, 2 * steps)
        heard = _spectra(clean[: stage.heard_crops], centres[: stage.heard_crops])
        blend = draw_blends(stage.crops, device)
        is_english, is_guessing = self.is_english[numbers, None], happens(numbers, GUESSING_SHARE)
        takes_phonemes = is_english & (is_guessing | ~happens(numbers, FOREIGN_SHARE))
        at = (crops.times(FIRST_STEP_CENTRE, STEP, steps) - FIRST_STEP_CENTRE) / STEP
        places, is_taught = crops.places(at.round().long())
        attributes = draw_attributes(stage.crops, device)
        # One model serves every share of detail, and most of all none.
        detail = uniform(numbers, -0.4, 1.1).clamp(0, 1)
        has_critic, sounds = "realism" in stage.losses, torch.zeros_like(takes_phonemes)
        return Batch(
            numbers=numbers,
            mels=self._mels(crops, clean, stage.crop_steps),
            clean_levels=features.band_levels(heard),
            blend=blend,
            attributes=attributes,
            is_speech=crops.is_speech[..., None],
            is_english=is_english[..., None],
            is_guessing=is_guessing[..., None],
            takes_phonemes=takes_phonemes[..., None],
            detail=detail[..., None],
            is_taught=is_taught[..., None],
            features=self.labels.features[places].float(),
            rows=self.labels.rows[places] * is_taught[..., None],
            frames=self._frames(crops, steps, takes_phonemes, blend),
            lifelike=self._frames(crops, steps, sounds, blend) if has_critic else None,
        )
