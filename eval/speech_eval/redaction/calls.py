"""Calls made of planted sentences, of AN4's real letters and numbers, and of plain read speech."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import audio, channels
from ..audio import RATE, Sound
from ..cache import remember, seed_of
from ..corpus import read_corpus
from ..data_folder import DataFolder
from ..splits import Split
from ..tables import read_text
from .listening import VALUES, digits_of
from .scripts import TENS, Line, lines, plain_line
from .voices import LEVEL, voices

ITEMS = {"dev": 100, "test": 320}
AN4_SPEAKERS = 10
READERS = 20


@dataclass(frozen=True)
class Call:
    speaker: str
    sound: Sound
    lines: list[Line]
    edges: list[float]  # In seconds, in the middle of the pauses.

    def through_telephone(self) -> "Call":
        """Pink noise 10 dB down, and then G.711."""

        def send() -> Sound:
            random = np.random.default_rng(seed_of(self.sound.digest))
            noisy, _ = channels.pink_noise(self.sound.samples(), random)
            return audio.store(*channels.g711(noisy, random))

        sound = remember(("telephone", self.sound.digest), send)
        return Call(self.speaker, sound, self.lines, self.edges)

    def pieces(self, sound: Sound) -> list[Sound]:
        """Each line's part of `sound`, which is the call or what became of it."""
        cuts = [round(edge * sound.rate) for edge in self.edges[1:-1]]
        return [audio.store(part, sound.rate) for part in np.split(sound.samples(sound.rate), cuts)]


def _joined(speaker: str, said: Sequence[tuple[Line, Sound]]) -> Call:
    random, parts = np.random.default_rng(seed_of(speaker)), []
    for _, sound in said:
        samples = sound.samples()
        pauses = tuple(random.integers(RATE // 5, RATE // 2, 2))
        parts.append(np.pad(samples * LEVEL / audio.rms(samples), pauses))
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    return Call(speaker, audio.store(np.concatenate(parts)), [s[0] for s in said], edges.tolist())


def planted(split: Split) -> list[Call]:
    speakers, script = voices(split), lines(split, ITEMS[split])
    return [
        _joined(str(voice), [(line, voice.say(line.text)) for line in script[at :: len(speakers)]])
        for at, voice in enumerate(speakers)
    ]


def _an4_line(words: list[str]) -> Line | None:
    if all(word in VALUES or word in TENS for word in words):
        line = Line("{}", "digits", secret=digits_of(" ".join(words)))
    elif all(len(word) == 1 for word in words):
        line = Line("{}", "letters", secret="".join(words))
    else:
        return None
    return line if len(line.secret) >= 4 else None


def an4(data: DataFolder) -> list[Call]:
    """A synthetic voice speaks between the items, so that they do not join into one run."""
    folder, said = data.need("an4"), defaultdict(list)
    table = folder / f"etc/an4_{'test' if data.split == 'test' else 'train'}.transcription"
    paths, agent = {path.stem: path for path in folder.glob("wav/*/*/*")}, voices(data.split)[0]
    for index, (text, name) in enumerate(re.findall(r"(.*)\((\S+)\)", read_text(table))):
        if line := _an4_line(re.sub("</?s>", "", text).lower().split()):
            said[name.split("-")[1]].append((line, paths[name], plain_line(data.split, index)))
    return [
        _joined(
            speaker,
            [
                pair
                for line, path, reply in items
                for pair in ((line, audio.load(path)), (Line(""), agent.say(reply.text)))
            ],
        )
        for speaker, items in list(said.items())[:AN4_SPEAKERS]
    ]


def read_speech(data: DataFolder) -> list[Call]:
    """Each reader's first three clips."""
    said = defaultdict(list)
    for recording in read_corpus(data.need(data.librispeech)).recordings:
        said[recording.speaker].append(recording)
    return [
        _joined(speaker, [(Line(one.text), audio.load(one.path)) for one in recordings[:3]])
        for speaker, recordings in list(said.items())[:READERS]
    ]
