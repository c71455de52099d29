"""Meson, the small builds, and an old processor."""

import os
import re
import subprocess

import pytest

from emulation import assert_same_sound
from listening import MAN, read
from programs import AUDIO_ELEMENTS, PLUGIN, ROOT, launch_words, run

SHARED_WORK = {"CARGO_TARGET_DIR": str(ROOT / "target")}
VAE_BYTES = (ROOT / "models/vae/model.onnx").stat().st_size


def _install(folder, variables, *options):
    variables = os.environ | variables | {"DESTDIR": str(folder / "tree")}
    places = ["--prefix=/usr", "--libdir=lib"]
    run("meson", "setup", *places, *options, folder / "build", ROOT, env=variables)
    run("meson", "install", "-C", folder / "build", env=variables)
    return folder / "tree/usr"


def _elements(plugin, folder):
    alone = os.environ | {"GST_PLUGIN_PATH": "", "GST_REGISTRY": str(folder / "registry")}
    return set(
        re.findall(r"^  ([a-z]+): ", run("gst-inspect-1.0", plugin, env=alone), re.MULTILINE)
    )


def test_meson_installs_everything_under_destdir(tmp_path):
    usr = _install(tmp_path, SHARED_WORK)
    elements = _elements(usr / "lib/gstreamer-1.0" / PLUGIN, tmp_path)
    assert elements == {*AUDIO_ELEMENTS, "ldptextembed", "speechredact"}
    pack = usr / "share/gst-speech-privacy/packs/gan"
    run(usr / "bin/speech-privacy", "anonymize", MAN, tmp_path / "out.wav", f"--set=model={pack}")
    page = run("man", "--local-file", usr / "share/man/man1/speech-privacy.1")
    assert "speech-privacy models get" in page and "--keep-channel" in page
    completions = usr / "share/bash-completion/completions/speech-privacy"
    complete = 'COMP_WORDS=(speech-privacy do) COMP_CWORD=1; $(complete -p speech-privacy | \
        sed "s/.*-F //") do speech-privacy; echo "$COMPREPLY"'
    assert run("bash", "-c", f'. "$0"; {complete}', completions) == "doctor\n"
    for others in (
        "zsh/site-functions/_speech-privacy",
        "fish/vendor_completions.d/speech-privacy.fish",
    ):
        assert "doctor" in (usr / "share" / others).read_text()


@pytest.mark.parametrize(
    ("choice", "elements", "most_bytes"),
    [
        ("-Dneural=disabled", set(), 1_500_000),
        ("-Dneural-parts=vae", {"vaeanonymize"}, VAE_BYTES + 2_500_000),
    ],
    ids=["pitch", "vae"],
)
def test_a_part_alone_is_small_and_links_only_the_platform(choice, elements, most_bytes, tmp_path):
    # A folder of its own, or it would replace the plugin that the other tests use.
    own_work = {"CARGO_TARGET_DIR": str(ROOT / "target/small")}
    usr = _install(tmp_path, own_work, choice, "-Dtext=disabled", "-Dpacks=disabled", "--strip")
    (plugin,) = (path for path in usr.rglob("*") if path.is_file())
    assert _elements(plugin, tmp_path) == {"pitchstandardize", *elements}
    print(plugin.stat().st_size, "bytes")
    assert plugin.stat().st_size < most_bytes
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", plugin))
    platform = r"libgst(reamer|base|audio)-|libg(lib|object)-|lib(c|m|gcc_s)\.so|ld-linux"
    assert needed and all(re.match(platform, library) for library in needed), needed


def test_the_c_library_alone_needs_no_gstreamer(tmp_path):
    variables = {"CARGO_TARGET_DIR": str(ROOT / "target/small"), "PKG_CONFIG_LIBDIR": "/nowhere"}
    options = ["-Dplugin=disabled", "-Dneural-parts=vae", "-Dpacks=disabled", "--strip"]
    usr = _install(tmp_path, variables, *options)
    assert {path.name for path in usr.rglob("*.so*")} == {
        "libspeechprivacy.so.0",
        "libspeechprivacy.so",
        "speechprivacy.so",
    }
    listed = run("analyseplugin", "-l", usr / "lib/ladspa/speechprivacy.so")
    assert re.findall(r"^\w+", listed, re.MULTILINE) == ["vaeanonymize", "pitchstandardize"]


def test_the_command_is_refused_without_the_neural_part(tmp_path):
    words = ["meson", "setup", "-Dneural=disabled", "-Dcommand=enabled", tmp_path, ROOT]
    assert "it needs -Dneural" in subprocess.run(words, capture_output=True, text=True).stdout


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it emulates this machine's programs")
@pytest.mark.parametrize("element", AUDIO_ELEMENTS)
def test_a_processor_without_avx_gives_the_same_sound(element, tmp_path):
    run("ffmpeg", "-i", MAN, "-t", 1.5, tmp_path / "in.wav")
    run("gst-launch-1.0", *launch_words(element, "in.wav", "native.wav"), cwd=tmp_path)
    old = ["qemu-x86_64", "-cpu", "Nehalem", "/usr/bin/gst-launch-1.0"]
    run(*old, *launch_words(element, "in.wav", "old.wav"), cwd=tmp_path)
    assert_same_sound(read(tmp_path / "old.wav"), read(tmp_path / "native.wav"))
