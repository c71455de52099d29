"""The examples that take a live microphone."""

import os
import shutil
import subprocess
import time

import numpy as np
from speech_eval.audio import RATE

from listening import SAME_SPEAKER, assert_said_again, delay_and_match, likeness, semitones_from
from programs import EXAMPLES, free_udp_port, interrupt, running, wait_for_udp_port, wait_until
from sound_server import QUIET, converse, speak, streams


def test_an_rtp_call_keeps_its_voice_across_loss_and_pauses(server, speech, tmp_path):
    port, listeners = free_udp_port(), streams("source-outputs")
    with running(EXAMPLES / "rtp-call/receive", "127.0.0.1", port):
        wait_for_udp_port(port)
        with running(EXAMPLES / "rtp-call/send", "127.0.0.1", port, 0.05):
            wait_until(lambda: streams("source-outputs") > listeners)
            time.sleep(1)
            # The pause is long enough for DTX to stop the packets.
            said, heard = converse(np.concatenate([speech, np.zeros(2 * RATE), speech]), tmp_path)
    halves = list(zip(np.array_split(said, 2), np.array_split(heard, 2), strict=True))
    for half in halves:
        assert_said_again(*half)
    assert likeness(halves[0][1], halves[1][1]) > 0.9
    print("Mouth to ear, ms:", *(delay_and_match(*half)[0] for half in halves))


def test_a_browser_hears_the_pseudo_voice(server, speech, tmp_path):
    options = [
        *("--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={tmp_path}/profile"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
        "--allow-loopback-in-peer-connection",
        "--autoplay-policy=no-user-gesture-required",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    players = streams("sink-inputs")
    with (
        running(EXAMPLES / "webrtc/serve.py", stdout=subprocess.PIPE) as sender,
        running(shutil.which("chromium"), *options, sender.stdout.readline().strip(), **QUIET),
    ):
        wait_until(lambda: streams("sink-inputs") > players)
        time.sleep(2)
        said, heard = converse(speech, tmp_path)
    assert_said_again(said, heard)
    print("Mouth to ear, ms:", delay_and_match(said, heard)[0])


def _dictate(speech, *recognizer):
    listeners = streams("source-outputs")
    with running(EXAMPLES / "dictation/dictate", *recognizer, stdout=subprocess.PIPE) as dictation:
        wait_until(lambda: streams("source-outputs") > listeners)
        speak(np.pad(speech, RATE // 2))
        interrupt(dictation)
        return dictation.stdout.read()


def test_an_unchanged_recognizer_gets_the_words_and_not_the_voice(server, speech, tmp_path):
    spoken = "had then leisure to consider how much there might be in his power to do for them"
    assert len(set(_dictate(speech).split()) & set(spoken.split())) >= 7
    _dictate(speech, "dd", "status=none", f"of={tmp_path}/sent")
    sent = np.fromfile(tmp_path / "sent", "<i2").astype("f") / 32768
    assert semitones_from("neutral", sent) < 2.5 and likeness(speech, sent) < SAME_SPEAKER
