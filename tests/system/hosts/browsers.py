"""Chromium with a fake microphone, a site with the npm package, and a call between two pages."""

import base64
import contextlib
import functools
import http.server
import re
import shutil
import threading
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from listening import MAN
from programs import PATIENCE_SECONDS, ROOT, run

WEB = ROOT / "bindings/web"
FLAGS = [
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    "--allow-loopback-in-peer-connection",
    "--autoplay-policy=no-user-gesture-required",
    *("--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={MAN}"),
]


def example(host, language):
    """The first one in that host's README."""
    readme = (ROOT / "bindings" / host / "README.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", readme, re.DOTALL)[1]


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """As the plainest static host does, with no header for isolation or compression."""
    handler = functools.partial(_Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def site(package, folder):
    """Its root uses the package with no bundler, and readme/ is the README's example, bundled."""
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--no-audit", "--no-fund", package, cwd=folder)
    (folder / "example.js").write_text(
        example("web", "js") + "Object.assign(window, { stream, track, call });"
    )
    (folder / "index.html").write_text('<script type="module" src="example.js"></script>')
    run(WEB / "node_modules/.bin/vite", "build", "--base=./", "--outDir=readme", cwd=folder)
    (folder / "index.html").write_text('<script type="module" src="harness.js"></script>')
    shutil.copy(Path(__file__).with_name("harness.js"), folder)
    return serving(folder)


def open_package(context, address):
    context.set_default_timeout(1000 * PATIENCE_SECONDS)
    page = context.new_page()
    page.goto(address)
    return page


def to_text(samples):
    return base64.b64encode(samples.astype("<f4").tobytes()).decode()


def from_text(text):
    return np.frombuffer(base64.b64decode(text), "<f4")


def call(context, address):
    """The README's example calls another page. Gives both pages."""
    callee, caller = open_package(context, address), open_package(context, f"{address}/readme/")
    caller.wait_for_function("window.call")
    offer = caller.evaluate("async () => (await import('/harness.js')).describe(call)")
    answer = callee.evaluate("offer => harness.answer(offer)", offer)
    caller.evaluate("answer => call.setRemoteDescription(answer)", answer)
    callee.wait_for_function("call.connectionState === 'connected'")
    return caller, callee
