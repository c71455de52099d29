import json

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import BLEND, CONFIGS, ROOT, SHIPPED, SHIPPED_STUDIO, train
from speech_eval.models.runtime import model_folder

from speech_training.config import Rendering, Units, from_table, read_config
from speech_training.data.features import mel_filters, power_spectra
from speech_training.data.shards import Shards
from speech_training.export.teacher_file import read_teacher
from speech_training.models import whisper
from speech_training.models.teacher import OFFSET_DOUBT_STEPS, pretrained_encoder
from speech_training.models.units import with_units, without_speakers

CONFIG, CPU = CONFIGS / "studio.toml", torch.device("cpu")
SMALL = {"data": '{ corpora = [{ folder = "speech", language = "de" }, { folder = "speech/.", '
                 'language = "en" }] }'}  # fmt: skip
SMALL |= {"teacher__donor_minutes": 0.1, "teacher__real_minutes": 0.1, "teacher__pool": 512}
SMALL |= {"teacher__steps": 30, "teacher__detector_steps": 40, "units__count": 256}


@pytest.fixture(scope="module")
def work(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    train(data, folder, "--from-pack", SHIPPED_STUDIO, config=CONFIG, **SMALL)
    return folder


@pytest.fixture(scope="module")
def teacher(work):
    return read_teacher(next(work.rglob("teacher-*.safetensors")))


def features_of(teacher, samples):
    return torch.from_numpy(pretrained_encoder(teacher.settings, CPU)(samples))


def test_the_config_describes_the_shipped_pack():
    manifest = json.loads((SHIPPED_STUDIO / "manifest.json").read_text())
    config = read_config(CONFIG)
    assert manifest["training"]["teacher"] == vars(config.teacher)
    assert manifest["training"]["units"] == vars(config.units)
    assert read_teacher(ROOT / "training/studio-teacher.safetensors").settings == config.teacher
    code = {"pitch_code": manifest["rendering"]["pitch_code"]}
    rendering = manifest["multilingual"]["rendering"] | code
    assert from_table(Rendering, rendering) == config.rendering


def test_without_its_register_neurons_no_step_of_whisper_is_huge(speech):
    levels = (power_spectra(torch.from_numpy(speech)) @ mel_filters() + 1e-10).log10()[None]

    def largest(registers):
        encoder = whisper.WhisperFeatures("openai/whisper-base", 4, CPU, registers).encoder
        seen = []

        def through(layer, frames):
            seen.append(whisper.through_layer(layer, frames))
            return seen[-1]

        whisper.layers_of(encoder, levels, levels.max() - whisper.RANGE, [4], through)
        sizes = seen[-1].norm(dim=2)
        return sizes.max() / sizes.median()

    assert largest(False) < 4 < 10 < largest(True)


def test_the_axis_that_is_taken_out_is_the_speakers_and_not_the_widest():
    torch.manual_seed(1)
    sounds, own = 3 * torch.randn(64, 12), torch.eye(12)[0]
    sounds[:, 0] = 0
    clips = [
        sounds[torch.randint(64, (400,))] + 0.3 * torch.randn(400, 12) + torch.randn(()) * own
        for _ in range(60)
    ]
    projection = without_speakers(clips, 1)
    assert (own @ projection).norm() < 0.2
    assert torch.dist(sounds @ projection, sounds) < 0.1 * sounds.norm()


def test_the_english_graphs_stay_as_they_were_and_the_pack_runs(work, element, speech):
    pack = work / "studio/pack"
    for name in ("ear.onnx", "mouth.onnx"):
        assert (pack / name).read_bytes() == (SHIPPED_STUDIO / name).read_bytes()
    assert element(speech[:32_000], "vaeanonymize", f"model={pack}").std() > 1e-4


def test_a_live_pack_is_refused_before_any_training(data, tmp_path):
    with pytest.raises(SystemExit, match="is not a studio pack"):
        train(data, tmp_path, "--from-pack", SHIPPED, config=CONFIG, **SMALL)
    assert not any(tmp_path.iterdir())


def test_the_detector_learns_to_tell_speech_from_noise(teacher, speech):
    noise = np.random.default_rng(0).normal(size=32_000)
    spoken, hissed = (
        teacher.detector(teacher.standardized(features_of(teacher, one))[None])[..., 0].median()
        for one in (speech, noise)
    )
    assert hissed < 0 < spoken


def test_a_given_teacher_gets_a_new_detector_and_keeps_all_else(data, work, teacher, tmp_path):
    given = "--teacher", next(work.rglob("teacher-*.safetensors")), "--only", "teacher"
    train(data, tmp_path, *given, config=CONFIG, **SMALL | {"teacher__detector_steps": 3})
    later = read_teacher(next(tmp_path.rglob("teacher-*.safetensors"))).state_dict()
    changed = {name for name, old in teacher.state_dict().items() if not old.equal(later[name])}
    assert {name.split(".")[0] for name in changed} == {"detector"}
    with pytest.raises(SystemExit, match="other settings"):
        train(data, tmp_path, *given, config=CONFIG, **SMALL | {"teacher__pool": 256})


def test_the_graph_says_what_the_teacher_does(work, teacher, speech):
    manifest = json.loads((work / "studio/pack/manifest.json").read_text())
    file, inputs = model_folder(teacher.settings.encoder) / "model.safetensors", {}
    for tensor in manifest["multilingual"]["weights"]["tensors"]:
        name, shape = tensor["input"], tensor["shape"]
        inputs[name] = np.fromfile(file, "<f4", np.prod(shape), offset=tensor["offset"])
        inputs[name] = inputs[name].reshape(shape)
        if tensor.get("levels"):
            scales = inputs[f"{name}.scale"] = np.abs(inputs[name]).max(axis=1) / 63
            inputs[name] = (inputs[name].T / scales).round().astype(np.int8)
    samples = speech[: 200 * 320 + 400]
    signal = torch.from_numpy(0.5 * samples / np.abs(samples).max())
    levels = (power_spectra(signal[80:])[1:-1] @ mel_filters() + 1e-10).log10()
    inputs["mels"] = (levels.maximum(levels.max() - whisper.RANGE) / 4 + 1).numpy()
    graph = onnxruntime.InferenceSession(work / "studio/pack/multilingual.onnx")
    [steps] = graph.run(None, inputs | {"blend": BLEND.numpy()})

    clips = Shards(next(work.glob("*/clips"))).clips
    features = [torch.tensor(clip.arrays["features"]) for clip in clips]
    teacher = with_units(teacher, features, Units(count=SMALL["units__count"]))
    heard = teacher.standardized(features_of(teacher, samples))
    log_odds = teacher.detector(heard[None])[0]
    shares = log_odds[:, 0].sigmoid()
    snapped = teacher.snap(heard - shares @ heard / (shares.sum() + OFFSET_DOUBT_STEPS))
    frames = teacher.frames(teacher.trunk(snapped[None]), BLEND).reshape(len(heard), -1)
    for ours, theirs in ((steps[:, :-2], frames.numpy()), (steps[:, -2:], log_odds.numpy())):
        error, late = (np.abs(ours[lag:] - theirs[: len(ours) - lag]).mean() for lag in (0, 1))
        assert error < 0.4 * late
