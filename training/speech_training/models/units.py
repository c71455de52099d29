"""Gives a trained teacher a small pool of units, which hides more and keeps fewer words.

A pool of real steps lets a speaker find others who sound like them. A unit is the mean of many.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..config import Units
from .neighbours import GAIN, Neighbours, nearest
from .teacher import Teacher

CLUSTERING_ROUNDS = 8
SOUND_CLASSES = 64
# A class that a clip hardly has says little of its speaker.
DOUBT_STEPS = 2
RIDGE = 1e-4


def _sums(rows: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """Of the rows that are nearest to each centre, with their count."""
    own = nearest(rows, functional.normalize(centres).T, 1)[:, 0]
    counts = own.bincount(minlength=len(centres))[:, None]
    return torch.zeros_like(centres).index_add(0, own, rows), counts


def _centres(rows: Tensor, count: int) -> Tensor:
    """K-means, by cosine as the teacher searches."""
    centres = rows[torch.linspace(0, len(rows) - 1, count).long()]
    for _ in range(CLUSTERING_ROUNDS):
        sums, counts = _sums(rows, centres)
        centres = (sums / counts).where(counts > 0, centres)
    return centres


def without_speakers(clips: Sequence[Tensor], count: int) -> Tensor:
    """The projection that takes out `count` axes, along which most of a speaker lies.

    On those, each class of sound lies off its usual place alike in both halves of a clip. It is
    nuisance attribute projection (Solomonoff, Campbell and Boardman, 2005), with no labels.
    """
    rows = torch.cat(list(clips))
    centres, identity = _centres(rows, SOUND_CLASSES), torch.eye(rows.shape[1]).to(rows)

    def offsets(half: Tensor) -> Tensor:
        sums, counts = _sums(half, centres)
        return (sums - counts * centres) / (counts + DOUBT_STEPS)

    halves = (map(offsets, clip.tensor_split(2)) for clip in clips)
    shared = sum((first.T @ second for first, second in halves), 0 * identity)
    colouring = torch.linalg.cholesky(rows.T.cov() + RIDGE * identity)
    whitening = colouring.inverse().T
    axes = torch.linalg.eigh(whitening.T @ (shared + shared.T) @ whitening)[1].flip(1)[:, :count]
    return identity - whitening @ axes @ axes.T @ colouring.T


@torch.no_grad()
def with_units(teacher: Teacher, features: Sequence[Tensor], units: Units) -> Teacher:
    """`features` are of many speakers' clips."""
    axes = teacher.snap.axes
    clips = [teacher.centred(one.to(axes)) @ axes for one in features]
    projection = without_speakers(clips, units.speaker_axes)
    centres = _centres(torch.cat(clips) @ projection, units.count)
    teacher = copy.deepcopy(teacher)
    teacher.snap = Neighbours(units.count, len(axes), len(axes.T), units.neighbours).to(axes.device)
    teacher.snap.hold(units.gain / GAIN * centres, axes @ projection)
    return teacher
