"""What happens to speech on its way to a system, and from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import signal

from . import audio, gstreamer
from .audio import RATE

Signal = tuple[np.ndarray, int]  # Samples and their rate.
Channel = Callable[[np.ndarray, np.random.Generator], Signal]  # Takes 16 kHz.

NOISE_SNR_DB = 10
REVERBERATION_SECONDS = 0.5
PACKET_FRAMES = RATE // 50
LOSS = 0.05
QUIET_DBFS = -45


def _unclipped(samples: np.ndarray) -> np.ndarray:
    return samples / max(1, np.abs(samples).max())


def pink_noise(samples: np.ndarray, random: np.random.Generator) -> Signal:
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    # Rumble that nobody hears must not use up the noise's power.
    shape = (hertz >= 50) / np.sqrt(np.maximum(hertz, 1))
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=len(samples))) * shape, len(samples))
    gain = audio.rms(samples) / audio.rms(noise) * 10 ** (-NOISE_SNR_DB / 20)
    return _unclipped(samples + gain * noise), RATE


def room(samples: np.ndarray, random: np.random.Generator) -> Signal:
    """Polack's model: the direct sound, then decaying noise, here of equal energy."""
    decay = np.logspace(0, -3, round(REVERBERATION_SECONDS * RATE))
    tail = random.normal(size=len(decay)) * decay
    response = np.concatenate([[1], np.zeros(RATE // 200), tail / np.linalg.norm(tail)])
    return _unclipped(signal.fftconvolve(samples, response / np.sqrt(2))[: len(samples)]), RATE


def _coded(codec: str, samples: np.ndarray, rate: int) -> Signal:
    words = f"audioconvert dithering=none ! {codec} ! audioconvert ! audioresample".split()
    return gstreamer.filter_samples(words, samples, rate), rate


def g711(samples: np.ndarray, random: np.random.Generator) -> Signal:
    return _coded("mulawenc ! mulawdec", audio.resample(samples, RATE, 8000), 8000)


def opus(samples: np.ndarray, random: np.random.Generator) -> Signal:
    return _coded("opusenc bitrate=16000 audio-type=voice ! opusdec", samples, RATE)


def packet_loss(samples: np.ndarray, random: np.random.Generator) -> Signal:
    """Lost packets become silence, with no concealment."""
    arrived = random.random(len(samples) // PACKET_FRAMES + 1) >= LOSS
    return samples * np.repeat(arrived, PACKET_FRAMES)[: len(samples)], RATE


def quiet(samples: np.ndarray, random: np.random.Generator) -> Signal:
    return samples * 10 ** (QUIET_DBFS / 20) / max(audio.rms(samples), 1e-9), RATE


@dataclass(frozen=True)
class Condition:
    title: str
    before: Channel | None = None
    after: Channel | None = None


CONDITIONS = {
    "clean": Condition("Clean"),
    "noise": Condition("Noise, 10 dB", before=pink_noise),
    "room": Condition("Room", before=room),
    "g711": Condition("G.711, 8 kHz", before=g711),
    "opus": Condition("Opus afterwards", after=opus),
    "loss": Condition("5% loss", before=packet_loss),
    "quiet": Condition("-45 dBFS", before=quiet),
}
