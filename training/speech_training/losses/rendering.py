"""The element's sound as Whisper's log-mels, in a form that has a gradient."""

import torch
from torch import Tensor
from torch.nn import functional

from ..config import Rendering
from ..data import features
from ..data import voice_frames as voice
from ..timing import FRAME, RATE, WINDOW

# Each crop is heard in another voice, so that no trick of one rendering can please the loss.
PITCHES_HZ, FORMANT_SCALES = (110, 230), (0.84, 1.04)
# How a 25 ms window spreads one 10 ms frame's power.
WINDOW_SPREAD = 0.15
CONTRAST_REACH, USUAL_PEAK = 5, 3.3
UPPER_FROM, UPPER_TO = 16, 26


def sharpened(frames: Tensor, rendering: Rendering) -> Tensor:
    """As the element shapes them. Voicing goes from log odds to a share."""
    points = torch.arange(voice.ENVELOPE_POINTS, device=frames.device)
    reach = points.minimum(points.flip(0)).clamp(max=CONTRAST_REACH)
    around = ((points[:, None] - points).abs() <= reach) / (2 * reach + 1)
    plain = frames[..., voice.ENVELOPE]
    plain = (plain + rendering.expansion * (plain - USUAL_PEAK)).clamp(min=0)
    upper = ((points - UPPER_FROM) / (UPPER_TO - UPPER_FROM)).clamp(0, 1)
    contrast = rendering.contrast + rendering.upper_contrast * upper
    sharp = plain + contrast * (plain - plain @ around)
    before, after = ((voice.SCALE * one).logsumexp(2, keepdim=True) for one in (plain, sharp))
    none, full = rendering.voicing
    parts = [
        sharp - (after - before) / voice.SCALE,
        frames[..., voice.APERIODICITY],
        rendering.intonation * frames[..., voice.PITCH, None],
        ((frames[..., voice.VOICING, None] - none) / (full - none)).clamp(0, 1),
    ]
    return torch.cat(parts, dim=2)


def _to_bins(points: int, formant_scales: Tensor) -> Tensor:
    """For each scale, the weights that interpolate between points that are even in mels."""
    hertz = torch.linspace(0, RATE / 2, WINDOW // 2 + 1, device=formant_scales.device)
    places = ((hertz / formant_scales / 700).log1p() / voice.mel(RATE / 2)).clamp(max=1)
    numbers = torch.arange(points, device=places.device)[:, None]
    return (1 - (places[:, None] * (points - 1) - numbers).abs()).relu()


class Excitation:
    """The source-filter vocoder's pulses and noise, to which frames give their shape."""

    def __init__(self, pitch: Tensor) -> None:
        """`pitch` is the frames' own track. Whatever is rendered shares its pulses and noise."""
        pitch_hz, scales = (
            pitch.new_empty(len(pitch), 1).uniform_(*ends) for ends in (PITCHES_HZ, FORMANT_SCALES)
        )
        hertz = pitch_hz * (pitch.detach() / voice.PITCH_SCALE).clamp(-0.5, 0.5).exp()
        hertz = functional.interpolate(hertz[:, None], scale_factor=FRAME, mode="linear")[:, 0]
        cycles = (hertz / RATE).cumsum(dim=1, dtype=torch.float64).floor()
        pulses = functional.pad(cycles.diff(dim=1), (1, 0)).float() * (RATE / hertz).sqrt()
        self.pulses = features.power_spectra(pulses)
        self.noise = features.power_spectra(torch.randn_like(pulses))
        self.envelope = _to_bins(voice.ENVELOPE_POINTS, scales)
        self.aperiodicity = _to_bins(voice.APERIODICITY_POINTS, scales)
        self.filters = features.mel_filters(pitch.device)

    def levels(self, frames: Tensor) -> Tensor:
        """Voicing is a share."""
        envelope = frames[..., voice.ENVELOPE].clamp(0, 5) @ self.envelope
        power = voice.FLOOR * (voice.SCALE * envelope).expm1()
        aperiodicity = frames[..., voice.APERIODICITY].clamp(0, 1) @ self.aperiodicity
        harmonic_share = frames[..., voice.VOICING, None] * (1 - aperiodicity.square())
        mels = (power * self.noise.lerp(self.pulses, harmonic_share)) @ self.filters
        around = functional.pad(mels, (0, 0, 1, 1))
        return (mels.lerp((around[:, 2:] + around[:, :-2]) / 2, 2 * WINDOW_SPREAD) + 1e-9).log10()
