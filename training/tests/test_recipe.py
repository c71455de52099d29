import json
import shutil

import numpy as np
import pytest
import torch
from conftest import SHIPPED, train

from speech_training.features import log_mels, power_spectra
from speech_training.pack import read_student, write_pack
from speech_training.store import load_checkpoint


def unfinished_copy(work, folder):
    return shutil.copytree(
        work, folder / "work", ignore=shutil.ignore_patterns("student.pt", "pack")
    )


def test_a_run_learns_and_leaves_a_pack_and_plots(work):
    history = load_checkpoint(work / "student.pt")["history"]
    assert history[-1]["voice"] < 0.8 * history[0]["voice"]
    added = history[-1].keys() - history[0].keys()
    assert added == {"divergence", "reconstruction", "private sex", "listener"}
    assert (work / "losses.png").read_bytes().startswith(b"\x89PNG")
    manifest = json.loads((work / "pack/manifest.json").read_text())
    assert "LibriVox: public domain" in manifest["credits"]


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_the_element_runs_the_new_pack(work, element, speech, backend):
    words = ["vaeanonymize", f"backend={backend}"]
    output = element(speech, *words, f"model={work / 'pack'}")
    # After so few steps it only mumbles, and the rendering lowers what is quiet.
    assert len(output) == len(speech) and output.std() > 1e-6
    assert not np.array_equal(output, element(speech, *words))


def test_a_run_that_is_stopped_and_resumed_gives_the_same_pack(corpus, work, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    copy = unfinished_copy(work, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="resumes"):
        patch.setattr("speech_training.recipe.plot_losses", interrupt)
        train(corpus, copy, "--only", "student")
    assert len(load_checkpoint(copy / "student.pt")["history"]) == 50
    train(corpus, copy, "--only", "student", "pack")
    assert (copy / "pack/model.onnx").read_bytes() == (work / "pack/model.onnx").read_bytes()


def test_training_starts_from_a_pack(corpus, work, tmp_path):
    copy = unfinished_copy(work, tmp_path)
    train(corpus, copy, "--only", "student", "--steps", 1, "--from-pack", work / "pack")
    cold, warm = (load_checkpoint(f / "student.pt")["history"][0]["voice"] for f in (work, copy))
    assert warm < 0.8 * cold


def test_the_shipped_pack_is_read_back_whole(tmp_path, speech):
    student = read_student(SHIPPED).eval()
    write_pack(student, tmp_path, [], {})
    mels, code = (
        log_mels(power_spectra(torch.from_numpy(speech[:32_000])))[None],
        student.donor_codes[:1],
    )
    torch.testing.assert_close(
        read_student(tmp_path).eval()(mels, code), student(mels, code), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from-pack", "absent"], "is not a pack"),
        (["--corpus", "absent"], "is not a folder"),
        (["--only", "student"], "nothing to learn from"),
        (["--only", "pack"], "train the student first"),
        (["--device", "abacus"], "no device"),
    ],
)
def test_bad_options_are_named(corpus, tmp_path, options, cause):
    with pytest.raises(SystemExit, match=cause):
        train(corpus, tmp_path, *options)


def test_a_checkpoint_of_another_size_is_refused(corpus, work):
    with pytest.raises(SystemExit, match="another size"):
        train(corpus, work, "--only", "pack", "--size", "full")
