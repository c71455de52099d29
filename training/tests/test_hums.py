import numpy as np
import pytest
import torch
from conftest import BLEND, SHIPPED, SHIPPED_GAN, TINY, history_of, mels_of, train

from speech_training.data import voice_frames
from speech_training.data.hums import hum, tune
from speech_training.data.phonemes import PARTS, PHONEMES, ROW_SIZES
from speech_training.export.live_pack import read_student
from speech_training.models.student import one_hot

M = PHONEMES.index("m")
STAGE = """
[[stages]]
name = "hums"
steps = 60
rate = 4
crops = 3
heard_crops = 3
crop_steps = 96
warm_up_steps = 2
losses = { hums = 1, anchor = 0.3 }
"""


def drawn(kind, count):
    return [kind(np.random.default_rng([7, number])) for number in range(count)]


def mels_in(one):
    return mels_of(np.float32(0.3 * one.samples))


def test_a_hums_labels_lie_where_it_sounds():
    for one in drawn(hum, 10):
        is_hummed, is_pause = one.rows[:, 0] // PARTS == M, one.rows[:, 0] == 0
        power = np.square(one.samples).reshape(len(one.rows), -1).mean(axis=1)
        level = one.frames[::2, voice_frames.ENVELOPE].mean(axis=1)
        assert power[is_hummed].mean() > 30 * power[is_pause].mean()
        assert np.median(level[is_hummed]) > 1 and np.median(level[is_pause]) < 0.01


def test_a_hums_target_has_one_voice_and_no_melody():
    middles = [one.frames[::2][one.rows[:, 0] == PARTS * M + 1] for one in drawn(hum, 10)]
    spreads = np.concatenate(middles).std(axis=0)
    assert spreads[voice_frames.ENVELOPE].mean() < 0.1 and spreads[voice_frames.PITCH] < 0.05


@pytest.mark.parametrize("pack", [SHIPPED, SHIPPED_GAN], ids=lambda path: path.name)
def test_a_shipped_pack_hums_and_is_silent_in_a_tune(pack):
    student = read_student(pack).eval().requires_grad_(False)
    heard, levels = [], []
    for one in drawn(hum, 8):
        scores = student.encode(mels_in(one), one_hot("speaker")).parts.scores
        phonemes = scores[0, student.lag_steps :, : ROW_SIZES[0]].argmax(dim=1) // PARTS
        heard.append(phonemes[one.rows[: len(phonemes), 0] // PARTS == M] == M)
    for one in drawn(tune, 8):
        frames = student(mels_in(one), BLEND, "speaker")[0]
        levels.append(frames[..., voice_frames.ENVELOPE].mean())
    assert torch.cat(heard).float().mean() > 0.6 and np.mean(levels) < 0.15


def test_the_stage_learns_hums_and_labels_no_speech(data, work, tmp_path):
    (config := tmp_path / TINY.name).write_text(TINY.read_text() + STAGE)
    train(data, tmp_path, "--from-pack", work / "tiny/pack", config=config)
    history = history_of(tmp_path / "tiny")
    losses = [step["hums"] for step in history]
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:10])
    assert history[0]["anchor"] < 1e-6 < history[-1]["anchor"]
    assert not list(tmp_path.glob("labels*"))


def test_with_the_music_loss_the_stage_learns_silence_too(data, work, tmp_path):
    (config := tmp_path / TINY.name).write_text(TINY.read_text() + STAGE)
    losses = "{ hums = 0.1, music = 1, anchor = 0.1 }"
    train(
        data, tmp_path, "--from-pack", work / "tiny/pack", config=config, stages__2__losses=losses
    )
    losses = [step["music"] for step in history_of(tmp_path / "tiny")]
    assert np.mean(losses[-10:]) < 0.5 * np.mean(losses[:10])
