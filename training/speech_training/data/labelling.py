"""Stores each training clip beside the teacher's encoder's features of it."""

import fcntl
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from speech_eval.audio import read_mono, to_pcm16
from speech_eval.cache import progress
from speech_eval.errors import EvaluationError

from ..config import Corpus
from ..timing import RATE, STEP, STEPS_A_SECOND
from .corpora import Clip
from .shards import Description, Shards, StoredClip

SHORTEST_SECONDS = 1
LONGEST_SECONDS = 16
MARGIN_STEPS = 12

# One row for each 20 ms; row `n` is centred on sample `320 n + 200`.
Encode = Callable[[np.ndarray], np.ndarray]
Corpora = Mapping[Corpus, Sequence[Clip]]


def speech_of(path: Path) -> np.ndarray:
    """Labelling is the dearest part of training, so long silences at the ends are left out."""
    samples = read_mono(path, RATE)
    if len(samples) < SHORTEST_SECONDS * RATE or not 0 < np.abs(samples).max() < np.inf:
        raise EvaluationError(f"{path} is silent, damaged or under {SHORTEST_SECONDS} s long")
    power = np.square(samples[: len(samples) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
    sustained = np.convolve(power, np.ones(5), "same")
    loud = np.flatnonzero(sustained >= sustained.max() / 200)
    start, end = max(0, loud[0] - MARGIN_STEPS) * STEP, (loud[-1] + MARGIN_STEPS) * STEP
    speech = samples[start:end][: LONGEST_SECONDS * RATE]
    return speech * (0.9 / np.abs(speech).max())


def seconds_in(clips: Sequence[StoredClip]) -> float:
    return sum(clip.steps for clip in clips) / STEPS_A_SECOND


def _read(clip: Clip) -> tuple[Description, np.ndarray] | None:
    """A clip that was cut has lost some of its text."""
    try:
        samples = speech_of(clip.path)
    except EvaluationError as error:
        print(f"Skipped: {error}", file=sys.stderr)
        return None
    is_cut = len(samples) == LONGEST_SECONDS * RATE
    return replace(clip.about, text="") if is_cut else clip.about, samples


def sample(corpora: Corpora, seconds: float) -> Iterator[tuple[Description, np.ndarray]]:
    """The first of each corpus's speech, by its share."""
    shares = sum(corpus.share for corpus in corpora)
    for corpus, clips in corpora.items():
        missing = min(seconds * corpus.share / shares, 3600 * corpus.hours)
        for about, samples in filter(None, map(_read, clips)):
            yield about, samples
            if (missing := missing - len(samples) / RATE) <= 0:
                break


def unstored(corpora: Corpora, shards: Shards) -> Iterator[tuple[Description, np.ndarray]]:
    """The next clip is always from the corpus that is furthest behind its share of `shards`."""
    stored = {clip.about.name for clip in shards.clips}
    left = {c: (one for one in corpora[c] if one.about.name not in stored) for c in corpora}
    steps: Counter[str] = Counter()
    counted = 0
    while left:
        added = (shards.clips + shards.waiting)[counted:]
        counted += len(added)
        for one in added:
            steps[one.about.corpus] += one.steps
        corpus = min(left, key=lambda corpus: steps[corpus.folder] / corpus.share)
        if not (clip := next(left[corpus], None)):
            del left[corpus]
        elif read := _read(clip):
            yield read


def label(corpora: Corpora, seconds: float, encode: Encode, shards: Shards) -> None:
    """Goes on until `shards` hold that much, unless another process is already at it."""
    shards.folder.mkdir(parents=True, exist_ok=True)
    with (shards.folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        finally:
            shards.refresh()
        if (missing := seconds - seconds_in(shards.clips)) <= 0:
            return
        with progress("labelling (s of speech)", round(min(missing, 1e7))) as bar:
            for about, samples in unstored(corpora, shards):
                shards.add(about, samples=to_pcm16(samples), features=encode(samples))
                bar.update(round(len(samples) / RATE))
                if (missing := missing - len(samples) / RATE) <= 0:
                    break
        shards.flush()
