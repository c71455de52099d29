"""The call recorder, fed by two telephones."""

import subprocess
import time

import numpy as np
import pytest
import soundfile
from numpy.linalg import norm
from scipy import signal
from speech_eval.audio import RATE, resample

from listening import MAN, assert_said_again, read
from programs import (
    AUDIO_ELEMENTS,
    EXAMPLES,
    free_udp_port,
    interrupt,
    launch_words,
    run,
    running,
)

AGENT = MAN.with_name("sense_and_sensibility_01_austen_64kb-0920.wav")


def _telephone(clip, port):
    coding = "wavparse ! audioresample ! mulawenc ! rtppcmupay max-ptime=20000000"
    line = f"filesrc location={clip} ! {coding} ! udpsink host=127.0.0.1 port={port}"
    return subprocess.Popen(["gst-launch-1.0", "-q", *line.split()])


def _record(path, *options, clips=(MAN, AGENT)):
    ports = free_udp_port(), free_udp_port()
    command = EXAMPLES / "call-recorder/record", *options, path, *ports
    with running(*command, stdout=subprocess.PIPE) as recorder:
        # The ports are open before the models are loaded.
        assert any("PLAYING" in str(line) for line in recorder.stdout)
        time.sleep(1)
        telephones = [_telephone(*leg) for leg in zip(clips, ports, strict=True)]
        assert [telephone.wait() for telephone in telephones] == [0, 0]
        time.sleep(0.5)
        assert interrupt(recorder) == 0
    samples, rate = soundfile.read(path, dtype="float32")
    assert rate == 8000
    return [resample(channel.copy(), rate, RATE) for channel in samples.T]


def test_each_leg_gets_a_channel_and_a_voice_of_its_own(speech, tmp_path):
    left, right = _record(tmp_path / "a call's name.wav", "--keep-words")
    assert_said_again(speech, left, "bright")
    assert_said_again(read(AGENT), right, "deep")


def test_only_the_agent_can_be_kept(speech, tmp_path):
    left, right = _record(tmp_path / "call.wav", "--keep-agent", "--keep-words")
    assert_said_again(speech, left, "bright")
    narrow = resample(resample(read(AGENT), RATE, 8000), 8000, RATE)
    assert signal.correlate(right, narrow).max() > 0.9 * norm(right) * norm(narrow)


def test_a_number_is_muted_even_in_a_kept_voice(tmp_path):
    digits = np.fromfile(MAN.parents[1] / "numbers.raw", "<i2") / 32768
    parts = digits, read(AGENT)[: 3 * RATE]
    soundfile.write(tmp_path / "agent.wav", np.concatenate(parts), RATE)
    _, right = _record(tmp_path / "call.wav", "--keep-agent", clips=(MAN, tmp_path / "agent.wav"))
    number, words = (signal.correlate(right, part).max() / norm(part) ** 2 for part in parts)
    assert number < 0.2 and words > 0.6


def _keys_heard(samples):
    """The row and column of each 0.2 s in which two tones hold most of the power."""
    tones, keys = np.array([697, 770, 852, 941, 1209, 1336, 1477]), []
    for piece in samples.reshape(-1, 1600)[:, 80:720]:
        hertz, power = signal.periodogram(piece, 8000, "hann", 8000)
        near = np.array([power[abs(hertz - tone) < 30].sum() for tone in tones])
        row, column = near[:4].argmax(), near[4:].argmax()
        is_key = min(near[row], near[4 + column]) > 0.15 * power.sum() + 1e-6
        keys.append((row, column) if is_key else None)
    return keys


@pytest.mark.parametrize("element", AUDIO_ELEMENTS)
def test_keypresses_in_the_sound_do_not_survive(element, tmp_path):
    keys = [(row, column) for row in range(4) for column in range(3)]
    turns = 2 * np.pi * np.arange(800) / 8000
    pairs = [([697, 770, 852, 941][row], [1209, 1336, 1477][column]) for row, column in keys]
    dialled = np.concatenate(
        [
            np.pad(0.2 * (np.sin(low * turns) + np.sin(high * turns)), (0, 800))
            for low, high in pairs
        ]
    )
    soundfile.write(tmp_path / "in.wav", dialled, 8000)
    run("gst-launch-1.0", *launch_words(element, "in.wav", "out.wav"), cwd=tmp_path)
    assert _keys_heard(dialled) == keys
    heard = _keys_heard(soundfile.read(tmp_path / "out.wav")[0])
    assert not any(ours == theirs for ours, theirs in zip(heard, keys, strict=True))
