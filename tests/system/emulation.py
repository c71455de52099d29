"""Comparing what two processors made."""

import librosa
import numpy as np
from speech_eval.audio import RATE


def _decibels(samples):
    power = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=1024, n_mels=20)
    return librosa.power_to_db(power, top_db=50)


def assert_same_sound(ours, theirs):
    """The least difference in pitch moves all later pulses, so samples cannot be compared."""
    assert len(ours) == len(theirs) and ours.std() > 0.01
    difference_db = np.abs(_decibels(ours) - _decibels(theirs)).mean()
    print(f"Mean spectral difference: {difference_db:.2f} dB")
    assert difference_db < 1
