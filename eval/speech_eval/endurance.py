"""Sends hours of speech through an element in one stream, and compares the end with the start.

The stream is a passage of 40 clips, 240 clips over and over, the passage again, and ten minutes of
silence, in 20 ms buffers. Memory is read after each round, and its growth is the largest rise over
any earlier reading.
"""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import audio
from .errors import EvaluationError
from .measures.fidelity import whisper_rates
from .metrics import Estimate
from .sampling import Clip

BENCHMARK = Path(__file__).parents[2] / "scripts/benchmark"
PASSAGE_CLIPS = 40
COLUMNS = (
    "Element",
    "Hours",
    "Drift (samples)",
    "Memory growth (MB)",
    "WER, start (%)",
    "WER, end (%)",
    "End less start",
    "CPU, silence over speech",
)
HEADER = f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}"


def _write(path: Path, clips: Sequence[Clip]) -> None:
    np.concatenate([clip.sound.samples() for clip in clips]).astype(np.float32).tofile(path)


def _word_errors(path: Path, clips: Sequence[Clip]) -> Estimate:
    ends = np.cumsum([len(clip.sound.samples()) for clip in clips])
    parts = np.split(np.fromfile(path, np.float32), ends[:-1])
    heard = [replace(c, sound=audio.store(part)) for c, part in zip(clips, parts, strict=True)]
    return whisper_rates(heard, "base", "en")[0]


def endure(element: str, clips: Sequence[Clip], hours: float) -> str:
    """Gives a row under `HEADER`."""
    spoken = [clip for clip in clips if clip.text][:PASSAGE_CLIPS]
    if not spoken:
        raise EvaluationError("no recording has a transcript")
    with tempfile.TemporaryDirectory() as folder:
        passage, filler, first, last = (Path(folder) / name for name in "abcd")
        _write(passage, spoken)
        _write(filler, clips)
        arguments = [BENCHMARK, "endurance", element, passage, filler, hours, first, last]
        run = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
        if run.returncode:
            raise EvaluationError(f"{element} did not last: {run.stderr.strip()}")
        start, end = _word_errors(first, spoken), _word_errors(last, spoken)
    figures = json.loads(run.stdout)
    cells = [
        f"`{element}`",
        f"{figures['hours']:.1f}",
        str(figures["drift"]),
        f"{figures['growth_mb']:.2f}",
        *map(Estimate.in_percent, (start, end, end.minus(start))),
        f"{figures['silence_cost'] / figures['speech_cost']:.2f}",
    ]
    return f"| {' | '.join(cells)} |"
