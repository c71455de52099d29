import itertools
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from speech_eval import gstreamer
from speech_eval.audio import read_mono

from speech_training.__main__ import main

ROOT = Path(__file__).parents[2]
SHIPPED, SHIPPED_GAN, SHIPPED_STUDIO = (ROOT / "models" / kind for kind in ("vae", "gan", "studio"))
LIBRIVOX = Path("/usr/share/pocketsphinx/test/data/librivox")
ONNX_RUNTIME = next(Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so.1*"))


def train(corpus, work, *options):
    """Steps enough to pass through every stage, and a checkpoint."""
    small = "--size tiny --donor-minutes 0.1 --teacher-steps 12 --crops 2 --steps 60 --device cpu"
    stages = "--bottleneck-from 10 --private-from 20 --listener-from 48 --cooling-from 50 --jobs 1"
    given = ["--corpus", corpus, "--work", work, *small.split(), *stages.split(), *options]
    main([str(word) for word in given])


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["SPEECH_EVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def speech():
    return read_mono(min(LIBRIVOX.glob("*.wav")), 16_000)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    rows = ["path\tspeaker\tgender\taccent\tsentence"]
    # The adversaries need two classes of each label, so these are made up.
    labels = itertools.cycle(["a\tmale\tus", "b\tfemale\tengland"])
    for line in (LIBRIVOX / "transcription").read_text().splitlines()[1:]:
        text, name = line.removeprefix("<s> ").removesuffix(")").split(" </s> (")
        shutil.copy(LIBRIVOX / f"{name}.wav", folder)
        rows.append(f"{name}.wav\t{next(labels)}\t{text}")
    (folder / "list.tsv").write_text("\n".join(rows))
    (folder / "broken.wav").write_text("not audio")
    return folder


@pytest.fixture(scope="session")
def work(corpus, tmp_path_factory):
    """A finished run."""
    folder = tmp_path_factory.mktemp("work")
    train(corpus, folder, "--credit", "LibriVox: public domain")
    return folder


@pytest.fixture(scope="session")
def element(tmp_path_factory):
    """Runs 16 kHz samples through a line of gst-launch-1.0."""
    folder = tmp_path_factory.mktemp("plugin")
    built = ROOT / "target/release/libgstspeechprivacy.so"
    shutil.copy(os.environ.get("SPEECH_EVAL_PLUGIN", built), folder / built.name)
    variables = {
        "GST_PLUGIN_PATH": str(folder),
        "GST_REGISTRY": str(folder / "registry.bin"),
        "ORT_DYLIB_PATH": str(ONNX_RUNTIME),
    }
    return lambda samples, *words: gstreamer.filter_samples(words, samples, 16_000, variables)
