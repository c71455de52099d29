"""The settings' types, for editors and type checkers. The library checks the values."""

import numbers
import os
from collections.abc import Mapping
from typing import Literal, TypedDict


class LiveSettings(TypedDict, total=False):
    """Those that may change while sound runs."""

    on_error: Literal["fail", "silence"]
    voice: str
    target_pitch: float
    source_pitch: float
    formants: Literal["preserve", "standardize"]


class Settings(LiveSettings, total=False):
    """The GStreamer elements' properties, with underscores."""

    method: Literal["vae", "gan", "pitch"]
    channel_mode: Literal["mix", "separate"]
    engine: Literal["phase-vocoder", "overlap-add"]
    voice_key: str
    voice_key_file: str | os.PathLike[str]
    prosody: Literal["replace", "keep", "auto"]
    vocoder: Literal["source-filter", "griffin-lim"]
    batch: int
    batch_wait: int
    model: str | os.PathLike[str]
    backend: Literal["auto", "onnxruntime", "builtin"]
    onnxruntime_path: str | os.PathLike[str]
    attribute: Literal["speaker", "gender", "accent"]


def as_text(settings: Mapping[str, object]) -> list[tuple[str, str]]:
    """`str` would turn a key that is missing into the key "None", so other types are refused."""
    pairs = []
    for name, value in settings.items():
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
            raise TypeError(f"{name} takes text, a number or a path, not {type(value).__name__}")
        pairs.append((name.replace("_", "-"), str(value)))
    return pairs
