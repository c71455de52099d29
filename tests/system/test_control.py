"""The programs that drive an element."""

import hashlib
import shutil
import subprocess

import numpy as np
import pytest

from listening import MAN, read, semitones_from
from programs import EXAMPLES, ROOT, run

PROGRAMS = {
    "python": EXAMPLES / "control/control.py",
    "rust": ROOT / "target/debug/examples/control",
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_voice_changes_half_way_and_the_messages_are_printed(program, tmp_path):
    awkward = shutil.copy(MAN, tmp_path / "a ! b.wav")
    settings, stats = run(program, awkward, tmp_path / "out.wav").splitlines()
    assert hashlib.sha256((ROOT / "models/vae/manifest.json").read_bytes()).hexdigest() in settings
    assert "voice=(string)deep" in settings and "failed=(boolean)false" in stats
    first, _, last = np.array_split(read(tmp_path / "out.wav"), 3)
    assert semitones_from("deep", first) < 3.5 and semitones_from("bright", last) < 3.5
    failed = subprocess.run([program, tmp_path / "absent", tmp_path / "x"], capture_output=True)
    assert failed.returncode == 1 and b"not found" in failed.stderr
