"""Each host as a user has it: built here, and installed outside the checkout."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import browsers
import onnx
import pytest
from onnx import helper

from programs import ROOT, run

PIPECAT = "pipecat-ai==1.15.0"
UV = "uv==0.13.15"


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """Both are built at once, since each build ends with a long step on one core."""
    folder = tmp_path_factory.mktemp("packages")
    with ThreadPoolExecutor() as pool:
        builds = {
            kind: pool.submit(run, ROOT / "packaging" / kind, folder) for kind in ("wheel", "npm")
        }
    return lambda kind: builds[kind].result().strip()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The variables that lead to it."""
    prefix, build = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("build")
    run("meson", "setup", f"--prefix={prefix}", "--libdir=lib", "-Dpacks=disabled", build, ROOT)
    shared_work = {"CARGO_TARGET_DIR": str(ROOT / "target")}
    run("meson", "install", "-C", build, env=os.environ | shared_work)
    places = {"LD_LIBRARY_PATH": "", "PKG_CONFIG_PATH": "pkgconfig", "LADSPA_PATH": "ladspa"}
    return {name: str(prefix / "lib" / place) for name, place in places.items()}


@pytest.fixture(scope="session")
def c_program(library, tmp_path_factory):
    def build(name):
        program, variables = tmp_path_factory.mktemp("c") / name, os.environ | library
        flags = run("pkg-config", "--cflags", "--libs", "speechprivacy", env=variables).split()
        strict = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        run("cc", *strict, ROOT / f"tests/system/hosts/{name}.c", *flags, "-o", program)
        return program

    return build


@pytest.fixture(scope="session")
def python(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", UV)
    wanted = [packages("wheel"), PIPECAT, "soundfile"]
    run(folder / "bin/uv", "pip", "install", "--system-certs", "--python", folder, *wanted)
    return folder / "bin/python"


@pytest.fixture(scope="session")
def site(packages, tmp_path_factory):
    """A project that has installed the npm package, on a server."""
    folder = tmp_path_factory.mktemp("site")
    with browsers.site(packages("npm"), folder) as address:
        yield folder, address


@pytest.fixture(scope="session")
def browser():
    with browsers.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    with browser.new_context(permissions=["microphone"]) as context:
        yield browsers.open_package(context, site[1])


def _fail_after_a_second(pack):
    """The graph counts its steps, and then takes the root of a negative number."""
    model, manifest = (
        onnx.load(pack / "model.onnx"),
        json.loads((pack / "manifest.json").read_text()),
    )
    graph = model.graph
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = ["sane" if name == "speech" else name for name in names]
    for name, value in (("one", 1), ("fifty", 50), ("nothing", 0)):
        graph.initializer.append(helper.make_tensor(name, onnx.TensorProto.FLOAT, [1, 1], [value]))
    for kind, *inputs, output in (
        ("Add", "steps", "one", "steps.next"),
        ("Sub", "fifty", "steps.next", "left"),
        ("Sqrt", "left", "root"),
        ("Mul", "root", "nothing", "poison"),
        ("Add", "sane", "poison", "speech"),
    ):
        graph.node.append(helper.make_node(kind, inputs, [output]))
    graph.input.append(helper.make_tensor_value_info("steps", onnx.TensorProto.FLOAT, [1, 1]))
    graph.output.append(helper.make_tensor_value_info("steps.next", onnx.TensorProto.FLOAT, [1, 1]))
    data = model.SerializeToString()
    state = {"input": "steps", "output": "steps.next", "shape": [1, 1], "survives_breaks": False}
    manifest["states"].append(state)
    manifest["model"] |= {"bytes": len(data), "sha256": sha256(data).hexdigest()}
    (pack / "model.onnx").write_bytes(data)
    (pack / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture(scope="session")
def packs(tmp_path_factory):
    """`damaged` does not load, and `failing` works for a second."""
    folder = tmp_path_factory.mktemp("packs")
    _fail_after_a_second(shutil.copytree(ROOT / "models/vae", folder / "failing"))
    with (shutil.copytree(ROOT / "models/vae", folder / "damaged") / "model.onnx").open(
        "r+b"
    ) as graph:
        graph.seek(1_000_000)
        graph.write(bytes(1000))
    return folder
