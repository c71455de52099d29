"""Praat's pitch tracker, which is independent of every system under test."""

from collections.abc import Sequence

import numpy as np
import parselmouth

from ..audio import RATE, Sound
from ..cache import remember_each

FRAMES_A_SECOND = 100


def track(samples: np.ndarray) -> np.ndarray:
    """Hertz every 10 ms, and 0 where there is no pitch."""
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch = sound.to_pitch_ac(1 / FRAMES_A_SECOND, pitch_floor=60, pitch_ceiling=500)
    lead = round(pitch.x1 * FRAMES_A_SECOND)
    return np.pad(pitch.selected_array["frequency"], (lead, 0)).astype(np.float32)


def pitch_tracks(sounds: Sequence[Sound]) -> list[np.ndarray]:
    return remember_each("pitch", ("praat", 1), sounds, lambda sound: track(sound.samples()))
