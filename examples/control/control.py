#!/usr/bin/python3
"""Anonymizes a file as it plays, changes the voice half-way, and prints the bus's messages.

Usage: control.py IN OUT.wav
"""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

PIPELINE = """
    filesrc name=in ! decodebin ! audioconvert ! vaeanonymize name=anonymizer voice=deep
    ! clocksync ! audioconvert ! wavenc ! filesink name=out
"""


def play(pipeline: Gst.Pipeline) -> None:
    anonymizer, bus = pipeline.get_by_name("anonymizer"), pipeline.get_bus()
    pipeline.set_state(Gst.State.PLAYING)
    while True:
        message = bus.timed_pop(50 * Gst.MSECOND)
        if not message:
            _, position = anonymizer.query_position(Gst.Format.TIME)
            is_known, duration = anonymizer.query_duration(Gst.Format.TIME)
            if is_known and position > duration / 2:
                anonymizer.props.voice = "bright"
        elif message.has_name("speech-privacy-settings"):
            print(message.get_structure().to_string())
        elif message.type == Gst.MessageType.WARNING:
            print(message.parse_warning()[0].message, file=sys.stderr)
        elif message.type == Gst.MessageType.ERROR:
            sys.exit(message.parse_error()[0].message)
        elif message.type == Gst.MessageType.EOS:
            print(anonymizer.props.stats.to_string())
            return


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    # Set as properties, the names of files are never read as a pipeline.
    pipeline.get_by_name("in").props.location = sys.argv[1]
    pipeline.get_by_name("out").props.location = sys.argv[2]
    try:
        play(pipeline)
    finally:
        pipeline.set_state(Gst.State.NULL)
