"""Measures `--redact` and `--speakers` through the command. Moonshine listens to what is left."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .. import audio, programs
from ..audio import Sound
from ..cache import digest_of_file, remember_batches, remember_each
from ..data_folder import DataFolder
from ..metrics import Estimate, mean, ratio
from ..models import moonshine
from ..sampling import Clip
from . import calls, conversations
from .calls import Call
from .conversations import Conversation, Turn
from .listening import is_heard, other_words
from .scripts import Line

HEADER = "| Speech | Measure | % (95% interval) | Count |\n|---|---|---|---|"
GONE = {
    "digits": "Runs of digits with no two in a row left",
    "person": "People's names no longer heard",
    "place": "Places and organizations no longer heard",
    "date": "Dates no longer heard",
    "letters": "Spelled names with no three letters in a row left",
    "e-mail": "E-mail addresses no longer heard",
}


class Heard(NamedTuple):
    """The listener's transcripts of one line."""

    clip: Clip
    line: Line
    before: str
    after: str


def _row(speech: str, measure: str, estimate: Estimate, count: str) -> str:
    return f"| {speech} | {measure} | {estimate.in_percent()} | {count} |"


def redacted(command: Path, kinds: str, some: Sequence[Call]) -> list[Sound]:
    def run(batch: list[Sound]) -> list[Sound]:
        with tempfile.TemporaryDirectory() as folder:
            given, made = Path(folder, "in"), Path(folder, "out")
            given.mkdir()
            for sound in batch:
                (given / sound.path.name).write_bytes(sound.path.read_bytes())
            options = ["--method", "none", "--keep-names", "--jobs", "1", "--redact", kinds]
            programs.run([str(command), "anonymize", str(given), str(made), *options])
            return [audio.store(audio.read_mono(made / s.path.name, s.rate), s.rate) for s in batch]

    recipe = ("redacted", digest_of_file(command), kinds)
    return remember_batches("redacting", recipe, [call.sound for call in some], run, 8)


def _hear(some: Sequence[Call], outputs: Sequence[Sound]) -> list[Heard]:
    scored = [
        (Clip(call.speaker, call.speaker, "", "", call.sound), line, before, after)
        for call, output in zip(some, outputs, strict=True)
        for line, before, after in zip(
            call.lines, call.pieces(call.sound), call.pieces(output), strict=True
        )
        if line.carrier
    ]
    clips, lines, *sounds = zip(*scored, strict=True)
    return list(map(Heard, clips, lines, *map(moonshine.transcribe, sounds)))


def _item_rows(speech: str, heard: Sequence[Heard]) -> Iterator[str]:
    """Only what the listener hears in the original counts."""
    for kind, measure in GONE.items():
        items = [one for one in heard if one.line.kind == kind]
        if known := [one for one in items if is_heard(one.line, one.before)]:
            gone = [not is_heard(one.line, one.after) for one in known]
            count = f"{sum(gone)} of {len(known)} heard, of {len(items)}"
            yield _row(speech, measure, mean([one.clip for one in known], gone), count)


def _loss_row(speech: str, heard: Sequence[Heard]) -> str:
    counts = [(one.clip, *other_words(one.line, one.before, one.after)) for one in heard]
    clips, lost, totals = zip(*(count for count in counts if count[2]), strict=True)
    count = f"{sum(lost)} of {sum(totals)}"
    return _row(speech, "Other words lost", ratio(clips, lost, totals), count)


def with_same_mutes(sound: Sound, muted: Sound) -> Sound:
    """Silences `sound` wherever `muted` has at least 10 ms of digital silence."""
    is_zero = muted.samples(muted.rate) == 0
    is_muted = ndimage.binary_opening(is_zero, np.ones(muted.rate // 100))
    places = np.minimum(np.arange(sound.frames) * muted.rate // sound.rate, muted.frames - 1)
    return audio.store(sound.samples(sound.rate) * ~is_muted[places], sound.rate)


def _redaction_rows(command: Path, name: str, clean: list[Call]) -> Iterator[str]:
    by_telephone = [call.through_telephone() for call in clean]
    has_other_words = any(line.carrier.strip("{}") for call in clean for line in call.lines)
    for speech, some in ((f"{name}, clean", clean), (f"{name}, telephone", by_telephone)):
        outputs = redacted(command, "numbers,names", some)
        heard = _hear(some, outputs)
        yield from _item_rows(speech, heard)
        if has_other_words:
            yield _loss_row(speech, heard)
    if has_other_words:
        # In noise, any change makes the listener hear other words, even far from a mute.
        cut = [with_same_mutes(c.sound, muted) for c, muted in zip(clean, outputs, strict=True)]
        yield _loss_row(f"{name}, clean with the telephone's mutes", _hear(clean, cut))


def turns_found(command: Path, speakers: str, sounds: Sequence[Sound]) -> list[list[Turn]]:
    def scan(sound: Sound) -> list[Turn]:
        options = ["--redact", "none", "--speakers", speakers]
        labels = programs.run([str(command), "scan", str(sound.path), *options]).stdout.decode()
        rows = [line.split("\t") for line in labels.splitlines()]
        return [(float(a), float(b), label) for a, b, label in rows if label.startswith("speaker")]

    return remember_each("scanning", ("turns", digest_of_file(command), speakers), sounds, scan)


def _speaker_rows(command: Path, speech: str, some: list[Conversation]) -> Iterator[str]:
    clips = [Clip(one.name, one.name, "", "", one.sound) for one in some]
    for speakers in ("2", "auto"):
        found = turns_found(command, speakers, [one.sound for one in some])
        pairs = [conversations.errors(c.turns, f) for c, f in zip(some, found, strict=True)]
        wrong, seconds = zip(*pairs, strict=True)
        measure = f"Diarization error, `--speakers {speakers}`"
        yield _row(speech, measure, ratio(clips, wrong, seconds), f"{len(some)} recordings")


def rows(command: Path, data: DataFolder) -> Iterator[str]:
    """Under `HEADER`."""
    yield from _redaction_rows(command, "Synthetic", calls.planted(data.split))
    yield from _redaction_rows(command, "AN4", calls.an4(data))
    # Books are full of names, which their transcripts do not mark.
    read = calls.read_speech(data)
    yield _loss_row("LibriSpeech, numbers only", _hear(read, redacted(command, "numbers", read)))
    yield from _speaker_rows(command, "Two readers", conversations.staged(data))
    yield from _speaker_rows(command, "Real conversation", conversations.real(data))
