"""A real sound server of the test's own, whose only device is a null one.

That device is a stereo tape. Its left channel is the speaker's mouth, and so the default
microphone. Its right channel is the default loudspeaker. One recording then holds both in step.
"""

import contextlib
import re
import shutil
import subprocess
import time

import numpy as np
from speech_eval.audio import RATE

from programs import run, running, wait_until

PROGRAMS = {"pulseaudio": "pulseaudio", "pipewire": "wireplumber"}
INSTALLED = [kind for kind, program in PROGRAMS.items() if shutil.which(program)]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--latency-msec=100"]


def _side(name):
    return f"channels=1 master_channel_map=front-{name} channel_map=mono remix=no"


def _answers():
    return subprocess.run(["pactl", "info"], **QUIET).returncode == 0


def _leave_devices_alone(settings):
    """Overrides WirePlumber 0.4's lists of parts, so that it takes no card from the desktop."""
    main = 'load_module("metadata") device_defaults.enable()'
    for name, parts in (("main", main), ("bluetooth", "components = {}")):
        (settings / f"{name}.lua.d").mkdir(parents=True)
        (settings / f"{name}.lua.d/90-enable-all.lua").write_text(parts)


def names(kind):
    # PipeWire's own modules have arguments that take several lines.
    return re.findall(r"^\d+\t([^\t]*)", run("pactl", "list", "short", kind), re.MULTILINE)


@contextlib.contextmanager
def serving(kind, folder):
    """The environment must already point into `folder`."""
    with contextlib.ExitStack() as stack:
        if kind == "pulseaudio":
            options = ["-n", "--exit-idle-time=-1", "-L", "module-native-protocol-unix"]
            stack.enter_context(running("pulseaudio", *options, **QUIET))
        else:
            stack.enter_context(running("pipewire", **QUIET))
            wait_until((folder / "pipewire-0").exists)
            _leave_devices_alone(folder / "wireplumber")
            stack.enter_context(running("wireplumber", **QUIET))
            wait_until(lambda: '"default"' in run("pw-cli", "ls", "Metadata"))
            stack.enter_context(running("pipewire", "-c", "pipewire-pulse.conf", **QUIET))
        wait_until(_answers)
        for module in (
            "null-sink sink_name=tape channels=2 rate=48000 norewinds=1",
            f"remap-sink sink_name=mouth master=tape {_side('left')}",
            f"remap-sink sink_name=ear master=tape {_side('right')}",
            f"remap-source source_name=microphone master=tape.monitor {_side('left')}",
        ):
            run("pactl", "load-module", *f"module-{module}".split())
        run("pactl", "set-default-sink", "ear")
        run("pactl", "set-default-source", "microphone")
        yield


def streams(kind):
    return len(names(kind))


def speak(samples):
    command = ["pacat", "--device=mouth", "--channels=1", *RAW]
    subprocess.run(command, input=samples.astype("<f4").tobytes(), check=True)


class Recorder:
    """Records from a source until it is left."""

    def __init__(self, path, source="tape.monitor", channels=2):
        self.path, self.channels = path, channels
        self.words = ["parec", f"--device={source}", f"--channels={channels}", *RAW]

    def __enter__(self):
        with self.path.open("wb") as file:
            self.process = subprocess.Popen(self.words, stdout=file)
        wait_until(lambda: self.path.stat().st_size)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        samples = np.fromfile(self.path, "<f4")
        self.tracks = samples[: len(samples) // 2 * 2].reshape(-1, self.channels).T.copy()


def converse(samples, folder, seconds_after=1):
    """Speaks into the microphone, and gives what was said and what the loudspeaker played."""
    with Recorder(folder / "tape.raw") as tape:
        speak(samples)
        time.sleep(seconds_after)
    return tape.tracks
