"""`speech-privacy mic` and `doctor`."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import time

import numpy as np
from speech_eval.audio import RATE

from listening import assert_said_again, delay_and_match
from programs import PATIENCE_SECONDS, interrupt, run, running, wait_until
from sound_server import Recorder, converse, names, speak, streams

NAME = "speech_privacy"


def _is_fed():
    sinks = [row.split("\t") for row in run("pactl", "list", "short", "sinks").splitlines()]
    return any(row[0] in names("sink-inputs") for row in sinks if row[1] == f"{NAME}_feed")


@contextlib.contextmanager
def _microphone(*options, stderr=subprocess.PIPE):
    with running("speech-privacy", "mic", *options, stderr=stderr) as process:
        wait_until(_is_fed)
        yield process


def _refusal(*options):
    done = subprocess.run(["speech-privacy", "mic", *options], capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


def _call(folder):
    return Recorder(folder / "call.raw", NAME, channels=1)


def test_a_call_hears_the_pseudo_voice_and_nothing_is_left(each_server, speech, tmp_path):
    before = names("modules")
    with _microphone("--set", "voice=bright") as microphone:
        assert "already running" in _refusal()
        # Users will do this, and it must not make the microphone listen to itself.
        run("pactl", "set-default-source", NAME)
        time.sleep(2)
        with _call(tmp_path) as call:
            speak(np.pad(speech, (0, RATE)))
        assert interrupt(microphone) == 0
    assert_said_again(speech, call.tracks[0], "bright")
    assert names("modules") == before


def test_a_call_gets_silence_after_a_kill_or_an_exit(each_server, speech, tmp_path):
    with _microphone() as first, _call(tmp_path) as call:
        first.kill()
        wait_until(lambda: not _is_fed())
        speak(speech[: 2 * RATE])
        with _microphone() as second:
            time.sleep(0.5)
            assert interrupt(second) == 0 and "It stays, silent" in second.stderr.read()
        assert "would get your real voice" in _refusal("--remove")
        speak(speech[: 2 * RATE])
    assert len(call.tracks[0]) > 3 * RATE and np.abs(call.tracks[0]).max() < 0.01
    assert names("sources").count(NAME) == 1
    run("speech-privacy", "mic", "--remove")
    assert not any(NAME in name for name in names("sources"))


def test_it_stops_when_its_microphone_is_unplugged(each_server):
    with _microphone() as microphone:
        modules = run("pactl", "list", "short", "modules").splitlines()
        (real,) = (row.split()[0] for row in modules if "source_name=microphone" in row)
        run("pactl", "unload-module", real)
        assert microphone.wait(PATIENCE_SECONDS) == 1


def test_the_meter_follows_the_speech(server, speech):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    with _microphone(stderr=terminal):
        time.sleep(1)
        quiet = os.read(screen, 1 << 16).decode(errors="replace")
        speak(speech[: 2 * RATE])
        loud = os.read(screen, 1 << 16).decode(errors="replace")
    assert "silent" in quiet and max(map(int, re.findall(r"(-\d+) dB", loud))) > -25


def test_a_preview_is_played_once_the_speaking_is_over(server, speech, tmp_path):
    listeners = streams("source-outputs")
    with running("speech-privacy", "mic", "--preview") as preview:
        wait_until(lambda: streams("source-outputs") > listeners)
        said, heard = converse(speech[: 4 * RATE], tmp_path, seconds_after=6)
        assert NAME not in names("sources") and preview.wait(PATIENCE_SECONDS) == 0
    assert_said_again(said, heard)
    assert delay_and_match(said, heard)[0] >= 5000


def test_bad_requests_are_named_and_make_no_device(server):
    assert "one of tape.monitor" in _refusal("--source", "nothing")
    assert "nobody" in _refusal("--set", "voice=nobody")
    assert "no call can bear" in _refusal("--set", "model=studio")
    assert NAME not in names("sources")


def test_a_missing_sound_server_is_named():
    assert "PulseAudio or PipeWire cannot be used" in _refusal()


def test_the_doctor_finds_what_is_there(server):
    report = run("speech-privacy", "doctor")
    assert re.search(r"^ok +plugin .*libgstspeechprivacy\.so$", report, re.MULTILINE)
    assert "would listen to microphone" in report
    assert len(re.findall(r"ize takes \d+\.\d% of a core", report)) == 3


def test_the_doctor_says_how_to_mend_what_is_not(tmp_path):
    bare = {"GST_PLUGIN_PATH": "", "GST_PLUGIN_SYSTEM_PATH": "", "ORT_DYLIB_PATH": "/absent.so"}
    bare |= {"GST_REGISTRY": str(tmp_path / "registry"), "SPEECH_PRIVACY_MODELS": str(tmp_path)}
    report = run("speech-privacy", "doctor", env=os.environ | bare)
    for remedy in ("GST_PLUGIN_PATH", "gstreamer1.0-libav", "models get studio", "pipewire-pulse"):
        assert remedy in report
    assert "passed over /absent.so" in report
