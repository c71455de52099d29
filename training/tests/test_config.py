import json
from dataclasses import asdict, replace

import pytest
import torch
from conftest import CONFIGS, ROOT, SHIPPED_TEACHER, TINY, mels_of

from speech_training import start
from speech_training.config import Average, Norms, Rendering, Shape, from_table, read_config
from speech_training.errors import TrainingError
from speech_training.export.live_pack import STUDENTS
from speech_training.export.teacher_file import read_teacher
from speech_training.losses.objective import needs_of
from speech_training.models.student import Student
from speech_training.trainer import check_trained_parts


@pytest.mark.parametrize("name", ["vae", "gan"])
def test_a_config_describes_its_pack(name):
    config = read_config(CONFIGS / f"{name}.toml")
    manifest = json.loads((ROOT / "models" / name / "manifest.json").read_text())
    built = manifest["training"]
    assert config.shape == from_table(Shape, built["shape"])
    assert asdict(config.rendering) == asdict(from_table(Rendering, manifest["rendering"]))
    assert config.norms == from_table(Norms, built.get("norms", {}))


@pytest.mark.parametrize(
    ("teacher", "names"),
    [
        (SHIPPED_TEACHER, ["vae-multilingual", "vae-joined", "vae-phonemes", "gan"]),
        (ROOT / "training/studio-teacher.safetensors", ["vae-hearing", "vae-anchored", "vae"]),
    ],
)
def test_a_kept_teacher_is_its_configs(teacher, names):
    settings = {read_config(CONFIGS / f"{name}.toml").teacher for name in names}
    assert settings == {read_teacher(teacher).settings}


@pytest.mark.parametrize("name", ["gan", *sorted(path.stem for path in CONFIGS.glob("vae*.toml"))])
def test_a_config_takes_its_starting_weights(name):
    config = read_config(CONFIGS / f"{name}.toml")
    model = STUDENTS[config.kind](config.shape)
    if config.start.weights.endswith(".toml"):
        earlier = read_config(CONFIGS / config.start.weights)
        first = STUDENTS[earlier.kind](earlier.shape)
        start.take_weights(model, first.state_dict(), config.start)
    for stage in config.stages:
        needs_of(stage)
        check_trained_parts(stage, model)


def test_averages_add_up_and_leave_out_the_parts_that_are_named():
    own, one, other = (dict.fromkeys(["a.w", "b.w"], torch.tensor(v)) for v in (1.0, 3.0, 5.0))
    moved = start.averaged(own, [(Average("one", 0.5), one), (Average("two", 0.5, ("b",)), other)])
    assert moved == {"a.w": 4, "b.w": 2}
    with pytest.raises(TrainingError, match="wide has another shape"):
        start.averaged(own, [(Average("wide", 0.5), one | {"b.w": torch.ones(2)})])


def test_the_first_model_starts_as_whisper_and_another_shape_cannot(speech):
    config = read_config(CONFIGS / "vae-english.toml")
    weights, model = start.whisper_weights(), Student(config.shape)
    start.take_weights(model, weights, config.start)
    start.replace_whispers_positions(model.encoder, mels_of(speech))
    assert torch.equal(model.encoder.second.weight, weights["encoder.second.weight"])
    assert all(layer.distance_bias.std() > 0.01 for layer in model.encoder.layers)
    for change, cause in [
        ({"heads": 4}, "distance_bias of"),
        ({"lookaheads": (1, 1, 1)}, "start.dropped"),
        ({"lookaheads": (0, 0, 1, 1, 1)}, "start.fresh"),
    ]:
        with pytest.raises(TrainingError, match=cause):
            start.take_weights(Student(replace(config.shape, **change)), weights, config.start)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("shape.widht=3", "shape.widht is no setting"),
        ('stages.0.steps="many"', "stages.0.steps is 'many', and must be a whole number"),
        ("stages.0.rate=nan", "must be 0 or more"),
        ("stages.7.steps=1", "give a setting and a value"),
        ("shape.heads=5", "not a multiple of heads"),
        ("shape.units=64", "codebook is not the teacher's"),
        ('kind="studio"', "a studio pack's teacher"),
        ("stages=[]", "it needs stages"),
        ("start={}", "start.weights is missing"),
    ],
)
def test_a_bad_setting_is_named(assignment, cause):
    with pytest.raises(TrainingError, match=cause):
        read_config(TINY, [assignment])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_may_come_from_windows(tmp_path, encoding):
    (tmp_path / "tiny.toml").write_text(TINY.read_text(), encoding, newline="\r\n")
    assert read_config(tmp_path / "tiny.toml") == read_config(TINY)
