"""Starting the explorer and a browser, for the tests and the benchmark."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from pgm_pages.review import read_corrections

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 120_000
"""Only for a failure to end: nothing waits this long when all is well."""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser
        browser.close()


@contextmanager
def exploring(*arguments, cwd):
    """Run `pgm-pages explore`, yield its address, and kill it."""
    command = [sys.executable, "-c", "from pgm_pages.cli import main; main()", "explore"]
    with subprocess.Popen(
        [*command, "--no-browser", *map(str, arguments)], cwd=cwd, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, "the explorer did not start"
            yield address
        finally:
            process.kill()


def settle(tab):
    """Wait until every request has been answered and drawn."""
    tab.locator("body[aria-busy=false]").wait_for(timeout=PATIENCE_MS)


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
    settle(tab)


def click(tab, selector):
    tab.click(selector)
    settle(tab)


def pins(path):
    return {said.first: said.label for said in read_corrections(path).entries}


def place(tab):
    return tab.input_value("#page"), tab.inner_text("#label")
