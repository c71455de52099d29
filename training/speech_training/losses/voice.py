"""How far predicted voice frames are from the wanted ones.

Frames are (batch, time, values). Voicing is predicted as log odds, and wanted as a share.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ..data import voice_frames as voice

CEPSTRA = 24
# The mean envelope above which a frame is speech.
SPEECH_ENVELOPE = 0.5


def speech_in(frames: Tensor) -> Tensor:
    return (frames[..., voice.ENVELOPE].mean(2, True) > SPEECH_ENVELOPE).float()


def voice_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    error = predicted - wanted
    envelope, voiced = error[..., voice.ENVELOPE], wanted[..., voice.VOICING]
    weight = voiced + 0.1
    return (
        envelope.abs().mean()
        + envelope.diff(dim=1).abs().mean()
        + envelope.diff(dim=2).abs().mean()
        + 0.3 * (error[..., voice.APERIODICITY].abs().mean(dim=2) * weight).mean()
        + 0.1 * (error[..., voice.PITCH].abs() * weight).mean()
        + 0.3 * error[..., voice.PITCH].diff(dim=1).abs().mean()
        + 0.15 * functional.binary_cross_entropy_with_logits(predicted[..., voice.VOICING], voiced)
    )


def traits(frames: Tensor) -> Tensor:
    """Cepstra, aperiodicity and pitch: what recognizers and attackers both read."""
    points = torch.arange(voice.ENVELOPE_POINTS, device=frames.device) + 0.5
    orders = torch.arange(CEPSTRA, device=frames.device)
    cosines = torch.outer(points, orders * torch.pi / voice.ENVELOPE_POINTS).cos()
    others = frames[..., voice.APERIODICITY.start : voice.VOICING]
    return torch.cat([frames[..., voice.ENVELOPE] @ cosines, others], dim=2)


def over_time(values: Tensor, is_speech: Tensor) -> Tensor:
    """The mean over each crop's speech."""
    counts = is_speech.sum(dim=1, keepdim=True)
    return (values * is_speech).sum(dim=-2, keepdim=True) / (counts + 1e-3)


def spread(values: Tensor, is_speech: Tensor) -> Tensor:
    return (over_time((values - over_time(values, is_speech)).square(), is_speech) + 1e-4).sqrt()


def trait_losses(predicted: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """Errors in units of each trait's own spread, so that formants count as much as loudness.

    An error that lasts for a whole crop, in mean or in spread, is how a speaker shows through.
    """
    is_speech = speech_in(wanted)
    counts = is_speech.sum(dim=1, keepdim=True)
    shares = counts / (counts.sum() + 1)
    ours, theirs = traits(predicted), traits(wanted)
    unit = (spread(theirs, is_speech) * shares).sum(dim=0) + 0.02
    errors = {
        "traits": 0.6 * over_time((ours - theirs).abs(), is_speech),
        "trait means": 0.6 * over_time(ours - theirs, is_speech).abs(),
        "trait spreads": 0.4 * (spread(ours, is_speech) - spread(theirs, is_speech)).abs(),
    }
    return {name: (error / unit * shares).sum(dim=0).mean() for name, error in errors.items()}
