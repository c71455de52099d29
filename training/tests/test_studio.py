import shutil

import numpy as np
import torch
from conftest import SHIPPED_STUDIO, train

from speech_training.store import load_arrays, load_checkpoint
from speech_training.studio.alignment import ANY_LENGTH, align, is_speech
from speech_training.studio.pack import read_translator


def test_alignment_finds_each_tokens_frames_and_skips_none():
    random = np.random.default_rng(1)
    priors = random.normal(size=(6, 20))
    places = np.repeat(np.arange(6), [3, 1, 7, 2, 1, 4])
    heard, free = priors[places] + random.normal(0, 0.3, (18, 20)), np.full(6, ANY_LENGTH)
    assert np.array_equal(align(heard, priors, free), places)
    assert set(align(priors[[0] * 9 + [5] * 9], priors, free)) == set(range(6))


def test_tokens_that_sound_alike_get_their_usual_lengths_and_a_pause_the_rest():
    places = align(np.zeros((90, 4)), np.zeros((4, 4)), np.array([2, 6, ANY_LENGTH, 3]))
    assert list(np.bincount(places)) == [2, 6, 79, 3]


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


def test_a_pack_gives_its_translator_back_and_trains_on_with_no_teacher(corpus, work, tmp_path):
    shutil.copytree(work / "labels", tmp_path / "labels")
    options = ["--kind", "studio", "--from-pack", SHIPPED_STUDIO, "--recitals", 6, "--steps", 1]
    train(corpus, tmp_path, *options)
    assert not (tmp_path / "teacher.pt").exists()
    content = torch.from_numpy(load_arrays(min((work / "labels").iterdir()))["content"])
    before, after = (read_translator(one)(content) for one in (SHIPPED_STUDIO, tmp_path / "pack"))
    assert (before[1] > 0).float().mean() > 0.6
    assert 0 < (after[0] - before[0]).std() < 0.2 * before[0].std()
