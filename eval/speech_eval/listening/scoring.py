"""Mean opinion scores from the files that listeners saved."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import EvaluationError
from ..metrics import RESAMPLES, Estimate
from ..records import OutputFolder
from ..report.tables import Cell, Table
from ..tables import Row, read_table
from .page import key_folder

COLUMNS = {"listener": ("listener",), "sample": ("sample",), "rating": ("rating", "score")}

Ratings = dict[tuple[str, int], int]  # By listener and clip.


def _read_keys(folder: OutputFolder) -> dict[str, dict[str, Any]]:
    paths = sorted(key_folder(folder).glob("*.json"))
    if not paths:
        raise EvaluationError(f"{folder.path} holds no listening test; run listening-test first")
    try:
        return {s: entry for path in paths for s, entry in json.loads(path.read_bytes()).items()}
    except ValueError as error:
        raise EvaluationError(f"a key in {key_folder(folder)} is damaged: {error}") from error


def _rating(row: Row) -> int:
    with suppress(ValueError):
        if (rating := float(row["rating"].replace(",", "."))) in range(1, 6):
            return int(rating)
    raise EvaluationError(f"{row.place}: the rating {row['rating']!r} is not 1 to 5")


def _by_system(rows: Iterable[Row], keys: dict[str, dict[str, Any]]) -> dict[str, Ratings]:
    systems: dict[str, Ratings] = defaultdict(dict)
    versions: dict[str, str] = {}
    for row in rows:
        listener, entry = row.required("listener"), keys.get(row.required("sample").lower())
        if entry is None:
            raise EvaluationError(f"{row.place}: this test has no sample {row['sample']!r}")
        label, rating = entry["system"], _rating(row)
        if versions.setdefault(label, entry["version"]) != entry["version"]:
            raise EvaluationError(f"{row.place}: these answers are to another version of {label}")
        if systems[label].setdefault((listener, entry["clip"]), rating) != rating:
            raise EvaluationError(f"{row.place}: {listener} gave this sample another rating too")
    if not systems:
        raise EvaluationError("the files hold no ratings")
    return systems


def mean_scores(systems: dict[str, Ratings]) -> dict[str, Estimate]:
    """Listeners and clips are both resampled, in the same way for every system."""
    random = np.random.default_rng(0)
    counts = []
    for side in (0, 1):
        names = sorted({pair[side] for ratings in systems.values() for pair in ratings})
        drawn = random.multinomial(len(names), [1 / len(names)] * len(names), RESAMPLES)
        counts.append(dict(zip(names, np.vstack([np.ones(len(names)), drawn]).T, strict=True)))
    scores = {}
    for label, ratings in systems.items():
        weights = np.array([counts[0][listener] * counts[1][clip] for listener, clip in ratings])
        with np.errstate(invalid="ignore"):  # A resample may miss all of an unfinished test.
            values = np.array(list(ratings.values())) @ weights / weights.sum(axis=0)
        several = len({listener for listener, _ in ratings}) > 1
        scores[label] = Estimate(np.nan_to_num(values, nan=values[0]) if several else values[:1])
    return scores


def _cell(estimate: Estimate, sign: str = "") -> Cell:
    bounds = " to ".join(f"{bound:{sign}.2f}" for bound in estimate.interval or ())
    return Cell(f"{estimate.value:{sign}.2f}", bounds)


def score(folder: OutputFolder, answers: Sequence[Path]) -> Table:
    rows = [row for path in answers for row in read_table(path, COLUMNS, list(COLUMNS))]
    systems = _by_system(rows, _read_keys(folder))
    scores = mean_scores(systems)
    table = Table(
        "Naturalness, by listeners",
        "From 1 to 5. Ranges are 95% confidence intervals over listeners and clips.",
        ["MOS", "Difference from none", "Ratings", "Listeners"],
        {},
    )
    for label in sorted(scores, key=lambda label: (-scores[label].value, label)):
        is_paired = label != "none" and "none" in scores
        table.rows[label] = [
            _cell(scores[label]),
            _cell(scores[label].minus(scores["none"]), "+") if is_paired else Cell(""),
            Cell(str(len(systems[label]))),
            Cell(str(len({listener for listener, _ in systems[label]}))),
        ]
    return table
