"""What is done to a live model's input, and never to its target, so that it learns to ignore it."""

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

from ..data.augmentation import LONGEST_ROOM, Surroundings
from ..data.features import power_spectra
from ..timing import FRAME, RATE, STEP, WINDOW

BINS = WINDOW // 2 + 1
NOISE_STEPS = 300
ENVELOPE_QUEFRENCIES = 30


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One for each crop."""
    return torch.empty(len(like), 1, device=like.device).uniform_(low, high)


def happens(like: Tensor, chance: float) -> Tensor:
    return uniform(like, 0, 1) < chance


def _normal(like: Tensor, deviation: float, count: int = 1) -> Tensor:
    return deviation * torch.randn(len(like), count, device=like.device)


def _decibels(like: Tensor, low: float, high: float) -> Tensor:
    return 10 ** (uniform(like, low, high) / 20)


def _curves(knots: list[float], device: torch.device) -> Tensor:
    """The weights that interpolate between values at `knots`, which are in hertz."""
    hertz = np.linspace(0, RATE / 2, BINS)
    weights = [np.interp(hertz, knots, unit) for unit in np.eye(len(knots))]
    return torch.from_numpy(np.stack(weights)).float().to(device)


def _stretched(spectra: Tensor, places: Tensor) -> Tensor:
    # What lies past the top is mirrored back.
    places = ((places + BINS - 1) % (2 * (BINS - 1)) - (BINS - 1)).abs()[:, None]
    below = places.long().clamp(max=BINS - 2)
    low, high = (spectra.gather(2, at.expand_as(spectra)) for at in (below, below + 1))
    return low.lerp(high, places - below)


class Corruption:
    def __init__(
        self, surroundings: Surroundings, count: int, seed: int, device: torch.device
    ) -> None:
        random = np.random.default_rng(seed)
        noises = [surroundings.noise(NOISE_STEPS * STEP, random).astype("f") for _ in range(count)]
        self.noises = torch.from_numpy(np.stack(noises)).to(device).view(count, -1, STEP)
        rooms = (np.pad(surroundings.room(random), (0, LONGEST_ROOM)) for _ in range(count))
        self.rooms = (
            torch.from_numpy(np.stack([r[:LONGEST_ROOM] for r in rooms])).float().to(device)
        )
        self.bends = _curves([0, 480, 1400, 2800, RATE / 2], device)
        self.colours = _curves([0, 150, 400, 900, 1800, 3200, 5200, RATE / 2], device)
        self.bins = torch.arange(BINS, device=device)
        cepstra = torch.fft.irfft(torch.eye(BINS))
        cepstra[:, ENVELOPE_QUEFRENCIES : 1 - ENVELOPE_QUEFRENCIES] = 0
        self.smoothing = torch.fft.rfft(cepstra).real.contiguous().to(device)

    def _chosen(self, like: Tensor) -> Tensor:
        return uniform(like, 0, len(self.noises)).long() % len(self.noises)

    def noise(self, like: Tensor) -> Tensor:
        """Of about unit power."""
        steps = torch.arange(like.shape[1] // STEP, device=like.device)
        places = (steps + uniform(like, 0, NOISE_STEPS).long()) % NOISE_STEPS
        return self.noises[self._chosen(like), places].flatten(1)

    def in_a_room(self, samples: Tensor) -> Tensor:
        size = next_fast_len(samples.shape[1] + LONGEST_ROOM, real=True)
        response = torch.fft.rfft(self.rooms[self._chosen(samples)[:, 0]], size)
        return torch.fft.irfft(torch.fft.rfft(samples, size) * response, size)[
            :, : samples.shape[1]
        ]

    def elsewhere(self, samples: Tensor, level: Tensor, talkers: Tensor) -> Tensor:
        """Rooms, noise and lossy lines. `level` is each clip's RMS, and `talkers` have unit RMS."""
        samples = self.in_a_room(samples).where(happens(samples, 0.3), samples)
        chances = torch.rand(len(samples), len(talkers), device=samples.device)
        voices = (chances < uniform(samples, 4, 9) / len(talkers)).float()
        babble = functional.normalize(voices, dim=1) @ talkers * _decibels(samples, -22, -6)
        noise, kind = self.noise(samples) * _decibels(samples, -30, -4), uniform(samples, 0, 1)
        samples = samples + level * (noise * (kind < 0.33) + babble * (kind > 0.8))
        packets = samples.unflatten(1, (-1, STEP))
        lost = happens(samples, 0.12) * uniform(samples, 0.02, 0.08)
        arrived = torch.rand_like(packets[..., 0]) >= lost
        samples = (packets * arrived[..., None]).flatten(1)
        most = (3 * level).where(happens(samples, 0.03), torch.inf)
        samples = samples.clamp(-most, most)
        # G.711's rounding. Its band is one of `another_microphone`'s.
        levels = ((255 * samples.abs()).log1p() * (127 / np.log(256))).round()
        coded = samples.sign() * (levels * (np.log(256) / 127)).expm1() / 255
        return coded.where(happens(samples, 0.08), samples)

    def another_speaker(self, power: Tensor, toward: Tensor) -> Tensor:
        """Moves formants and pitch apart from each other: mostly down if `toward` is -1, or up."""
        is_moved, toward = happens(power, 0.8), toward * uniform(power, 0, 1)
        formants = _normal(power, 0.035, len(self.bends)) @ self.bends
        formants = is_moved * (formants + 0.16 * toward + _normal(power, 0.06))
        is_apart = is_moved & happens(power, 0.6)
        pitch = (0.5 * toward + _normal(power, 0.15)).where(is_apart, formants)
        envelope = (log_power := (power + 1e-12).log()) @ self.smoothing
        harmonics = _stretched(log_power - envelope, self.bins / pitch.exp())
        harmonics = harmonics * uniform(power, 0.7, 1.15).where(is_apart, 1)[..., None]
        # A whisper has noise in place of harmonics, and little under 500 Hz.
        breath = power_spectra(torch.randn(power.shape[1] * FRAME, device=power.device))
        breath = (breath / breath.mean() + 1e-9).log() - (18 - self.bins).clamp(min=0) / 3
        harmonics = breath.where(happens(power, 0.04)[..., None], harmonics)
        return (_stretched(envelope, self.bins / formants.exp()) + harmonics).exp()

    def another_microphone(self, power: Tensor) -> Tensor:
        hertz, knots = self.bins * (RATE / WINDOW), len(self.colours)
        tilt = _normal(power, 0.8) * torch.arange(knots, device=power.device)
        decibels = (_normal(power, 3, knots) + tilt) @ self.colours
        is_narrow = happens(power, 0.18)
        top = uniform(power, 3350, 3900).where(happens(power, 0.75), uniform(power, 4000, 7500))
        decibels = decibels - is_narrow * ((hertz - top) / 4).clamp(0, 90)
        decibels = decibels - (is_narrow & happens(power, 0.5)) * ((300 - hertz) / 8).clamp(0, 40)
        # A missing band keeps the model from learning any clip by heart.
        is_missing = ((hertz + 300) / uniform(power, 6, 8.8).exp()).log().abs() < 0.13
        decibels = decibels - is_missing * happens(power, 0.2) * uniform(power, 5, 30)
        return power * 10 ** (decibels[:, None] / 10)
