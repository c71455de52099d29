"""The denoiser's lessons: speech of every kind that it must keep, with noise or babble added."""

from collections.abc import Sequence

import numpy as np
import torch
from speech_eval.audio import to_pcm16
from torch import Tensor
from torch.nn import functional

from .config import Corpus
from .data.augmentation import Surroundings
from .data.hums import hum
from .data.sampling import balanced_chances
from .data.shards import Description, StoredClip
from .live.corruption import Corruption, happens, uniform
from .live.store import Store
from .timing import FRAME, RATE, STEP, WINDOW

BABBLE_TALKERS, MOST_SPEED = 16, 1.15
HUM_SHARE, WHISPER_SHARE = 0.05, 0.05
SOFTEST_DB = -30
# Lengths with a large prime factor have slow transforms.
LENGTH_GRAIN = 5


class Mixtures:
    """The speech keeps its room and microphone, since wav2vec2 copes with those."""

    def __init__(
        self,
        clips: Sequence[StoredClip],
        corpora: Sequence[Corpus],
        surroundings: Surroundings,
        noises: int,
        seed: int,
        device: torch.device,
    ) -> None:
        random, about = np.random.default_rng(seed), Description("hum")
        hums = [to_pcm16(hum(random).samples) for _ in range(noises)]
        self.store = Store([*clips, *(StoredClip(about, {"samples": one}) for one in hums)], device)
        spoken = (1 - HUM_SHARE) * balanced_chances(clips, corpora)
        self.chances = torch.tensor([*spoken, *[HUM_SHARE / noises] * noises], device=device)
        self.corruption = Corruption(surroundings, noises, seed, device)

    def _talkers(self, count: int, steps: int) -> Tensor:
        """Of about unit power. Other speeds stand for other people."""
        numbers, store = self.chances.multinomial(count, replacement=True), self.store
        speed = MOST_SPEED ** float(2 * torch.rand(()) - 1)
        length = round(steps * speed / LENGTH_GRAIN) * LENGTH_GRAIN
        spectra = torch.fft.rfft(store.excerpts(numbers, length) / store.rms[numbers, None])
        return torch.fft.irfft(spectra, steps * STEP) * (steps / length)

    def _whispered(self, speech: Tensor) -> Tensor:
        window = torch.hann_window(WINDOW, device=speech.device)
        voiced, breath = (
            torch.stft(one, WINDOW, FRAME, window=window, return_complex=True)
            for one in (speech, torch.randn_like(speech))
        )
        envelope = ((voiced.abs() + 1e-6).log().mT @ self.corruption.smoothing).exp()
        low_cut = (self.corruption.bins * (RATE / WINDOW) / 500).clamp(max=1) ** 2
        whisper = torch.istft((envelope * low_cut).mT * breath, WINDOW, FRAME, window=window)
        return functional.normalize(whisper) * speech.norm(dim=1, keepdim=True)

    def _speech(self, count: int, steps: int) -> tuple[Tensor, Tensor]:
        """With its softer talker's level. In some crops, such a talker or nobody has a turn."""
        speech = self._talkers(count, steps)
        if (is_whispered := happens(speech, WHISPER_SHARE)[:, 0]).any():
            speech[is_whispered] = self._whispered(speech[is_whispered])
        times = torch.linspace(0, 1, steps * STEP, device=speech.device)
        is_over = (times + uniform(speech, 0, 1)) % 1 > uniform(speech, 0.15, 0.85)
        has_turns, has_other = happens(speech, 0.45), happens(speech, 0.75)
        level = (10 ** (uniform(speech, SOFTEST_DB, 0) / 20)).where(has_turns & has_other, 1)
        speech = (speech.roll(1, dims=0) * level * has_other).where(is_over & has_turns, speech)
        return self.corruption.in_a_room(speech).where(happens(speech, 0.2), speech), level

    def draw(self, count: int, steps: int) -> tuple[Tensor, Tensor]:
        """Noisy crops, and their speech."""
        speech, level = self._speech(count, steps)
        ranks = torch.rand(count, BABBLE_TALKERS, device=speech.device).argsort(dim=1)
        # Fewer would teach it to take out a lone soft talker.
        voices = (ranks < uniform(speech, 3, 9)).float()
        babble = functional.normalize(voices) @ self._talkers(BABBLE_TALKERS, steps)
        is_babble = happens(speech, 0.5)
        decibels = 22 * uniform(speech, 0, 1) ** 1.5 + 5 * is_babble
        noise = babble.where(is_babble, self.corruption.noise(speech)) * 10 ** (-decibels / 20)
        sounds = torch.stack([speech + level * noise * happens(speech, 0.85), speech])
        hertz = torch.fft.rfftfreq(steps * STEP, 1 / RATE, device=speech.device)
        top = uniform(speech, 3400, 4000).where(happens(speech, 0.12), RATE)
        tilt = (1 + hertz / 500) ** uniform(speech, -0.3, 0.3)
        noisy, speech = torch.fft.irfft(torch.fft.rfft(sounds) * tilt * (hertz < top))
        return noisy, speech
