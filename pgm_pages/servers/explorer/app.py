"""The explorer's web application. It answers only on this machine, at an address with a secret."""

import atexit
import logging
import secrets
import time
import webbrowser
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from flask import Flask, Response, abort, request
from waitress.server import BaseWSGIServer, create_server
from werkzeug.exceptions import HTTPException

from pgm_pages.errors import OutputError, PgmPagesError, SettingError
from pgm_pages.servers.explorer.answers import Explorer

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 2**22

_THREADS = 8
"""More than a browser's six connections, so that images never hold up a pin."""
_BROWSER_SECONDS = 60
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(explorer: Explorer) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)

    def route(method: str, rule: str, answer: Callable[..., Any], locked: bool = True) -> None:
        @wraps(answer)
        def view(**arguments: Any) -> Any:
            with explorer.turn() if locked else nullcontext():
                return answer(**arguments)

        app.add_url_rule(f"/{explorer.secret}/{rule}", view_func=view, methods=[method])

    document = "api/documents/<int:index>"
    route("GET", "", explorer.home, locked=False)
    route("GET", "api/state", explorer.state)
    route("GET", "api/grammar", explorer.grammar, locked=False)
    route("GET", document, explorer.document)
    route("GET", f"{document}/outline", explorer.outline, locked=False)
    route("GET", f"{document}/snippets", explorer.snippets, locked=False)
    route("GET", f"{document}/pages/<int:position>", explorer.page)
    route("GET", f"{document}/pages/<int:position>/<size>.jpg", explorer.image, locked=False)
    route("GET", "api/downloads/<kind>", explorer.download)
    route("POST", f"{document}/pins", explorer.pin)
    route("POST", f"{document}/pages/<int:position>/start", explorer.start)
    route("POST", "api/next", explorer.next_page)
    route("POST", "api/undo", explorer.undo)
    route("POST", "api/categories", explorer.categories)
    route("POST", "api/learn", explorer.learn)
    route("POST", "api/subjects", explorer.subjects, locked=False)

    @app.before_request
    def admit() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, "The explorer answers only its own page.")
        given = request.path.split("/")[1].encode(errors="replace")
        if not secrets.compare_digest(given, explorer.secret.encode()):
            abort(
                403, "Open the whole address that `pgm-pages explore` printed when it last began."
            )

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    # A refusal is final; a file that cannot be written now may be written later.
    app.register_error_handler(PgmPagesError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(OutputError, lambda error: ({"error": str(error)}, 423))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    return app


def listen(explorer: Explorer, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is bound but not yet running, and its address. Port 0 is any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    limits: dict[str, Any] = {"threads": _THREADS, "max_request_body_size": MAX_REQUEST_BYTES}
    try:
        server = create_server(create_app(explorer), host=HOST, port=port, **limits)
    except OSError as error:
        raise SettingError(f"cannot listen on port {port}: {error.strerror}") from error
    assert isinstance(server, BaseWSGIServer)
    return server, f"http://{HOST}:{server.getsockname()[1]}/{explorer.secret}/"


def open_browser(address: str, folder: Path) -> None:
    """Through a private file, because any account can read a browser's command line.

    The file is in the given folder, since a sandboxed browser cannot see the temporary one.
    """
    with NamedTemporaryFile("w", prefix=".explorer-", suffix=".html", dir=folder) as page:
        atexit.register(page.close)
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
        page.flush()
        webbrowser.open(Path(page.name).resolve().as_uri())
        time.sleep(_BROWSER_SECONDS)
