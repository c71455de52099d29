"""Packs of the kinds vae and gan: a folder with `model.onnx` and a manifest."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ..config import Code, Norms, Rendering, Shape, from_table
from ..data.classes import ATTRIBUTES
from ..data.donors import DONORS
from ..errors import TrainingError
from ..models.gan import GanStudent
from ..models.student import Student
from ..timing import RATE, STEP
from . import gan_graph, live_graph
from .manifest import manifest_of, read_graph, write_graph, write_manifest
from .onnx_writer import NEXT, Writer, read_weights
from .voices import LIVE_VOICES

MODEL_FILE = "model.onnx"
STUDENTS: dict[str, type[Student]] = {"vae": Student, "gan": GanStudent}


def write_step(writer: Writer, student: Student) -> None:
    if isinstance(student, GanStudent):
        gan_graph.write_step(writer, student)
    else:
        live_graph.write_step(writer, student)


def write_live_pack(
    student: Student,
    rendering: Rendering,
    folder: Path,
    sources: Sequence[str],
    training: dict[str, Any],
) -> None:
    writer, kind = Writer(student), "gan" if isinstance(student, GanStudent) else "vae"
    write_step(writer, student)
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
            for donor, code in zip(DONORS, student.donor_codes.tolist(), strict=True)
        ],
        "rendering": asdict(rendering),
        **LIVE_VOICES,
        **({"attributes": list(ATTRIBUTES)} if kind == "gan" else {}),
    }
    built = {"shape": asdict(student.shape), "code": asdict(student.code)}
    built["norms"] = asdict(student.norms)
    write_manifest(folder, kind, fields, sources, training | built)


def read_student(folder: Path) -> Student:
    """Rebuilds the student from a pack's rounded weights."""
    with manifest_of(folder) as manifest:
        stored = read_graph(folder / MODEL_FILE, manifest["model"])
        if "code" not in manifest["training"]:
            raise TrainingError(f"{folder} has no code of phonemes, so this recipe cannot train it")
        student = STUDENTS[manifest["kind"]](from_table(Shape, manifest["training"]["shape"]))
        student.code = from_table(Code, manifest["training"]["code"])
        student.add_norms(from_table(Norms, manifest["training"]["norms"]))
        student.donor_codes.data = torch.tensor([donor["code"] for donor in manifest["donors"]])
    read_weights(stored, student)
    return student
