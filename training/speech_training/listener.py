"""A recognizer's ear as a loss: of two equal errors, the one that changes a word costs more."""

import functools

import numpy as np
import torch
from speech_eval.models.runtime import model_folder
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperModel

from . import features
from . import voice_frames as voice
from .precision import quick_products, uses_bfloat16
from .timing import FRAME, RATE, WINDOW
from .whisper_start import MODEL

BIN_HERTZ = np.linspace(0, RATE / 2, WINDOW // 2 + 1)
# Each batch is heard in another voice, so that no trick of one rendering can please the ear.
PITCHES_HZ, FORMANT_SCALES = (110, 230), (0.84, 1.04)
# How a 25 ms window spreads one 10 ms frame's power.
WINDOW_SPREAD = 0.15
WHISPER_RANGE = 8


def _to_bins(points: int, formant_scale: float) -> Tensor:
    hertz = voice.mel_points(points) * formant_scale
    return torch.from_numpy(voice.resample_rows(np.eye(points), hertz, BIN_HERTZ)).float()


class Rendering:
    """The source-filter vocoder's output as Whisper's log-mels, in a form that has a gradient."""

    def __init__(self, pitch: Tensor) -> None:
        """`pitch` is the frames' own track. Whatever is rendered shares its pulses and noise."""
        pitch_hz = torch.empty(len(pitch), 1).uniform_(*PITCHES_HZ)
        scale = torch.empty(()).uniform_(*FORMANT_SCALES).item()
        hertz = pitch_hz * (pitch.detach().cpu() / voice.PITCH_SCALE).clamp(-0.5, 0.5).exp()
        hertz = functional.interpolate(hertz[:, None], scale_factor=FRAME, mode="linear")[:, 0]
        cycles = (hertz / RATE).cumsum(dim=1).floor()
        pulses = functional.pad(cycles.diff(dim=1), (1, 0)) * (RATE / hertz).sqrt()
        self.pulses, self.noise, self.envelope, self.aperiodicity, self.filters = (
            part.to(pitch.device)
            for part in (
                features.power_spectra(pulses),
                features.power_spectra(torch.randn_like(pulses)),
                _to_bins(voice.ENVELOPE_POINTS, scale),
                _to_bins(voice.APERIODICITY_POINTS, scale),
                features.mel_filters(),
            )
        )

    def levels(self, frames: Tensor, voicing: Tensor) -> Tensor:
        envelope = frames[..., voice.ENVELOPE].clamp(0, 5) @ self.envelope
        power = voice.FLOOR * (voice.SCALE * envelope).expm1()
        aperiodicity = frames[..., voice.APERIODICITY].clamp(0, 1) @ self.aperiodicity
        harmonic_share = voicing[..., None] * (1 - aperiodicity.square())
        mels = (power * self.noise.lerp(self.pulses, harmonic_share)) @ self.filters
        around = functional.pad(mels, (0, 0, 1, 1))
        return (mels.lerp((around[:, 2:] + around[:, :-2]) / 2, 2 * WINDOW_SPREAD) + 1e-9).log10()


@functools.cache
def whisper(device: torch.device) -> nn.Module:
    # PyTorch's fused attention is slow in bfloat16 on a CPU.
    attention = "eager" if uses_bfloat16(device) else "sdpa"
    # Loading draws random numbers, and a resumed run must draw the same ones.
    with torch.random.fork_rng():
        model = WhisperModel.from_pretrained(model_folder(MODEL), attn_implementation=attention)
    return model.to(device).eval().requires_grad_(False)


def hear(levels: Tensor, floor: Tensor) -> Tensor:
    """Whisper-tiny's encoder, whose own `forward` insists on 30 s."""
    mels, encoder = (levels.maximum(floor) / 4 + 1).mT, whisper(levels.device).encoder
    with quick_products(levels.device):
        frames = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).mT
        frames = frames.contiguous() + encoder.embed_positions.weight[: frames.shape[1]]
        for layer in encoder.layers:
            frames = layer(frames, None, None)[0]
    return encoder.layer_norm(frames)


def listening_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    """It hears the student and the teacher, and never the speaker, so it rewards no leak."""
    rendering = Rendering(predicted[..., voice.PITCH])
    with torch.no_grad():
        levels = rendering.levels(wanted, wanted[..., voice.VOICING])
        floor = levels.max() - WHISPER_RANGE
        meant = hear(levels, floor)
    # The student's voicing is log odds, and the teacher's a probability.
    voicing = (2 * predicted[..., voice.VOICING]).sigmoid()
    heard = hear(rendering.levels(predicted, voicing), floor)
    return ((heard - meant).abs() / (meant.std(dim=(0, 1)) + 0.1)).mean()
