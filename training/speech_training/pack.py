"""Model packs: a folder with `model.onnx` and `manifest.json`. docs/packs.md has the format."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx
import torch
from speech_eval.cache import write_whole

from . import content, donors, graph, whisper_start
from .errors import TrainingError
from .gan import model as gan
from .onnx_writer import NEXT, Writer, read_weights
from .student import Shape, Student
from .timing import RATE, STEP

FORMAT_VERSION = 1
MODEL_FILE, MANIFEST_FILE = "model.onnx", "manifest.json"
MODEL_CREDITS = [
    f"{content.MODEL}: Baevski et al., 2020; Apache-2.0",
    f"{donors.REPOSITORY} (ljspeech, john): MIT; trained on public-domain speech",
]


def write_graph(path: Path, written: onnx.ModelProto) -> dict[str, Any]:
    """Gives its entry for the manifest."""
    model = written.SerializeToString()
    write_whole(path, model)
    return {"bytes": len(model), "sha256": hashlib.sha256(model).hexdigest()}


def write_manifest(
    folder: Path,
    kind: str,
    fields: dict[str, Any],
    sources: Sequence[str],
    training: dict[str, Any],
) -> None:
    manifest = {"format_version": FORMAT_VERSION, "kind": kind, **fields}
    manifest |= {"licence": "MPL-2.0", "credits": list(sources), "training": training}
    write_whole(folder / MANIFEST_FILE, _an_entry_a_line(manifest).encode())


class Kind(NamedTuple):
    name: str
    write_step: Callable[[Writer, Any], None]
    fields: dict[str, Any]


KINDS: dict[type[Student], Kind] = {
    Student: Kind("vae", graph.write_step, {}),
    gan.GanStudent: Kind("gan", gan.write_step, gan.FIELDS),
}


def write_pack(
    student: Student, folder: Path, data_credits: Sequence[str], training: dict[str, Any]
) -> None:
    writer, kind = Writer(student.cpu()), KINDS[type(student)]
    kind.write_step(writer, student)
    fields = {
        "rate_hz": RATE,
        "hop": STEP,
        "delay": student.shape.delay,
        "model": write_graph(folder / MODEL_FILE, writer.finish()),
        "states": [
            {"input": name, "output": name + NEXT, "shape": shape}
            | {"survives_breaks": name in writer.speaker_states}
            for name, shape in writer.states.items()
        ],
        "donors": [
            {"name": donor.name, "code": [round(value, 6) for value in code]}
            for donor, code in zip(donors.DONORS, student.donor_codes.tolist(), strict=True)
        ],
        **json.loads(Path(__file__).with_name("voices.json").read_text()),
    }
    sources = [f"{whisper_start.MODEL}: Radford et al., 2022; MIT", *MODEL_CREDITS, *data_credits]
    shape, strength = dataclasses.asdict(student.shape), student.norm_strength.item()
    training = training | {"shape": shape, "norm_strength": strength}
    write_manifest(folder, kind.name, fields | kind.fields, sources, training)


def _an_entry_a_line(manifest: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {text(manifest[key])}' for key in manifest) + "\n}\n"


@contextlib.contextmanager
def manifest_of(folder: Path) -> Iterator[dict[str, Any]]:
    """Whatever is wrong with it, or with what it names, becomes one clear error."""
    try:
        manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise TrainingError(f"{folder} is in a newer format than version {FORMAT_VERSION}")
        yield manifest
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TrainingError(f"{folder} is not a pack of this recipe: {error!r}") from error


def read_graph(path: Path, entry: dict[str, Any]) -> onnx.ModelProto:
    model = path.read_bytes()
    if hashlib.sha256(model).hexdigest() != entry["sha256"]:
        raise TrainingError(f"{path} does not have the manifest's hash")
    return onnx.load_from_string(model)


def read_student(folder: Path) -> Student:
    """Rebuilds the student from a pack's rounded weights."""
    with manifest_of(folder) as manifest:
        stored = read_graph(folder / MODEL_FILE, manifest["model"])
        shape = manifest["training"]["shape"]
        model_of = {kind.name: model for model, kind in KINDS.items()}[manifest["kind"]]
        student = model_of(Shape(**shape | {"lookaheads": tuple(shape["lookaheads"])}))
        student.norm_strength.fill_(manifest["training"]["norm_strength"])
        student.donor_codes.data = torch.tensor([donor["code"] for donor in manifest["donors"]])
    read_weights(stored, student)
    return student
