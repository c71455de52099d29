"""Every host gives the element's sound, and none ever gives its input."""

import functools
import re
from pathlib import Path

import librosa
import numpy as np
import pytest
import runners
import soxr
from scipy import signal
from speech_eval.audio import RATE, to_pcm16

from emulation import assert_same_sound
from listening import MAN, read
from programs import ROOT

# A rate, channels, a type of sample and settings.
CASES = {
    "default": (16_000, 1, "f4", {}),
    "deep": (48_000, 1, "f4", {"voice": "deep"}),
    "keyed": (8000, 1, "f4", {"voice-key": "a long secret", "method": "gan", "batch": 3}),
    "griffin-lim": (16_000, 1, "f4", {"vocoder": "griffin-lim", "prosody": "keep"}),
    "pitch": (44_100, 1, "f4", {"target-pitch": 200, "method": "pitch"}),
    "bad samples": (16_000, 1, "f4", {}),
    "mixed": (48_000, 2, "f4", {}),
    "separate": (16_000, 2, "f4", {"channel-mode": "separate"}),
    "integers": (16_000, 1, "i2", {"voice": "bright"}),
    "two integers": (48_000, 2, "i2", {"method": "pitch"}),
}
# What each host takes. LADSPA has only mono floats, Pipecat integers, and a browser floats.
HOSTS = {
    "c": list(CASES),
    "ladspa": [name for name, case in CASES.items() if case[1:3] == (1, "f4")],
    "python": list(CASES),
    "python stream": ["default", "separate", "two integers"],
    "pipecat": [name for name, case in CASES.items() if case[2] == "i2"],
    "web": [name for name, case in CASES.items() if case[2] == "f4"],
}
MOST_DB = 0.1


@functools.cache
def _speech(case):
    rate, channels, kind, _ = CASES[case]
    first = soxr.resample(read(MAN), RATE, rate)
    samples = np.stack([first, np.roll(first, rate) / 4][:channels], axis=1)
    if case == "bad samples":
        samples[1000::5000], samples[2000::5000], samples[40_000:41_000] = np.inf, 1e30, np.nan
    return to_pcm16(samples) if kind == "i2" else samples.astype(kind)


@functools.cache
def _expected(case):
    sound, status, messages = runners.element(_speech(case), CASES[case][0], CASES[case][3])
    assert status == 0 and sound.shape == _speech(case).shape and sound.std() > 0.005, messages
    return sound


def _worst_band(sound, expected, rate):
    """The difference in mean level, in dB. Levels count down to 30 dB under the band's mean."""
    bands = {"sr": rate, "n_fft": rate // 16, "n_mels": 80, "fmax": min(rate / 2, 8000)}
    ours, theirs = (
        librosa.feature.melspectrogram(y=one.T.copy(), hop_length=rate // 100, **bands)
        for one in (sound, expected)
    )
    floor = theirs.mean(axis=-1, keepdims=True) / 1000
    return np.abs(10 * np.log10((ours + floor) / (theirs + floor)).mean(axis=-1)).max()


def _copy_in(output, samples):
    """The highest correlation with the input, at any delay."""
    one, other = (np.nan_to_num(x[:, 0].astype("f8"), posinf=0) for x in (output, samples))
    other[np.abs(other) > 1e6] = 0
    return np.abs(signal.correlate(one, other)).max() / np.linalg.norm(one) / np.linalg.norm(other)


@pytest.fixture(scope="session")
def stream(c_program):
    return c_program("stream")


@pytest.fixture
def host(request, name):
    get = request.getfixturevalue
    runner, *parts = {
        "c": lambda: (runners.c, get("stream"), get("library")),
        "ladspa": lambda: (runners.ladspa, get("library")),
        "python": lambda: (runners.python, get("python"), runners.WHOLE),
        "python stream": lambda: (runners.python, get("python"), runners.STREAMED),
        "pipecat": lambda: (runners.pipecat, get("python")),
        "web": lambda: (runners.web, get("page")),
    }[name]()
    return functools.partial(runner, *parts)


@pytest.fixture
def pack(request, name, packs):
    """The value of `model` for one of the packs."""
    if name != "web":
        return lambda which: str(packs / which)
    link = request.getfixturevalue("site")[0] / "packs"
    if not link.exists():
        link.symlink_to(packs)
    return lambda which: f"packs/{which}"


def _assert_late_copy(sound, expected, rate):
    delay = np.flatnonzero(sound[:, 0])[0] - np.flatnonzero(expected[:, 0])[0]
    assert 0 < delay < rate / 5 and np.array_equal(sound[delay:], expected[:-delay])


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in HOSTS for case in HOSTS[name]])
def test_a_host_gives_the_elements_sound(host, name, case):
    (rate, *_, settings), samples, expected = CASES[case], _speech(case), _expected(case)
    sound, status, messages = host(samples, rate, settings)
    assert status == 0 and sound.shape == expected.shape, messages
    assert _copy_in(sound, samples) < 0.3
    if name == "web":
        # As between two processors. The next test has the finer measure.
        for pair in zip(sound.T, expected.T, strict=True):
            assert_same_sound(*(soxr.resample(one, rate, RATE) for one in pair))
        assert case != "pitch" or _worst_band(sound, expected, rate) < MOST_DB
    elif name == "pipecat":
        _assert_late_copy(sound, expected, rate)
    else:
        assert sound.tobytes() == expected.tobytes()


