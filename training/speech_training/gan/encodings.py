"""Crops of real speech as the frozen encoder leaves them, with what each adversary must guess."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from speech_eval.cache import steps
from torch import Tensor

from ..corpora import Clip
from ..errors import TrainingError
from ..lessons import Lessons
from ..store import load_checkpoint, save_checkpoint
from .model import ATTRIBUTES, GanStudent

CROPS_AT_ONCE = 8
# A class with fewer clips would be told by its words.
FEWEST_CLIPS, FEWEST_SPEECH_STEPS = 2, 20
UNKNOWN = -1


@dataclass
class Encodings:
    normed: Tensor
    speech: Tensor
    hidden: Tensor  # The teacher's.
    is_taught: Tensor
    labels: Tensor  # A class, or `UNKNOWN`, for each attribute.

    def at(self, crops: np.ndarray, device: torch.device) -> "Encodings":
        parts = (getattr(self, field.name)[crops].to(device) for field in fields(self))
        return Encodings(*(part.float() if part.dtype == torch.half else part for part in parts))


def _classes(clips: Sequence[Clip], attribute: str) -> np.ndarray:
    labels = [
        {"speaker": clip.speaker if clip.is_identifiable else "", "gender": clip.sex}.get(
            attribute, clip.accent
        )
        for clip in clips
    ]
    names = sorted(
        name for name, count in Counter(labels).items() if name and count >= FEWEST_CLIPS
    )
    if len(names) < 2:
        raise TrainingError(f"the {attribute} adversary needs labelled clips of two classes")
    return np.array([names.index(label) if label in names else UNKNOWN for label in labels])


def balanced_chances(classes: np.ndarray) -> np.ndarray:
    """Favours rare classes, but not so far that their few clips are learnt by heart."""
    counts = np.bincount(classes - UNKNOWN)
    weights = (classes != UNKNOWN) / np.sqrt(counts[classes - UNKNOWN])
    return weights / weights.sum()


@torch.no_grad()
def _encode(
    student: GanStudent, lessons: Lessons, clips: Sequence[Clip], count: int, seed: int
) -> Encodings:
    classes = np.column_stack([_classes(clips, attribute) for attribute in ATTRIBUTES])
    chances = np.mean([*map(balanced_chances, classes.T), np.full(len(clips), 1 / len(clips))], 0)
    random, device, batches = np.random.default_rng(seed), student.donor_codes.device, []
    for _ in steps("encoding", -(-count // CROPS_AT_ONCE)):
        chosen = random.choice(len(clips), CROPS_AT_ONCE, p=chances)
        # A disguise would hide from the adversaries just what they are there to find.
        crops = [lessons.lessons[clips[index].name] for index in chosen]
        batch = lessons.batch_of(crops, random, is_disguised=False)
        encoding = student.encode(batch.mels.to(device))
        normed, speech = encoding.normed.half().cpu(), encoding.speech.cpu()
        has_speech = (speech[..., 0] * batch.is_taught).sum(dim=1) >= FEWEST_SPEECH_STEPS
        labels = torch.from_numpy(classes[chosen]).where(has_speech[:, None], UNKNOWN)
        batches.append((normed, speech, batch.hidden, batch.is_taught, labels))
    return Encodings(*map(torch.cat, zip(*batches, strict=True)))


def encodings_of(
    student: GanStudent, lessons: Lessons, clips: Sequence[Clip], count: int, seed: int, path: Path
) -> Encodings:
    if not path.exists():
        labelled = [clip for clip in clips if clip.name in lessons.lessons]
        save_checkpoint(path, vars(_encode(student, lessons, labelled, count, seed)))
    return Encodings(**load_checkpoint(path))
