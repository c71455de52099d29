"""The installed npm package, on live tracks."""

import json

import browsers
import numpy as np
import pytest
import tomllib
from speech_eval.audio import RATE, resample

from listening import assert_said_again, delay_and_match, nearest_voice
from programs import ROOT, run

CALL_SECONDS = 60
START = """async options => {
  window.original = await harness.microphone();
  window.failures = [];
  const onFailure = error => failures.push(error.message);
  window.track = await library.anonymize(original, { ...options, onFailure });
}"""


def _samples(text, rate, _missed_ms):
    return resample(browsers.from_text(text), rate, RATE)


def _record(page, track, seconds):
    return _samples(*page.evaluate(f"harness.record({track}, {seconds}).then(text => text())"))


def _dropouts(heard):
    """Where speech falls to nothing within 2 ms, which no word does."""
    level = np.abs(heard[: len(heard) // 32 * 32]).reshape(-1, 32).max(axis=1)
    quiet = np.lib.stride_tricks.sliding_window_view(level[2:], 3).max(axis=1) < 3e-4
    return np.flatnonzero(quiet & (level[: len(quiet)] > 0.02)) * 32 / RATE


def test_a_call_carries_the_pseudo_voice_for_a_minute(page, site):
    caller, callee = browsers.call(page.context, site[1])
    assert not caller.evaluate("crossOriginIsolated")
    # The jitter buffer finds its depth first.
    callee.wait_for_timeout(3000)
    before = callee.evaluate("harness.reception()")
    caller.evaluate(
        """async seconds => {
          const { record } = await import("/harness.js");
          const tracks = [stream.getTracks()[0], track];
          window.both = Promise.all(tracks.map(one => record(one, seconds)));
        }""",
        CALL_SECONDS,
    )
    callee.evaluate(
        "async seconds => { window.text = await harness.record(harness.heard(), seconds); }",
        CALL_SECONDS,
    )
    after = callee.evaluate("harness.reception()")
    both = caller.evaluate("both.then(texts => Promise.all(texts.map(text => text())))")
    said, sent, heard = (_samples(*one) for one in (*both, callee.evaluate("text()")))
    counts = ("totalSamplesReceived", "concealedSamples", "packetsLost")
    received, concealed, lost = (after[name] - before[name] for name in counts)
    print(f"{received} samples, {concealed} concealed, {lost} packets lost")
    assert received > 0.99 * 48_000 * CALL_SECONDS and (concealed, lost) == (0, 0)
    assert not _dropouts(sent).size and not _dropouts(heard).size
    # The model would smooth over a gap in its input, but all that follows would be late.
    parts = [np.array_split(one[: CALL_SECONDS * RATE], 6) for one in (said, sent, heard)]
    delays_ms = [int(delay_and_match(*pair)[0]) for pair in zip(parts[0], parts[1], strict=True)]
    # On a busy machine, the fake microphone itself skips a turn now and then.
    missed_ms = abs(both[0][2])
    print(f"Delays of {delays_ms} ms, and the microphone missed {missed_ms:.0f} ms")
    assert np.ptp(delays_ms) < 8 + missed_ms
    for pair in zip(parts[0], parts[2], strict=True):
        assert_said_again(*pair)

    loudest = np.abs(heard).argmax()
    planted = np.concatenate([heard[:loudest], np.zeros(RATE // 100), heard[loudest:]])
    assert _dropouts(planted).size


def test_the_download_is_little_more_than_the_pack(page, site):
    page.goto(f"{site[1]}/readme/")
    page.wait_for_function("window.call")
    # The page's own list of requests lacks the worklet's script, so all but the other pack counts.
    files = [path for path in (site[0] / "readme").rglob("*") if path.is_file()]
    fetched = page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
    needed = [f for f in files if f.suffix != ".onnx" or any(f.name in url for url in fetched)]
    pack = sum(
        (ROOT / "models/vae" / name).stat().st_size for name in ("manifest.json", "model.onnx")
    )
    beyond = sum(path.stat().st_size for path in needed) - pack
    print(f"{beyond} bytes beyond the pack's {pack}")
    assert 0 < beyond <= 1_500_000


def test_a_track_changes_its_voice_and_stops(page):
    page.evaluate(START, {"voice": "deep"})
    refusal = page.evaluate("track.set({ voice: 'nobody' }).catch(error => error.message)")
    assert "the voices are" in refusal
    assert nearest_voice(_record(page, "track", 3)) == "deep"
    page.evaluate("track.set({ voice: 'bright' })")
    assert nearest_voice(_record(page, "track", 3)) == "bright"
    page.evaluate("track.stop()")
    assert page.evaluate("[track.readyState, original.readyState, failures]") == [
        "ended",
        "live",
        [],
    ]
    assert "stopped" in page.evaluate("track.set({}).catch(error => error.message)")


def test_a_browser_that_keeps_its_own_rate_is_served_too(page):
    page.evaluate("""() => {
      const make = AudioContext.prototype.createMediaStreamSource;
      AudioContext.prototype.createMediaStreamSource = function () {
        AudioContext.prototype.createMediaStreamSource = make;
        throw new DOMException(`not at ${(window.refused = this.sampleRate)}`, "NotSupportedError");
      };
    }""")
    page.evaluate(START, {})
    assert (
        page.evaluate("refused") == RATE and nearest_voice(_record(page, "track", 3)) == "neutral"
    )


def test_each_random_voice_is_new(page, speech):
    job = {"samples": browsers.to_text(speech[:RATE]), "sampleRate": RATE, "numberOfChannels": 1}
    job["options"] = {"voice": "random"}
    assert len({page.evaluate("job => harness.render(job)", job) for _ in range(2)}) == 2


def test_a_track_is_silent_after_its_model_fails(page, packs):
    page.context.route(
        "**/failing/*",
        lambda route: route.fulfill(path=packs / "failing" / route.request.url.split("/")[-1]),
    )
    page.evaluate(START, {"model": "failing/"})
    page.wait_for_function("failures.length")
    page.wait_for_timeout(300)
    assert not _record(page, "track", 2).any() and _record(page, "original", 2).any()
    assert page.evaluate("failures") == [
        "Anonymizing failed: the model gave values that are not finite"
    ]


def test_a_track_is_silent_after_a_trap(page, site):
    worklet = (site[0] / "node_modules/speech-privacy/dist/worklet.js").read_text()
    # The module is told that its samples lie beyond its memory.
    trapping = worklet.replace(
        "process(this.samples.byteOffset", "process(currentTime > 1 ? 2e9 : this.samples.byteOffset"
    )
    assert trapping != worklet
    page.evaluate(
        """async script => {
          const worklet = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
          window.assets = { ...(await library.load()), worklet };
        }""",
        trapping,
    )
    page.evaluate(START.replace("...options", "assets"))
    page.wait_for_function("failures.length")
    page.wait_for_timeout(300)
    assert not _record(page, "track", 2).any() and "RuntimeError" in page.evaluate("failures[0]")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("new MediaStream()", "takes an audio MediaStreamTrack"),
        ("original, { model: 'nowhere' }", "Cannot fetch nowhere/"),
        ("original, { model: 'studio' }", "does not run in a browser"),
        ("original, { voiceKey: undefined }", "voiceKey takes"),
        ("original, { voice: 'deep\\0method=pitch' }", "no NUL"),
        ("original, { batch: 99 }", "batch takes a whole number from 1 to 16"),
    ],
)
def test_bad_input_gives_no_track(page, arguments, cause):
    page.evaluate("async () => { window.original = await harness.microphone(); }")
    assert cause in page.evaluate(f"library.anonymize({arguments}).catch(error => error.message)")


def test_the_package_has_types_notices_and_the_projects_version(site):
    folder, wrong = site[0], "// @ts-expect-error\nawait anonymize(track, { method: 'gun' });"
    (folder / "user.ts").write_text(browsers.example("web", "js") + wrong)
    options = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"]
    run(browsers.WEB / "node_modules/.bin/tsc", *options, "user.ts", cwd=folder)
    package = folder / "node_modules/speech-privacy"
    assert "rustfft" in (package / "dist/NOTICES").read_text()
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]
    assert (
        json.loads((package / "package.json").read_text())["version"]
        == workspace["package"]["version"]
    )
