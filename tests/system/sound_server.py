"""A real sound server of the test's own, whose only device is a null one.

That device is a stereo tape. Its left channel is the speaker's mouth, and so the default
microphone. Its right channel is the default loudspeaker. One recording then holds both in step.
"""

import contextlib
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from speech_eval.audio import RATE

from programs import PATIENCE_SECONDS, ROOT, run, running, wait_until

KINDS = ("pulseaudio", "pipewire")
# Where `check` has unpacked the servers that are not installed.
UNPACKED = Path(os.environ.get("SOUND_SERVERS", ROOT / "target/sound-servers")) / "usr"
# Each variable, with the folder that it names.
PLACES = {
    "SPA_PLUGIN_DIR": "lib/*/spa-0.2",
    "PIPEWIRE_MODULE_DIR": "lib/*/pipewire-0.3",
    "PIPEWIRE_CONFIG_DIR": "share/pipewire",
    "WIREPLUMBER_MODULE_DIR": "lib/*/wireplumber-0.*",
    "WIREPLUMBER_DATA_DIR": "share/wireplumber",
    "PULSE_DLPATH": "lib/pulse-*/modules",
}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--latency-msec=100"]


def _side(name):
    return f"channels=1 master_channel_map=front-{name} channel_map=mono remix=no"


def _answers():
    return subprocess.run(["pactl", "info"], **QUIET).returncode == 0


def environment():
    """Lets the servers find what was unpacked."""
    found = {name: str(path) for name, place in PLACES.items() for path in UNPACKED.glob(place)}
    places = ("lib/*-linux-*", "lib/*/pulseaudio", PLACES["PULSE_DLPATH"])
    libraries = [str(path) for place in places for path in UNPACKED.glob(place)]
    paths = {"PATH": f"{UNPACKED}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": ":".join(libraries)}
    return os.environ | found | paths


def _start_wireplumber(start, folder, variables):
    """Without the parts that would take a card from the desktop."""
    settings = folder / "wireplumber"
    shipped = variables.get("WIREPLUMBER_DATA_DIR", "/usr/share/wireplumber")
    shutil.copytree(shipped, settings)
    options = ["--profile=policy"]
    if (settings / "main.lua.d").exists():
        # Version 0.4 has lists of parts instead of profiles.
        options = []
        main = 'load_module("metadata") device_defaults.enable() stream_defaults.enable()'
        (settings / "main.lua.d/90-enable-all.lua").write_text(main)
        (settings / "bluetooth.lua.d/90-enable-all.lua").write_text("components = {}")
    start(
        "env",
        "-u",
        "PIPEWIRE_CONFIG_DIR",
        f"WIREPLUMBER_CONFIG_DIR={settings}",
        "wireplumber",
        *options,
    )
    wait_until(lambda: '"default"' in run("pw-cli", "ls", "Metadata", env=variables))


def names(kind):
    # PipeWire's own modules have arguments that take several lines.
    return re.findall(r"^\d+\t([^\t]*)", run("pactl", "list", "short", kind), re.MULTILINE)


@contextlib.contextmanager
def serving(kind, folder):
    """The environment must already point into `folder`."""
    variables = environment()
    with contextlib.ExitStack() as stack:

        def start(*words):
            stack.enter_context(running(*words, env=variables, **QUIET))

        if kind == "pulseaudio":
            modules = ["-L", "module-native-protocol-unix", "-L", "module-stream-restore"]
            search = f"--dl-search-path={variables.get('PULSE_DLPATH')}"
            options = [search] if "PULSE_DLPATH" in variables else []
            start("pulseaudio", "-n", "--exit-idle-time=-1", *options, *modules)
        else:
            start("pipewire")
            wait_until((folder / "pipewire-0").exists)
            _start_wireplumber(start, folder, variables)
            start("pipewire", "-c", "pipewire-pulse.conf")
        rewinds = "norewinds=1" if kind == "pulseaudio" else ""
        wait_until(_answers)
        for module in (
            f"null-sink sink_name=tape channels=2 rate=48000 {rewinds}",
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
    raw = samples.astype("<f4").tobytes()
    subprocess.run(command, input=raw, check=True, timeout=PATIENCE_SECONDS)


class Recorder:
    """Records from a source, or from the default one, until it is left."""

    def __init__(self, path, source="tape.monitor", channels=2):
        self.path, self.channels = path, channels
        device = [f"--device={source}"] if source else []
        self.words = ["parec", *device, f"--channels={channels}", *RAW]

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
