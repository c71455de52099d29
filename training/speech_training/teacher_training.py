"""Trains a teacher, on features as they are or on snapped ones."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from speech_eval.cache import steps
from torch import Tensor

from .config import TeacherSettings
from .data import voice_frames as voice
from .data.augmentation import Random
from .data.donors import DONORS
from .data.shards import StoredClip
from .losses.voice import speech_in, trait_losses, voice_loss
from .models.teacher import Teacher
from .optimizer import Soap, find_gradients

CROPS, CROP_STEPS = 12, 64
RATE, WARM_UP_STEPS = 3e-3, 30
MOST_CLIPS_SURVEYED = 3000
INPUT_NOISE, SNAPPED_NOISE = 0.45, 0.25
TRAITS = 0.3


def _tensor(array: np.ndarray, teacher: Teacher) -> Tensor:
    return torch.tensor(array, device=teacher.mean.device).float()


def _speaker_offsets(teacher: Teacher, clips: Sequence[StoredClip]) -> Tensor:
    """Fits the teacher's scaling to real speech, and gives each real clip's offset from it."""
    rows = [_tensor(clip.arrays["features"][::4], teacher) for clip in clips]
    deviation, mean = torch.std_mean(torch.cat(rows), dim=0)
    teacher.mean.copy_(mean)
    teacher.deviation.copy_(deviation)
    return torch.stack(
        [teacher.offset(_tensor(clip.arrays["features"], teacher)) for clip in clips]
    )


def _crop(clips: Sequence[StoredClip], teacher: Teacher, random: Random) -> tuple[Tensor, ...]:
    """Clips begin and end in a pause, so a crop may wrap around."""
    lengths = np.array([clip.steps for clip in clips])
    clip = clips[random.choice(len(clips), p=lengths / lengths.sum())]
    places = (random.integers(clip.steps) + np.arange(CROP_STEPS)) % clip.steps
    heard = _tensor(clip.arrays["features"][places, random.integers(2)], teacher)
    frames = clip.arrays["frames"].reshape(clip.steps, -1)[places].reshape(-1, voice.SIZE)
    name = "" if clip.about.corpus else clip.about.speaker
    blend = np.array([name == donor.name for donor in DONORS])
    return heard, _tensor(frames, teacher), _tensor(blend, teacher)


def _on_axes(clips: Sequence[StoredClip], teacher: Teacher) -> list[StoredClip]:
    """Such a teacher hears nothing but snapped steps, so each clip is snapped only once."""
    snapped = []
    for clip in (clips[at] for at in steps("snapping", len(clips))):
        guises = _tensor(clip.arrays["features"], teacher).unbind(1)
        heard = torch.stack([teacher.snap(teacher.centred(one)) for one in guises], dim=1)
        snapped.append(
            StoredClip(clip.about, clip.arrays | {"features": heard.half().cpu().numpy()})
        )
    return snapped


def _in_its_colour(wanted: Tensor, predicted: Tensor, is_real: Tensor) -> Tensor:
    """A real voice's lasting colour is not to be learnt, so it takes the prediction's."""
    envelope = wanted[..., voice.ENVELOPE]
    weights = speech_in(wanted) * is_real[:, None, None]
    error = (predicted[..., voice.ENVELOPE].detach() - envelope) * weights
    offset = error.sum(dim=1, keepdim=True) / (weights.sum(dim=1, keepdim=True) + 10)
    moved = (envelope + offset * envelope.clamp(max=1)).clamp(min=0)
    return torch.cat([moved, wanted[..., voice.ENVELOPE.stop :]], dim=2)


def _fit(
    teacher: Teacher,
    sources: Sequence[Sequence[StoredClip]],
    hear: Callable[[Tensor], Tensor],
    random: Random,
) -> Iterator[dict[str, float]]:
    """Each step has a crop from each source. `hear` is given their features."""
    count = teacher.settings.steps
    optimizer = Soap([{"params": list(teacher.parameters()), "lr": RATE}], weight_decay=0.1)
    for step in steps("teacher", count):
        crops = [_crop(clips, teacher, random) for clips in sources]
        features, wanted, blend = map(torch.stack, zip(*crops, strict=True))
        predicted = teacher.frames(teacher.trunk(hear(features)), blend)
        wanted = _in_its_colour(wanted, predicted, 1 - blend.sum(dim=1))
        losses = {"voice": voice_loss(predicted, wanted)}
        losses["traits"] = TRAITS * trait_losses(predicted, wanted)["traits"]
        find_gradients(optimizer, losses)
        optimizer.advance(min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / count)))
        yield {name: loss.item() for name, loss in losses.items()}


def train_teacher(
    settings: TeacherSettings,
    donors: Sequence[StoredClip],
    real: Sequence[StoredClip],
    labelled: Sequence[StoredClip],
    seed: int,
    device: torch.device,
) -> tuple[Teacher, list[dict[str, float]]]:
    torch.manual_seed(seed)
    random, teacher = np.random.default_rng(seed), Teacher(settings).to(device)
    others = _speaker_offsets(teacher, labelled[:MOST_CLIPS_SURVEYED])
    if settings.pool:
        surveyed = (_tensor(c.arrays["features"], teacher) for c in labelled[:MOST_CLIPS_SURVEYED])
        teacher.snap.fill(torch.cat(list(map(teacher.centred, surveyed))))
        donors, real = _on_axes(donors, teacher), _on_axes(real, teacher)
    real_crops = round(CROPS * settings.real_share) if real else 0
    sources = [real] * real_crops + [donors] * (CROPS - real_crops)

    def hear(features: Tensor) -> Tensor:
        if settings.pool:
            return features + SNAPPED_NOISE * torch.randn_like(features)
        # As another speaker's.
        moved = (
            teacher.standardized(features) + others[random.integers(len(others), size=CROPS), None]
        )
        return moved + INPUT_NOISE * torch.randn_like(moved)

    history = list(_fit(teacher, sources, hear, random))
    return teacher.eval().requires_grad_(False), history
