"""Sends standard input through a Pipecat transport that has the example's filter.

Usage: pipecat_agent.py RATE CHANNELS SETTINGS_AS_JSON [disable | VOICE]
"""

import asyncio
import json
import sys

from pipecat.frames.frames import (
    EndFrame,
    FilterEnableFrame,
    FilterUpdateSettingsFrame,
    InputAudioRawFrame,
)
from pipecat.tests.utils import run_test
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat_filter import AnonymizingFilter

RATE, CHANNELS, SETTINGS = map(json.loads, sys.argv[1:4])


class Caller(BaseInputTransport):
    """It speaks last, after any control frames."""

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def process_frame(self, frame, direction):
        if isinstance(frame, EndFrame):
            sound, size = sys.stdin.buffer.read(), RATE // 50 * CHANNELS * 2
            for start in range(0, len(sound), size):
                piece = InputAudioRawFrame(sound[start : start + size], RATE, CHANNELS)
                await self.push_audio_frame(piece)
            await self._audio_in_queue.join()
        await super().process_frame(frame, direction)


async def main():
    params = TransportParams(
        audio_in_enabled=True,
        audio_in_sample_rate=RATE,
        audio_in_channels=CHANNELS,
        audio_in_filter=AnonymizingFilter(CHANNELS, **SETTINGS),
    )
    controls = [
        FilterEnableFrame(False)
        if word == "disable"
        else FilterUpdateSettingsFrame({"voice": word})
        for word in sys.argv[4:]
    ]
    down, _ = await run_test(Caller(params), frames_to_send=controls, start_timeout=60)
    sys.stdout.buffer.write(b"".join(f.audio for f in down if isinstance(f, InputAudioRawFrame)))


asyncio.run(main())
