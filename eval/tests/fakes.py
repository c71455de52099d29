import numpy as np

from speech_eval.audio import RATE, Sound
from speech_eval.sampling import Clip


def clip(speaker, group="F", number=0, seconds=1):
    """A clip with no audio behind it."""
    name = f"{speaker}-{number}"
    return Clip(name, speaker, group, "", Sound(name, RATE, seconds * RATE))


def population(speakers_a_sex, clips_each):
    return [
        clip(f"{sex}{speaker}", sex, number)
        for number in range(clips_each)
        for speaker in range(speakers_a_sex)
        for sex in "FM"
    ]


def tone(hertz, seconds=1):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)
