"""Makes a speaker harder to recognize. It does not make anyone untraceable.

Samples are float32 or float64 with full scale at 1, or int16. Their shape is (frames,) or
(frames, channels). The work is done without the GIL.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._native import AnonymizerError, Stream
from ._settings import LiveSettings, Settings, as_text

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Anonymizer", "AnonymizerError", "LiveSettings", "Settings", "anonymize"]

_Sample = TypeVar("_Sample", np.float32, np.float64, np.int16)
_MOST_CHANNELS = 8
# Ctrl-C is heard between pieces.
_PIECE_FRAMES = 1 << 16


class Anonymizer:
    """One speaker's stream. Output frame n renders input frame n, up to `delay` frames later.

    A bad setting raises ValueError. A bad model raises AnonymizerError, and so does every call
    after a failure, unless `on_error="silence"` makes them give zeros.
    """

    def __init__(self, rate: int, channels: int = 1, **settings: Unpack[Settings]) -> None:
        if rate < 0 or channels < 0:
            raise ValueError(f"cannot take {channels} channels at {rate} Hz")
        self._stream = Stream(as_text(settings), rate, channels)
        self._channels = channels
        # What `drain` imitates.
        self._dtype: np.dtype[Any] = np.dtype(np.float32)
        self._shape: tuple[int, ...] = (-1,) if channels == 1 else (-1, channels)

    def process(self, samples: NDArray[_Sample]) -> NDArray[_Sample]:
        """Takes any number of frames, and gives those that are ready, in a new array."""
        if (channels := _channels_of(samples)) != self._channels:
            raise ValueError(f"the samples have {channels} channels, and not {self._channels}")
        self._dtype, self._shape = samples.dtype, (-1, *samples.shape[1:])
        return self._render(samples)

    def drain(self) -> NDArray[Any]:
        """Gives the frames that are still held, as at the end of a stream."""
        return self._render(None)

    def reset(self) -> None:
        """Wipes the frames that are held. What is known of the speaker stays."""
        self._stream.reset()

    def set(self, **settings: Unpack[LiveSettings]) -> None:
        """Changes live settings, such as the voice."""
        for name, value in as_text(settings):
            self._stream.set(name, value)

    @property
    def delay(self) -> int:
        """The most frames that are ever held."""
        return self._stream.delay()

    @property
    def failure(self) -> str | None:
        """The cause of the failure, if there has been one."""
        return self._stream.failure()

    def _render(self, samples: NDArray[Any] | None) -> NDArray[Any]:
        is_int16 = self._dtype.kind == "i"
        native = np.int16 if is_int16 else np.float32
        given = None if samples is None else samples.astype(native, copy=False).tobytes()
        rendered = np.frombuffer(self._stream.render(given, is_int16), native)
        return rendered.astype(self._dtype, copy=False).reshape(self._shape)


def anonymize(
    samples: NDArray[_Sample], rate: int, **settings: Unpack[Settings]
) -> NDArray[_Sample]:
    """Gives a whole recording in another voice, with the same shape and type."""
    anonymizer = Anonymizer(rate, _channels_of(samples), **settings)
    starts = range(0, max(len(samples), 1), _PIECE_FRAMES)
    pieces: list[NDArray[Any]] = [
        anonymizer.process(samples[start : start + _PIECE_FRAMES]) for start in starts
    ]
    return np.concatenate([*pieces, anonymizer.drain()])


def _channels_of(samples: object) -> int:
    if not isinstance(samples, np.ndarray):
        raise TypeError(f"the samples must be a NumPy array, not {type(samples).__name__}")
    if samples.dtype.name not in ("float32", "float64", "int16"):
        raise TypeError(f"the samples must be float32, float64 or int16, not {samples.dtype}")
    if samples.ndim == 1:
        return 1
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= _MOST_CHANNELS:
        raise ValueError(
            f"the shape must be (frames,) or (frames, channels), with 1 to {_MOST_CHANNELS}"
            f" channels, not {samples.shape}"
        )
    return int(samples.shape[1])
