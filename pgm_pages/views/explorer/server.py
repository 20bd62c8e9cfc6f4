"""The explorer's web application. It answers only its own page, on this machine."""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from flask import Flask, Response, abort, request, send_file
from waitress.server import BaseWSGIServer, create_server
from werkzeug.exceptions import HTTPException

from pgm_pages.errors import PgmPagesError, SettingError
from pgm_pages.formats.results import COPY_SUFFIXES
from pgm_pages.formats.volumes import Volume
from pgm_pages.review import CorrectionsFile
from pgm_pages.views.explorer import downloads
from pgm_pages.views.explorer.beliefs import Json
from pgm_pages.views.explorer.page_view import page_view
from pgm_pages.views.explorer.rendering import document_view, render
from pgm_pages.views.explorer.review import OpenDocument, Review
from pgm_pages.views.explorer.shelf import Shelf
from pgm_pages.views.explorer.subjects import subjects_view

if TYPE_CHECKING:
    from pgm_pages.ranking.ranker import CategoryRanker

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 2**22

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Explorer:
    """What the explorer shows, with a method for each request."""

    shelf: Shelf
    corrections: CorrectionsFile
    title: str
    ranker: "Callable[[], CategoryRanker] | None" = None
    """Called when a text is first pasted, so that start-up need not wait for it."""
    into: Volume | None = None
    """Another file that can take the labels, such as a IIIF manifest."""
    run: str = field(default_factory=secrets.token_hex)
    """A tab left open from an earlier run, perhaps on other pages, does not know this."""

    def home(self) -> str:
        subjects = self.ranker is not None
        return render(self.shelf, self.title, {"run": self.run}, self.corrections.path, subjects)

    def document(self, index: int) -> Json:
        entry = self.shelf.entries[_position(index, self.shelf.entries)]
        view = document_view(self.shelf, index, None if entry.problem else self._review(index))
        return view | {"copies": list(self._copies(index))}

    def page(self, index: int, position: int) -> Json:
        review, rival = self._review(index), request.args.get("rival", type=int)
        rival = None if rival is None else _position(rival, self._categories)
        return page_view(review, _position(position, review.posterior.pages), rival)

    def pin(self, index: int, position: int) -> Json:
        document, category = self._open(index), _body().get("category", "missing")
        page = int(document.pages.numbers[_position(position, document.pages)])
        names = self._categories
        label = None if category is None else names[_position(category, names)]
        previous = document.pin(self.corrections, page, label)
        undo = names.index(previous) if previous in names else None
        return self.document(index) | {"previous": undo}

    def download(self, kind: str) -> Response:
        index, entries = request.args.get("document", type=int), self.shelf.entries
        if kind in ("pages", "sections"):
            readable = [i for i, entry in enumerate(entries) if not entry.problem]
            chosen = (self._review(i).posterior for i in (readable if index is None else [index]))
            format = request.args.get("format", "csv")
            content = downloads.as_table(chosen, format, sections=kind == "sections")
            ending = f"{'labels' if kind == 'pages' else kind}.{format}"
        else:
            index = _position(index, entries)
            volume = self._copies(index).get(kind) or abort(404)
            content = downloads.as_copy(self._review(index).posterior, volume)
            ending = f"labelled{COPY_SUFFIXES[volume.format.name]}"
        name = ending if index is None else f"{entries[index].name}-{ending}"
        response = send_file(content, "application/octet-stream")
        response.headers["X-File-Name"] = quote(name, errors="replace")
        return response

    def subjects(self) -> Json:
        body = _body()
        if self.ranker is None or not isinstance(body.get("text"), str):
            abort(400)
        # A browser can send half of a surrogate pair.
        text = body["text"].encode(errors="replace").decode()
        return subjects_view(self.ranker(), text, body.get("category"))

    @property
    def _categories(self) -> list[Any]:
        return self.shelf.model.grammar_.categories

    def _open(self, index: int) -> OpenDocument:
        if self.shelf.entries[_position(index, self.shelf.entries)].problem:
            abort(404)
        return self.shelf.open(index)

    def _review(self, index: int) -> Review:
        weight = request.args.get("weight", type=float)
        return self._open(index).review(self.corrections.read(), weight)

    def _copies(self, index: int) -> dict[str, Volume]:
        return downloads.copies_of([self.shelf.entries[index].volume, self.into])


def create_app(explorer: Explorer) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    one_at_a_time = Lock()

    def route(method: str, rule: str, answer: Callable[..., Any]) -> None:
        def locked(**arguments: Any) -> Any:
            with one_at_a_time:
                return answer(**arguments)

        app.add_url_rule(rule, answer.__name__, locked, methods=[method])

    route("GET", "/", explorer.home)
    route("GET", "/api/documents/<int:index>", explorer.document)
    route("GET", "/api/documents/<int:index>/pages/<int:position>", explorer.page)
    route("POST", "/api/documents/<int:index>/pages/<int:position>/pin", explorer.pin)
    route("GET", "/api/downloads/<kind>", explorer.download)
    route("POST", "/api/subjects", explorer.subjects)

    @app.before_request
    def admit() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, "The explorer answers only its own page.")
        is_question = request.path.startswith("/api/")
        if is_question and request.headers.get("X-Explorer-Run") != explorer.run:
            abort(403, "The explorer has been started again, so that was not done: reload.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(PgmPagesError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    return app


def listen(explorer: Explorer, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is bound but not yet running, and its address. Port 0 is any free one."""
    explorer.shelf.require_documents()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            create_app(explorer), host=HOST, port=port, max_request_body_size=MAX_REQUEST_BYTES
        )
    except OSError as error:
        raise SettingError(f"cannot listen on port {port}: {error.strerror}") from error
    assert isinstance(server, BaseWSGIServer)
    return server, f"http://{HOST}:{server.getsockname()[1]}/"


def _position(index: Any, among: Any) -> int:
    if type(index) is not int or not 0 <= index < len(among):
        abort(404)
    return index


def _body() -> Json:
    body = request.get_json()
    return body if isinstance(body, dict) else abort(400)
