"""DistillMOS and DNSMOS: networks' estimates of the score that listeners would give."""

import contextlib
import io
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from ..audio import RATE, Sound
from ..cache import remember_each

DNSMOS_WINDOW = round(9.01 * RATE)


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


def _dnsmos(sound: Sound) -> np.ndarray:
    from speechmos import dnsmos

    # Left to itself, it doubles a short clip and scores every second of the result.
    samples = np.resize(sound.samples(), max(DNSMOS_WINDOW, len(sound.samples())))
    scores = dnsmos.run(samples.clip(-1, 1), RATE)
    return np.array([scores["p808_mos"], scores["ovrl_mos"]])


def second_opinions(sounds: Sequence[Sound]) -> np.ndarray:
    """DNSMOS's P.808 score and its overall P.835 score, for each sound."""
    return np.stack(remember_each("DNSMOS", ("dnsmos", 1), sounds, _dnsmos))
