import pytest

from speech_training.corpora import interleave, read_clips
from speech_training.errors import TrainingError


def librispeech(folder, *names):
    (folder / "SPEAKERS.TXT").write_text(
        "1 | F | train-clean-100 | 9\n2 | M | dev-other | 9\n3 | M | test-clean | 9"
    )
    (folder / "part").mkdir()
    for name in names:
        (folder / "part" / f"{name}.flac").touch()
    return folder


def test_speakers_take_turns_and_have_their_labels(tmp_path):
    folder = librispeech(tmp_path, "1-7-0000", "1-7-0001", "1-7-0002", "2-8-0000")
    (folder / "part/2-8.trans.txt").write_text("2-8-0000 GOOD MORNING\r\n", "utf-8-sig")
    clips = read_clips(folder / "part")
    assert {(clip.speaker, clip.sex) for clip in clips[:2]} == {("1", "F"), ("2", "M")}
    assert [clip.text for clip in clips if clip.text] == ["Good morning."]


def test_held_out_speakers_are_refused_under_any_folders_name(tmp_path):
    with pytest.raises(TrainingError, match="test-clean, which is kept for evaluation"):
        read_clips(librispeech(tmp_path, "1-7-0000", "3-9-0000"))


def test_held_out_speakers_are_known_without_their_list(tmp_path):
    (tmp_path / "1272-128104-0000.flac").touch()
    with pytest.raises(TrainingError, match="dev-clean, which is kept for evaluation"):
        read_clips(tmp_path)


def test_a_table_is_optional_and_may_come_from_a_spreadsheet(tmp_path):
    for name in ("a.mp3", "b.MP3", "._a.mp3"):
        (tmp_path / name).touch()
    (tmp_path / "list.csv").write_text(
        "Clips\nFilename;Gender;Text\nclips\\a.mp3;Female;Hi", "utf-16"
    )
    assert {(clip.sex, clip.text) for clip in read_clips(tmp_path)} == {("F", "Hi"), ("", "")}


def test_corpora_give_clips_by_their_shares():
    assert "".join(interleave([(list("aaaaaa"), 2), (list("bbbbb"), 1)])) == "abaabaababb"
