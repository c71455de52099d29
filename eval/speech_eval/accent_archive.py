"""The Speech Accent Archive, split by speaker into training, tuning and test."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import audio
from .cache import digest_of
from .corpus import audio_index
from .errors import EvaluationError
from .sampling import Clip, in_turn
from .tables import read_table

COLUMNS = {"id": ("filename",), "language": ("nativelanguage",), "sex": ("sex", "gender")}
MOST_LANGUAGES = 3
SPEAKERS_A_LANGUAGE = (12, 60)  # At least, and at most.
SECONDS = 15

Recordings = dict[str, list[Path]]  # By the speaker's first language.


@dataclass(frozen=True)
class Split:
    train: list[Clip]
    tuning: list[Clip]
    test: list[Clip]


def list_archive(folder: Path) -> Recordings:
    """The commonest languages' recordings, one a speaker, with the sexes in turn."""
    files = audio_index(folder)
    languages: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    table = min(folder.glob("speakers_all.*"), default=folder / "speakers_all.csv")
    rows = read_table(table, COLUMNS, ["id", "language"])
    for name, row in sorted({r["id"]: r for r in rows}.items(), key=lambda i: digest_of(i[0])):
        if name in files and row["language"]:  # The table lists more than was ever published.
            languages[row["language"].lower()][row["sex"].lower()[:1]].append(min(files[name]))
    listed = {
        language: in_turn([sexes[sex] for sex in sorted(sexes)])
        for language, sexes in sorted(languages.items())
    }
    fewest, most = SPEAKERS_A_LANGUAGE
    commonest = sorted(listed, key=lambda language: -len(listed[language]))[:MOST_LANGUAGES]
    chosen = {name: listed[name][:most] for name in commonest if len(listed[name]) >= fewest}
    if len(chosen) < 2:
        raise EvaluationError(f"{folder} needs two first languages with {fewest} recordings each")
    return chosen


def _clip(path: Path, language: str) -> Clip:
    sound = audio.load(path)
    start, _ = audio.speech_span(sound)
    return Clip(path.stem, path.stem, language, "", audio.excerpt(sound, start, SECONDS))


def split_archive(recordings: Recordings) -> Split:
    split = Split([], [], [])
    # Speakers are dealt in pairs, so that each part gets both sexes.
    deal = [split.train, split.test, split.train, split.tuning, split.test, split.train]
    for language, paths in recordings.items():
        for position, path in enumerate(paths):
            deal[position // 2 % len(deal)].append(_clip(path, language))
    return split
