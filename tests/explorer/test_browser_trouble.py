"""A slow server, a failing one, two tabs and a read-only file, in a real browser."""

import threading

import pytest
from flask import abort, request

from pgm_pages.servers.explorer import app
from tests.explorer.driving import click, pins, place, press, settle


class Trouble:
    """Requests whose path has one of these words in it fail, or wait."""

    def __init__(self):
        self.failing, self.slow = None, None
        self.arrived, self.released = threading.Event(), threading.Event()

    def __call__(self):
        path = request.path.split("/", 2)[-1]
        if self.failing and self.failing in path:
            abort(500)
        if self.slow and self.slow in path:
            self.arrived.set()
            self.released.wait()


@pytest.fixture
def trouble(monkeypatch):
    trouble, create_app = Trouble(), app.create_app

    def troubled(explorer):
        application = create_app(explorer)
        application.before_request(trouble)
        return application

    monkeypatch.setattr(app, "create_app", troubled)
    yield trouble
    trouble.released.set()


@pytest.fixture
def tab(trouble, visit, serve, explorer_of, pages):
    return visit(serve(explorer_of(pages)))


@pytest.mark.parametrize("keys", [["ArrowDown", "Enter"], ["ArrowLeft", "ArrowDown", "Enter"]])
def test_keys_typed_during_a_slow_save_mean_what_they_would_have(tab, trouble, saved, keys):
    press(tab, "g", "8", "Enter")
    trouble.slow = "pins"
    for key in ["5", *keys]:
        tab.keyboard.press(key)
    assert trouble.arrived.wait(120)
    trouble.released.set()
    settle(tab)
    assert pins(saved) == ({8: "adverts"} if len(keys) == 2 else {8: "story", 7: "story"})


def test_after_a_failed_undo_a_digit_pins_the_page_on_screen(tab, trouble, saved):
    press(tab, "5", "Home")
    trouble.failing = "undo"
    press(tab, "u", "1")
    assert pins(saved) == {7: "story", 1: "contents"}
    trouble.failing = None
    press(tab, "u", "u")
    assert (pins(saved), place(tab)) == ({}, ("7", "garden"))


def test_a_failed_request_leaves_no_stale_text(tab, trouble):
    trouble.failing = "pages"
    press(tab, "Home")
    assert (tab.text_content("#text"), tab.text_content("#why")) == ("", "")
    assert "could not be loaded" in tab.get_attribute("#text", "data-empty")
    trouble.failing = "documents"
    press(tab, "j")
    assert (tab.inner_text("h1"), tab.is_visible("#status.refused")) == ("1891-08", True)


def test_an_undo_of_what_another_tab_changed_is_refused(tab, visit, saved):
    press(tab, "Home", "c", "g", "7", "Enter", "5")
    other = visit(tab.url.split("#")[0] + "#document=1891-08&page=7")
    press(other, "4")
    tab.locator("#label", has_text="garden").wait_for()
    press(tab, "u")
    assert "changed elsewhere" in tab.inner_text("#status.refused")
    press(tab, "u")
    assert pins(saved) == {7: "garden"}


def test_a_pin_in_another_tab_reaches_the_list(tab, visit):
    other = visit(tab.url)
    click(tab, "#documents button:has-text('1891-06')")
    press(other, "5")
    line = other.inner_text("#documents [aria-current=true] small")
    assert line != "1.1 of 10 pages in doubt"
    tab.locator("#documents small", has_text=line).wait_for()


def test_a_read_only_file(visit, serve, explorer_of, issue, saved):
    saved.write_text("document,page,label\n1891-08,6,story\n")
    saved.chmod(0o444)
    tab = visit(serve(explorer_of(issue)))
    assert "read-only" in tab.inner_text("#notices")
    press(tab, "Home", "1")
    assert "read-only" in tab.inner_text("#status.refused")
    assert (tab.locator(".band.pinned").count(), pins(saved)) == (1, {6: "story"})
