import threading
from contextlib import ExitStack

import pytest

from pgm_pages.servers.explorer import Explorer, create_app, listen
from tests.explorer.driving import CHROMIUM, PATIENCE_MS, chromium, settle
from tests.review.conftest import issue, model, pages, saved, session_of

__all__ = ["issue", "model", "pages", "saved", "session_of"]


@pytest.fixture
def explorer_of(session_of, model, tmp_path):
    def build(pages, model=model, learning=False, **options):
        return Explorer(session_of(pages, model, learning), "a test", roots=[tmp_path], **options)

    return build


class Client:
    """Asks under the explorer's own address."""

    def __init__(self, explorer):
        self.plain, self.home = create_app(explorer).test_client(), f"/{explorer.secret}"

    def get(self, path, **options):
        return self.plain.get(self.home + path, **options)

    def post(self, path, **options):
        return self.plain.post(self.home + path, **options)

    def pin(self, position, label, document=0):
        body = {"first": position, "last": position, "category": label}
        return self.post(f"/api/documents/{document}/pins", json=body)


@pytest.fixture
def client_of():
    return Client


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if CHROMIUM is None:
        pytest.skip("chromium is not on the PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Open an address in a new tab. Any script error or refused resource fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 650})
    context.set_default_timeout(PATIENCE_MS)
    faults = []

    def note_message(message):
        if "Content Security Policy" in message.text.replace("-", " "):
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
