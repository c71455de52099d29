"""The model that trains and the model that streams are the same model."""

import os
import subprocess

import numpy as np
import onnxruntime
import pytest
from conftest import BLEND, ONNX_RUNTIME, ROOT, SHIPPED, SHIPPED_GAN, mels_of

from speech_training.config import ClassNormSettings, Code, Norms, Rendering
from speech_training.data import voice_frames
from speech_training.data.features import BANDS
from speech_training.export.live_pack import read_student, write_live_pack, write_step
from speech_training.export.onnx_writer import NEXT, Writer


def in_training(pack, samples):
    student, mels = read_student(pack).eval().requires_grad_(False), mels_of(samples)
    frames = student(mels, BLEND, "gender")[0]
    return student, (BLEND @ student.donor_codes).numpy(), mels[0].numpy(), frames[0].numpy()


def in_rust(pack, backend, samples):
    command = [ROOT / "target/debug/examples/trace", pack, backend]
    variables = os.environ | {"ORT_DYLIB_PATH": str(ONNX_RUNTIME)}
    output = subprocess.check_output(command, input=samples.astype("<f4").tobytes(), env=variables)
    steps = np.frombuffer(output, "<f4").reshape(-1, 2 * (BANDS + voice_frames.SIZE))
    return [part.reshape(2 * len(steps), -1) for part in np.hsplit(steps, [2 * BANDS])]


@pytest.fixture
def samples(speech):
    """With silence and overload, where the features' limits act."""
    return np.concatenate([speech[:48_000], np.zeros(3200, "f"), 20 * speech[48_000:64_000]])


@pytest.mark.parametrize("code", [Code(), Code(0.5, 2, 1)])
@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_rust_gives_the_same_features_and_frames(work, samples, backend, code, tmp_path):
    student = read_student(work / "tiny/pack")
    student.code = code
    write_live_pack(student, Rendering(), tmp_path, [], {})
    # The tiny pack's matrices are too small to be rounded, so nothing excuses a difference.
    *_, mels, frames = in_training(tmp_path, samples)
    rust_mels, rust_frames = in_rust(tmp_path, backend, samples)
    np.testing.assert_allclose(rust_mels, mels, atol=2e-3)
    np.testing.assert_allclose(rust_frames, frames, atol=2e-3)


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_rust_gives_the_same_frames_behind_class_norms(work, samples, backend, tmp_path):
    student = read_student(work / "tiny/pack")
    settings = ClassNormSettings((2, 8), (0.1, 0.3))
    clips = [mels_of(samples)], [mels_of(samples[::-1].copy())]
    student.fit_norms(Norms(settings, settings, settings), *clips)
    write_live_pack(student, Rendering(), tmp_path, [], {})
    frames = in_training(tmp_path, samples)[-1]
    np.testing.assert_allclose(in_rust(tmp_path, backend, samples)[1], frames, atol=2e-3)


@pytest.mark.parametrize("pack", [SHIPPED, SHIPPED_GAN], ids=lambda path: path.name)
def test_a_shipped_pack_differs_only_by_rounding_on_either_back_end(samples, pack):
    *_, frames = in_training(pack, samples)
    builtin, other = (in_rust(pack, name, samples)[1] for name in ("builtin", "onnxruntime"))
    for one, another in ((builtin, frames), (other, frames), (builtin, other)):
        error = np.abs(one - another)[:, voice_frames.ENVELOPE].mean()
        assert error * voice_frames.SCALE * 10 / np.log(10) < 0.5, "decibels"


@pytest.mark.parametrize("pack", [SHIPPED, SHIPPED_GAN], ids=lambda path: path.name)
def test_the_full_graph_is_exact_before_rounding(samples, pack):
    student, code, mels, frames = in_training(pack, samples)
    writer = Writer(student, smallest_quantized=np.inf)
    write_step(writer, student)
    session = onnxruntime.InferenceSession(writer.finish().SerializeToString())
    states = {name: np.zeros(shape, "f") for name, shape in writer.states.items()}
    wanted = ["frames", *(name + NEXT for name in states)]
    fixed = {"code": code} | ({"attribute": [[0.0, 1, 0]]} if pack == SHIPPED_GAN else {})
    for at in range(0, 200, 2):
        given, *kept = session.run(wanted, {"mels": mels[at : at + 2], **fixed, **states})
        states = dict(zip(states, kept, strict=True))
        np.testing.assert_allclose(given, frames[at : at + 2], atol=1e-3)
