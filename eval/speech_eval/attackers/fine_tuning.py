"""An attacker who fine-tunes the speaker encoder on a system's output."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch.nn import functional

from ..audio import Sound
from ..cache import digest_of, remember, remember_batches, seed_of, steps
from ..models import speaker
from ..sampling import Clip, digest_of_clips, sounds_of
from .cnn import random_crop
from .probes import Features

STEPS = 100
BATCH = 32
CROP_FRAMES = 120
LEARNING_RATE = 5e-4
MARGIN = 0.1
SCALE = 30


def _train(clips: Sequence[Clip], seed: int) -> dict[str, torch.Tensor]:
    """Additive-margin softmax, for a fixed number of steps: no checkpoint is ever chosen."""
    random, encoder = np.random.default_rng(seed), speaker.new_encoder()
    names, labels = np.unique([clip.speaker for clip in clips], return_inverse=True)
    mels = [speaker.speech_mels(clip.sound.samples()) for clip in clips]
    # Random centres would wreck the pretrained weights in the first steps.
    vectors = speaker.embeddings(sounds_of(clips))
    means = np.stack([vectors[labels == label].mean(axis=0) for label in range(len(names))])
    centres = torch.nn.Parameter(torch.from_numpy(means))
    weights = [*encoder.parameters(), centres]
    optimizer = torch.optim.Adam(weights, LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS)
    for _ in steps("fine-tuning the speaker encoder", STEPS):
        chosen = random.integers(len(clips), size=BATCH)
        crops = [random_crop(mels[at], CROP_FRAMES, random) for at in chosen]
        truth = torch.from_numpy(labels[chosen])
        cosines = speaker.encode_windows(encoder, crops) @ functional.normalize(centres).T
        logits = SCALE * (cosines - MARGIN * functional.one_hot(truth, len(names)))
        optimizer.zero_grad()
        functional.cross_entropy(logits, truth).backward()
        torch.nn.utils.clip_grad_norm_(weights, 3)
        optimizer.step()
        schedule.step()
    return encoder.state_dict()


def fine_tuned_embeddings(clips: Sequence[Clip]) -> Features:
    settings = (STEPS, BATCH, CROP_FRAMES, LEARNING_RATE, MARGIN, SCALE)
    key = digest_of("fine-tuned encoder", 1, settings, digest_of_clips(clips))

    @cache
    def encoder() -> torch.nn.Module:
        network = speaker.new_encoder()
        network.load_state_dict(remember(key, lambda: _train(clips, seed_of(key))))
        return network

    def embed(batch: list[Sound]) -> list[np.ndarray]:
        return speaker.embed_mels(encoder(), [speaker.speech_mels(s.samples()) for s in batch])

    return lambda sounds: np.stack(remember_batches("embeddings", key, sounds, embed, 16))
