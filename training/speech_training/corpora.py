"""Finds training speech, and orders it so that any first part holds many speakers."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from speech_eval.cache import digest_of
from speech_eval.corpus import AUDIO_SUFFIXES, COLUMNS, SEXES
from speech_eval.tables import MissingColumns, read_table, read_text, tidy

from . import held_out
from .errors import TrainingError

LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d{4}")
ACCENT_COLUMN = {"accent": ("accent", "accents")}
# Common Voice's later names for the accents of its first release.
ACCENT_ALIASES = {
    "united states english": "us",
    "england english": "england",
    "canadian english": "canada",
    "australian english": "australia",
    "scottish english": "scotland",
    "india and south asia (india": "indian",
}


@dataclass(frozen=True)
class Clip:
    path: Path
    name: str
    speaker: str
    sex: str  # F, M, or empty
    text: str
    accent: str
    is_identifiable: bool  # Common Voice asks that nobody try to identify its speakers.


def audio_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise TrainingError(f"{folder} is not a folder")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")
    )
    if not files:
        raise TrainingError(f"{folder} holds no audio ({', '.join(AUDIO_SUFFIXES)})")
    return files


def _librispeech_speakers(folder: Path) -> dict[str, tuple[str, str]]:
    """Each speaker's sex and subset."""
    for path in (folder / "SPEAKERS.TXT", folder.parent / "SPEAKERS.TXT"):
        if path.is_file():
            rows = re.findall(r"(?m)^\s*(\d+)\s*\|\s*([FM])\s*\|\s*([\w-]+)", read_text(path))
            return {speaker: (sex, subset) for speaker, sex, subset in rows}
    return {}


def _descriptions(folder: Path) -> dict[str, dict[str, str]]:
    """What the corpus's tables and transcripts say of each clip, by its file's stem."""
    described: dict[str, dict[str, str]] = defaultdict(dict)
    for table in sorted(folder.iterdir()):
        if table.suffix.lower() in (".tsv", ".csv") and not table.name.startswith("."):
            try:
                rows = read_table(table, COLUMNS | ACCENT_COLUMN, ["id"])
            except MissingColumns:
                continue
            for row in rows:
                stem = Path(row["id"].replace("\\", "/")).stem
                described[stem].update({key: cell for key, cell in row.cells.items() if cell})
    for transcript in folder.rglob("[!.]*.trans.txt"):
        for line in read_text(transcript).splitlines():
            stem, _, text = tidy(line).partition(" ")
            described[stem]["text"] = text.capitalize() + "."
    return described


def _accent(cell: str) -> str:
    first = cell.partition(",")[0].strip().lower()
    return ACCENT_ALIASES.get(first, first)


def read_clips(folder: Path) -> list[Clip]:
    """Speakers take turns. Labels are optional, and LibriSpeech's held-out speakers are refused."""
    folder = folder.resolve()
    files = audio_files(folder)
    readers, described = _librispeech_speakers(folder), _descriptions(folder)
    clips = {}
    for path in files:
        labels = described[tidy(path.stem)]
        speaker, sex = (
            labels.get("speaker", path.stem),
            SEXES.get(labels.get("sex", "").lower(), ""),
        )
        identity, subset = str(path.relative_to(folder.parent)), ""
        if match := LIBRISPEECH_NAME.fullmatch(path.stem):
            identity, speaker = path.stem, match[1]
            sex, subset = readers.get(speaker, (sex, held_out.SUBSETS.get(speaker, "")))
        if kept := [name for name in held_out.SPEAKERS if name in (subset, *path.parts)]:
            raise TrainingError(f"{path} is in {kept[0]}, which is kept for evaluation")
        name = digest_of(identity, path.stat().st_size)[:16]
        is_identifiable = not path.name.startswith("common_voice_")
        text, accent = labels.get("text", ""), _accent(labels.get("accent", ""))
        clips[identity] = Clip(path, name, speaker, sex, text, accent, is_identifiable)
    by_speaker = defaultdict(list)
    for clip in sorted(clips.values(), key=lambda clip: clip.name):
        by_speaker[clip.speaker].append(clip)
    return [clip for turn in itertools.zip_longest(*by_speaker.values()) for clip in turn if clip]


def interleave(corpora: list[tuple[list[Clip], float]]) -> Iterator[Clip]:
    """Draws clips from each corpus in proportion to its share, until all are used."""
    placed = [
        (place / share, number, clip)
        for number, (clips, share) in enumerate(corpora)
        for place, clip in enumerate(clips)
    ]
    return (clip for *_, clip in sorted(placed, key=lambda entry: entry[:2]))
