"""What is in a recording, by measures that share no code with the plugin."""

from pathlib import Path

import numpy as np
from scipy import signal
from speech_eval.audio import RATE, read_mono
from speech_eval.models import pitch, speaker

MAN = Path(
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav"
)
WOMAN = Path("/usr/share/codec2/wav/hts2a.wav")
VOICES_HZ = {"deep": 98, "neutral": 160, "bright": 240}
# As in the training's tests, where a pitch shift and a dry mix are shown to exceed it.
SAME_SPEAKER = 0.75


def read(path):
    return read_mono(path, RATE)


def semitones_from(voice, samples):
    hertz = pitch.track(samples)
    assert (hertz > 0).sum() > 20, "nothing is voiced"
    return abs(12 * np.log2(np.median(hertz[hertz > 0]) / VOICES_HZ[voice]))


def likeness(one, other):
    clips = [speaker.speech_mels(samples) for samples in (one, other)]
    return np.dot(*speaker.embed_mels(speaker.pretrained_encoder(), clips))


def spectrogram(samples):
    """Loudness in eight bands, every millisecond."""
    power = np.abs(signal.stft(samples, nperseg=256, noverlap=240)[2][:64]) ** 2
    bands = power.reshape(8, 8, -1).sum(axis=1) ** 0.2
    return (bands - bands.mean(axis=1, keepdims=True)) / (bands.std(axis=1, keepdims=True) + 1e-9)


def delay_and_match(said, heard):
    """In milliseconds, and as a correlation that is near 1 if the syllables are the same."""
    said, heard = spectrogram(said), spectrogram(heard)
    sums = sum(signal.correlate(ours, theirs) for ours, theirs in zip(heard, said, strict=True))
    lags = signal.correlation_lags(heard.shape[1], said.shape[1])
    return lags[sums.argmax()], sums.max() / np.sqrt(said.size * heard.size)


def assert_said_again(said, heard, voice="neutral"):
    assert delay_and_match(said, heard)[1] > 0.6
    assert semitones_from(voice, heard) < 2.5
    assert likeness(said, heard) < SAME_SPEAKER
