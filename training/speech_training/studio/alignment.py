"""Which token each 10 ms says."""

import librosa
import numpy as np
from scipy import ndimage

SHORTEST_PAUSE_FRAMES = 16
# A blank beside a phoneme holds much of that phoneme's sound.
SPILL_FRAMES = 6


def align(predicted: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The closest path that gives every token, in order, a frame or more (Kim et al., 2020)."""
    distances = np.square(priors).sum(axis=1) - 2 * predicted @ priors.T
    steps = np.array([[1, 1], [1, 0]])
    path = librosa.sequence.dtw(C=distances.astype(np.float64), step_sizes_sigma=steps)[1]
    return path[::-1, 1]


def is_speech(is_sound: np.ndarray) -> np.ndarray:
    """From whether each frame's token is a phoneme."""
    pauses = ndimage.binary_opening(~is_sound, np.ones(SHORTEST_PAUSE_FRAMES))
    return ndimage.binary_dilation(~pauses, iterations=SPILL_FRAMES)
