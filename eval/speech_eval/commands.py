"""Cuts a stand-in for a voice command out of a longer clip: about a second of whole words."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from . import audio
from .sampling import Clip

TimedWord = tuple[str, float, float]

SECONDS = (0.6, 1.4)
MARGIN_SECONDS = 0.15  # At most, into a pause on either side.


def find_command(text: str, heard: Sequence[TimedWord]) -> TimedWord | None:
    """The run of words nearest to a second long on which transcript and recognizer agree."""
    written = "".join(c if c.isalnum() or c == "'" else " " for c in text.upper()).split()
    words = [word for word, _, _ in heard]
    starts = [max(0, start - MARGIN_SECONDS) for _, start, _ in heard]
    ends = [end + MARGIN_SECONDS for _, _, end in heard]
    for at in range(1, len(heard)):
        between = (heard[at - 1][2] + heard[at][1]) / 2
        ends[at - 1], starts[at] = min(ends[at - 1], between), max(starts[at], between)
    runs = [
        (" ".join(words[first : last + 1]), starts[first], ends[last])
        for block in SequenceMatcher(None, words, written, autojunk=False).get_matching_blocks()
        for first in range(block.a, block.a + block.size)
        for last in range(first, block.a + block.size)
        if SECONDS[0] <= ends[last] - starts[first] <= SECONDS[1]
    ]
    return min(runs, key=lambda run: abs(run[2] - run[1] - 1), default=None)


def cut_command(clip: Clip, heard: Sequence[TimedWord]) -> Clip | None:
    if not (command := find_command(clip.text, heard)):
        return None
    text, start, end = command
    return replace(clip, text=text, sound=audio.excerpt(clip.sound, start, end - start))
