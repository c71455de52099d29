"""What the translator learns from: a clip's content, and each donor's priors for its words.

The targets come from text alone, so they hold nothing of the speaker's voice or accent.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from speech_eval.cache import steps

from ..content import ContentReader
from ..corpora import Clip
from ..corruption import Surroundings
from ..donors import DONORS, sentences
from ..labelling import LONGEST_SECONDS
from ..store import load_arrays, save_arrays
from ..timing import RATE
from .alignment import ANY_LENGTH, SHORTEST_PAUSE_FRAMES, align
from .reciter import Reciter
from .translator import Translator

NOISE_SECONDS = 5
Arrays = dict[str, np.ndarray]


@dataclass
class Script:
    """One donor's tokens for a clip. `places` has each frame's token, where that is known."""

    donor: int
    tokens: np.ndarray
    priors: np.ndarray
    usual_lengths: np.ndarray
    is_sound: np.ndarray
    places: np.ndarray | None


@dataclass
class Reading:
    content: np.ndarray
    scripts: list[Script]


class Library:
    """Makes readings, and keeps each in the work folder."""

    def __init__(self, folder: Path, reader: ContentReader, seed: int, jobs: int) -> None:
        self.folder, self.reader, self.seed = folder, reader, seed
        self.reciters = [Reciter(donor, seed, jobs) for donor in DONORS]

    def _kept(self, name: str, make: Callable[..., Arrays], *arguments: object) -> Arrays:
        path = self.folder / f"{name}.npz"
        if not path.exists():
            save_arrays(path, **make(*arguments))
        return load_arrays(path)

    def _script(self, donor: int, tokens: np.ndarray) -> Arrays:
        priors, lengths = self.reciters[donor].plan(tokens)
        parts = {"tokens": tokens, "priors": priors.astype(np.float16), "lengths": lengths}
        return {f"{name}{donor}": part for name, part in parts.items()}

    def _reading(self, arrays: Arrays) -> Reading:
        scripts = []
        for donor, reciter in enumerate(self.reciters):
            if (tokens := arrays.get(f"tokens{donor}")) is not None:
                plan = arrays[f"priors{donor}"], arrays[f"lengths{donor}"]
                is_sound, places = reciter.is_sound(tokens), arrays.get("places")
                scripts.append(Script(donor, tokens, *plan, is_sound, places))
        return Reading(arrays["content"], scripts)

    def recited(self, texts: Sequence[str], count: int) -> list[Reading]:
        """The donors' own speech, whose timing is known."""
        usable = sentences(texts)

        def recite(number: int) -> Arrays:
            random, donor = np.random.default_rng([self.seed, number]), number % len(DONORS)
            reciter = self.reciters[donor]
            words = reciter.words(usable[number % len(usable)])
            phonemes = " ".join(word + "," * (random.random() < 0.1) for word in words)
            tokens = reciter.tokens(phonemes.rstrip(",") + ".")
            samples, places = reciter.recite(tokens, random.uniform(0.85, 1.15))
            content = self.reader.read(samples + 1e-3 * random.normal(size=len(samples)))
            timed = {"content": content, "places": places[: 2 * len(content)]}
            return timed | self._script(donor, tokens)

        made = (self._kept(f"recited{n}", recite, n) for n in steps("reciting", count))
        return [self._reading(arrays) for arrays in made]

    def noises(self, surroundings: Surroundings, count: int) -> list[Reading]:
        """wav2vec2 brings every sound to one level, so it must be taught what is not speech."""

        def listen(number: int) -> Arrays:
            random = np.random.default_rng([self.seed, number])
            return {"content": self.reader.read(surroundings.noise(NOISE_SECONDS * RATE, random))}

        return [self._reading(self._kept(f"noise{n}", listen, n)) for n in steps("noises", count)]

    def transcribed(
        self, clips: Sequence[Clip], labels: Path, guide: Translator, recited: Sequence[Reading]
    ) -> list[Reading]:
        """Real speech, with a comma wherever the speaker pauses."""
        usual = [self._usual_priors(donor, recited) for donor in range(len(DONORS))]

        def punctuate(text: str, content: np.ndarray) -> Arrays:
            with torch.no_grad():
                predicted = guide(torch.from_numpy(content).to(guide.mean.device))[0].cpu().numpy()
            arrays: Arrays = {}
            for donor, reciter in enumerate(self.reciters):
                words = reciter.words(text)
                tokens = reciter.tokens(" ".join(words))
                # A transcript that cannot be said in the time is of another clip.
                if not words or len(tokens) + 2 * len(words) > 2 * len(content):
                    return {}
                tokens = tokens[tokens != reciter.ids["_"]]
                free = np.full(len(tokens), ANY_LENGTH)
                lengths = np.bincount(align(predicted[donor], usual[donor][tokens], free))
                pauses = lengths[tokens == reciter.ids[" "]] >= SHORTEST_PAUSE_FRAMES
                marks = ["," * pause + " " for pause in pauses.tolist()] + ["."]
                phonemes = "".join(word + mark for word, mark in zip(words, marks, strict=True))
                arrays |= self._script(donor, reciter.tokens(phonemes))
            return arrays

        readings = []
        for number in steps("scripts", len(clips)):
            clip = clips[number]
            label = load_arrays(labels / f"{clip.name}.npz", "content", "seconds")
            # A clip that was cut short lacks some of its transcript.
            if label["seconds"] < LONGEST_SECONDS and (
                arrays := self._kept(clip.name, punctuate, clip.text, label["content"])
            ):
                readings.append(self._reading(arrays | label))
        return readings

    def _usual_priors(self, donor: int, recited: Sequence[Reading]) -> np.ndarray:
        """Each token's mean prior. A space gets that of a pause, which it may turn out to be."""
        ids = self.reciters[donor].ids
        scripts = [s for reading in recited for s in reading.scripts if s.donor == donor]
        tokens = np.concatenate([script.tokens[script.places] for script in scripts])
        priors = np.concatenate([script.priors[script.places] for script in scripts])
        # Frames of a blank count for the token before it.
        owners = np.maximum.accumulate(np.where(tokens != ids["_"], np.arange(len(tokens)), 0))
        tokens, usual = tokens[owners], np.zeros((max(ids.values()) + 1, priors.shape[1]))
        for token in np.unique(tokens):
            usual[token] = priors[tokens == token].mean(axis=0, dtype=np.float32)
        usual[[ids[symbol] for symbol in " ^$"]] = usual[ids[","]]
        return usual
