"""An attacker who tries to undo a pitch shift, by trying them all."""

from collections.abc import Iterator, Sequence

import numpy as np
import parselmouth
from parselmouth.praat import call

from ..audio import RATE, Sound, resample
from ..cache import remember_each
from ..models import speaker

SEMITONES = range(-10, 11, 2)
# The share of the shift that the formants follow: none, or about as between men and women.
FORMANT_SHARES = (0.0, 0.3)


def shifted(samples: np.ndarray, formant_share: float) -> Iterator[np.ndarray]:
    """One version for each of SEMITONES, by Praat's overlap-add and resampling."""
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (0)")
    sound = parselmouth.Sound(samples.astype(float), RATE)
    manipulation = call(sound, "To Manipulation", 0.01, 60, 500)
    original = call(manipulation, "Extract pitch tier")
    for semitones in SEMITONES:
        if semitones == 0:
            yield samples
            continue
        ratio = 2 ** (semitones / 12)
        tier = original.copy()
        call(tier, "Multiply frequencies", sound.xmin, sound.xmax, ratio ** (1 - formant_share))
        call([manipulation, tier], "Replace pitch tier")
        moved = call(manipulation, "Get resynthesis (overlap-add)").values[0]
        yield resample(moved.astype(np.float32), round(RATE * ratio**formant_share), RATE)


def embeddings_of_shifts(sounds: Sequence[Sound], formant_share: float) -> np.ndarray:
    """By clip, then by shift."""

    def embed(sound: Sound) -> np.ndarray:
        mels = [speaker.speech_mels(s) for s in shifted(sound.samples(), formant_share)]
        return np.stack(speaker.embed_mels(speaker.pretrained_encoder(), mels))

    recipe = ("unshifting", 1, list(SEMITONES), formant_share)
    return np.stack(remember_each("trying shifts", recipe, sounds, embed))
