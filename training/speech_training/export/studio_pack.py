"""Studio packs: two graphs, and a manifest that points into the publishers' files."""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from speech_eval.models.runtime import model_folder

from ..config import DenoiserSettings
from ..data.donors import DONORS
from ..data.scripts import Scripts
from ..models import wav2vec2
from ..models.denoiser import Denoiser
from ..models.translator import Translator
from .chunk_writer import external_weights
from .denoiser_graph import read_denoising
from .manifest import manifest_of, read_graph, write_graph, write_manifest
from .studio_graphs import ContentEncoderWriter, VocoderWriter, read_translation
from .studio_pitch import Vocoder, pitch_of
from .voices import STUDIO_VOICES

CONTENT_FILE = "model.safetensors"
PITCH_SCRIPTS = 25
# How far a pack's priors are moved from their mean.
CONTRAST = 1.25


def read_denoiser(folder: Path, settings: DenoiserSettings) -> Denoiser | None:
    """From a pack's rounded weights, if it has one that was trained with these settings."""
    with manifest_of(folder) as manifest:
        if manifest["training"].get("denoiser") != asdict(settings):
            return None
        return read_denoising(read_graph(folder / "ear.onnx", manifest["ear"]))


def mean_priors(scripts: Scripts) -> torch.Tensor:
    """By donor."""
    heard = (np.concatenate([s.priors[s.places] for s in own]) for own in scripts.recited)
    return torch.from_numpy(np.stack([priors.mean(axis=0) for priors in heard]))


class StudioPacks:
    """A pack depends on the donors' habits, which their recitals show."""

    def __init__(self, scripts: Scripts, jobs: int, earlier: Path | None) -> None:
        self.recited, self.jobs, self.earlier = scripts.recited, jobs, earlier
        self.mean_priors = mean_priors(scripts)

    @cached_property
    def pitches(self) -> list[tuple[float, np.ndarray]]:
        """Measured again, they would differ a little, and so would every key's voice."""
        if self.earlier:
            with manifest_of(self.earlier) as manifest:
                return [(one["pitch_hz"], np.array(one["octave"])) for one in manifest["donors"]]
        pairs = zip(DONORS, self.recited, strict=True)
        return [pitch_of(Vocoder(donor, self.jobs), own[:PITCH_SCRIPTS]) for donor, own in pairs]

    def write(
        self,
        denoiser: Denoiser,
        translator: Translator,
        folder: Path,
        sources: Sequence[str],
        training: dict[str, Any],
    ) -> None:
        translator = copy.deepcopy(translator)
        translator.sharpen(CONTRAST, self.mean_priors)
        weights = model_folder(wav2vec2.MODEL) / CONTENT_FILE
        encoder, vocoders = (
            ContentEncoderWriter(denoiser, translator, weights),
            [VocoderWriter(d.download()) for d in DONORS],
        )
        graphs = [vocoder.write() for vocoder in vocoders]
        fields = {
            "ear": write_graph(folder / "ear.onnx", encoder.write()),
            "mouth": write_graph(folder / "mouth.onnx", graphs[0]),
            "content_weights": external_weights(CONTENT_FILE, weights, encoder.external),
            "donors": [
                {
                    "name": donor.name,
                    "pitch_hz": round(hertz, 1),
                    "octave": [round(value, 3) for value in octave.tolist()],
                    "weights": external_weights(donor.file, donor.download(), vocoder.external),
                }
                for donor, vocoder, (hertz, octave) in zip(
                    DONORS, vocoders, self.pitches, strict=True
                )
            ],
            **STUDIO_VOICES,
        }
        write_manifest(folder, "studio", fields, sources, training)

    def read(self, folder: Path) -> Translator:
        """Rebuilds the translator from a pack's rounded weights."""
        translator = Translator()
        with manifest_of(folder) as manifest:
            read_translation(read_graph(folder / "ear.onnx", manifest["ear"]), translator)
        translator.sharpen(1 / CONTRAST, self.mean_priors)
        return translator
