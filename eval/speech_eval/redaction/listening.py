"""What is left of an item, and of the words around it, in a listener's transcript."""

import re
from collections import Counter
from difflib import SequenceMatcher

from .scripts import ONES, TEENS, TENS, Line

LIKENESS = 0.7
VALUES = {word: str(value) for value, word in enumerate(ONES + TEENS)} | {"oh": "0"}


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", text.lower().replace("'", ""))


def digits_of(text: str) -> str:
    """All its digits in a row, however they are written."""
    words, digits = words_of(text), ""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in TENS:
            digits += str(TENS.index(word) + 2) + ("" if after in ONES[1:] else "0")
        else:
            value = word if word.isdecimal() else VALUES.get(word, "")
            digits += value[:1] * (before == "double") + value
    return digits


def _shares(secret: str, heard: str, length: int) -> bool:
    return any(secret[at : at + length] in heard for at in range(len(secret) - length + 1))


def is_heard(line: Line, transcript: str) -> bool:
    """Two digits in a row, three letters in a row, or any word of a name, is enough."""
    rest = [word for word in words_of(transcript) if word not in words_of(line.carrier)]
    if line.kind == "letters":
        return _shares(line.secret.lower(), "".join(rest), 3)
    parts = [part for part in words_of(line.secret) if part.isalpha()]
    return _shares(digits_of(line.secret), digits_of(transcript), 2) or any(
        SequenceMatcher(None, part, word).ratio() >= LIKENESS for part in parts for word in rest
    )


def other_words(line: Line, before: str, after: str) -> tuple[int, int]:
    """Of the carrier's words that are heard `before`: how many are not `after`, and how many."""
    heard = Counter(words_of(line.carrier)) & Counter(words_of(before))
    return (heard - Counter(words_of(after))).total(), heard.total()
