"""Each donor's priors for a clip's words.

They come from text alone, so they hold nothing of the speaker's voice or accent.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from speech_eval.audio import to_pcm16
from speech_eval.cache import steps

from .alignment import ANY_LENGTH, SHORTEST_PAUSE_FRAMES, align
from .donors import DONORS, LANGUAGE, sentences
from .hums import Hum
from .labelling import Encode
from .reciter import Reciter
from .shards import Description, Shards, StoredClip

PLANS_KEPT = 4000


@dataclass
class Script:
    """One donor's tokens for a clip. `places` has each frame's token, where that is known."""

    donor: int
    tokens: np.ndarray
    priors: np.ndarray
    usual_lengths: np.ndarray
    is_sound: np.ndarray
    places: np.ndarray | None


def can_be_recited(about: Description) -> bool:
    return about.language == LANGUAGE and bool(about.text)


def hummed_clip(hum: Hum, features: np.ndarray) -> StoredClip:
    places = (hum.has("m") + 2 * hum.has("h")).repeat(2)[: 2 * len(features)]
    return StoredClip(Description("hum"), {"features": features, "hummed": places})


class Scripts:
    def __init__(self, seed: int, jobs: int) -> None:
        self.seed, self.reciters = seed, [Reciter(donor, seed, jobs) for donor in DONORS]
        self.recitals: Sequence[StoredClip] = ()
        self._plan = functools.lru_cache(PLANS_KEPT)(self._find_plan)

    def recite(
        self, texts: Sequence[Description], count: int, encode: Encode, shards: Shards
    ) -> None:
        """The donors' own speech, whose timing is known."""
        usable, first = sentences(texts), len(shards.clips)
        for number in (first + n for n in steps("reciting", max(0, count - first))):
            random, donor = np.random.default_rng([self.seed, number]), number % len(DONORS)
            reciter = self.reciters[donor]
            words = reciter.words(usable[number % len(usable)])
            phonemes = " ".join(word + "," * (random.random() < 0.1) for word in words)
            tokens = reciter.tokens(phonemes.rstrip(",") + ".")
            samples, places = reciter.recite(tokens, random.uniform(0.85, 1.15))
            samples = samples + 1e-3 * random.normal(size=len(samples))
            features = encode(samples)
            places = places[np.arange(2 * len(features)).clip(max=len(places) - 1)]
            timed = {"samples": to_pcm16(samples), "tokens": tokens, "places": places}
            about = Description(str(number), speaker=DONORS[donor].name)
            shards.add(about, features=features, **timed)
        shards.flush()
        self.recitals = shards.clips[:count]

    def _find_plan(self, donor: int, tokens: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        return self.reciters[donor].plan(np.array(tokens))

    def _script(self, donor: int, tokens: np.ndarray, places: np.ndarray | None = None) -> Script:
        is_sound = self.reciters[donor].is_sound(tokens)
        return Script(donor, tokens, *self._plan(donor, tuple(tokens)), is_sound, places)

    def of_recital(self, clip: StoredClip) -> Script:
        donor = [donor.name for donor in DONORS].index(clip.about.speaker)
        return self._script(donor, clip.arrays["tokens"], clip.arrays["places"])

    @functools.cached_property
    def recited(self) -> list[list[Script]]:
        """By donor."""
        scripts = [self.of_recital(clip) for clip in self.recitals]
        return [[one for one in scripts if one.donor == donor] for donor in range(len(DONORS))]

    def _of_hum(self, donor: int, places: np.ndarray) -> Script:
        """No donor can read a hum out, so its priors are put together: a pause, an m, a breath."""
        reciter, usual = self.reciters[donor], self._usual[donor]
        tokens = np.array([reciter.ids[symbol] for symbol in ",mh"])
        pause, _, breath = usual[tokens]
        around = reciter.tokens(DONORS[donor].hum)
        held = self._plan(donor, tuple(around))[0][list(around).index(reciter.ids["m"])]
        priors = np.stack([pause, held, (pause + breath) / 2])
        return Script(donor, tokens, priors, np.bincount(places), reciter.is_sound(tokens), places)

    def of(self, clip: StoredClip, predicted: np.ndarray) -> list[Script]:
        """They are aligned with the `predicted` priors, by donor and frame, and pause with them."""
        if "places" in clip.arrays:
            return [self.of_recital(clip)]
        if "hummed" in clip.arrays:
            return [self._of_hum(donor, clip.arrays["hummed"]) for donor in range(len(DONORS))]
        scripts = []
        for donor, reciter in enumerate(self.reciters):
            words = reciter.words(clip.about.text)
            tokens = reciter.tokens(" ".join(words))
            # A transcript that cannot be said in the time is of another clip.
            if not words or len(tokens) + 2 * len(words) > predicted.shape[1]:
                return []
            tokens = tokens[tokens != reciter.ids["_"]]
            free = np.full(len(tokens), ANY_LENGTH)
            lengths = np.bincount(align(predicted[donor], self._usual[donor][tokens], free))
            pauses = lengths[tokens == reciter.ids[" "]] >= SHORTEST_PAUSE_FRAMES
            marks = ["," * pause + " " for pause in pauses.tolist()] + ["."]
            phonemes = "".join(word + mark for word, mark in zip(words, marks, strict=True))
            scripts.append(script := self._script(donor, reciter.tokens(phonemes)))
            script.places = align(predicted[donor], script.priors, script.usual_lengths)
        return scripts

    @functools.cached_property
    def _usual(self) -> list[np.ndarray]:
        pairs = zip(self.reciters, self.recited, strict=True)
        return [_usual_priors(reciter.ids, scripts) for reciter, scripts in pairs]


def _usual_priors(ids: dict[str, int], scripts: Sequence[Script]) -> np.ndarray:
    """Each token's mean prior. A space gets that of a pause, which it may turn out to be."""
    tokens = np.concatenate([script.tokens[script.places] for script in scripts])
    priors = np.concatenate([script.priors[script.places] for script in scripts])
    # Frames of a blank count for the token before it.
    owners = np.maximum.accumulate(np.where(tokens != ids["_"], np.arange(len(tokens)), 0))
    tokens, usual = tokens[owners], np.zeros((max(ids.values()) + 1, priors.shape[1]))
    for token in np.unique(tokens):
        usual[token] = priors[tokens == token].mean(axis=0)
    usual[[ids[symbol] for symbol in " ^$"]] = usual[ids[","]]
    return usual
