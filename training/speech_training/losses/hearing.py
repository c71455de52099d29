"""Holds what Whisper-tiny's encoder hears in the output to what it hears in the clean clip.

A teacher's errors, and the blur of a regression, both change what is heard. Unlike a transcript,
this says so for every step, in any language. The clip's own steps would also teach the speaker, so
each is swapped for other speakers' nearest ones. Where a stage has an anchor, its speech stands in.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..data import features
from ..data import voice_frames as voice
from ..data.batches import Batch
from ..models import whisper
from ..models.neighbours import Neighbours
from ..timing import FRAME, STEP
from .base import Example, Loss, Resources, Terms
from .perceptual import hear
from .rendering import Excitation, sharpened
from .voice import speech_in

POOL, NEIGHBOURS = 8192, 6
PLACES = 1500
# In log10 of power.
PEAK = 0.5


def clean_levels(batch: Batch, frames: int) -> Tensor:
    """Of the crops before they were corrupted, with a spectrum centred on each voice frame."""
    crops = np.zeros((len(batch.clips), (frames + 1) * FRAME), np.float32)
    for crop, clip, first in zip(crops, batch.clips, batch.firsts, strict=True):
        samples = clip.arrays.get("samples", crop)[first * STEP :][: len(crop)]
        crop[: len(samples)] = samples / 32768
    power = features.power_spectra(torch.from_numpy(crops))[:, 1:]
    return (power @ features.mel_filters() + 1e-9).log10().to(batch.blend.device)


def _less_its_mean(values: Tensor, is_speech: Tensor) -> Tensor:
    return values - (values * is_speech).sum(1, keepdim=True) / (is_speech.sum(1, keepdim=True) + 1)


def articulation_only(frames: Tensor, is_speech: Tensor) -> Tensor:
    """The same frames, with a gradient only for how the envelope moves during speech.

    Given more, a model pleases Whisper with flutter, haze and a lasting colour, which sound bad.
    """
    change = _less_its_mean((frames - frames.detach())[..., voice.ENVELOPE], is_speech)
    around = functional.pad(change, (0, 0, 1, 1))
    smooth = (around[:, 2:] + 2 * change + around[:, :-2]) / 4 * is_speech
    return frames.detach() + functional.pad(smooth, (0, voice.SIZE - voice.ENVELOPE_POINTS))


def heard_in(levels: Tensor) -> Tensor:
    """Each crop at a usual level."""
    relative = levels - levels.detach().amax(dim=(1, 2), keepdim=True) + PEAK
    return hear(relative, relative.new_tensor(PEAK - whisper.RANGE))


def _clean_steps(example: Example) -> tuple[Tensor, Tensor]:
    """What is heard in the clean crops, and which of their steps are speech."""
    frames = example.target.frames
    return heard_in(clean_levels(example.batch, frames.shape[1])), speech_in(frames)[:, ::2]


class Hearing(Loss):
    usual: Tensor
    unit: Tensor

    @torch.no_grad()
    def __init__(self, resources: Resources, samples: Sequence[Example]) -> None:
        super().__init__(resources, samples)
        self.rendering, crops = resources.config.rendering, list(map(_clean_steps, samples))
        rows = torch.cat([steps.flatten(0, 1) for steps, _ in crops])
        # A step also tells its place, which must not choose its neighbours.
        sums, counts = rows.mean(dim=0).repeat(PLACES, 1), rows.new_ones(PLACES, 1)
        for steps, is_speech in crops:
            sums[: steps.shape[1]] += (steps * is_speech).sum(dim=0)
            counts[: steps.shape[1]] += is_speech.sum(dim=0)
        self.register_buffer("usual", sums / counts)
        self.register_buffer("unit", rows.std(dim=0) + 0.1)
        self.snap = Neighbours(POOL, rows.shape[1], NEIGHBOURS, kept_share=0)
        pool = [
            self._centred(steps, is_speech)[is_speech[..., 0] > 0] for steps, is_speech in crops
        ]
        # An untrained teacher may give no speech, and then no step is judged.
        if len(spoken := torch.cat(pool)):
            self.snap.fill(spoken)

    def _centred(self, steps: Tensor, is_speech: Tensor) -> Tensor:
        """What lasts for a whole crop is its speaker and room."""
        return _less_its_mean((steps - self.usual[: steps.shape[1]]) / self.unit, is_speech)

    @torch.no_grad()
    def _meant(self, example: Example, excitation: Excitation) -> Tensor:
        if example.target.source != "anchor":
            return self.snap(self._centred(*_clean_steps(example)))
        frames = example.target.frames.clone()
        frames[..., voice.VOICING].logit_(eps=1e-6)
        steps = heard_in(excitation.levels(sharpened(frames, self.rendering)))
        return self._centred(steps, speech_in(frames)[:, ::2])

    def forward(self, example: Example) -> Terms:
        is_speech = speech_in(example.target.frames)
        frames = sharpened(articulation_only(example.prediction.spoken, is_speech), self.rendering)
        excitation, is_speech = Excitation(frames[..., voice.PITCH]), is_speech[:, ::2]
        heard = self._centred(heard_in(excitation.levels(frames)), is_speech)
        return {"hearing": ((heard - self._meant(example, excitation)).abs() * is_speech).mean()}
