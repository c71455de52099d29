"""`speech-privacy mic` and `doctor`."""

import concurrent.futures
import contextlib
import os
import pty
import re
import signal
import subprocess
import termios
import time

import numpy as np
import pytest
from speech_eval.audio import RATE

from listening import assert_said_again, delay_and_match
from programs import PATIENCE_SECONDS, interrupt, run, running, wait_until
from sound_server import Recorder, converse, names, speak, streams

NAME = "speech_privacy"
PINNED = f"{NAME}_pinned"


def _is_fed():
    return any(row[0] in names("sink-inputs") for row in _rows("sinks") if row[1] == f"{NAME}_feed")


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


def _rows(kind):
    return [row.split("\t") for row in run("pactl", "list", "short", kind).splitlines()]


def _call_stream():
    """The index of the one `parec` that runs, and the name of its source."""
    (details,) = (
        one for one in run("pactl", "list", "source-outputs").split("Output #") if '"parec"' in one
    )
    source = re.search(r"Source: (\d+)", details)[1]
    return details.split()[0], {row[0]: row[1] for row in _rows("sources")}.get(source)


def _set_default(source):
    run("pactl", "set-default-source", source)
    wait_until(lambda: run("pactl", "get-default-source").strip() == source)


def _assert_deaf_to_the_real_microphone(call, change):
    """A steady tone at 5 kHz is in no pseudo-voice, so even a millisecond of it shows."""
    tone = 0.5 * np.sin(2 * np.pi * 5000 / RATE * np.arange(4 * RATE))
    with concurrent.futures.ThreadPoolExecutor() as threads:
        speaking = threads.submit(speak, tone)
        time.sleep(1)
        change()
        speaking.result()
    heard = np.fromfile(call.path, "<f4")
    assert len(heard) > 2 * RATE
    assert np.abs(np.convolve(heard, tone[:16] / 4)).max() < 0.1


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
            status, said = interrupt(second), second.stderr.read()
            assert status == 0 and "It stays, silent" in said, said
        assert "would get your real voice" in _refusal("--remove")
        speak(speech[: 2 * RATE])
    assert len(call.tracks[0]) > 3 * RATE and np.abs(call.tracks[0]).max() < 0.01
    assert names("sources").count(NAME) == 1
    run("speech-privacy", "mic", "--remove")
    assert not any(NAME in name for name in names("sources"))


def test_ctrl_c_at_any_moment_of_its_exit_leaves_nothing(server):
    before = names("modules")
    with _microphone() as microphone:
        while microphone.poll() is None:
            os.killpg(microphone.pid, signal.SIGINT)
            time.sleep(0.0002)
        assert microphone.returncode == 0, microphone.stderr.read()
    assert names("modules") == before


@pytest.mark.parametrize(("default", "asked"), [(NAME, None), (NAME, NAME), (PINNED, None)])
def test_a_call_stays_when_the_default_changes(each_server, tmp_path, default, asked):
    with _microphone():
        _set_default(default)
        with Recorder(tmp_path / "call.raw", asked, channels=1) as call:
            wait_until(lambda: _call_stream()[1] not in (None, default))
            _assert_deaf_to_the_real_microphone(call, lambda: _set_default("microphone"))


def test_a_call_stays_when_the_default_changes_after_a_kill(each_server, tmp_path):
    def change():
        for source in (NAME, "microphone", PINNED, "microphone"):
            _set_default(source)

    with _microphone() as microphone, _call(tmp_path) as call:
        wait_until(lambda: _call_stream()[1] == PINNED)
        microphone.kill()
        _assert_deaf_to_the_real_microphone(call, change)


def test_what_is_moved_to_the_real_microphone_is_put_back(each_server, tmp_path):
    log = tmp_path / "log"

    def move_until_reported(index):
        # On a busy machine, PipeWire loses over half of the moves that it has agreed to.
        earlier = len(log.read_text())
        for _ in range(25):
            run("pactl", "move-source-output", index, "microphone")
            time.sleep(1)
            if "It is back" in log.read_text()[earlier:]:
                return
        pytest.fail(f"nothing was said of stream {index}")

    with log.open("w") as stderr, _microphone(stderr=stderr), _call(tmp_path):
        wait_until(lambda: _call_stream()[1] == PINNED)
        ours = [row[0] for row in _rows("sources") if row[1].startswith(NAME)]
        moved = [row[:2] for row in _rows("source-outputs") if row[1] in ours]
        assert len(moved) == 3
        for stream in moved:
            move_until_reported(stream[0])
            wait_until(lambda stream=stream: stream in [row[:2] for row in _rows("source-outputs")])


def test_a_recorder_of_the_real_microphone_is_left_alone(each_server, tmp_path):
    with _microphone(), Recorder(tmp_path / "other.raw", "microphone", channels=1) as other:
        with pytest.raises(AssertionError):
            _assert_deaf_to_the_real_microphone(other, lambda: None)
        assert _call_stream()[1] == "microphone"


def test_muting_the_virtual_microphone_mutes_a_pinned_call(each_server, speech, tmp_path):
    with _microphone():
        run("pactl", "set-source-mute", NAME, "1")
        with _call(tmp_path) as call:
            wait_until(lambda: _call_stream()[1] == PINNED)
            speak(speech[: 2 * RATE])
    assert len(call.tracks[0]) > RATE and not call.tracks[0].any()


def test_it_restarts_on_the_same_microphone_when_the_virtual_one_is_the_default(each_server):
    run("pactl", "load-module", "module-remap-source", "source_name=headset", "master=tape.monitor")
    with _microphone("--source", "headset") as first:
        _set_default(NAME)
        first.kill()
    wait_until(lambda: not _is_fed())
    with _microphone() as second:
        assert "It is headset through" in second.stderr.readline()


def test_only_pulseaudio_is_asked_for_no_rewinds(each_server):
    with _microphone():
        (feed,) = (row for row in _rows("modules") if f"sink_name={NAME}_feed" in "".join(row))
    assert ("norewinds" in feed[2]) == (each_server == "pulseaudio")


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
