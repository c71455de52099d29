"""DistillMOS: a network's estimate of the score that listeners would give."""

import contextlib
import io
from collections.abc import Sequence
from functools import cache

import torch

from ..audio import Sound
from ..cache import remember_each


@cache
def _network() -> torch.nn.Module:
    import distillmos

    with contextlib.redirect_stdout(io.StringIO()):
        return distillmos.ConvTransformerSQAModel().eval()


@torch.inference_mode()
def _predict(sound: Sound) -> float:
    return _network()(torch.from_numpy(sound.samples())[None]).item()


def predicted_mos(sounds: Sequence[Sound]) -> list[float]:
    return remember_each("DistillMOS", ("distillmos", 1), sounds, _predict)
