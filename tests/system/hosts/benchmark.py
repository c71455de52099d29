"""Times each 128-frame block in the worklet, by Chromium's own trace, and in the C library.

It is no test. It is here because it shares the tests' browser and call.
"""

import ctypes
import json
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import browsers
import numpy as np
from speech_eval.audio import RATE

from listening import MAN, read
from programs import RELEASE

BLOCK = 128
EVENT = "AudioWorkletProcessor::Process"


def native(samples, is_live):
    """CPU time and elapsed time for each block, in ms. Live, it wakes as a browser does."""
    library = ctypes.CDLL(RELEASE / "libspeechprivacy.so")
    library.speech_privacy_new.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(library.speech_privacy_new(None, RATE, 1, None, 0))
    blocks, times = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK).copy(), []
    process, size, began = library.speech_privacy_process, ctypes.c_size_t(BLOCK), time.monotonic()
    for number, block in enumerate(blocks):
        if is_live:
            time.sleep(max(0, began + number * BLOCK / RATE // 0.02 * 0.02 - time.monotonic()))
        place = ctypes.c_void_p(block.ctypes.data)
        cpu, wall = time.thread_time(), time.perf_counter()
        is_fine = process(stream, place, place, size) & 1
        times.append((time.thread_time() - cpu, time.perf_counter() - wall))
        assert is_fine
    library.speech_privacy_free(stream)
    return 1000 * np.array(times)


def traced(browser, work):
    """The same, for the worklet while `work` runs."""
    browser.start_tracing(categories=["disabled-by-default-audio-worklet"])
    work()
    events = json.loads(browser.stop_tracing())["traceEvents"]
    blocks = [one for one in events if one["name"] == EVENT and "dur" in one]
    return np.array([(one.get("tdur", one["dur"]), one["dur"]) for one in blocks]) / 1000


def main():
    package, seconds = sys.argv[1], int(sys.argv[2])
    with (
        tempfile.TemporaryDirectory() as folder,
        browsers.site(package, Path(folder)) as address,
        browsers.chromium() as browser,
    ):
        context = browser.new_context(permissions=["microphone"])
        page = browsers.open_package(context, address)
        samples = np.resize(read(MAN), seconds * RATE)
        job = {"samples": browsers.to_text(samples), "sampleRate": RATE, "numberOfChannels": 1}
        recording = traced(browser, lambda: page.evaluate("job => harness.render(job)", job))
        rows = {"A recording": (native(samples, False), recording)}
        context.close()

        context = browser.new_context(permissions=["microphone"])
        caller, _ = browsers.call(context, address)
        call = traced(browser, lambda: caller.wait_for_timeout(1000 * seconds))
        context.close()
        rows["A call"] = (native(samples, True), call)

    assert abs(len(call) * BLOCK / RATE / seconds - 1) < 0.1, "the call ran at another rate"
    limit = 1000 * BLOCK / RATE
    print(f"{seconds} s at {RATE} Hz, where a block lasts {limit:.2f} ms.\n")
    print("| | Real-time factor, C | Worklet | Ratio | 99.9% within (ms), C | Worklet | Overruns |")
    print("|---" * 7 + "|")
    for name, pair in rows.items():
        ours, theirs = (times[:, 0].mean() / limit for times in pair)
        slow = " | ".join(f"{np.percentile(times[:, 1], 99.9):.2f}" for times in pair)
        overruns = f"{(pair[1][:, 1] > limit).sum()} of {len(pair[1])}"
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f} | {slow} | {overruns} |")


if __name__ == "__main__":
    main()
