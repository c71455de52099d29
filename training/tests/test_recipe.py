import json
import shutil

import numpy as np
import pytest
import torch
from conftest import SHIPPED, frames_of, history_of, train, with_labels_of

from speech_training.config import Rendering
from speech_training.export.live_pack import read_student, write_live_pack


def interrupted(monkeypatch, *arguments, **settings):
    """Trains up to the first checkpoint."""

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="resumes"):
        patch.setattr("speech_training.recipe.plot_losses", interrupt)
        train(*arguments, **settings)


def mean_of(history, loss):
    return np.mean([losses[loss] for losses in history])


def test_a_run_learns_and_leaves_a_pack_and_plots(work):
    history = history_of(work / "tiny")
    assert all(
        mean_of(history[90:100], one) < 0.8 * history[0][one] for one in ("voice", "phonemes")
    )
    added = history[-1].keys() - history[0].keys()
    assert added == {"divergence", "perceptual", "hearing"}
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
    assert len(history_of(copy / "tiny")) == 90
    train(data, copy)
    model = "tiny/pack/model.onnx"
    assert (copy / model).read_bytes() == (work / model).read_bytes()


def test_a_pack_and_the_corpora_are_enough_to_go_on(data, work, tmp_path, monkeypatch):
    interrupted(monkeypatch, data, lost := with_labels_of(work, tmp_path))
    pack = shutil.copytree(lost / "tiny/pack", tmp_path / "pack")
    train(data, tmp_path / "new", "--from-pack", pack)
    history, first = history_of(tmp_path / "new/tiny"), history_of(work / "tiny")[0]
    assert len(history) == 13 and mean_of(history, "voice") < 0.8 * first["voice"]


def test_the_shipped_pack_is_read_back_whole(tmp_path, speech):
    write_live_pack(student := read_student(SHIPPED), Rendering(), tmp_path, [], {})
    before, after = (frames_of(one, speech[:32_000]) for one in (student, read_student(tmp_path)))
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from-pack", "absent"], "is not a pack"),
        (["--data", "absent"], "is not a folder"),
        (["--only", "pack"], "train first"),
        (["--device", "abacus"], "no device"),
        (["--only", "teacher"], "made by studio.toml"),
        (["--set", 'start="other.toml"'], "train other.toml"),
        (["--set", "stages.0.losses.lisener=1"], "lisener is no loss"),
        (["--set", 'start="openai/whisper-tiny"'], "do not fit openai/whisper-tiny"),
        (["--set", 'data.corpora.0.language="de"'], "no English clip with a transcript"),
        (["--teacher", SHIPPED / "model.onnx"], "is not a teacher"),
        (["--from-pack", SHIPPED], "another shape"),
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
