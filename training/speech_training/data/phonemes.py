"""An English text's phonemes, and the step at which each is said.

Each phoneme has two states, and is heard in the first for at least a step. A pause may follow any
word.
"""

import re
from functools import cache
from typing import Any

import numba
import numpy as np

from .donors import LANGUAGE
from .shards import Description

# eSpeak NG's for American English, after the pause. Those of two letters come first.
PHONEMES = (
    *"_ eɪ aɪ ɔɪ aʊ oʊ tʃ dʒ".split(),  # noqa: RUF001, SIM905
    *"pbtdkɡfvθðszʃʒhmnŋlɹwjɾʔiɪᵻɛæɐəɚɜʌɑɔoʊu",  # noqa: RUF001
)
STRESSES = ("", "ˈ", "ˌ")  # noqa: RUF001
SYMBOL = re.compile(f"({'|'.join(STRESSES[::-1])})({'|'.join(PHONEMES[1:])})")
STATES = 2 * len(PHONEMES)
PARTS = 3
# A step's row: its phoneme and the part of that, the next phoneme, the stress, and whether the
# phoneme ends a word. A pause's is all zeros.
ROW_SIZES = (PARTS * len(PHONEMES), len(PHONEMES), len(STRESSES), 2)
PAUSE_COST = 3.0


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


@numba.njit(nogil=True)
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


def flat_start(power: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Each step's state, if the phonemes share the loud steps evenly."""
    is_loud = np.convolve(power, np.ones(5), "same") > power.max() / 200
    spoken, counts = np.append(states[states > 0], 0), is_loud.cumsum()
    return spoken[counts * (len(spoken) - 1) // (counts[-1] + 1)] * is_loud


def aligned(scores: np.ndarray, script: np.ndarray) -> np.ndarray:
    """Each step's state, and then its row. `script` is from `states_of`."""
    states, tokens, stresses, ends = script[best_path(scores, script[:, 0].copy())].T
    starts, stops = np.searchsorted(tokens, tokens), np.searchsorted(tokens, tokens, "right")
    parts = (2 * (np.arange(len(tokens)) - starts) + 1) * PARTS // (2 * (stops - starts))
    following = np.append(states, 0)[stops] // 2
    columns = states, states // 2 * PARTS + parts, following, stresses, ends
    return np.stack(columns, axis=1) * (states > 0)[:, None]
