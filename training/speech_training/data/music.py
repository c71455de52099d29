"""Music, which no model may say: recordings, and random tunes on sampled instruments."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr
import tinysoundfont
from speech_eval.audio import rms

from ..errors import TrainingError
from ..timing import RATE, STEP
from .augmentation import Random, excerpt, notes, read_sounds

# General MIDI's programs, from zero, but for its choirs and sound effects.
PROGRAMS = [program for program in range(120) if program not in (52, 53, 54, 85, 91)]
# Strings, brass, reeds and pipes hold a note as a voice does, so they play most melodies.
LEADS = [*range(40, 45), *range(56, 85)]
DRUM_KEYS = range(35, 82)
SCALE = 0, 2, 4, 5, 7, 9, 11
BEND_CENTRE, BEND_A_SEMITONE = 8192, 4096
# The synthesizer has no filter against aliasing.
OVERSAMPLING = 2


def _part(synth: tinysoundfont.Synth, channel: int, beat: float, random: Random) -> Iterator[None]:
    """Plays one step each time. Channel 0 has the melody, and the others accompany it."""
    is_drums, is_lead = channel > 0 and random.random() < 0.35, channel == 0
    program = random.choice(LEADS if is_lead and random.random() < 0.65 else PROGRAMS)
    synth.program_change(channel, 0 if is_drums else int(program), is_drums)
    lowest, degree, kit = random.integers(30, 66), 7, random.choice(DRUM_KEYS, 4)
    chord = [0] if is_lead or random.random() < 0.5 else [0, 2, 4]
    vibrato, scoop = random.uniform(0, 0.5, 2) * (random.random(2) < 0.5) * [1, 3]
    turn = 2 * np.pi * random.uniform(4, 7) * STEP / RATE
    loudness, rests = random.uniform(60, 110), random.uniform(0, 0.35)
    while True:
        degree = int(np.clip(degree + random.integers(-2, 3), 0, 14))
        keys = [lowest + 12 * ((degree + up) // 7) + SCALE[(degree + up) % 7] for up in chord]
        if random.random() > rests:
            for key in [random.choice(kit)] if is_drums else keys:
                synth.noteon(channel, int(key), round(loudness + random.uniform(-15, 15)))
        length = round(beat * random.choice([1, 1, 1, 2, 2, 3, 4, 6]))
        held = round(length * min(1, random.uniform(0.4, 1.5)))
        for step in range(length):
            if step == held:
                synth.notes_off(channel)
            semitones = vibrato * np.sin(turn * step) - scoop * np.exp(-step / 2)
            synth.pitchbend(channel, round(BEND_CENTRE + BEND_A_SEMITONE * semitones))
            yield
        synth.notes_off(channel)


class Music:
    """With neither recordings nor a SoundFont, it makes do with plain notes."""

    def __init__(self, recordings: Sequence[Path], soundfont: Path | None) -> None:
        self.recordings, self.synth = read_sounds(recordings), None
        if soundfont:
            self.synth = tinysoundfont.Synth(samplerate=OVERSAMPLING * RATE)
            try:
                self.synth.sfload(str(soundfont))
            except RuntimeError as error:
                raise TrainingError(f"{soundfont} cannot be read as a SoundFont") from error

    def _played(self, synth: tinysoundfont.Synth, steps: int, random: Random) -> np.ndarray:
        beat, blocks = random.uniform(4, 14), []
        parts = [_part(synth, at, beat, random) for at in range(random.choice([1, 1, 2, 3, 4]))]
        for _ in range(steps):
            for part in parts:
                next(part)
            blocks.append(np.frombuffer(synth.generate_simple(OVERSAMPLING * STEP), np.float32))
        # Notes that are cut off still fade, and must not reach the next tune.
        synth.sounds_off()
        synth.generate_simple(RATE)
        return soxr.resample(np.concatenate(blocks).reshape(-1, 2).mean(axis=1), OVERSAMPLING, 1)

    def _recorded(self, steps: int, random: Random) -> np.ndarray:
        """In another key, and at another tempo."""
        recording = self.recordings[random.integers(len(self.recordings))]
        speed = 2 ** random.uniform(-0.4, 0.4)
        return soxr.resample(excerpt(recording, 2 * STEP * steps, random), speed, 1)[: STEP * steps]

    def draw(self, steps: int, random: Random) -> np.ndarray:
        """With a peak of 0.9. Some instruments lack some keys, so a silent tune is drawn again."""
        while True:
            if self.synth and (not self.recordings or random.random() < 0.6):
                samples = self._played(self.synth, steps, random)
            elif self.recordings:
                samples = self._recorded(steps, random)
            else:
                samples = notes(STEP * steps, random)
            if rms(samples) > 1e-5:
                return 0.9 * samples / np.abs(samples).max()
