"""Two talkers on one track, with their true turns, and the diarization error rate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from .. import audio
from ..audio import RATE, Sound
from ..corpus import Recording, read_corpus
from ..data_folder import DataFolder
from ..tables import read_text
from .voices import LEVEL

Turn = tuple[float, float, str]
SECONDS = 90
PAIRS = 16
COLLAR_SECONDS = 0.25
FRAMES_A_SECOND = 100
# The excerpts of pyannote's that have two talkers: a telephone call, and meetings of AMI.
REAL = {
    "dev": {"tests/data/dev00": "tests/data/debug.development"},
    "test": {
        "src/pyannote/audio/sample/sample": "src/pyannote/audio/sample/sample",
        "tests/data/dev01": "tests/data/debug.development",
    },
}


@dataclass(frozen=True)
class Conversation:
    name: str
    sound: Sound
    turns: list[Turn]


def _phrases(recordings: Sequence[Recording]) -> Iterator[np.ndarray]:
    import librosa

    for recording in recordings:
        samples = audio.read_mono(recording.path, RATE)
        samples *= LEVEL / audio.rms(samples)
        bursts = librosa.effects.split(samples, top_db=30)
        for phrase in np.split(
            bursts, 1 + np.flatnonzero(bursts[1:, 0] - bursts[:-1, 1] > RATE / 4)
        ):
            if phrase[-1, 1] - phrase[0, 0] > RATE / 3:
                yield samples[phrase[0, 0] : phrase[-1, 1]]


def _staged(pair: Sequence[Sequence[Recording]], random: np.random.Generator) -> Conversation:
    """Turns of one to three phrases. A quarter begin before the other's has ended."""
    names, phrases = [own[0].speaker for own in pair], [_phrases(own) for own in pair]
    mix, turns, at, talker = np.zeros(2 * SECONDS * RATE), [], RATE, 0
    while at < SECONDS * RATE:
        for _ in range(random.integers(1, 4)):
            phrase = next(phrases[talker])
            mix[at : at + len(phrase)] += phrase
            turns.append((at / RATE, (at + len(phrase)) / RATE, names[talker]))
            at += len(phrase) + RATE // 5
        at, talker = at + round(random.uniform(-0.5, 0.7) * RATE), 1 - talker
    noisy = mix[: at + RATE] + random.normal(0, LEVEL / 30, at + RATE)
    return Conversation("+".join(names), audio.store(noisy), turns)


def staged(data: DataFolder) -> list[Conversation]:
    """Pairs of readers of the same sex."""
    readers = defaultdict(list)
    for recording in read_corpus(data.need(data.librispeech)).recordings:
        readers[recording.sex, recording.speaker].append(recording)
    random, pairs = np.random.default_rng(0), []
    for sex in "FM":
        own = [recordings for key, recordings in readers.items() if key[0] == sex][:PAIRS]
        pairs += list(zip(own[::2], own[1::2], strict=False))
    return [_staged(pair, random) for pair in pairs]


def real(data: DataFolder) -> list[Conversation]:
    def read(recording: Path, rttm: Path) -> Conversation:
        rows = [row for row in map(str.split, read_text(rttm).splitlines()) if row]
        own = [row for row in rows if row[1] == recording.stem]
        turns = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in own]
        return Conversation(recording.stem, audio.load(recording), turns)

    folder, names = data.need("pyannote"), REAL[data.split].items()
    return [read(folder / f"{name}.wav", folder / f"{rttm}.rttm") for name, rttm in names]


def errors(truth: Sequence[Turn], found: Sequence[Turn]) -> tuple[float, float]:
    """Seconds that are missed, false or confused, and seconds of speech. Overlaps count."""
    last = max(turn[1] for turn in [*truth, *found])
    times = (np.arange(round(last * FRAMES_A_SECOND)) + 0.5) / FRAMES_A_SECOND
    edges = np.array([turn[:2] for turn in truth]).flatten()
    times = times[np.abs(times[:, None] - edges).min(axis=1) > COLLAR_SECONDS]

    def activity(turns: Sequence[Turn]) -> np.ndarray:
        talkers = sorted({turn[2] for turn in turns})
        active = np.zeros((len(talkers), len(times)))
        for start, end, talker in turns:
            active[talkers.index(talker), (start <= times) & (times < end)] = 1
        return active

    true, guessed = activity(truth), activity(found)
    shared = true @ guessed.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    wrong = np.maximum(true.sum(axis=0), guessed.sum(axis=0)).sum() - right
    return float(wrong) / FRAMES_A_SECOND, float(true.sum()) / FRAMES_A_SECOND
