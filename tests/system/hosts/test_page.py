"""The page to try it, from the command that serves it to the download."""

import re
import socket
import subprocess

import numpy as np
import pytest
from browsers import WEB
from playwright.sync_api import expect
from speech_eval.audio import RATE

from listening import MAN, SAME_SPEAKER, assert_said_again, likeness, nearest_voice, read
from programs import PATIENCE_SECONDS, ROOT, running

expect.set_options(timeout=1000 * PATIENCE_SECONDS)
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def address(site):
    """It follows `site`, since both build the package."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with running(ROOT / "scripts/try-in-browser", "--port", port, stdout=subprocess.PIPE) as server:
        assert any("127.0.0.1" in line for line in server.stdout)
        yield f"http://127.0.0.1:{port}/"


@pytest.fixture
def visit(browser, address):
    contexts, faults = [], []

    def visit(prepare=lambda _: None, permissions=("microphone",), **options):
        contexts.append(browser.new_context(permissions=permissions, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        prepare(page)
        page.goto(address)
        expect(page.get_by_role("status")).not_to_contain_text("Loading")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def _download(page, path):
    """With the keyboard. The page has put the focus on the link."""
    expect(page.get_by_role("link", name="Download")).to_be_focused()
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "disguised.wav"
    download.value.save_as(path)
    return read(path)


def _press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_speak_record_and_download_by_keyboard_with_no_request(visit, speech, tmp_path):
    page, requests = visit(), []
    page.context.on("request", lambda one: one.url.startswith("http") and requests.append(one.url))
    page.context.set_offline(True)
    _press(page, "Tab", "ArrowRight", "ArrowRight", "Tab", "Enter")
    expect(page.get_by_role("radio", name="Bright")).to_be_checked()
    expect(page.get_by_role("status")).to_contain_text("The microphone is on")
    _press(page, "Tab", "Enter")
    for name in ("Your voice", "Disguised"):
        meter = page.get_by_role("meter", name=name)
        assert any(
            page.wait_for_timeout(50) or meter.evaluate("m => m.value") > -30 for _ in range(200)
        )
    page.wait_for_timeout(5000)
    expect(page.get_by_role("button", name="Stop recording")).to_be_focused()
    _press(page, "Enter")
    heard = _download(page, tmp_path / "out.wav")
    assert 5 < len(heard) / RATE < 30 and nearest_voice(heard) == "bright"
    assert likeness(speech, heard) < SAME_SPEAKER
    assert not requests


def test_only_the_disguised_voice_is_played(visit, speech):
    # Whatever the page connects to its loudspeaker goes to a track as well.
    eavesdrop = """const connect = AudioNode.prototype.connect;
      AudioNode.prototype.connect = function (to) {
        if (to instanceof AudioDestinationNode) {
          connect.call(this, (window.loudspeaker ??= this.context.createMediaStreamDestination()));
        }
        return connect.call(this, to);
      };"""
    listen = """async () => {
      const recorder = new MediaRecorder(loudspeaker.stream);
      recorder.start();
      setTimeout(() => recorder.stop(), 4000);
      const { data } = await new Promise(resolve => { recorder.ondataavailable = resolve; });
      const context = new OfflineAudioContext(1, 1, 16000);
      const sound = await context.decodeAudioData(await data.arrayBuffer());
      return [...sound.getChannelData(0)];
    }"""
    page = visit(lambda page: page.add_init_script(eavesdrop))
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.get_by_role("status")).to_contain_text("The microphone is on")
    page.get_by_label("Deep").check()
    heard = np.array(page.evaluate(listen), "f4")
    assert nearest_voice(heard) == "deep" and likeness(speech, heard) < SAME_SPEAKER
    page.get_by_label("Hear myself").uncheck()
    page.wait_for_timeout(500)
    assert np.abs(page.evaluate(listen)).max() < 1e-3


def test_a_file_is_chosen_or_dropped_on_a_phone(visit, speech, tmp_path):
    page = visit(**PHONE)
    page.get_by_label("Deep").tap()
    page.get_by_label("Neutral").tap()
    page.get_by_label("Drop a sound file").set_input_files(MAN)
    heard = _download(page, tmp_path / "out.wav")
    assert_said_again(speech, heard)
    assert len(heard) == len(speech) and page.evaluate("document.body.scrollWidth") <= 320

    name = "<img src=x>.wav"
    dropped = (
        "name => { const d = new DataTransfer(); d.items.add(new File(['no'], name)); return d; }"
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(dropped, name)})
    expect(page.get_by_role("alert")).to_contain_text(f"{name} is not a sound file")
    expect(page.get_by_role("link", name="Download")).to_be_hidden()


def test_the_browser_forbids_a_request_once_it_has_loaded(visit, address):
    attempt = """url => Promise.all([fetch(url), import(`${url}?again`)].map(
      request => request.then(() => "made", () => "refused")))"""
    page = visit()
    script = page.evaluate("document.scripts[0].src")
    assert page.request.get(script).ok and page.evaluate(attempt, script) == ["refused"] * 2
    assert visit(bypass_csp=True).evaluate(attempt, script) == ["made"] * 2


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_barrier(visit, scheme):
    page = visit(color_scheme=scheme)
    page.get_by_label("Drop a sound file").set_input_files(MAN)
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    page.evaluate((WEB / "node_modules/axe-core/axe.min.js").read_text())
    found = page.evaluate("axe.run({ preload: false })")
    assert found["passes"] and not found["violations"]


def test_the_limits_are_the_readmes(visit):
    row = re.search(r"^\| `vaeanonymize` \|(.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    _, named, sex, _, errors, *_ = (cell.strip() for cell in row[1].split("|"))
    shown = visit().locator("#limits strong").all_inner_texts()
    assert re.fullmatch(r"\d+%", shown[0]) and shown[1:] == [named, sex, f"{errors[:-1]} times"]


def test_a_refused_microphone_is_explained(visit):
    page = visit(permissions=())
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone was refused")


def test_a_slow_device_is_explained(visit):
    # To the worklet, all work then seems to take a hundred times as long.
    def slow_down(route):
        clock = "{ const now = Date.now; Date.now = () => 100 * now(); }"
        route.fulfill(response=route.fetch(), body=clock + route.fetch().text())

    page = visit(lambda page: page.route("**/worklet*.js", slow_down))
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.get_by_role("alert")).to_contain_text("too slow")


def test_a_model_that_does_not_arrive_leaves_the_controls_off(visit):
    page = visit(lambda page: page.route("**/*.onnx", lambda route: route.fulfill(status=404)))
    expect(page.get_by_role("alert")).to_contain_text("404")
    expect(page.get_by_role("button", name="Start the microphone")).to_be_disabled()
