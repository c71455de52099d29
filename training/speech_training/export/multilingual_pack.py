"""A studio pack with a teacher beside its English graphs, which speaks every other language."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
from speech_eval.models.runtime import model_folder

from ..config import StudioConfig
from ..errors import TrainingError
from ..models.teacher import Teacher
from .chunk_writer import external_weights
from .manifest import manifest_of, read_graph, write_graph, write_manifest
from .multilingual_graph import MultilingualWriter
from .studio_pack import CONTENT_FILE
from .voices import LIVE_VOICES, STUDIO_VOICES

English = tuple[dict[str, Any], dict[str, onnx.ModelProto]]


def read_english(pack: Path) -> English:
    """A studio pack's manifest, and its two graphs for English."""
    with manifest_of(pack) as manifest:
        if manifest["kind"] != "studio":
            raise TrainingError(f"{pack} is not a studio pack")
        names = "ear", "mouth"
        return manifest, {name: read_graph(pack / f"{name}.onnx", manifest[name]) for name in names}


def write_multilingual_pack(
    english: English, teacher: Teacher, config: StudioConfig, folder: Path
) -> None:
    manifest, graphs = english
    fields = {name: write_graph(folder / f"{name}.onnx", graph) for name, graph in graphs.items()}
    fields |= {name: manifest[name] for name in ("content_weights", "donors")} | STUDIO_VOICES
    # One pitch code serves both models.
    rendering = asdict(config.rendering)
    fields["rendering"] = fields["rendering"] | {"pitch_code": rendering.pop("pitch_code")}
    weights = model_folder(config.teacher.encoder) / CONTENT_FILE
    writer = MultilingualWriter(teacher.cpu(), weights)
    fields["multilingual"] = {
        "model": write_graph(folder / "multilingual.onnx", writer.write()),
        "rendering": rendering,
        **LIVE_VOICES,
        "weights": external_weights(
            f"{config.teacher.encoder}/{CONTENT_FILE}", weights, writer.external
        ),
    }
    sources = dict.fromkeys([*manifest["credits"], *config.credits])
    training = manifest["training"] | {"teacher": asdict(teacher.settings)}
    training["units"] = asdict(config.units)
    write_manifest(folder, "studio", fields, list(sources), training)
