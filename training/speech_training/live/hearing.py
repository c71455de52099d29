"""Losses on what Whisper's encoder hears in the output: an error that changes a word costs more."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import Rendering
from ..data import voice_frames as voice
from ..losses.rendering import Excitation, sharpened
from ..losses.voice import over_time, speech_in, spread
from ..models import whisper
from ..precision import fused
from .batches import Batch

# In log10 of power: the loudest band of the element's speech.
PEAK = 0.5


def articulation_only(frames: Tensor, is_speech: Tensor) -> Tensor:
    """The same frames, with a gradient only for the envelope's course during speech.

    Given more, a model pleases Whisper with flutter and haze, which sound bad.
    """
    change = (frames - frames.detach())[..., voice.ENVELOPE]
    around = functional.pad(change, (0, 0, 1, 1))
    smooth = (around[:, 2:] + 2 * change + around[:, :-2]) / 4 * is_speech
    return frames.detach() + functional.pad(smooth, (0, voice.SIZE - voice.ENVELOPE_POINTS))


class Hearing:
    def __init__(self, encoder: nn.Module, rendering: Rendering, least_share: float = 0) -> None:
        self.encoder, self.rendering, self.least_share = encoder, rendering, least_share
        self.layers = [max(1, len(encoder.layers) * sixths // 6) for sixths in (1, 3, 5)]
        device = encoder.conv1.weight.device
        self.through, self.compared = (
            fused(one, device) for one in (whisper.through_layer, _compared)
        )

    def _hear(self, levels: Tensor) -> Tensor:
        """By layer, crop, step and value."""
        return torch.stack(
            whisper.layers_of(self.encoder, levels, PEAK - whisper.RANGE, self.layers, self.through)
        )

    def __call__(self, spoken: Tensor, batch: Batch) -> dict[str, Tensor]:
        count = len(spoken)
        wanted = batch.frames[:count].clone()
        wanted[..., voice.VOICING].logit_(eps=1e-6)
        is_speech = speech_in(wanted)
        frames = sharpened(articulation_only(spoken, is_speech), self.rendering)
        excitation, is_speech = Excitation(frames[..., voice.PITCH]), is_speech[:, ::2]
        heard = self._hear(excitation.levels(frames))
        with torch.no_grad():
            meant = self._hear(excitation.levels(sharpened(wanted, self.rendering)))
            loudest = batch.clean_levels.amax(dim=(1, 2), keepdim=True)
            said = self._hear(batch.clean_levels - loudest + PEAK)[-1]
        details = batch.detail.clamp(min=self.least_share).where(batch.takes_phonemes, 1)[:count]
        return self.compared(heard, meant, said, is_speech, details)


def _compared(
    heard: Tensor, meant: Tensor, said: Tensor, is_speech: Tensor, details: Tensor
) -> dict[str, Tensor]:
    counts = is_speech.sum(dim=1, keepdim=True)
    shares, unit = counts / (counts.sum() + 1), meant.std(dim=(1, 2), keepdim=True) + 0.1
    spreads = spread(heard, is_speech) - spread(meant, is_speech)
    error, off = (heard - meant) / unit, (heard[-1] - said) / unit[-1]
    terms = {
        "perceptual": over_time(error.abs(), is_speech),
        "lasting": over_time(error, is_speech).abs() + (spreads / unit).abs(),
        # What lasts for a whole crop is the speaker and their room.
        "hearing": details * over_time((off - over_time(off, is_speech)).abs(), is_speech),
    }
    return {name: (term * shares).sum(dim=-3).mean() for name, term in terms.items()}
