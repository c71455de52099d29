#!/usr/bin/python3
"""Sends the microphone, anonymized, to a browser on this machine. Usage: serve.py [PORT]"""

import re
import secrets
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import gi

gi.require_versions({"Gst": "1.0", "GstSdp": "1.0", "GstWebRTC": "1.0"})
from gi.repository import Gst, GstSdp, GstWebRTC  # noqa: E402

ADDRESS = "127.0.0.1"
# Any page in the browser could post to this port, and would then hear the microphone.
SECRET_PATH = f"/{secrets.token_urlsafe()}/"
# The queue leaks, or all that is said while connecting would delay the call.
PIPELINE = """
    pulsesrc latency-time=10000 ! audio/x-raw,rate=48000,channels=1
    ! vaeanonymize on-error=silence ! opusenc audio-type=voice ! rtpopuspay
    ! application/x-rtp,media=audio,encoding-name=OPUS,clock-rate=48000,payload={payload}
    ! queue leaky=downstream max-size-buffers=3 ! webrtcbin name=call bundle-policy=max-bundle
"""


def ask(call: Any, signal: str, *arguments: Any) -> Any:
    promise = Gst.Promise.new()
    call.emit(signal, *arguments, promise)
    promise.wait()
    reply = promise.get_reply()
    return reply and reply.copy()


def answer(call: Any, offer: str) -> str:
    """All candidates go into the answer, so one request is all the signalling."""
    _, message = GstSdp.SDPMessage.new_from_text(offer)
    description = GstWebRTC.WebRTCSessionDescription.new(GstWebRTC.WebRTCSDPType.OFFER, message)
    ask(call, "set-remote-description", description)
    reply = ask(call, "create-answer", None)
    ask(call, "set-local-description", reply.get_value("answer"))
    while call.props.ice_gathering_state != GstWebRTC.WebRTCICEGatheringState.COMPLETE:
        time.sleep(0.02)
    local = call.props.local_description
    return str(local.sdp.as_text())


class Handler(BaseHTTPRequestHandler):
    pipeline: Any = None
    # Python would otherwise drop a reference to the agent that webrtcbin still needs.
    ice: Any = None

    def reply(self, kind: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        if self.path != SECRET_PATH:
            return self.send_error(404)
        self.reply("text/html", Path(__file__).with_name("page.html").read_bytes())

    def do_POST(self) -> None:
        if self.path != SECRET_PATH + "call":
            return self.send_error(404)
        offer = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if not (opus := re.search(r"rtpmap:(\d+) opus/", offer)):
            return self.send_error(400, "The offer has no Opus")
        if Handler.pipeline:
            Handler.pipeline.set_state(Gst.State.NULL)
        Handler.pipeline = Gst.parse_launch(PIPELINE.format(payload=opus[1]))
        call = Handler.pipeline.get_by_name("call")
        Handler.ice = call.props.ice_agent
        Handler.ice.emit("add-local-ip-address", ADDRESS)
        Handler.ice.props.agent.props.upnp = False
        if Handler.pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE:
            return self.send_error(500, "The microphone or the anonymizer did not start")
        self.reply("application/sdp", answer(call, offer).encode())


if __name__ == "__main__":
    Gst.init(None)
    server = HTTPServer((ADDRESS, int(sys.argv[1]) if sys.argv[1:] else 0), Handler)
    print(f"http://{ADDRESS}:{server.server_port}{SECRET_PATH}", flush=True)
    server.serve_forever()