@pytest.mark.parametrize(("name", "case"), [("web", "default"), ("web", "keyed")])
def test_webassembly_gives_each_band_the_elements_level(host, name, case):
    """One rounding error changes a model's integers, and moves all later pulses. That alone puts
    the element 0.2 dB from itself in some band of a sentence, so this takes minutes of speech."""
    rate, *_, settings = CASES[case]
    chapter = np.concatenate([read(path) for path in sorted(MAN.parent.glob("*.wav"))])
    samples = np.resize(soxr.resample(chapter, RATE, rate), (200 * rate, 1)).astype("f4")
    sound, expected = (one(samples, rate, settings).sound for one in (host, runners.element))
    worst = _worst_band(sound, expected, rate)
    print(f"{case}: the worst mel band is off by {worst:.3f} dB")
    assert sound.shape == samples.shape and worst < MOST_DB


def test_the_measures_find_a_planted_copy_and_a_planted_colour():
    samples, sound = _speech("bad samples"), _expected("default")
    assert _copy_in(sound + np.roll(_speech("default"), 999, axis=0), samples) > 0.3
    coloured = signal.lfilter([1, 0.02], 1, sound, axis=0)
    assert _worst_band(coloured, sound, RATE) > MOST_DB


@pytest.mark.parametrize("name", HOSTS)
def test_a_damaged_model_is_refused_by_name(host, name, pack):
    outcome = host(_speech(HOSTS[name][0]), RATE, {"model": pack("damaged")})
    assert not outcome.sound.any() and "model.onnx is damaged" in outcome.messages
    # Pipecat logs an error, and decides for itself whether to go on.
    assert outcome.status == 1 or name == "pipecat"


@pytest.mark.parametrize("name", HOSTS)
def test_a_model_that_fails_leaves_silence_and_its_cause(host, name, pack):
    samples = _speech(HOSTS[name][0])
    sound, status, messages = host(samples, RATE, {"model": pack("failing")})
    assert not sound[RATE * 6 // 5 :].any() and "values that are not finite" in messages
    # Neither LADSPA nor a Pipecat filter has a result that says so.
    assert status == (name not in ("ladspa", "pipecat"))
    # These two give a whole recording or nothing.
    if name not in ("python", "web"):
        assert _copy_in(sound[:RATE], samples[:RATE]) < 0.5 and sound.any()


@pytest.mark.parametrize("name", ["c", "python", "python stream"])
def test_on_error_silence_keeps_the_length(host, name, pack):
    samples = _speech("default")
    sound, status, _ = host(samples, RATE, {"model": pack("failing"), "on-error": "silence"})
    assert status == 0 and sound.shape == samples.shape and not sound[RATE:].any()


@pytest.mark.parametrize("name", ["c", "ladspa", "python", "web"])
def test_a_setting_that_the_method_would_ignore_is_refused(host, name):
    sound, status, messages = host(
        _speech("default"), RATE, {"voice-key": "hush", "method": "pitch"}
    )
    assert status == 1 and not sound.any()
    assert 'cannot set "voice-key"' in messages and "hush" not in messages


@pytest.mark.parametrize(
    ("name", "case", "change"),
    [
        ("c", "deep", "+voice=deep"),
        ("c", "pitch", "+target-pitch=200"),
        ("ladspa", "deep", "2"),
        ("ladspa", "pitch", "200|0|2"),
    ],
)
def test_a_live_change_gives_the_same_sound(host, name, case, change):
    rate, *_, settings = CASES[case]
    sound, status, messages = host(
        _speech(case), rate, {"method": settings.get("method", "vae")}, change
    )
    assert status == 0 and sound.tobytes() == _expected(case).tobytes(), messages


@pytest.mark.parametrize("name", ["pipecat"])
def test_pipecat_changes_the_voice_and_mutes_when_disabled(host, name):
    samples = _speech("integers")
    _assert_late_copy(host(samples, RATE, {}, "bright").sound, _expected("integers"), RATE)
    assert np.array_equal(host(samples, RATE, {}, "disable").sound, np.zeros_like(samples))


def test_the_types_name_every_setting():
    reference = (ROOT / "docs/properties.md").read_text().split("\n## ")
    tables = "".join(
        part for part in reference if part.startswith(tuple(runners.ELEMENTS.values()))
    )
    rows = re.findall(r"^\| `([a-z-]+)` \|[^|]*\| (?:Before|At any)(.*)", tables, re.MULTILINE)
    choices = {name: set(re.findall(r"<br>`([a-z-]+)`:", rest)) for name, rest in rows}
    choices["method"] = set(runners.ELEMENTS)

    def declared(path):
        fields = re.findall(r"^ +(\w+)\??: (.*)", Path(ROOT, "bindings", path).read_text(), re.M)
        return {
            re.sub("_|(?=[A-Z])", "-", name).lower(): set(
                re.findall('"(.*?)"', kind) * (name != "voice")
            )
            for name, kind in fields
        }

    assert declared("python/speech_privacy/_settings.py") == choices
    native_only = {"on-error", "batch-wait", "voice-key-file", "backend", "onnxruntime-path"}
    assert declared("web/src/settings.ts") == {
        n: c for n, c in choices.items() if n not in native_only
    }
