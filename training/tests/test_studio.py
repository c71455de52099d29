import shutil

import numpy as np
from conftest import train

from speech_training.store import load_checkpoint
from speech_training.studio.alignment import align, is_speech


def test_alignment_finds_each_tokens_frames_and_skips_none():
    random = np.random.default_rng(1)
    priors = random.normal(size=(6, 20))
    places = np.repeat(np.arange(6), [3, 1, 7, 2, 1, 4])
    assert np.array_equal(align(priors[places] + random.normal(0, 0.3, (18, 20)), priors), places)
    assert set(align(priors[[0] * 9 + [5] * 9], priors)) == set(range(6))


def test_only_the_middle_of_a_long_run_of_blanks_is_a_pause():
    is_sound = np.repeat([True, False, True, False, True], [5, 10, 5, 30, 5])
    assert np.array_equal(np.flatnonzero(~is_speech(is_sound)), np.arange(26, 44))


def test_a_studio_pack_learns_and_runs_in_the_element(corpus, work, element, speech, tmp_path):
    copy = shutil.copytree(work, tmp_path / "work", ignore=shutil.ignore_patterns("pack"))
    options = ["--kind", "studio", "--recitals", "8", "--steps", "12", "--only", "student", "pack"]
    train(corpus, copy, *options)
    guide, later = (load_checkpoint(copy / f"{n}.pt")["history"] for n in ("guide", "translator"))
    assert later[-1]["speech"] < guide[0]["speech"]
    output = element(speech[:32_000], "vaeanonymize", f"model={copy / 'pack'}")
    assert len(output) == 32_000 and output.std() > 1e-4
