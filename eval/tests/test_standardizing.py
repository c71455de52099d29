import numpy as np
import pytest
from scipy import signal

from speech_eval.audio import RATE
from speech_eval.measures.standardizing import formant_shifts, formant_tracks, semitones_off


def vowel(scale):
    pulses = signal.lfilter([1], [1, -0.97], np.arange(RATE) % 160 == 0)
    poles = np.exp((2j * np.pi * scale * np.arange(500, 5000, 1000) - 250) / RATE)
    return 1e-3 * signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, pulses)


def test_pitch_is_judged_from_a_second_after_the_speech_starts():
    before = np.repeat([0, 100], [50, 160])
    after = np.repeat([0, 85, 340], [50, 100, 60])
    assert semitones_off(before, after, 170) == pytest.approx(12)


def test_a_short_clip_is_not_judged_and_a_lost_voice_is_a_miss():
    assert np.isnan(semitones_off(np.full(105, 100), np.full(105, 170), 170))
    assert semitones_off(np.full(200, 100), np.zeros(200), 170) == np.inf


def test_a_known_shift_of_formants_is_measured():
    before, after = (formant_tracks(vowel(scale), 5000) for scale in (1, 1.08))
    assert formant_shifts(before, after, np.full(100, 100)) == pytest.approx([0.08] * 2, abs=0.02)
