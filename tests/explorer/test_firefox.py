"""The main path in the system's Firefox, which Playwright cannot drive."""

import shutil
import socket

import pytest

from pgm_pages.views.explorer import write_report
from tests.explorer.driving import PATIENCE_MS, pins
from tests.explorer.scans import write_pdf

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER, SHIFT, END, HOME, LEFT, DOWN = "\ue006", "\ue008", "\ue010", "\ue011", "\ue012", "\ue015"


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        from marionette_driver import Wait

        Wait(self.driver, PATIENCE_MS / 1000).until(lambda _: self.value(condition))

    def value(self, expression):
        return self.driver.execute_script(
            f"const $ = s => document.querySelector(s); return {expression}"
        )

    def open(self, address):
        self.driver.navigate(address)
        self.until("document.body.ariaBusy === 'false'")

    def type(self, keys, held=""):
        typing = self.driver.actions.sequence("key", "keyboard")
        for key in held:
            typing.key_down(key)
        typing.send_keys(keys).perform()
        self.driver.actions.release()
        self.until("document.body.ariaBusy === 'false'")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette")
    if FIREFOX is None:
        pytest.skip("firefox is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    folder = str(tmp_path_factory.mktemp("firefox"))
    driver = marionette.Marionette(
        port=port, bin=FIREFOX, headless=True, workspace=folder, gecko_log=folder
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1366, height=735)
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_from_scans_to_a_model(firefox, serve, explorer_of, issue, saved, tmp_path):
    write_pdf(issue["text"], tmp_path / "scan.pdf")
    firefox.open(address := serve(explorer_of(tmp_path / "scan.pdf", None, learning=True)))
    firefox.type(f"{HOME}acontents{ENTER}v{END}")
    firefox.type(LEFT, held=SHIFT)
    firefox.type(f"aadverts{ENTER}")
    assert pins(saved) == {1: "contents", 9: "adverts", 10: "adverts"}
    firefox.until("$('#tile-8 img') && $('#image img').alt === 'Page 9'")
    firefox.until("$('#learning').textContent === 'Learned from 3 pages.'")
    firefox.type(f"vg9{ENTER}{DOWN}{ENTER}")
    assert pins(saved)[9] == "contents"
    firefox.type("ut")
    assert pins(saved)[9] == "adverts"
    firefox.until("$('#why table')")
    assert firefox.value("$('#text').getBoundingClientRect().bottom <= innerHeight")
    firefox.open(address)
    assert firefox.value("document.documentElement.dataset.theme") == "dark"


def test_the_report(firefox, model, pages, tmp_path):
    write_report(model, pages, tmp_path / "report.html")
    firefox.open((tmp_path / "report.html").as_uri())
    firefox.type(HOME)
    assert firefox.value("$('#text').textContent") == pages["text"].iloc[-10]
    assert firefox.value("$('#grammar .lit').dataset.state") == "contents"
