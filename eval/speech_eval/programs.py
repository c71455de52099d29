"""Runs other programs, never through a shell."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import EvaluationError

TIMEOUT_SECONDS = 600
DEBIAN_PACKAGES = {
    "gst-launch-1.0": "gstreamer1.0-tools",
    "gst-inspect-1.0": "gstreamer1.0-tools",
    "rubberband": "rubberband-cli",
}

# A child inherits its parent's peak memory, so a small process has to stand in between.
_METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
sys.exit(status)
"""


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_bytes: int


def locate(program: str) -> Path:
    if found := shutil.which(program):
        return Path(found)
    hint = f"; install {DEBIAN_PACKAGES[program]}" if program in DEBIAN_PACKAGES else ""
    raise EvaluationError(f"the program {program} was not found{hint}")


def run(
    command: Sequence[str], feed: bytes = b"", variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    name = locate(command[0]).name
    environment = {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(
            command, input=feed, capture_output=True, env=environment, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise EvaluationError(f"{name} did not finish in {TIMEOUT_SECONDS} s") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()[-1000:]
        raise EvaluationError(f"{name} failed with status {done.returncode}: {complaint}")
    return done


def usage_of(
    command: Sequence[str], feed: bytes = b"", variables: Mapping[str, str] | None = None
) -> Usage:
    seconds, peak = run(
        [sys.executable, "-IS", "-c", _METER, *command], feed, variables
    ).stdout.split()
    return Usage(float(seconds), int(peak))
