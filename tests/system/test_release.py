"""Every way to install, from nothing. They need root."""

import os
import shutil
from pathlib import Path

import pytest

from emulation import assert_same_sound
from listening import MAN, assert_said_again, read, semitones_from
from programs import AUDIO_ELEMENTS, PLUGIN, ROOT, launch_words, run

pytestmark = pytest.mark.release


def test_the_deb_runs_in_a_clean_root(speech, tmp_path):
    package, root = Path(run(ROOT / "packaging/deb", tmp_path).strip()), tmp_path / "root"
    install = f'chroot "$1" apt-get install -y --no-install-recommends /{package.name}'
    hooks = [f"copy-in {package} {MAN} /", install]
    hooks = [f"--customize-hook={hook}" for hook in hooks]
    run("mmdebstrap", "--variant=apt", *hooks, "bookworm", root)
    inside = ["env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin", "chroot", root]
    assert not list(root.rglob("cargo")) and "voice-key" in run(
        *inside, "gst-inspect-1.0", "vaeanonymize"
    )
    for element in AUDIO_ELEMENTS:
        run(*inside, "gst-launch-1.0", *launch_words(element, MAN.name, f"{element}.wav"))
    assert semitones_from("neutral", read(root / "pitchstandardize.wav")) < 2.5
    assert_said_again(speech, read(root / "vaeanonymize.wav"))
    assert_said_again(speech, read(root / "gananonymize.wav"))
    assert "ok     plugin" in run(*inside, "speech-privacy", "doctor")
    assert "libspeechprivacy.so.0 " in run(*inside, "ldconfig", "--print-cache")
    (description,) = root.glob("usr/lib/*/pkgconfig/speechprivacy.pc")
    flags = run(
        "pkg-config", f"--define-variable=prefix={root}/usr", "--cflags", "--libs", description
    )
    run("cc", Path(__file__).with_name("hosts") / "misuse.c", *flags.split(), "-o", root / "misuse")
    run(*inside, "/misuse")
    assert "vaeanonymize" in run("analyseplugin", root / "usr/lib/ladspa/speechprivacy.so")


@pytest.mark.rebuilds
def test_cargo_installs_a_command_that_needs_nothing_else(speech, tmp_path):
    source = ["--git", ROOT.as_uri(), "--target-dir", ROOT / "target/installed"]
    run("cargo", "install", "--locked", *source, "--root", tmp_path, "speech-privacy", cwd=tmp_path)
    alone = ["unshare", "--net", "env", "--ignore-environment", f"HOME={tmp_path}"]
    run(*alone, "bin/speech-privacy", "anonymize", MAN, "out.wav", cwd=tmp_path)
    assert_said_again(speech, read(tmp_path / "out.wav"))


def test_meson_builds_from_vendored_crates_with_no_network(tmp_path):
    source = tmp_path / "source"
    run("git", "clone", "--quiet", ROOT, source)
    run(source / "packaging/vendor")
    # An empty home leaves cargo no other copy of the crates.
    toolchain = Path(run("rustc", "--print", "sysroot").strip()) / "bin"
    variables = [f"CARGO_HOME={tmp_path}/home", f"PATH={toolchain}:{os.environ['PATH']}"]
    offline = ["unshare", "--net", "env", "--unset=CARGO_TARGET_DIR", *variables, "meson"]
    run(
        *offline,
        "setup",
        "-Dneural=disabled",
        "-Dtext=disabled",
        "--buildtype=debug",
        "build",
        cwd=source,
    )
    run(*offline, "install", "-C", "build", "--destdir", tmp_path / "tree", cwd=source)
    assert "pitchstandardize" in run(
        "gst-inspect-1.0",
        *(tmp_path / "tree").rglob(PLUGIN),
        env={"PATH": os.defpath, "HOME": tmp_path},
    )


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    """Runs an element under emulation, and gives the number of instructions."""
    root, folder = (
        Path(run(ROOT / "packaging/cross-aarch64").strip()),
        tmp_path_factory.mktemp("arm"),
    )
    major = int(run("qemu-aarch64", "--version").split()[2].split(".")[0])
    counter, source = folder / "count.so", Path(__file__).with_name("count_instructions.c")
    run("cc", "-O2", "-shared", "-fPIC", f"-DAPI_VERSION={1 + (major > 8)}", source, "-o", counter)
    plugins = root / "usr/lib/aarch64-linux-gnu/gstreamer-1.0"
    for name in (PLUGIN, "libgstcoreelements.so", "libgstwavparse.so", "libgstwavenc.so"):
        shutil.copy(plugins / name, folder)
    variables = {"PATH": os.defpath, "GST_PLUGIN_SYSTEM_PATH": folder, "GST_REGISTRY_FORK": "no"}
    variables |= {"GST_REGISTRY": folder / "registry"}

    def launch(cpu, *words):
        qemu = ["qemu-aarch64", "-cpu", cpu, "-L", root, "-plugin", counter]
        return int(
            run(*qemu, root / "usr/bin/gst-launch-1.0", *launch_words(*words), env=variables)
        )

    launch("cortex-a53", "identity", MAN, os.devnull)
    return launch


@pytest.mark.rebuilds
@pytest.mark.parametrize("cpu", ["cortex-a53", "cortex-a76", "max"])  # neon, sdot and i8mm
@pytest.mark.parametrize("element", AUDIO_ELEMENTS)
def test_aarch64_gives_the_same_sound(arm, cpu, element, tmp_path):
    counts = []
    for seconds in (0.5, 1.5):
        run("ffmpeg", "-y", "-i", MAN, "-t", seconds, tmp_path / "in.wav")
        counts.append(arm(cpu, element, tmp_path / "in.wav", tmp_path / "arm.wav"))
    print(f"{element} on {cpu}: {(counts[1] - counts[0]) / 1e6:.0f} million instructions a second")
    run("gst-launch-1.0", *launch_words(element, "in.wav", "native.wav"), cwd=tmp_path)
    assert_same_sound(read(tmp_path / "arm.wav"), read(tmp_path / "native.wav"))
