"""wav2vec2-base-960h, split so that its top layers can be retrained on cached features."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import nn

from ..audio import Sound
from ..cache import digest_of, remember, remember_each, seed_of, steps
from ..sampling import Clip, digest_of_clips, sounds_of
from .runtime import model_folder

NAME = "facebook/wav2vec2-base-960h"
FRAMES_A_SECOND = 50
TOP_LAYERS = 2
EPOCHS = 2
CLIPS_A_STEP = 4
LEARNING_RATE = 1e-4


class _Top(nn.Module):
    def __init__(self, layers: nn.ModuleList, head: nn.Module) -> None:
        super().__init__()
        self.layers, self.head = layers, head

    def forward(self, features: np.ndarray) -> torch.Tensor:
        states = torch.from_numpy(features).float()[None]
        for layer in self.layers:
            states = layer(states)[0]
        return self.head(states)[0].log_softmax(-1)


@cache
def _tokenizer() -> Any:
    from transformers import Wav2Vec2CTCTokenizer

    return Wav2Vec2CTCTokenizer.from_pretrained(model_folder(NAME))


@cache
def _halves() -> tuple[nn.Module, _Top]:
    from transformers import Wav2Vec2ForCTC

    network = Wav2Vec2ForCTC.from_pretrained(model_folder(NAME)).eval()
    encoder = network.wav2vec2.encoder
    top = _Top(encoder.layers[-TOP_LAYERS:], network.lm_head).eval()
    encoder.layers = encoder.layers[:-TOP_LAYERS]
    return network.wav2vec2, top


def _features(sounds: Sequence[Sound]) -> list[np.ndarray]:
    @torch.inference_mode()
    def compute(sound: Sound) -> np.ndarray:
        samples = sound.samples()
        scaled = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        return _halves()[0](torch.from_numpy(scaled)[None]).last_hidden_state[0].half().numpy()

    return remember_each("wav2vec2", (NAME, TOP_LAYERS, 1), sounds, compute)


def _spelling(text: str) -> torch.Tensor:
    letters = "".join(c if "A" <= c <= "Z" or c == "'" else " " for c in text.upper())
    return torch.tensor(_tokenizer()(" ".join(letters.split())).input_ids, dtype=torch.long)


def _fine_tuned(clips: Sequence[Clip]) -> _Top:
    """Trained for a fixed number of steps: no checkpoint is ever chosen."""
    seed = seed_of(digest_of_clips(clips))
    top, features = copy.deepcopy(_halves()[1]).train(), _features(sounds_of(clips))
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(clips)) for _ in range(EPOCHS)])
    batches = np.array_split(order, -(-len(order) // CLIPS_A_STEP))
    optimizer = torch.optim.AdamW(top.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for step in steps("fine-tuning wav2vec2", len(batches)):
        optimizer.zero_grad()
        for at in batches[step]:
            scores, letters = top(features[at]), _spelling(clips[at].text)
            lengths = (len(scores),), (len(letters),)
            nn.functional.ctc_loss(scores, letters, *lengths, zero_infinity=True).backward()
        nn.utils.clip_grad_norm_(top.parameters(), 1)
        optimizer.step()
        schedule.step()
    return top.eval()


def transcribe(sounds: Sequence[Sound], training: Sequence[Clip] = ()) -> list[str]:
    """Greedy, with no language model, and fine-tuned first if there is `training`."""

    def compute() -> list[str]:
        top = _fine_tuned(training) if training else _halves()[1]
        with torch.inference_mode():
            return [_tokenizer().decode(top(f).argmax(-1)) for f in _features(sounds)]

    settings = (TOP_LAYERS, EPOCHS, CLIPS_A_STEP, LEARNING_RATE)
    heard = digest_of([sound.digest for sound in sounds])
    return remember((NAME, 1, settings, digest_of_clips(training), heard), compute)


def timed_words(sounds: Sequence[Sound]) -> list[list[tuple[str, float, float]]]:
    """Each word that it hears, with the times of its first and last letters."""

    @torch.inference_mode()
    def compute(sound: Sound) -> list[tuple[str, float, float]]:
        letters = _halves()[1](_features([sound])[0]).argmax(-1)
        return [
            (w["word"], w["start_offset"] / FRAMES_A_SECOND, w["end_offset"] / FRAMES_A_SECOND)
            for w in _tokenizer().decode(letters, output_word_offsets=True).word_offsets
        ]

    return remember_each("timing words", (NAME, "words", 1), sounds, compute)
