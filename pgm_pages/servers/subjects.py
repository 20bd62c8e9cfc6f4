"""Rankers as a web service that answers Annif's REST API, version 1."""

import asyncio
import io
import ipaddress
import json
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeAlias
from urllib.parse import quote, urlsplit

import numpy as np
import pyarrow as pa
import uvicorn
from werkzeug import Request
from werkzeug.exceptions import (
    BadRequest,
    Forbidden,
    HTTPException,
    NotFound,
    RequestEntityTooLarge,
    UnsupportedMediaType,
)
from werkzeug.routing import Map, Rule

from pgm_pages import __version__
from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.errors import InputError, SettingError
from pgm_pages.ranking.inputs import as_texts
from pgm_pages.ranking.model import RankingModel
from pgm_pages.ranking.scheme import is_uri, language_code

MAX_REQUEST_BYTES = 20_000_000
MAX_DOCUMENTS = 32
"""Both are Annif's own limits."""
MAX_CONNECTIONS = 512

Json: TypeAlias = dict[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Json]]

_ROUTES = [
    ("GET", "/v1/", "info"),
    ("GET", "/v1/vocabs", "vocabs"),
    ("GET", "/v1/projects", "projects"),
    ("GET", "/v1/projects/<project>", "project"),
    ("POST", "/v1/projects/<project>/suggest", "suggest"),
    ("POST", "/v1/projects/<project>/suggest-batch", "suggest_batch"),
    ("POST", "/v1/projects/<project>/learn", "learn"),
]
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data", "")


