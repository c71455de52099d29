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
SAME_WORDS = 0.6
PIECE_MS, SLIP_MS = 1000, 250


def read(path):
    return read_mono(path, RATE)


def semitones_from(voice, samples):
    hertz = pitch.track(samples)
    assert (hertz > 0).sum() > 20, "nothing is voiced"
    return abs(12 * np.log2(np.median(hertz[hertz > 0]) / VOICES_HZ[voice]))


def nearest_voice(samples):
    return min(VOICES_HZ, key=lambda voice: semitones_from(voice, samples))


def likeness(one, other):
    clips = [speaker.speech_mels(samples) for samples in (one, other)]
    return np.dot(*speaker.embed_mels(speaker.pretrained_encoder(), clips))


def _standardized(bands):
    return (bands - bands.mean(axis=1, keepdims=True)) / (bands.std(axis=1, keepdims=True) + 1e-9)


def spectrogram(samples):
    """Loudness in eight bands, every millisecond."""
    power = np.abs(signal.stft(samples, nperseg=256, noverlap=240)[2][:64]) ** 2
    return _standardized(power.reshape(8, 8, -1).sum(axis=1) ** 0.2)


def _best_shift(said, heard, mode):
    pairs = zip(heard, said, strict=True)
    return sum(signal.correlate(ours, theirs, mode) for ours, theirs in pairs).argmax()


def delay_and_match(said, heard):
    """In milliseconds, and as a correlation that is near 1 if the syllables are the same.

    Jitter buffers and sinks change a live path's delay as they go, so each piece is lined up anew.
    """
    said, heard = spectrogram(said), spectrogram(heard)
    delay = _best_shift(said, heard, "full") - said.shape[1] + 1
    margin = said.shape[1] + SLIP_MS
    heard = np.pad(heard, ((0, 0), (margin, margin)), "minimum")
    start, matches, weights = margin + delay - SLIP_MS, [], []
    for piece in np.array_split(said, max(1, said.shape[1] // PIECE_MS), axis=1):
        length = piece.shape[1]
        near = heard[:, start : start + length + 2 * SLIP_MS]
        shift = _best_shift(_standardized(piece), near, "valid")
        lined_up = near[:, shift : shift + length]
        matches.append((_standardized(piece) * _standardized(lined_up)).mean())
        # A pause has nothing to match.
        weights.append(piece.var(axis=1).mean())
        start += length
    return delay, np.average(matches, weights=weights)


def assert_said_again(said, heard, voice="neutral"):
    assert delay_and_match(said, heard)[1] > SAME_WORDS
    assert semitones_from(voice, heard) < 2.5
    assert likeness(said, heard) < SAME_SPEAKER
