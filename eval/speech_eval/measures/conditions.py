"""Fidelity and privacy when the speech is noisy, narrow, lossy, quiet or short."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from .. import audio
from ..attackers.verification import score_trials
from ..audio import Sound
from ..cache import seed_of
from ..channels import CONDITIONS, Channel
from ..commands import cut_command
from ..errors import NotMeasurable
from ..metrics import Estimate
from ..models import speaker, wav2vec2
from ..plan import Fold, with_text
from ..sampling import Clip, sounds_of
from .attributes import best_probe
from .base import Figure, Subject, with_sounds
from .ctc import english_clips
from .fidelity import whisper_rates
from .identity import pooled_rate

Outputs = dict[Clip, Clip]  # What became of each clean clip.


def _through(channel: Channel | None, clips: list[Clip], jobs: int) -> list[Clip]:
    if channel is None:
        return clips

    def send(sound: Sound) -> Sound:
        return audio.store(*channel(sound.samples(), np.random.default_rng(seed_of(sound.digest))))

    name = channel.__name__
    return with_sounds(clips, audio.transform(name, (name, 1), sounds_of(clips), send, jobs))


def _outputs_among(clips: Sequence[Clip], outputs: Outputs) -> list[Clip]:
    return [outputs[clip] for clip in clips if clip in outputs]


def _word_error_rate(subject: Subject, outputs: Outputs) -> Estimate:
    return whisper_rates(with_text(list(outputs.values())), "base", subject.plan.language)[0]


def _sex_accuracy(subject: Subject, outputs: Outputs) -> Estimate:
    folds = subject.plan.folds()
    return best_probe(
        [Fold(subject.anonymized(f.train), _outputs_among(f.test, outputs)) for f in folds]
    )


def _lazy_rate(subject: Subject, outputs: Outputs) -> Estimate:
    trials = []
    for fold in subject.plan.identity_folds():
        tested_first = sorted(fold.test, key=lambda clip: clip not in outputs)
        known, heard = subject.anonymized(tested_first), _outputs_among(tested_first, outputs)
        vectors = (speaker.embeddings(sounds_of(clips)) for clips in (known, heard))
        trials.append(score_trials(known, *vectors))
    return pooled_rate(trials)


def _figures(subject: Subject, key: str, title: str, outputs: Outputs) -> Iterator[Figure]:
    for name, table, unit, measure in [
        ("wer", "Conditions: WER", "%", _word_error_rate),
        ("sex", "Conditions: sex accuracy", "", _sex_accuracy),
        ("eer", "Conditions: EER, lazy", "%", _lazy_rate),
    ]:
        # What a corpus cannot support is explained under the same measure on clean speech.
        with suppress(NotMeasurable):
            yield Figure(f"conditions/{key}/{name}", table, title, unit, measure(subject, outputs))


def _commands(subject: Subject) -> Outputs:
    clips = english_clips(subject.plan)
    cuts = zip(clips, map(cut_command, clips, wav2vec2.timed_words(sounds_of(clips))), strict=True)
    commands = {clip: command for clip, command in cuts if command}
    if len(commands) < len(clips) / 2:
        raise NotMeasurable("most clips hold no second of words that can be cut out")
    return dict(zip(commands, subject.anonymized(list(commands.values())), strict=True))


def conditions(subject: Subject) -> Iterator[Figure]:
    clips = subject.plan.costly_among(subject.plan.clips)
    for key, condition in CONDITIONS.items():
        anonymized = subject.anonymized(_through(condition.before, clips, subject.jobs))
        outputs = zip(clips, _through(condition.after, anonymized, subject.jobs), strict=True)
        yield from _figures(subject, key, condition.title, dict(outputs))
    yield from _figures(subject, "commands", "One-second commands", _commands(subject))
