"""Anonymizes a caller before a Pipecat agent's recognizer, recorder or model hears them.

    TransportParams(audio_in_enabled=True, audio_in_filter=AnonymizingFilter(voice="warm"))

Pipecat runs ONNX Runtime, which sends telemetry unless ORT_DISABLE_TELEMETRY=1 is set.
"""

import asyncio
from typing import Unpack

import numpy as np
from loguru import logger
from pipecat.audio.filters.base_audio_filter import BaseAudioFilter
from pipecat.frames.frames import FilterControlFrame, FilterEnableFrame, FilterUpdateSettingsFrame
from speech_privacy import Anonymizer, AnonymizerError, Settings


class AnonymizingFilter(BaseAudioFilter):
    """`channels` is the transport's `audio_in_channels`, which Pipecat does not tell a filter.

    It gives silence unless it is running. Other filters pass their input then, and this one never.
    """

    def __init__(self, channels: int = 1, **settings: Unpack[Settings]) -> None:
        self._channels, self._settings = channels, settings
        self._anonymizer: Anonymizer | None = None
        self._is_enabled = True
        self._ready = bytearray()

    async def start(self, sample_rate: int) -> None:
        self._anonymizer = await asyncio.to_thread(
            Anonymizer, sample_rate, self._channels, **self._settings
        )
        self._start_over()

    async def stop(self) -> None:
        self._anonymizer = None

    async def process_frame(self, frame: FilterControlFrame) -> None:
        if isinstance(frame, FilterEnableFrame) and frame.enable != self._is_enabled:
            self._is_enabled = frame.enable
            self._start_over()
        elif isinstance(frame, FilterUpdateSettingsFrame) and self._anonymizer:
            self._anonymizer.set(**frame.settings)

    async def filter(self, audio: bytes) -> bytes:
        if self._anonymizer and self._is_enabled:
            try:
                frames = np.frombuffer(audio, np.int16).reshape(-1, self._channels)
                # A step takes about a millisecond, which is not worth a thread.
                self._ready += self._anonymizer.process(frames).tobytes()
            except (AnonymizerError, ValueError) as error:
                logger.error(f"The caller is muted from here on: {error}")
                self._anonymizer = None
            else:
                output, self._ready = self._ready[: len(audio)], self._ready[len(audio) :]
                return bytes(output)
        return bytes(len(audio))

    def _start_over(self) -> None:
        """With the delay's worth of silence first, every frame keeps its length."""
        if self._anonymizer:
            self._anonymizer.reset()
            self._ready = bytearray(2 * self._channels * self._anonymizer.delay)
