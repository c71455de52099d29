import json

import numpy as np
import pytest

from speech_eval import audio, endurance
from speech_eval.errors import EvaluationError
from speech_eval.metrics import Estimate
from speech_eval.sampling import Clip

FIGURES = {"hours": 24, "drift": -3, "growth_mb": 1.5, "speech_cost": 4, "silence_cost": 1}
CLIPS = [("a", "one", 8000), ("b", "", 9000), ("c", "two", 12000)]


def _endure(script, tmp_path, monkeypatch):
    program = tmp_path / "benchmark"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setattr(endurance, "BENCHMARK", program)
    random = np.random.default_rng(1)
    sounds = {name: audio.store(random.uniform(-0.5, 0.5, size)) for name, _, size in CLIPS}

    def share_changed(clips, *_):
        return [
            Estimate(np.array([np.mean([c.sound.digest != sounds[c.id].digest for c in clips])]))
        ]

    monkeypatch.setattr(endurance, "whisper_rates", share_changed)
    clips = [Clip(name, name, "F", text, sounds[name]) for name, text, _ in CLIPS]
    return endurance.endure("element", clips, 24)


def test_each_end_is_cut_back_into_the_clips_that_have_text(tmp_path, monkeypatch):
    # At the end, the first of the two clips is lost.
    spoil = 'dd if=/dev/zero of="$7" bs=32000 count=1 conv=notrunc'
    script = f'cp "$3" "$6"; cp "$3" "$7"; {spoil}; echo \'{json.dumps(FIGURES)}\''
    cells = [cell.split()[0] for cell in _endure(script, tmp_path, monkeypatch).split("|")[1:-1]]
    assert cells == ["`element`", "24.0", "-3", "1.50", "0.0", "50.0", "50.0", "0.25"]


def test_a_failed_stream_is_named(tmp_path, monkeypatch):
    with pytest.raises(EvaluationError, match="element did not last: wrong stamp"):
        _endure("echo wrong stamp >&2; exit 1", tmp_path, monkeypatch)
