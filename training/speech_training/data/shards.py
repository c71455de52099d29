"""Clips and their labels on disk, many to a file, read through memory maps."""

import io
import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from speech_eval.cache import write_whole

from ..timing import STEP, STEPS_A_SECOND

SHARD_SECONDS = 300

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Description:
    name: str
    corpus: str = ""
    language: str = ""
    speaker: str = ""
    sex: str = ""  # F, M, or empty
    accent: str = ""
    text: str = ""
    is_identifiable: bool = True  # Common Voice asks that nobody try to identify its speakers.


@dataclass(frozen=True)
class StoredClip:
    about: Description
    arrays: Arrays

    @property
    def steps(self) -> int:
        if "features" in self.arrays:
            return len(self.arrays["features"])
        return len(self.arrays["samples"]) // STEP


class Shards:
    """A shard counts once its index is written, so a run may be killed at any time."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count = folder, 0
        self.clips: list[StoredClip] = []
        self.waiting: list[StoredClip] = []
        self.refresh()

    def _path(self, suffix: str) -> Path:
        return self.folder / f"{self.count:05}.{suffix}"

    def refresh(self) -> None:
        """Takes in what has been written since, perhaps by another process."""
        while (index := self._path("json")).exists():
            entries = json.loads(index.read_bytes())
            keys = {key for entry in entries for key in entry["rows"]}
            maps = {key: np.load(self._path(f"{key}.npy"), mmap_mode="r") for key in keys}
            for entry in entries:
                arrays = {key: maps[key][start:end] for key, (start, end) in entry["rows"].items()}
                self.clips.append(StoredClip(Description(**entry["about"]), arrays))
            self.count += 1

    def add(self, about: Description, **arrays: np.ndarray) -> None:
        self.waiting.append(StoredClip(about, arrays))
        if sum(clip.steps for clip in self.waiting) >= SHARD_SECONDS * STEPS_A_SECOND:
            self.flush()

    def flush(self) -> None:
        if not self.waiting:
            return
        parts: dict[str, list[np.ndarray]] = defaultdict(list)
        entries = []
        for clip in self.waiting:
            rows = {}
            for key, array in clip.arrays.items():
                start = sum(map(len, parts[key]))
                rows[key] = start, start + len(array)
                parts[key].append(array)
            entries.append({"about": asdict(clip.about), "rows": rows})
        for key, arrays in parts.items():
            content = io.BytesIO()
            np.save(content, np.concatenate(arrays))
            write_whole(self._path(f"{key}.npy"), content.getvalue())
        write_whole(self._path("json"), json.dumps(entries).encode())
        self.waiting.clear()
        self.refresh()
