"""Trains the phoneme teacher: its aligner on real speech, and its network on the donors'."""

from collections.abc import Sequence

import numpy as np
import torch
from speech_eval.cache import steps

from .data import voice_frames as voice
from .data.donors import DONORS
from .data.phonemes import Aligner, has_phonemes
from .data.shards import StoredClip
from .errors import TrainingError
from .losses.voice import trait_losses, voice_loss
from .models.phoneme_teacher import PhonemeTeacher
from .optimizer import Soap, find_gradients
from .teacher_training import CROP_STEPS, CROPS, RATE, TRAITS, WARM_UP_STEPS

MOST_CLIPS_ALIGNED = 900


def fit_aligner(labelled: Sequence[StoredClip]) -> Aligner:
    if not (clips := [clip for clip in labelled if has_phonemes(clip.about)]):
        raise TrainingError("the phoneme teacher needs English clips with transcripts")
    aligner = Aligner(clips[0].arrays["features"].shape[1])
    aligner.fit(clips[:: 1 + len(clips) // MOST_CLIPS_ALIGNED])
    return aligner


def train_phoneme_teacher(
    teacher: PhonemeTeacher, donors: Sequence[StoredClip], count: int, seed: int
) -> None:
    """The donors' speech goes through the same aligner, so that its habits cancel."""
    guises = [(clip, guise) for clip in donors for guise in clip.arrays["features"].swapaxes(0, 1)]
    parts = [
        (
            teacher.aligners[0].rows(features, clip.about.text),
            clip.arrays["frames"].reshape(clip.steps, -1),
            np.tile([clip.about.speaker == donor.name for donor in DONORS], (clip.steps, 1)),
        )
        for clip, features in guises
    ]
    device, random = teacher.heads.weight.device, np.random.default_rng(seed)
    rows, frames, donor = (
        torch.from_numpy(np.concatenate(part)).to(device) for part in zip(*parts, strict=True)
    )
    optimizer = Soap([{"params": list(teacher.parameters()), "lr": RATE}], weight_decay=0.1)
    for step in steps("phoneme teacher", count):
        starts = random.integers(len(rows), size=(CROPS, 1))
        places = torch.from_numpy((starts + np.arange(CROP_STEPS)) % len(rows)).to(device)
        predicted = teacher.frames(teacher.trunk(rows[places]), donor[places].float())
        wanted = frames[places].float().reshape(CROPS, -1, voice.SIZE)
        losses = {"voice": voice_loss(predicted, wanted)}
        losses["traits"] = TRAITS * trait_losses(predicted, wanted)["traits"]
        find_gradients(optimizer, losses)
        optimizer.advance(min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / count)))
