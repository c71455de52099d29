import json
from dataclasses import asdict, replace

import pytest
import torch
from conftest import CONFIGS, ROOT, TINY, mels_of

from speech_training.config import Code, Norms, Rendering, Shape, from_table, read_config
from speech_training.errors import TrainingError
from speech_training.live.objective import check_losses
from speech_training.live.start import check_fit, take_whisper
from speech_training.models import whisper
from speech_training.models.encoder import ContentEncoder


@pytest.mark.parametrize("name", ["vae", "gan"])
def test_a_config_describes_its_pack(name):
    config = read_config(CONFIGS / f"{name}.toml")
    manifest = json.loads((ROOT / "models" / name / "manifest.json").read_text())
    built = manifest["training"]
    assert config.shape == from_table(Shape, built["shape"])
    assert asdict(config.rendering) == asdict(from_table(Rendering, manifest["rendering"]))
    assert config.norms == from_table(Norms, built["norms"])
    assert config.code == from_table(Code, built["code"])
    assert built["progress"] == {stage.name: stage.steps for stage in config.stages}
    for stage in config.stages:
        check_losses(stage)


@pytest.mark.parametrize("name", ["vae", "gan"])
def test_a_model_starts_as_whisper_and_another_shape_cannot(name, speech):
    config = read_config(CONFIGS / f"{name}.toml")
    check_fit(encoder := ContentEncoder(config.shape), config.start)
    take_whisper(encoder, config.start, mels_of(speech))
    theirs = whisper.whisper(config.start, torch.device("cpu")).encoder.layers
    for layer, their in zip(encoder.layers, theirs, strict=True):
        assert torch.equal(layer.perceptron.widen.weight, their.fc1.weight)
        assert layer.distance_bias.std() > 0.01
    for change in ({"heads": 4}, {"lookaheads": (1,) * 7}):
        with pytest.raises(TrainingError, match="do not fit"):
            check_fit(ContentEncoder(replace(config.shape, **change)), config.start)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("shape.widht=3", "shape.widht is no setting"),
        ('stages.0.steps="many"', "stages.0.steps is 'many', and must be a whole number"),
        ("stages.0.rate=nan", "must be 0 or more"),
        ("stages.7.steps=1", "give a setting and a value"),
        ("shape.heads=5", "not a multiple of heads"),
        ("code.detail=2", "detail is over 1"),
        ("stages.0.heard_crops=9", "heard_crops is not from 1 to crops"),
        ('kind="studio"', "is no setting"),
        ("stages=[]", "need stages"),
        ("data={}", "data.corpora is missing"),
    ],
)
def test_a_bad_setting_is_named(assignment, cause):
    with pytest.raises(TrainingError, match=cause):
        read_config(TINY, [assignment])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_may_come_from_windows(tmp_path, encoding):
    (tmp_path / "tiny.toml").write_text(TINY.read_text(), encoding, newline="\r\n")
    assert read_config(tmp_path / "tiny.toml") == read_config(TINY)
