"""The C library's README as written: from C, in FFmpeg and in PipeWire."""

import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from browsers import example
from speech_eval.audio import RATE, to_pcm16

import sound_server
from listening import MAN, assert_said_again, delay_and_match, read
from programs import ROOT, run, running, wait_until

COMPILE, FFMPEG, PIPEWIRE = re.findall(
    r"```sh\n(.*?)```", (ROOT / "bindings/c/README.md").read_text(), re.DOTALL
)


def test_the_example_runs_without_gstreamer(library, speech, tmp_path):
    variables = os.environ | library
    (tmp_path / "filter.c").write_text(example("c", "c"))
    run("bash", "-c", COMPILE, cwd=tmp_path, env=variables)
    said = to_pcm16(speech).tobytes()
    heard = subprocess.check_output(tmp_path / "filter", input=said, env=variables)
    assert_said_again(speech, np.frombuffer(heard, "i2").astype("f") / 32768)
    linked = run("ldd", tmp_path / "filter", env=variables)
    assert "libspeechprivacy.so.0 => " in linked and "libgst" not in linked


def test_misuse_gives_an_error_and_silence(library, c_program):
    run(c_program("misuse"), env=os.environ | library)


def test_ladspas_own_tool_reads_the_descriptors(library):
    described = run("analyseplugin", "speechprivacy.so", env=os.environ | library)
    assert described.count('"latency" output, control') == 3
    assert described.count('"voice" input, control, 0 to 5, default 0, integer') == 2
    assert re.search(r'Label: "pitchstandardize".*"target-pitch" input', described, re.DOTALL)


def test_ffmpeg_gives_another_voice_in_step_and_drops_the_tags(library, speech, tmp_path):
    run("ffmpeg", "-i", MAN, "-ac", 2, "-metadata", "artist=Whistleblower", tmp_path / "in.wav")
    run("bash", "-c", FFMPEG, cwd=tmp_path, env=os.environ | library)
    heard = read(tmp_path / "out.wav")
    assert_said_again(speech, heard)
    assert len(heard) == len(speech) and abs(delay_and_match(speech, heard)[0]) < 20
    tagged = [b"Whistleblower" in (tmp_path / name).read_bytes() for name in ("in.wav", "out.wav")]
    assert tagged == [True, False]


def _filter_chain(library, **variables):
    script = PIPEWIRE.replace("/usr", str(Path(library["LD_LIBRARY_PATH"]).parent))
    variables |= sound_server.environment() | {"LADSPA_PATH": library["LADSPA_PATH"]}
    return running("bash", "-c", script, env=variables, stderr=subprocess.PIPE)


def _heard_from_the_source(speech, folder):
    with sound_server.Recorder(folder / "heard.raw", "speech_privacy_source", 1) as recorder:
        sound_server.speak(np.pad(speech, RATE))
        time.sleep(0.5)
    return recorder.tracks[0]


@pytest.mark.parametrize("each_server", ["pipewire"], indirect=True)
def test_pipewire_offers_a_microphone_in_another_voice(each_server, library, speech, tmp_path):
    with _filter_chain(library):
        wait_until(lambda: "speech_privacy_source" in sound_server.names("sources"))
        assert_said_again(speech, _heard_from_the_source(speech, tmp_path))


@pytest.mark.parametrize("each_server", ["pipewire"], indirect=True)
def test_pipewire_is_silent_after_a_failure(each_server, library, packs, speech, tmp_path):
    with _filter_chain(library, SPEECH_PRIVACY_SETTINGS=f"model={packs}/failing") as chain:
        wait_until(lambda: "speech_privacy_source" in sound_server.names("sources"))
        heard = _heard_from_the_source(speech[: 3 * RATE], tmp_path)
        assert any("silent from here on" in line for line in chain.stderr)
    assert len(heard) > 4 * RATE and not heard[2 * RATE :].any()
