"""A real Chromium, on pages that are opened from disk or served from this machine."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest

FLAGS = ["--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def watched_page(browser, width=1280, server="file:"):
    """`page.loaded` has the address of all that it asked for. An error or a dialog fails the test."""
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.loaded, troubles = [], []
    page.on("request", lambda request: page.loaded.append(request.url))
    page.on("pageerror", lambda error: troubles.append(error.message))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert troubles == [] and all(url.startswith((server, f"blob:{server}", "data:")) for url in page.loaded)


def go_to(page, file, **address):
    """Opens a page of cases, and returns once it has drawn this address and not an earlier one."""
    if page.url.partition("#")[0] != file.as_uri():
        page.goto(file.as_uri())
    page.evaluate("(address) => { history.replaceState(null, '', `#${address}`); return draw() }", urlencode(address))


@contextmanager
def served(folder):
    """As by `python -m http.server`, which sends only whole files. Yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
