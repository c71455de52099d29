"""The measures of redaction fail when they should."""

import pytest

from speech_eval.redaction.conversations import errors
from speech_eval.redaction.listening import digits_of, is_heard, other_words
from speech_eval.redaction.scripts import Line, lines
from speech_eval.redaction.voices import voices


def test_every_planted_item_is_heard_in_its_own_text_and_not_without_it():
    for line in lines("test", 320):
        assert is_heard(line, line.text)
        assert not is_heard(line, line.carrier.format(""))
        assert line.kind != "digits" or digits_of(line.spoken) == line.secret


def test_the_parts_share_no_sentence_name_or_voice():
    def used(split):
        script = lines(split, 320)
        names = {w for line in script if line.kind == "person" for w in line.secret.split()}
        return names | {line.carrier for line in script} | {voice.name for voice in voices(split)}

    assert used("dev").isdisjoint(used("test"))


@pytest.mark.parametrize(
    ("kind", "secret", "left", "gone"),
    [
        ("digits", "4192", "it is nineteen", "it is 4 and 2"),
        ("person", "Sofia Young", "it is Sophia", "it is so"),
        ("letters", "Walker", "it is K-E-R", "it is E-R"),
    ],
)
def test_a_part_of_an_item_counts_as_left(kind, secret, left, gone):
    line = Line("it is {}", kind, secret=secret)
    assert is_heard(line, left) and not is_heard(line, gone)


def test_only_words_that_were_heard_before_can_be_lost():
    assert other_words(Line("my old card is {}"), "My cold card is 41.", "My is") == (1, 3)


def test_diarization_error_counts_confusion_and_overlap_but_not_names_or_edges():
    truth = [(0, 10, "a"), (8, 20, "b")]
    assert errors(truth, [(0.2, 10.2, "y"), (7.8, 20, "x")]) == pytest.approx((0, 20))
    assert errors(truth, [(0, 20, "x")]) == pytest.approx((9, 20))
    assert errors(truth, []) == pytest.approx((20, 20))
