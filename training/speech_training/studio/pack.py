"""Studio packs: two graphs, and a manifest that points into the publishers' files."""

import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from speech_eval.models.runtime import model_folder

from .. import content
from ..donors import DONORS
from ..pack import MODEL_CREDITS, manifest_of, read_graph, write_graph, write_manifest
from ..teacher import Teacher
from .graphs import EarWriter, Loan, MouthWriter, read_translation
from .translator import Translator

CONTENT_FILE = "model.safetensors"
# The pitch of the donor's voice, and what raises it by an octave when added to a prior.
Pitch = tuple[float, np.ndarray]


def _lender(name: str, path: Path, loans: Sequence[Loan]) -> dict[str, Any]:
    checksum = 0
    for loan in loans:
        values = np.fromfile(path, "<f4", math.prod(loan["shape"]), offset=loan["offset"])
        checksum = zlib.crc32(values.tobytes(), checksum)
    return {"file": name, "crc32": checksum, "tensors": loans}


def write_pack(
    translator: Translator,
    pitches: Sequence[Pitch],
    folder: Path,
    data_credits: Sequence[str],
    training: dict[str, Any],
) -> None:
    weights = model_folder(content.MODEL) / CONTENT_FILE
    ear, mouths = EarWriter(translator, weights), [MouthWriter(d.download()) for d in DONORS]
    graphs = [mouth.write() for mouth in mouths]
    fields = {
        "ear": write_graph(folder / "ear.onnx", ear.write()),
        "mouth": write_graph(folder / "mouth.onnx", graphs[0]),
        "content_weights": _lender(CONTENT_FILE, weights, ear.loans),
        "donors": [
            {
                "name": donor.name,
                "pitch_hz": round(hertz, 1),
                "octave": [round(value, 3) for value in octave.tolist()],
                "weights": _lender(donor.file, donor.download(), mouth.loans),
            }
            for donor, mouth, (hertz, octave) in zip(DONORS, mouths, pitches, strict=True)
        ],
        **json.loads(Path(__file__).with_name("voices.json").read_text()),
    }
    write_manifest(folder, "studio", fields, [*MODEL_CREDITS, *data_credits], training)


def read_translator(folder: Path) -> Translator:
    """Rebuilds the translator from a pack's rounded weights."""
    translator = Translator(Teacher())
    with manifest_of(folder) as manifest:
        read_translation(read_graph(folder / "ear.onnx", manifest["ear"]), translator)
    return translator
