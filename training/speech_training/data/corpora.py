"""Finds training speech, and orders it so that any first part holds many voices and languages."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from speech_eval.cache import digest_of
from speech_eval.corpus import AUDIO_SUFFIXES, COLUMNS, SEXES
from speech_eval.splits import SCORED_LANGUAGES, split_of
from speech_eval.tables import MissingColumns, read_table, read_text, tidy

from ..config import Corpus, Data
from ..errors import TrainingError
from . import held_out
from .augmentation import Surroundings
from .music import Music
from .shards import Description

LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d{4}")
FURTHER_COLUMNS = {"accent": ("accent", "accents"), "language": ("locale", "language")}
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
    about: Description
    is_held_out: bool


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")


def audio_files(folder: Path, pattern: str = "**/*") -> list[Path]:
    if not folder.is_dir():
        raise TrainingError(f"{folder} is not a folder")
    if not (files := sorted(filter(_is_audio, folder.glob(pattern)))):
        raise TrainingError(f"{folder / pattern} has no audio ({', '.join(AUDIO_SUFFIXES)})")
    return files


def _matches(data: Path, patterns: Sequence[str]) -> list[Path]:
    return [path for pattern in patterns for path in audio_files(data, pattern)]


def read_surroundings(settings: Data, data: Path) -> Surroundings:
    return Surroundings(_matches(data, settings.noise), _matches(data, settings.rooms))


def read_music(settings: Data, data: Path) -> Music:
    soundfont = data / settings.soundfont if settings.soundfont else None
    return Music(_matches(data, settings.music), soundfont)


def _librispeech_speakers(folder: Path) -> dict[str, tuple[str, str]]:
    """Each speaker's sex and subset."""
    for path in (folder / "SPEAKERS.TXT", folder.parent / "SPEAKERS.TXT"):
        if path.is_file():
            rows = re.findall(r"(?m)^\s*(\d+)\s*\|\s*([FM])\s*\|\s*([\w-]+)", read_text(path))
            return {speaker: (sex, subset) for speaker, sex, subset in rows}
    return {}


def _kaldi_pairs(path: Path) -> dict[str, str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    return {key: rest for key, _, rest in (tidy(line).partition(" ") for line in lines)}


def _descriptions(folder: Path) -> dict[str, dict[str, str]]:
    """What the corpus's tables and transcripts say of each clip, by its file's stem."""
    described: dict[str, dict[str, str]] = defaultdict(dict)
    for table in sorted([*folder.glob("[!.]*"), *folder.glob("*/[!.]*")]):
        if table.suffix.lower() in (".tsv", ".csv"):
            try:
                rows = read_table(table, COLUMNS | FURTHER_COLUMNS, ["id"])
            except MissingColumns:
                continue
            for row in rows:
                stem = Path(row["id"].replace("\\", "/")).stem
                described[stem].update({key: cell for key, cell in row.cells.items() if cell})
    for transcript in folder.rglob("[!.]*.trans.txt"):
        for stem, text in _kaldi_pairs(transcript).items():
            described[stem]["text"] = text.capitalize() + "."
    for speakers in folder.glob("*/utt2spk"):
        sexes, texts = (_kaldi_pairs(speakers.with_name(name)) for name in ("spk2gender", "text"))
        for stem, speaker in _kaldi_pairs(speakers).items():
            described[stem] = {"speaker": speaker, "sex": sexes.get(speaker, "")}
            described[stem]["text"] = texts.get(stem, "").capitalize()
    return described


def _accent(cell: str) -> str:
    first = cell.partition(",")[0].strip().lower()
    return ACCENT_ALIASES.get(first, first)


def _clips_of(corpus: Corpus, data: Path) -> list[Clip]:
    folder = (data / corpus.folder).resolve()
    files = audio_files(folder)
    readers, described = _librispeech_speakers(folder), _descriptions(folder)
    clips = {}
    for path in files:
        labels = described[tidy(path.stem)]
        if not (language := corpus.language or labels.get("language")):
            raise TrainingError(f"no table gives the language of {path}: set the corpus's language")
        identity, subset = f"{corpus.folder}/{path.relative_to(folder)}", ""
        speaker = corpus.speaker or labels.get("speaker", identity)
        sex = SEXES.get(labels.get("sex", "").lower(), "")
        is_scored = corpus.is_scored_sample and language in SCORED_LANGUAGES
        is_held_out = not corpus.speaker and split_of(speaker, is_scored) != "train"
        if match := LIBRISPEECH_NAME.fullmatch(path.stem):
            identity, speaker, is_held_out = path.stem, match[1], False
            sex, subset = readers.get(speaker, (sex, held_out.SUBSETS.get(speaker, "")))
        if kept := [name for name in held_out.SPEAKERS if name in (subset, *path.parts)]:
            raise TrainingError(f"{path} is in {kept[0]}, which is kept for evaluation")
        about = Description(
            digest_of(identity, path.stat().st_size)[:16],
            corpus.folder,
            language,
            speaker,
            sex,
            _accent(labels.get("accent", "")),
            labels.get("text", ""),
            is_identifiable=not path.name.startswith("common_voice_"),
        )
        clips[identity] = Clip(path, about, is_held_out)
    return sorted(clips.values(), key=lambda clip: clip.about.name)


def _in_turns(clips: Sequence[Clip], group_of: Callable[[Description], str]) -> list[Clip]:
    groups = defaultdict(list)
    for clip in clips:
        groups[group_of(clip.about)].append(clip)
    return [clip for turn in itertools.zip_longest(*groups.values()) for clip in turn if clip]


def read_corpora(corpora: Sequence[Corpus], data: Path) -> dict[Corpus, list[Clip]]:
    """Languages and speakers take turns. A speaker who is held out of one is held out of all."""
    found = {corpus: _clips_of(corpus, data) for corpus in corpora}
    every = [clip for clips in found.values() for clip in clips]
    held_out_speakers = {clip.about.speaker for clip in every if clip.is_held_out}
    for corpus, clips in found.items():
        clips = [clip for clip in clips if clip.about.speaker not in held_out_speakers]
        by_speaker = _in_turns(clips, lambda about: about.speaker)
        found[corpus] = _in_turns(by_speaker, lambda about: about.language)
    return found
