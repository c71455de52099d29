"""Resemblyzer's speaker embeddings, computed in batches."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from ..audio import RATE, Sound
from ..cache import remember_batches

WINDOW_FRAMES = 160


def new_encoder() -> torch.nn.Module:
    from resemblyzer import VoiceEncoder

    return VoiceEncoder("cpu", verbose=False)


pretrained_encoder = cache(new_encoder)


def speech_mels(samples: np.ndarray) -> np.ndarray:
    """The encoder's input, by frame, with long silences cut out."""
    from resemblyzer import audio as front_end

    if samples.any():
        samples = front_end.normalize_volume(samples, -30, increase_only=True)
        speech = front_end.trim_long_silences(np.clip(samples, -1, 1))
        # Some systems leave nothing that the voice detector takes for speech.
        samples = speech if len(speech) >= RATE // 2 else samples
    return front_end.wav_to_mel_spectrogram(samples)


def _windows(mels: np.ndarray) -> list[np.ndarray]:
    """Half-overlapping windows. Short speech is repeated, as the network forgets over padding."""
    if len(mels) < WINDOW_FRAMES:
        return [np.resize(mels, (WINDOW_FRAMES, mels.shape[1]))]
    spare = len(mels) - WINDOW_FRAMES
    starts = np.linspace(0, spare, 1 + round(spare / (WINDOW_FRAMES / 2))).astype(int)
    return [mels[start : start + WINDOW_FRAMES] for start in starts]


def encode_windows(encoder: torch.nn.Module, windows: Sequence[np.ndarray]) -> torch.Tensor:
    _, (hidden, _) = encoder.lstm(torch.from_numpy(np.stack(windows)))
    return torch.nn.functional.normalize(encoder.linear(hidden[-1]).relu())


@torch.inference_mode()
def embed_mels(encoder: torch.nn.Module, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
    windows = [_windows(mels) for mels in clips]
    encoded = encode_windows(encoder, [window for clip in windows for window in clip])
    pieces = encoded.split([len(clip) for clip in windows])
    return [torch.nn.functional.normalize(piece.mean(0), dim=0).numpy() for piece in pieces]


def embeddings(sounds: Sequence[Sound]) -> np.ndarray:
    def embed(batch: list[Sound]) -> list[np.ndarray]:
        return embed_mels(pretrained_encoder(), [speech_mels(s.samples()) for s in batch])

    return np.stack(remember_batches("embeddings", ("resemblyzer", 1), sounds, embed, 16))
