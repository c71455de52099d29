"""A voice is a blend of the donors, and so are its frames."""

import torch
from torch import Tensor

from ..data import voice_frames as voice
from ..data.donors import DONORS
from ..models.teacher import DonorHeads


def draw_blends(count: int, device: torch.device) -> Tensor:
    """Voices lie near the first donor, of whom the teacher heard most."""
    blend = torch.rand(count, len(DONORS), device=device)
    blend[:, 0] += 0.5
    return blend / blend.sum(dim=1, keepdim=True)


def each_donors_frames(heads: DonorHeads, hidden: Tensor) -> Tensor:
    """By sequence, step, frame, donor and value."""
    blends = torch.eye(len(DONORS), device=hidden.device)
    each = [heads.frames(hidden, blend.expand(len(hidden), -1)) for blend in blends]
    return torch.stack(each, dim=2).unflatten(1, (-1, 2)).half()


def blended(each: Tensor, blend: Tensor) -> Tensor:
    """As a target, in which voicing is a share. `each` is by sequence, frame, donor and value."""
    frames = (each * blend[:, None, :, None]).sum(dim=2)
    frames[..., voice.VOICING].sigmoid_()
    frames[..., voice.ENVELOPE].clamp_(min=0)
    return frames
