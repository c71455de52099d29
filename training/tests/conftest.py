import itertools
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from speech_eval import gstreamer
from speech_eval.audio import read_mono

from speech_training.__main__ import main
from speech_training.checkpoints import load_checkpoint
from speech_training.data.features import log_mels, power_spectra

ROOT = Path(__file__).parents[2]
SHIPPED, SHIPPED_GAN, SHIPPED_STUDIO = (ROOT / "models" / kind for kind in ("vae", "gan", "studio"))
SHIPPED_TEACHER = ROOT / "training/studio-teacher.safetensors"
TINY, CONFIGS = Path(__file__).with_name("tiny.toml"), ROOT / "training/configs"
BLEND = torch.tensor([[0.6, 0.4]])
LIBRIVOX = Path("/usr/share/pocketsphinx/test/data/librivox")
ONNX_RUNTIME = next(Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so.1*"))


def train(data, work, /, *options, config=TINY, **settings):
    """A setting's name has two underscores for each dot, and its value is TOML."""
    changes = [f"--set={name.replace('__', '.')}={value}" for name, value in settings.items()]
    given = [config, "--data", data, "--work", work, "--jobs=1", "--device=cpu", *changes, *options]
    main([str(word) for word in given])


def history_of(run):
    return load_checkpoint(run / "checkpoint.pt")["history"]


def with_labels_of(work, folder):
    """A work folder with labels, and no run."""
    return shutil.copytree(work, folder / "work", ignore=shutil.ignore_patterns(TINY.stem))


def mels_of(samples):
    whole_steps = samples[: len(samples) // 320 * 320]
    return log_mels(power_spectra(torch.from_numpy(whole_steps)))[None]


def frames_of(student, samples):
    return student.eval()(mels_of(samples), BLEND, "gender")[0].detach()


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["SPEECH_EVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def speech():
    return read_mono(min(LIBRIVOX.glob("*.wav")), 16_000)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("data") / "speech").mkdir()
    rows = ["path\tspeaker\tgender\taccent\tsentence"]
    # The adversaries need two classes of each label, so these are made up.
    labels = itertools.cycle(["1\tmale\tus", "2\tfemale\tengland"])
    for line in (LIBRIVOX / "transcription").read_text().splitlines()[1:]:
        text, name = line.removeprefix("<s> ").removesuffix(")").split(" </s> (")
        shutil.copy(LIBRIVOX / f"{name}.wav", folder)
        rows.append(f"{name}.wav\t{next(labels)}\t{text}")
    (folder / "list.tsv").write_text("\n".join(rows))
    (folder / "broken.wav").write_text("not audio")
    return folder.parent


@pytest.fixture(scope="session")
def work(data, tmp_path_factory):
    """A finished run."""
    folder = tmp_path_factory.mktemp("work")
    train(data, folder)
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
