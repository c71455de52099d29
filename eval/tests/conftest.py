import os
import subprocess
from pathlib import Path

import pytest

from speech_eval.models.runtime import configure_process

configure_process(int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))))

ROOT = Path(__file__).parents[2]
SENTENCES = [
    "The little dog ran across the garden.",
    "Please open the window in the kitchen.",
    "We will meet at the station tomorrow.",
]
# espeak-ng's variant, pitch and words a minute.
VOICES = {
    "ann": ("F", "f1", 60, 150),
    "bea": ("F", "f2", 75, 165),
    "cat": ("F", "f3", 55, 140),
    "dee": ("F", "f4", 85, 155),
    "ed": ("M", "m1", 45, 150),
    "fred": ("M", "m2", 35, 165),
    "gus": ("M", "m3", 50, 140),
    "hal": ("M", "m7", 30, 155),
}


def speak(path, text, speaker, accent="en-us"):
    _, variant, pitch, speed = VOICES[speaker]
    options = ["-v", f"{accent}+{variant}", "-p", str(pitch), "-s", str(speed)]
    subprocess.run(["espeak-ng", *options, "-w", path, text], check=True)


def evaluate(*arguments):
    command = [ROOT / "scripts/evaluate", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """A result left by an earlier run must not stand in for the code under test."""
    os.environ["SPEECH_EVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def plugin():
    return Path(
        os.environ.get("SPEECH_EVAL_PLUGIN", ROOT / "target/release/libgstspeechprivacy.so")
    )


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    rows = ["id\tspeaker\tsex\ttext"]
    for speaker, (sex, *_) in VOICES.items():
        for number, text in enumerate(SENTENCES):
            speak(folder / f"{speaker}-{number}.wav", text, speaker)
            rows.append(f"{speaker}-{number}\t{speaker}\t{sex}\t{text}")
    (folder / "list.tsv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def reading():
    """Five sentences by one real reader."""
    from speech_eval import audio
    from speech_eval.sampling import Clip

    folder = Path("/usr/share/pocketsphinx/test/data/librivox")
    clips = []
    for line in (folder / "transcription").read_text().splitlines():
        text, name = line.removeprefix("<s> ").removesuffix(")").split(" </s> (")
        clips.append(Clip(name, "reader", "M", text, audio.load(folder / f"{name}.wav")))
    return clips
