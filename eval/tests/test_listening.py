import json

import pytest
from pytest import approx

from speech_eval.errors import EvaluationError
from speech_eval.listening.page import key_folder
from speech_eval.listening.scoring import mean_scores, score
from speech_eval.records import OutputFolder


@pytest.fixture
def scored(tmp_path):
    folder = OutputFolder(tmp_path)
    key_folder(folder).mkdir()
    key = {
        "s1": {"system": "none", "version": "1", "clip": 0},
        "s2": {"system": "x", "version": "1", "clip": 0},
        "s3": {"system": "x", "version": "2", "clip": 0},
    }
    (key_folder(folder) / "key.json").write_text(json.dumps(key))

    def run(*rows):
        (tmp_path / "answers.csv").write_text("\n".join(["listener,sample,rating", *rows]))
        table = score(folder, [tmp_path / "answers.csv"])
        return {label: [cell.text for cell in cells] for label, cells in table.rows.items()}

    return run


def test_answers_sent_twice_count_once(scored):
    rows = scored("a,s1,5", "a,s2,2", "b,s1,4", "b,s2,2", "a,s1,5")
    assert rows == {"none": ["4.50", "", "2", "2"], "x": ["2.00", "-2.50", "2", "2"]}


def test_harsh_and_kind_listeners_widen_scores_but_not_differences():
    base = {(str(harshness), clip): harshness for harshness in (1, 2, 3, 4) for clip in range(5)}
    scores = mean_scores({"x": base, "none": {pair: rating + 1 for pair, rating in base.items()}})
    assert scores["x"].interval == approx((1.5, 3.5), abs=0.3)
    assert scores["x"].minus(scores["none"]).interval == approx((-1, -1))


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (["a,s1,6"], "line 2: the rating '6'"),
        (["a,s9,3"], "no sample 's9'"),
        (["a,s1,3", "a,s1,4"], "line 3: a gave this sample another rating"),
        (["a,s2,3", "b,s3,3"], "another version of x"),
        ([], "no ratings"),
    ],
)
def test_bad_answers_are_refused_with_their_cause(scored, rows, complaint):
    with pytest.raises(EvaluationError, match=complaint):
        scored(*rows)
