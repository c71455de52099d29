import json
import shutil

import numpy as np
import pytest
import torch
from conftest import (
    BLEND,
    EVERY_LOSS,
    SHIPPED,
    SHIPPED_TEACHER,
    assert_every_loss_was_used,
    history_of,
    mels_of,
    train,
    with_labels_of,
)

from speech_training.config import Rendering
from speech_training.data.shards import Shards
from speech_training.export.live_pack import read_student, write_live_pack
from speech_training.export.teacher_file import TEACHER_FILE


def interrupted(monkeypatch, *arguments, **settings):
    """Trains up to the first checkpoint."""

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="resumes"):
        patch.setattr("speech_training.recipe.plot_losses", interrupt)
        train(*arguments, **settings)


def test_a_run_learns_and_leaves_a_pack_and_plots(work):
    history = history_of(work / "tiny")
    assert history[109]["voice"] < 0.8 * history[0]["voice"]
    added = history[-1].keys() - history[0].keys()
    assert added == {"divergence", "reconstruction", "private sex", "perceptual"}
    assert (work / "tiny/losses.png").read_bytes().startswith(b"\x89PNG")
    manifest = json.loads((work / "tiny/pack/manifest.json").read_text())
    assert "LibriVox: public domain" in manifest["credits"]


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_the_element_runs_the_new_pack(work, element, speech, backend):
    words = ["vaeanonymize", f"backend={backend}"]
    output = element(speech, *words, f"model={work / 'tiny/pack'}")
    # After so few steps it only mumbles, and the rendering lowers what is quiet.
    assert len(output) == len(speech) and output.std() > 1e-6
    assert not np.array_equal(output, element(speech, *words))


def test_a_run_that_is_stopped_and_resumed_gives_the_same_pack(data, work, tmp_path, monkeypatch):
    copy = with_labels_of(work, tmp_path)
    interrupted(monkeypatch, data, copy)
    assert len(history_of(copy / "tiny")) == 100
    train(data, copy)
    model = "tiny/pack/model.onnx"
    assert (copy / model).read_bytes() == (work / model).read_bytes()


def test_a_pack_and_the_corpora_are_enough_to_go_on(data, work, tmp_path, monkeypatch):
    interrupted(monkeypatch, data, lost := with_labels_of(work, tmp_path))
    pack = shutil.copytree(lost / "tiny/pack", tmp_path / "pack")
    train(data, tmp_path / "new", "--from-pack", pack, data__first_hours=1e-4, data__hearings=1)
    history = history_of(tmp_path / "new/tiny")
    assert len(history) == 13 and history[0]["voice"] < 0.8 * history_of(work / "tiny")[0]["voice"]
    labels = tmp_path / "new/whisper-tiny-1"
    assert not (labels / "donors").exists()
    # It began on one clip, and labelled the others on the way.
    assert len(json.loads((labels / "clips/00000.json").read_text())) == 1
    assert len(Shards(labels / "clips").clips) > 2


def test_every_loss_trains_a_live_pack(data, work, tmp_path):
    train(data, copy := with_labels_of(work, tmp_path), stages=EVERY_LOSS)
    assert_every_loss_was_used(history_of(copy / "tiny"))


@pytest.mark.parametrize(("language", "is_anchored"), [("en", True), ("de", False)])
def test_a_pack_is_the_target_for_its_languages_alone(data, work, tmp_path, language, is_anchored):
    def first_loss(name, target):
        stage = f'{{ name = "more", steps = 1, losses = {{ voice = 1 }}, {target} }}'
        copy = with_labels_of(work, tmp_path / name)
        train(data, copy, "--from-pack", work / "tiny/pack", stages=f"[{stage}]")
        return history_of(copy / "tiny")[0]["voice"]

    taught = first_loss("taught", 'target = "teacher"')
    loss = first_loss("anchored", f'target = "{SHIPPED}", target_languages = ["{language}"]')
    assert (loss != pytest.approx(taught, rel=1e-3)) == is_anchored


def test_a_decoder_from_another_pack_is_given_the_code_that_it_knows(data, work, tmp_path, speech):
    copy, own = with_labels_of(work, tmp_path), read_student(work / "tiny/pack").eval()
    other = read_student(work / "tiny/pack").eval().requires_grad_(False)
    for weight in other.bottleneck.parameters():
        weight *= -1
    other.decoder.exit.bias += 1
    write_live_pack(other, Rendering(), copy / "other", [], {})
    start = f"{{ weights = '{work / 'tiny/pack'}', decoder = '{copy / 'other'}' }}"
    train(data, copy, start=start, stages="[]")
    grafted = read_student(copy / "tiny/pack").eval()
    assert torch.equal(grafted.decoder.exit.bias, other.decoder.exit.bias)
    found, wanted, unfitted = (
        one(mels_of(speech), BLEND, "").content for one in (grafted, other, own)
    )
    assert (found - wanted).abs().mean() < 0.1 * (unfitted - wanted).abs().mean()


def test_a_teacher_that_is_given_is_not_trained_again(data, work, tmp_path, capsys):
    teacher = work / "tiny/pack" / TEACHER_FILE
    train(data, tmp_path, "--teacher", teacher, "--only", "teacher")
    assert str(teacher) in capsys.readouterr().out and not any(tmp_path.iterdir())


def test_the_shipped_pack_is_read_back_whole(tmp_path, speech):
    student = read_student(SHIPPED).eval()
    write_live_pack(student, Rendering(), tmp_path, [], {})
    before, after = (
        one(mels_of(speech[:32_000]), BLEND, "").spoken
        for one in (student, read_student(tmp_path).eval())
    )
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from-pack", "absent"], "is not a pack"),
        (["--data", "absent"], "is not a folder"),
        (["--only", "pack"], "train first"),
        (["--device", "abacus"], "no device"),
        (["--set", 'start.weights="other.toml"'], "train other.toml"),
        (["--set", "stages.0.losses.lisener=1"], "lisener is no loss"),
        (["--set", "stages.0.losses.asr=1"], "asr needs whole_clips"),
        (["--set", 'stages.0.trains=["decode"]'], "trains decode, which"),
        (["--set", 'start.weights="openai/whisper-tiny"'], "cannot take its starting weights"),
        (["--teacher", SHIPPED_TEACHER], "trained with other settings"),
        (["--from-pack", SHIPPED], "cannot take its starting weights"),
    ],
)
def test_bad_options_are_named_before_any_work(data, tmp_path, options, cause):
    with pytest.raises(SystemExit, match=cause):
        train(data, tmp_path, *options)
    assert not any(tmp_path.iterdir())


def test_a_checkpoint_of_another_shape_is_refused(data, work):
    with pytest.raises(
        SystemExit, match=r"checkpoint.pt has decoder\S+ of \[5, 32\], not \[5, 64\]"
    ):
        train(data, work, "--only", "pack", shape__decoder_width=64)
