"""An English text's phonemes, and the step at which each is said.

Each phoneme has two states, and is heard in the first for at least a step. A pause may follow any
word. The states are Gaussians with one covariance, fitted by Viterbi training from a flat start.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from ..timing import STEP
from .donors import LANGUAGE
from .shards import Description, StoredClip

# eSpeak NG's for American English, after the pause. Those of two letters come first.
PHONEMES = (
    *"_ eɪ aɪ ɔɪ aʊ oʊ tʃ dʒ".split(),  # noqa: RUF001, SIM905
    *"pbtdkɡfvθðszʃʒhmnŋlɹwjɾʔiɪᵻɛæɐəɚɜʌɑɔoʊu",  # noqa: RUF001
)
STRESSES = ("", "ˈ", "ˌ")  # noqa: RUF001
SYMBOL = re.compile(f"({'|'.join(STRESSES[::-1])})({'|'.join(PHONEMES[1:])})")
STATES = 2 * len(PHONEMES)
PARTS, LONGEST_STEPS = 5, 12
# A step's row: its state, its phoneme and the part of that, the stress, the phoneme's length, and
# whether it ends a word.
ROW_SIZES = (STATES, PARTS * len(PHONEMES), len(STRESSES), LONGEST_STEPS + 1, 2)
ROUNDS = 9
# Neighbouring steps are far from independent.
EVIDENCE = 0.5
PAUSE_COST = 3.0
RIDGE = 0.01


def has_phonemes(about: Description) -> bool:
    """Figures can be read out in several ways."""
    is_plain = any(map(str.isalpha, about.text)) and not any(map(str.isdigit, about.text))
    return about.language == LANGUAGE and is_plain


@cache
def _phonemizer() -> Any:
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


@cache
def states_of(text: str) -> np.ndarray:
    """For each state in order: its number, its token's number, the stress, and a word's end."""
    words = " ".join(map("".join, _phonemizer().phonemize("en-us", text))).split()
    states = [(0, 0, 0, 0)]
    for word in filter(None, map(SYMBOL.findall, words)):
        for place, (stress, phoneme) in enumerate(word, 1):
            token, first = states[-1][1] + 1, 2 * PHONEMES.index(phoneme)
            marks = STRESSES.index(stress), int(place == len(word))
            states += [(first, token, *marks), (first + 1, token, *marks)]
        states.append((0, states[-1][1] + 1, 0, 0))
    return np.array(states)


@numba.njit
def best_path(scores: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Each step's place among `states`. It may skip a pause, and a phoneme's second state."""
    count = len(states)
    totals, moves = np.full(count, -1e9), np.zeros((len(scores), count), np.int8)
    totals[0] = 0
    for step in range(len(scores)):
        for place in range(count - 1, -1, -1):
            best, cost = totals[place], PAUSE_COST * (states[place] == 0)
            for before in range(place - 1, -1, -1):
                if totals[before] - cost > best:
                    best, moves[step, place] = totals[before] - cost, place - before
                if states[before] > 0 and states[before] % 2 == 0:
                    break
            totals[place] = best + scores[step, states[place]]
    last = max(0, count - 3)
    place, path = last + int(totals[last:].argmax()), np.zeros(len(scores), np.int64)
    for step in range(len(scores) - 1, -1, -1):
        path[step] = place
        place -= moves[step, place]
    return path


def _flat_start(clip: StoredClip) -> np.ndarray:
    """The phonemes share the loud steps evenly."""
    samples = np.pad(clip.arrays["samples"], (0, STEP))[: clip.steps * STEP].astype(np.float32)
    power = np.square(samples).reshape(-1, STEP).mean(axis=1)
    is_loud = np.convolve(power, np.ones(5), "same") > power.max() / 200
    states = states_of(clip.about.text)[:, 0]
    spoken, counts = np.append(states[states > 0], 0), is_loud.cumsum()
    return spoken[counts * (len(spoken) - 1) // (counts[-1] + 1)] * is_loud


def _centred(features: np.ndarray) -> Tensor:
    rows = torch.tensor(features).float()
    return rows - rows.mean(dim=0)


class Aligner(nn.Module):
    """It reads a pretrained encoder's features, and stays on the processor."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.scores = nn.Linear(size, STATES).requires_grad_(False)

    def _path(self, centred: Tensor, text: str) -> np.ndarray:
        states = states_of(text)
        return states[best_path(EVIDENCE * self.scores(centred).numpy(), states[:, 0].copy())]

    def fit(self, clips: Sequence[StoredClip]) -> None:
        heard = [(_centred(clip.arrays["features"]), clip.about.text) for clip in clips]
        rows, paths = torch.cat([one[0] for one in heard]), list(map(_flat_start, clips))
        products = rows.T @ rows
        for _ in range(ROUNDS):
            states = torch.from_numpy(np.concatenate(paths))
            counts = states.bincount(minlength=STATES)[:, None]
            means = rows.new_zeros(STATES, rows.shape[1]).index_add(0, states, rows) / (counts + 3)
            within = (products - (counts * means).T @ means) / len(rows)
            within.diagonal().add_(RIDGE * within.diagonal().mean())
            weight = torch.linalg.solve(within, means.T).T
            self.scores.weight.copy_(weight)
            self.scores.bias.copy_(-(weight * means).sum(dim=1) / 2)
            paths = [self._path(*one)[:, 0] for one in heard]

    def rows(self, features: np.ndarray, text: str) -> np.ndarray:
        """One for each step, as `ROW_SIZES` has them. A pause's is all zeros."""
        states, tokens, stresses, ends = self._path(_centred(features), text).T
        starts = np.searchsorted(tokens, tokens)
        lengths = np.searchsorted(tokens, tokens, "right") - starts
        parts = (2 * (np.arange(len(tokens)) - starts) + 1) * PARTS // (2 * lengths)
        columns = (
            states,
            states // 2 * PARTS + parts,
            stresses,
            lengths.clip(max=LONGEST_STEPS),
            ends,
        )
        return np.stack(columns, axis=1) * (states > 0)[:, None]
