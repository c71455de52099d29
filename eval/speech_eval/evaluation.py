"""Runs the chosen measures on each system, saving as it goes."""

import os
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from .cache import digest_of, digest_of_file, write_whole
from .errors import NotMeasurable
from .measures import measure_named
from .measures.base import Figure, Subject
from .plan import Plan
from .records import Outcome, OutputFolder, Record

EXAMPLES = 10  # Kept for the report's players and the listening test.


@cache
def harness_digest() -> str:
    package = Path(__file__).parent
    sources = [path for path in sorted(package.rglob("*.py")) if path.parent.name != "report"]
    return digest_of([digest_of_file(path) for path in sources])


def describe(plan: Plan) -> dict[str, Any]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "digest": plan.digest,
        "corpus": plan.corpus,
        "clips": len(plan.clips),
        "speakers": len({clip.speaker for clip in plan.clips}),
        "minutes": round(sum(clip.sound.seconds for clip in plan.clips) / 60, 1),
        "training_corpus": plan.training_corpus,
        "training_clips": len(plan.training_clips),
        "training_speakers": len({clip.speaker for clip in plan.training_clips}),
        "language": plan.language,
        "sizes": asdict(plan.sizes),
        "processor": processor[1] if processor else os.uname().machine,
    }


def _save_examples(subject: Subject, folder: OutputFolder) -> list[dict[str, str]]:
    examples = []
    for clip in subject.anonymized(subject.plan.clips[:EXAMPLES]):
        name = f"audio/{clip.sound.path.name}"
        write_whole(folder.path / name, clip.sound.path.read_bytes())
        examples.append(
            {"id": clip.id, "speaker": clip.speaker, "sex": clip.group, "text": clip.text}
            | {"file": name}
        )
    return examples


def _measure(name: str, subject: Subject) -> Outcome:
    started = time.monotonic()
    figures: list[Figure] = []
    skipped = ""
    try:
        figures.extend(measure_named(name)(subject))
    except NotMeasurable as reason:
        skipped = str(reason)
        print(f"    not measured: {reason}", file=sys.stderr)
    return Outcome(harness_digest(), round(time.monotonic() - started, 1), figures, skipped)


def evaluate(
    label: str, subject: Subject, measures: Sequence[str], kin: list[str], folder: OutputFolder
) -> None:
    system = subject.system
    blank = Record(label, system.description, system.fingerprint, system.plugin_sha256, kin)
    # The examples come first: a system that cannot run must not replace an earlier record.
    known = folder.update(replace(blank, examples=_save_examples(subject, folder))).outcomes
    for name in measures:
        earlier = known.get(name)
        # The accent archive is not part of the plan's hash, so it may be another one.
        is_settled = name != "accent" or not subject.plan.accent_recordings
        if earlier and earlier.harness == harness_digest() and is_settled:
            continue
        print(f"{label}: {name}", file=sys.stderr)
        outcome = _measure(name, subject)
        if outcome.figures or not (earlier and earlier.figures):
            folder.update(replace(blank, outcomes={name: outcome}))
