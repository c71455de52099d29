"""Every host behind one call: samples of shape (frames, channels), a rate and settings."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
from browsers import from_text, to_text
from playwright.sync_api import Error as PageError

from programs import PATIENCE_SECONDS, ROOT

ELEMENTS = {"vae": "vaeanonymize", "gan": "gananonymize", "pitch": "pitchstandardize"}
PYTHON = """
import json, sys, numpy as np, speech_privacy
rate, channels, kind, settings = json.loads(sys.argv[1])
samples = np.frombuffer(sys.stdin.buffer.read(), kind).reshape(-1, channels)
"""
WHOLE = "sys.stdout.buffer.write(speech_privacy.anonymize(samples, rate, **settings))"
STREAMED = """
anonymizer = speech_privacy.Anonymizer(rate, channels, **settings)
for piece in np.split(samples, np.cumsum(np.arange(400) * 37 % 1000)):
    sys.stdout.buffer.write(anonymizer.process(piece).tobytes())
sys.stdout.buffer.write(anonymizer.drain().tobytes())
"""


class Outcome(NamedTuple):
    sound: np.ndarray
    status: int
    messages: str


def _pipe(words, samples, variables=None):
    done = subprocess.run(
        [str(word) for word in words],
        input=samples.tobytes(),
        capture_output=True,
        env=os.environ | (variables or {}),
        timeout=3 * PATIENCE_SECONDS,
    )
    sound = np.frombuffer(done.stdout, samples.dtype).reshape(-1, samples.shape[1])
    return Outcome(sound, done.returncode, done.stderr.decode())


def _pairs(settings, but=None):
    return [f"{name}={value}" for name, value in settings.items() if name != but]


def _format(samples):
    return "s16le" if samples.dtype == np.int16 else "f32le"


def _keywords(settings):
    return {name.replace("-", "_"): value for name, value in settings.items()}


def element(samples, rate, settings):
    parse = f"rawaudioparse pcm-format={_format(samples)} sample-rate={rate}"
    words = f"fdsrc ! {parse} num-channels={samples.shape[1]} !".split()
    words += [ELEMENTS[settings.get("method", "vae")], *_pairs(settings, but="method")]
    return _pipe(["gst-launch-1.0", "-q", *words, "!", "fdsink", "sync=false"], samples)


def c(program, library, samples, rate, settings, *later):
    words = [program, rate, samples.shape[1], samples.itemsize, *_pairs(settings), *later]
    return _pipe(words, samples, library)


def ladspa(library, samples, rate, settings, controls="0"):
    raw = ["-f", _format(samples), "-ar", rate, "-ac", samples.shape[1]]
    plugin = f"speechprivacy:{ELEMENTS[settings.get('method', 'vae')]}"
    effect = f"ladspa={plugin}:controls={controls}:latency=1"
    variable = {"SPEECH_PRIVACY_SETTINGS": shlex.join(_pairs(settings, but="method"))}
    words = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", effect, *raw, "-"]
    return _pipe(words, samples, library | variable)


def python(program, script, samples, rate, settings):
    job = json.dumps([rate, samples.shape[1], samples.dtype.name, _keywords(settings)])
    return _pipe([program, "-c", PYTHON + script, job], samples)


def pipecat(program, samples, rate, settings, *controls):
    """Its delay is not taken out."""
    agent = Path(__file__).with_name("pipecat_agent.py")
    words = [program, agent, rate, samples.shape[1], json.dumps(_keywords(settings)), *controls]
    example = str(ROOT / "bindings/python/examples")
    return _pipe(words, samples, {"PYTHONPATH": example, "ORT_DISABLE_TELEMETRY": "1"})


def web(page, samples, rate, settings):
    options = {name[0] + name.title().replace("-", "")[1:]: one for name, one in settings.items()}
    job = {"samples": to_text(samples.T), "sampleRate": rate, "options": options}
    try:
        text = page.evaluate(
            "job => harness.render(job)", job | {"numberOfChannels": samples.shape[1]}
        )
    except PageError as error:
        return Outcome(samples[:0], 1, error.message)
    return Outcome(from_text(text).reshape(samples.shape[1], -1).T, 0, "")
