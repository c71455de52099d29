import numpy as np
import pytest
import torch
from conftest import history_of, train, with_labels_of

from speech_training.data.phonemes import (
    PARTS,
    PHONEMES,
    STATES,
    Aligner,
    best_path,
    has_phonemes,
    states_of,
)
from speech_training.data.shards import Description


def test_a_text_becomes_two_states_a_phoneme_with_a_pause_around_each_word():
    states, _, _, ends = states_of("Choose me!").T
    said = [PHONEMES[state // 2] for state in states if state % 2 == 0]
    assert said == ["_", "tʃ", "u", "z", "_", "m", "i", "_"] and len(states) == 13
    assert [PHONEMES[state // 2] for state in states[ends > 0][::2]] == ["z", "i"]


@pytest.mark.parametrize(("language", "text"), [("en", ""), ("en", "In 1984"), ("de", "Guten Tag")])
def test_a_text_that_does_not_fix_its_phonemes_is_not_used(language, text):
    assert has_phonemes(Description("clip", language="en", text="Good day"))
    assert not has_phonemes(Description("clip", language=language, text=text))


def test_a_path_may_skip_pauses_and_second_states_but_no_phoneme():
    states, heard = np.array([0, 2, 3, 0, 4, 5, 6, 7, 0]), np.array([0, 2, 2, 4, 5, 5, 6, 7])
    assert np.array_equal(states[best_path(10 * np.eye(8)[heard], states)], heard)
    silence = 10 * np.eye(8)[[0] * 8]
    assert set(states[best_path(silence, states)]) >= {2, 4, 6}


def test_a_row_tells_how_long_its_phoneme_is_and_how_far_it_has_come():
    aligner, (_, m, _, i, _, _) = Aligner(STATES), states_of("me")[:, 0]
    aligner.scores.weight.copy_(100 * torch.eye(STATES))
    heard = [0, 0, m, *[i] * 3, *[i + 1] * 2, 0]
    rows = aligner.rows(np.eye(STATES)[heard], "me")
    assert list(rows[:, 0]) == heard and not rows[[0, 1, -1]].any()
    assert list(rows[2:-1, 3]) == [1, 5, 5, 5, 5, 5]
    assert list(rows[2:-1, 1] % PARTS) == [2, 0, 1, 2, 3, 4]


def test_a_pack_learns_the_phoneme_teachers_answers(data, work, tmp_path):
    losses = "{ voice = 1, features = 1, hidden = 1 }"
    stage = f'name = "p", steps = 40, crops = 3, rate = 3, phonemes = true, losses = {losses}'
    copy, teacher = with_labels_of(work, tmp_path), "{ donor_minutes = 0.1, steps = 30 }"
    options = "--from-pack", work / "tiny/pack"
    train(data, copy, *options, stages=f"[{{ {stage} }}]", phoneme_teacher=teacher)
    assert len(list(copy.rglob("phoneme-teacher-*"))) == 1
    voice = [losses["voice"] for losses in history_of(copy / "tiny")]
    assert np.mean(voice[-10:]) < 0.95 * np.mean(voice[:10])
