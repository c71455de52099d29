"""Sends samples through GStreamer elements with gst-launch-1.0."""

from collections.abc import Mapping, Sequence

import numpy as np

from . import programs


def raw_caps(rate: int) -> str:
    return f"audio/x-raw,format=F32LE,layout=interleaved,channels=1,rate={rate}"


def filter_command(elements: Sequence[str], rate: int) -> list[str]:
    """A pipeline from standard input to standard output, in mono 32-bit floats."""
    parse = ["rawaudioparse", "pcm-format=f32le", "num-channels=1", f"sample-rate={rate}"]
    source = ["gst-launch-1.0", "-q", "--no-fault", "fdsrc", "!", *parse]
    return [*source, "!", *elements, "!", raw_caps(rate), "!", "fdsink", "sync=false"]


def filter_samples(
    elements: Sequence[str],
    samples: np.ndarray,
    rate: int,
    variables: Mapping[str, str] | None = None,
) -> np.ndarray:
    done = programs.run(filter_command(elements, rate), samples.astype("<f4").tobytes(), variables)
    return np.frombuffer(done.stdout, "<f4")
