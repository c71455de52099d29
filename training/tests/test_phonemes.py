import numpy as np
import pytest

from speech_training.data.phonemes import (
    PARTS,
    PHONEMES,
    STATES,
    aligned,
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


def test_a_row_tells_how_far_its_phoneme_has_come_and_what_follows():
    _, m, _, i, _, _ = states_of("me")[:, 0]
    heard = [0, 0, m, *[i] * 3, *[i + 1] * 3, 0]
    states, sounds, following, _, ends = aligned(100 * np.eye(STATES)[heard], states_of("me")).T
    assert list(states) == heard and list(sounds // PARTS) == list(states // 2)
    assert list(sounds % PARTS) == [0, 0, 1, 0, 0, 1, 1, 2, 2, 0]
    assert list(following) == [0, 0, i // 2, *[0] * 7] and list(ends) == [0, 0, 0, *[1] * 6, 0]
