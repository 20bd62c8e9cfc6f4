import threading
from contextlib import ExitStack

import pytest

import pgm_pages as pp
from pgm_pages.review import CorrectionsFile
from pgm_pages.views.explorer import Shelf
from pgm_pages.views.explorer.server import Explorer, create_app, listen
from tests.explorer.driving import CHROMIUM, PATIENCE_MS, chromium, settle


@pytest.fixture(scope="session")
def model():
    return pp.datasets.demo_model()


@pytest.fixture
def pages():
    demo = pp.datasets.demo()
    return demo[demo["split"] == "test"]


@pytest.fixture
def issue(pages):
    """The least certain of the demo's issues. Pages 6 and 7 may be `garden` or `story`."""
    return pages[pages["document"] == "1891-08"]


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "corrections.csv"


@pytest.fixture
def explorer_of(model, saved):
    def build(pages, model=model, **options):
        file = CorrectionsFile(saved)
        shelf = Shelf(model, file.read())
        shelf.add_pages(pages)
        return Explorer(shelf, file, "a test", **options)

    return build


@pytest.fixture
def client_of():
    def build(explorer):
        client = create_app(explorer).test_client()
        client.environ_base["HTTP_X_EXPLORER_RUN"] = explorer.run
        return client

    return build


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if CHROMIUM is None:
        pytest.skip("chromium is not on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open an address in a new tab. Any script error or refused resource fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE_MS)
    faults = []

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    context.on("weberror", lambda event: faults.append(event.error.message))
    context.on("console", note_message)

    def open_tab(address):
        tab = context.new_page()
        tab.goto(address)
        settle(tab)
        return tab

    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def serve():
    """Run an explorer in a thread, and give its address."""

    def stop(server, thread):
        def close_all():
            for channel in list(server._map.values()):
                channel.close()

        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(close_all)
        thread.join()

    with ExitStack() as stack:

        def start(explorer):
            server, address = listen(explorer)
            thread = threading.Thread(target=server.run, daemon=True)
            thread.start()
            stack.callback(stop, server, thread)
            return address

        yield start
