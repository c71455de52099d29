"""What Whisper and the many-language teacher make of every whole, clean clip."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data import voice_frames as voice
from ..data.donors import DONORS
from ..models import whisper
from ..models.neighbours import main_axes
from ..models.teacher import OFFSET_DOUBT_STEPS, Teacher
from ..timing import STEP
from .blends import each_donors_frames
from .store import Store

AXES = 384
SURVEYED_CLIPS = 512
STEPS_A_BATCH = 2**15


def _layers(encoder: nn.Module, samples: Tensor, numbers: list[int]) -> Tensor:
    """Side by side, with a row for each step of `samples`."""
    levels, floor = whisper.levels_of(functional.pad(samples, (0, STEP)))
    return torch.cat(whisper.layers_of(encoder, levels, floor, numbers), dim=2)[
        :, : samples.shape[1] // STEP
    ]


def _centred(rows: Tensor, is_own: Tensor) -> Tensor:
    """What lasts for a whole clip is its speaker and room, unless the clip is short."""
    weights = is_own[..., None] / (is_own.sum(dim=1) + OFFSET_DOUBT_STEPS)[:, None, None]
    return rows - (rows * weights).sum(dim=1, keepdim=True)


@torch.no_grad()
def listener_features(store: Store, encoder: nn.Module) -> Tensor:
    """For each place: a low, a middle and the last layer, on their main axes."""
    layers = [len(encoder.layers) * third // 3 for third in (1, 2, 3)]
    steps = int(store.lengths.max()) + 16
    chosen = torch.randperm(len(store.clips), device=store.device)[:SURVEYED_CLIPS]
    parts = chosen.split(max(1, STEPS_A_BATCH // steps))
    rows = torch.cat([_layers(encoder, store.excerpts(part, steps), layers) for part in parts])
    # A step also tells its position, which a stream has none of.
    usual = rows.mean(dim=0)
    unit = (rows := rows - usual).std(dim=(0, 1)) + 0.01
    rows = ((rows - rows.mean(dim=1, keepdim=True)) / unit).flatten(0, 1)
    axes = main_axes(rows, AXES)
    axes /= (rows @ axes).std()
    features = rows.new_empty(len(store), axes.shape[1], dtype=torch.half)
    for places, is_own in store.whole_clips(STEPS_A_BATCH):
        heard = _layers(encoder, store.samples(places).flatten(1), layers)
        centred = _centred((heard - usual[: places.shape[1]]) / unit, is_own)
        features[places[is_own]] = (centred @ axes)[is_own].half()
    return features


@torch.no_grad()
def teacher_answers(store: Store, teacher: Teacher) -> tuple[Tensor, Tensor]:
    """For each place: the teacher's features before it snaps them, and its frames."""
    settings = teacher.settings
    hearing = whisper.WhisperFeatures(
        settings.encoder, settings.layer, store.device, settings.registers
    )
    features = store.power.new_empty(len(store), settings.axes, dtype=torch.half)
    frames = features.new_empty(len(store), 2, len(DONORS), voice.SIZE)
    for places, is_own in store.whole_clips(STEPS_A_BATCH):
        heard = _layers(hearing.encoder, store.samples(places).flatten(1), [settings.layer])
        centred, own = _centred(teacher.standardized(heard), is_own), places[is_own]
        features[own] = (centred @ teacher.snap.axes)[is_own].half()
        frames[own] = each_donors_frames(teacher, teacher.trunk(teacher.snap(centred)))[is_own]
    return features, frames