class Project:
    """A ranker under the name that clients ask for."""

    def __init__(self, name: str, model: RankingModel, modified: datetime | None = None) -> None:
        self._model = model
        language = language_code(model.lexicon.stems.language)
        labels = (model.scheme and model.scheme.labels) or {language: model.captions}
        self._language = language if language in labels else next(iter(labels))
        names = list(map(str, model.categories))
        uris = [name if is_uri(name) else f"urn:pgm-pages:{quote(name)}" for name in names]
        self._subjects = {
            code: [
                {"uri": uri, "label": label or caption or name, "notation": notation or None}
                for uri, label, caption, name, notation in zip(
                    uris, labels[code], model.captions, names, model.notations, strict=True
                )
            ]
            for code in labels
        }
        vocab = {"vocab_id": name, "languages": list(labels), "size": len(names), "loaded": True}
        self.description: Json = {
            "project_id": name,
            "name": name,
            "language": language,
            "backend": {"backend_id": "pgm-pages"},
            "vocab": vocab,
            "vocab_language": self._language,
            "is_trained": True,
            "modification_time": modified and modified.isoformat(),
            "metadata_fields": [],
        }
        self._waiting: list[tuple[pa.LargeStringArray, asyncio.Future[tuple[Floats, Ints]]]] = []
        # Tables and kernels are built on first use, and a missing encoder is found out then.
        model.scores(as_texts([f"{model.lexicon.name(0)} unheardofword"])[0])

    async def suggest(self, texts: list[str], parameters: Mapping[str, str]) -> list[list[Json]]:
        limit = _number(parameters, "limit", 10, 2**31 - 1)
        threshold = _number(parameters, "threshold", 0.0, 1.0)
        language = parameters.get("language") or self._language
        if language not in self._subjects:
            raise BadRequest(f'language "{language}" not supported by vocabulary')
        loop = asyncio.get_running_loop()
        self._waiting.append((as_texts(texts)[0], scored := loop.create_future()))
        loop.call_soon(self._score_waiting)
        subjects, results = self._subjects[language], []
        for chances, known_words in zip(*await scored, strict=True):
            best = np.argsort(-chances, kind="stable")[: limit if known_words else 0]
            ranked = zip(best.tolist(), chances[best].tolist(), strict=True)
            results.append([subjects[at] | {"score": p} for at, p in ranked if p >= threshold])
        return results

    def _score_waiting(self) -> None:
        """Requests that came together are scored together, for little more than one costs."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        try:
            scores = self._model.scores(pa.concat_arrays([texts for texts, _ in waiting]))
        except Exception as error:  # Each request must end, and the server reports why.
            for _, scored in waiting:
                scored.set_exception(error)
            return
        probabilities, end = scores.probabilities, 0
        for texts, scored in waiting:
            start, end = end, end + len(texts)
            scored.set_result((probabilities[start:end], scores.known_words[start:end]))


class Service:
    """The ASGI application. With `local`, it answers only to a loopback name.

    Otherwise a web page could read it, by pointing a name of its own at this machine.
    """

    def __init__(self, projects: Iterable[Project], *, local: bool = False) -> None:
        self._projects = {project.description["project_id"]: project for project in projects}
        rules = [Rule(path, methods=[method], endpoint=name) for method, path, name in _ROUTES]
        self._routes = Map(rules, strict_slashes=False, merge_slashes=False).bind("")
        self._local = local

    async def __call__(self, scope: Json, receive: Receive, send: Any) -> None:
        answer: Json | list[Json]
        try:
            answer = await self._answer(await _request(scope, receive))
            status, kind = 200, b"application/json"
        except (HTTPException, InputError) as cause:
            error = cause if isinstance(cause, HTTPException) else BadRequest(str(cause))
            status, kind = error.code or 500, b"application/problem+json"
            answer = {"title": error.name, "detail": error.description, "status": status}
            answer["type"] = "about:blank"
        body = json.dumps(answer).encode()
        headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, request: Request) -> Json | list[Json]:
        if self._local and not is_loopback(request.environ["HTTP_HOST"]):
            raise Forbidden("this service answers only at localhost: see `serve --host`")
        route, arguments = self._routes.match(request.environ["PATH_INFO"], request.method)
        name = arguments.get("project")
        if name is not None and name not in self._projects:
            raise _ProjectNotFound(f"Project '{name}' not found")
        match route:
            case "info":
                return {"title": "Annif REST API", "version": __version__}
            case "vocabs":
                return {"vocabs": [each.description["vocab"] for each in self._projects.values()]}
            case "projects":
                return {"projects": [each.description for each in self._projects.values()]}
            case "project":
                return self._projects[name].description
            case "suggest":
                if request.mimetype not in _FORMS:
                    raise UnsupportedMediaType(f"send the text as {_FORMS[0]}")
                if "text" not in request.form:
                    raise BadRequest("'text' is a required property")
                batch = await self._projects[name].suggest([request.form["text"]], request.form)
                return {"results": batch[0]}
            case "suggest_batch":
                documents = _documents(request)
                texts = [document["text"] for document in documents]
                batch = await self._projects[name].suggest(texts, request.args)
                return [
                    {"results": results, "document_id": document.get("document_id")}
                    for results, document in zip(batch, documents, strict=True)
                ]
        raise Forbidden(f"Project '{name}' is not configured to allow learning via API")


def listen(
    projects: Iterable[Project], host: str, port: int
) -> tuple[uvicorn.Server, socket.socket, str]:
    """A server, the socket to `run` it on, and its address. Port 0 is any free one."""
    name, family = (f"[{host}]", socket.AF_INET6) if ":" in host else (host, socket.AF_INET)
    try:
        bound = socket.create_server((host, port), family=family)
    except (OSError, ValueError) as error:
        raise SettingError(f"cannot listen on {name}:{port}: {error}") from error
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings = uvicorn.Config(
        Service(projects, local=is_loopback(name)),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(settings), bound, f"http://{name}:{bound.getsockname()[1]}/v1/"


def is_loopback(address: str) -> bool:
    """
    >>> [is_loopback(name) for name in ("localhost:5000", "[::1]", "0.0.0.0", "example.org")]
    [True, True, False, False]
    """
    try:
        host = urlsplit(f"//{address}").hostname or ""
        return host in ("localhost", "127.0.0.1") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class _ProjectNotFound(NotFound):
    name = "Project not found"


async def _request(scope: Json, receive: Receive) -> Request:
    """The whole request, in memory. One that declares too long a body is refused unread."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    body, more, size = io.BytesIO(), True, int(headers.get(b"content-length", 0))
    while more and size <= MAX_REQUEST_BYTES:
        message = await receive()
        body.write(message.get("body", b""))
        more, size = message.get("more_body", False), body.tell()
    if size > MAX_REQUEST_BYTES:
        raise RequestEntityTooLarge(f"a request is at most {MAX_REQUEST_BYTES:,} bytes")
    body.seek(0)
    environ = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": scope["path"],
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "HTTP_HOST": headers.get(b"host", "localhost"),
        "CONTENT_TYPE": headers.get(b"content-type", ""),
        "CONTENT_LENGTH": str(size),
        "wsgi.input": body,
    }
    request = Request(environ)
    request.max_form_memory_size = MAX_REQUEST_BYTES
    return request


def _number(parameters: Mapping[str, str], name: str, default: Any, maximum: float) -> Any:
    try:
        if 0 <= (value := type(default)(parameters.get(name, default))) <= maximum:
            return value
    except ValueError:
        pass
    kind = "an integer" if isinstance(default, int) else "a number"
    raise BadRequest(f"'{name}' must be {kind} from 0 to {maximum}")


def _documents(request: Request) -> list[Json]:
    if not request.is_json:
        raise UnsupportedMediaType("send the documents as application/json")
    try:
        body = json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"the request is not valid JSON: {error}") from error
    documents = body.get("documents") if isinstance(body, dict) else None
    if not isinstance(documents, list):
        raise BadRequest("'documents' is a required property, and is an array")
    if len(documents) > MAX_DOCUMENTS:
        raise BadRequest("too many items - 'documents'")
    for at, document in enumerate(documents):
        match document:
            case {"text": str()} if isinstance(document.get("document_id", ""), str):
                continue
        raise BadRequest(
            f"'text' is required, and it and 'document_id' are strings - 'documents.{at}'"
        )
    return documents
