"""The answers that a model is held to: a teacher's, or a model's for the clean clip."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..config import Source
from ..data import voice_frames as voice
from ..data.batches import MARGIN_STEPS, NOISE, Batch, made_clean
from ..data.phonemes import STATES
from ..models.phoneme_teacher import PhonemeTeacher
from ..models.prediction import Model
from ..models.teacher import Teacher


@dataclass
class Target:
    features: Tensor
    content: Tensor
    hidden: Tensor
    frames: Tensor  # Voicing is a share.
    source: Source = "teacher"


def _as_wanted(frames: Tensor, batch: Batch) -> Tensor:
    frames[..., voice.VOICING].sigmoid_()
    frames[..., voice.ENVELOPE].clamp_(min=0)
    return frames * batch.is_taught.repeat_interleave(2, dim=1)


@torch.no_grad()
def teacher_target(teacher: Teacher, batch: Batch) -> Target:
    heard = teacher.standardized(batch.features)
    for row, clip in zip(heard, batch.clips, strict=True):
        if clip is not NOISE:
            row -= teacher.offset(torch.tensor(clip.arrays["features"], device=row.device))
    heard = teacher.snap(heard).where(batch.is_heard[..., None], teacher.silence)
    features, hidden = (one[:, MARGIN_STEPS:-MARGIN_STEPS] for one in (heard, teacher.trunk(heard)))
    frames = _as_wanted(teacher.frames(hidden, batch.blend), batch)
    return Target(features, teacher.content(features), hidden, frames)


@torch.no_grad()
def anchored_target(anchor: Model, batch: Batch) -> Target:
    meant = anchor.predict(made_clean(batch))
    frames = _as_wanted(meant.frames, batch)
    return Target(meant.encoded, meant.content, meant.hidden, frames, "anchor")


@torch.no_grad()
def phoneme_target(teacher: PhonemeTeacher, batch: Batch) -> Target:
    steps = batch.is_heard.shape[1]
    crops = [
        np.pad(teacher.rows_of(clip), ((MARGIN_STEPS, steps), (0, 0)))[first : first + steps]
        for clip, first in zip(batch.clips, batch.firsts, strict=True)
    ]
    rows = torch.from_numpy(np.stack(crops)).to(batch.blend.device)
    states, hidden = (
        one[:, MARGIN_STEPS:-MARGIN_STEPS] for one in (rows[..., 0], teacher.trunk(rows))
    )
    frames = _as_wanted(teacher.frames(hidden, batch.blend), batch)
    return Target(functional.one_hot(states, STATES).float(), hidden, hidden, frames, "phonemes")
