from dataclasses import replace

import pytest
import torch
from conftest import frames_of, train, with_labels_of

from speech_training.config import ClassNormSettings, Norms
from speech_training.export.live_pack import read_student
from speech_training.models.class_norm import ClassNorm
from speech_training.models.usage_norm import UsageNorm

SOUNDS, SIZE = 6, 8
SETTINGS = ClassNormSettings((1, SOUNDS), (0.02, 0.2))


@pytest.fixture
def sounds():
    torch.manual_seed(0)
    return 10 * torch.eye(SIZE)[:SOUNDS]


def fitted(sounds):
    norm = ClassNorm(SETTINGS, SIZE)
    norm.fit(sounds.repeat_interleave(100, dim=0) + torch.randn(100 * SOUNDS, SIZE))
    return norm


def test_a_speakers_offsets_go_and_the_sounds_stay(sounds):
    norm, said = fitted(sounds), torch.randint(SOUNDS, (600,))
    one, other = (sounds[said] + torch.randn(SOUNDS, SIZE)[said] for _ in range(2))
    outputs = norm(torch.stack([one, other]), torch.ones(2, 600, 1))
    assert (one - other).abs().mean() > 0.8
    assert (outputs[0] - outputs[1])[200:].abs().mean() < 0.02
    assert (outputs[:, 200:] - sounds[said[200:]]).abs().max() < 0.5


def test_it_never_reads_ahead(sounds):
    norm, content, speech = fitted(sounds), 5 * torch.randn(1, 300, SIZE), torch.rand(1, 300, 1)
    whole, first = norm(content, speech), norm(content[:, :150], speech[:, :150])
    torch.testing.assert_close(whole[:, :150], first, atol=1e-4, rtol=0)


def test_a_pause_is_neither_changed_nor_learnt_from(sounds):
    norm, content, speech = fitted(sounds), 5 * torch.randn(1, 300, SIZE), torch.ones(1, 300, 1)
    speech[:, 100:200] = 0
    normed, is_speech = norm(content, speech), speech[0, :, 0] > 0
    torch.testing.assert_close(normed[:, ~is_speech], content[:, ~is_speech])
    unbroken = norm(content[:, is_speech], speech[:, is_speech])
    torch.testing.assert_close(normed[:, is_speech], unbroken, atol=1e-4, rtol=0)


def test_a_voices_blend_is_not_taken_for_an_offset(sounds):
    norm, donors = ClassNorm(SETTINGS, SIZE, donors=2), torch.randn(2, SIZE)
    said, blends = sounds[torch.randint(SOUNDS, (600,))], torch.randn(600, 2).softmax(dim=1)
    norm.fit(said + blends @ donors, blends)
    for blend in torch.tensor([[[0.9, 0.1]], [[0.2, 0.8]]]):
        spoken = (said + blend @ donors)[None]
        normed = norm(spoken + 0.5, torch.ones(1, 600, 1), blend)
        assert (normed - spoken)[:, 200:].abs().mean() < 0.05


def test_a_favourite_version_of_a_sound_is_evened_out_and_no_other_sound_is_said(sounds):
    def said(count, favour):
        steps = sounds[torch.randint(SOUNDS, (count,))]
        steps[:, -1] = torch.randn(count) + favour
        return steps

    norm = UsageNorm(ClassNormSettings((4 * SOUNDS,), (0.3,)), SIZE)
    norm.fit_usage(said(3000, 0) + 0.3 * torch.randn(3000, SIZE), torch.ones(3000, 1))
    steps, speech = said(2000, 0.5)[None], torch.ones(1, 2000, 1)
    normed = norm(steps, speech)
    assert normed[0, 500:, -1].mean().abs() < 0.15
    assert torch.equal(normed[..., :SOUNDS].argmax(dim=2), steps[..., :SOUNDS].argmax(dim=2))
    assert torch.equal(norm(steps, 0 * speech), steps)


@pytest.mark.parametrize("name", ["content", "usage", "frames"])
def test_a_pack_has_it_in_any_language_and_trains_on_without_it(data, work, tmp_path, speech, name):
    settings = {f"norms__{name}": "{ classes = [2, 8], rates = [0.1, 0.3] }"}
    train(
        data, copy := with_labels_of(work, tmp_path), "--from-pack", work / "tiny/pack", **settings
    )
    plain, normed = (read_student(one / "tiny/pack").eval() for one in (work, copy))
    assert plain.norms == Norms() and getattr(normed.norms, name).classes == (2, 8)
    before = frames_of(plain, speech)
    for english_odds in (100, -100):
        plain.code = normed.code = replace(plain.code, english_odds=english_odds)
        without, after = (frames_of(one, speech) for one in (plain, normed))
        assert after.isfinite().all() and not torch.allclose(without, after, atol=1e-3)

    train(data, tmp_path / "again", "--from-pack", copy / "tiny/pack", "--only", "pack")
    again = read_student(tmp_path / "again/tiny/pack").eval()
    torch.testing.assert_close(frames_of(again, speech), before, atol=1e-4, rtol=0)
