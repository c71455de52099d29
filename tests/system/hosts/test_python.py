"""The installed wheel."""

import os
import shutil
import sys
import zipfile

import pytest
from browsers import example

from listening import MAN, assert_said_again, read
from programs import ROOT, run

PRELUDE = """
import numpy as np, soundfile, threading, time
from speech_privacy import *
speech, rate = soundfile.read("in.wav", dtype="float32")
def refuses(kind, cause, call, *arguments, **settings):
    try:
        call(*arguments, **settings)
    except kind as error:
        assert cause in str(error), error
    else:
        raise AssertionError(cause)
"""


@pytest.fixture
def script(python, tmp_path):
    shutil.copy(MAN, tmp_path / "in.wav")
    return lambda text: run(python, "-c", PRELUDE + text, cwd=tmp_path)


def _assert_the_example_runs(python, speech, folder):
    shutil.copy(MAN, folder / "in.wav")
    run(python, "-c", example("python", "python"), cwd=folder)
    assert_said_again(speech, read(folder / "out.wav"))


def test_the_example_runs(python, speech, tmp_path):
    _assert_the_example_runs(python, speech, tmp_path)


def test_the_wheel_is_abi3_and_needs_no_gstreamer(packages, tmp_path):
    assert "-cp310-abi3-manylinux" in packages("wheel")
    zipfile.ZipFile(packages("wheel")).extractall(tmp_path)
    (module,) = tmp_path.rglob("*.so*")
    needed = run("readelf", "--dynamic", module)
    assert "libc.so" in needed and "libgst" not in needed and "libpython" not in needed
    assert "pyo3" in (module.parent / "NOTICES").read_text()


@pytest.mark.release
@pytest.mark.rebuilds
def test_pip_installs_from_a_git_url(packages, speech, tmp_path):
    # A copy saves building the other crates again, and keeps the commit's build out of the tree's.
    run("cp", "-a", "--reflink=auto", ROOT / "target/wheel/cargo", tmp_path / "cargo")
    run(sys.executable, "-m", "venv", tmp_path)
    source = f"git+{ROOT.as_uri()}#subdirectory=bindings/python"
    variables = os.environ | {"CARGO_TARGET_DIR": str(tmp_path / "cargo")}
    run(tmp_path / "bin/pip", "install", source, "soundfile", env=variables)
    shutil.rmtree(tmp_path / "cargo")
    _assert_the_example_runs(tmp_path / "bin/python", speech, tmp_path)


def test_a_type_checker_sees_the_types(python, tmp_path):
    (tmp_path / "user.py").write_text(
        "import numpy as np\nfrom speech_privacy import anonymize\n"
        "reveal_type(anonymize(np.zeros(9, np.int16), 16000, voice='deep'))\n"
        "anonymize(np.zeros(9), 16000, method='gun')  # type: ignore[arg-type]\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={python}"]
    assert "_16Bit" in run(*mypy, "user.py", cwd=tmp_path)


def test_any_array_keeps_its_shape_and_type(script):
    script("""
stereo = np.stack([speech, speech], axis=1)[:20000]
for array in (speech[:0], stereo[:0], speech[:1], stereo[::2], np.asfortranarray(stereo),
              stereo[:, :1], stereo.astype(">f4"), stereo.astype("f8")):
    before, result = array.copy(), anonymize(array, rate)
    assert result.shape == array.shape and result.dtype.name == array.dtype.name
    assert np.array_equal(array, before)
    assert np.array_equal(result, anonymize(np.array(array, "f4", order="C"), rate))
""")


def test_bad_input_names_its_cause(script):
    script("""
refuses(TypeError, "not list", anonymize, [0.0], rate)
refuses(TypeError, "not int32", anonymize, speech.astype("i4"), rate)
refuses(ValueError, "(frames, channels)", anonymize, speech[None], rate)
refuses(ValueError, "100 Hz", anonymize, speech, 100)
refuses(ValueError, "-1 Hz", anonymize, speech, -1)
refuses(ValueError, "the voices are", anonymize, speech, rate, voice="nobody")
refuses(TypeError, "not NoneType", anonymize, speech, rate, voice_key=None)
refuses(AnonymizerError, "manifest.json", anonymize, speech, rate, model="nowhere")
refuses(ValueError, "1 channels, and not 2", Anonymizer(rate, 2).process, speech)
refuses(ValueError, "cannot change", Anonymizer(rate).set, batch=2)
""")


def test_other_threads_run_meanwhile(script):
    # With this interval, a thread that does not give up the GIL is never made to.
    script("""
import sys
sys.setswitchinterval(1000)
anonymizer, turns, done = Anonymizer(rate), 0, []
long = np.tile(speech, 5)
worker = threading.Thread(target=lambda: done.append(anonymizer.process(long)))
worker.start()
while not done:
    turns += 1
    time.sleep(0.001)
assert turns > 10, turns
""")
