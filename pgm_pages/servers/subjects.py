"""Rankers as a web service that answers Annif's REST API, version 1."""

import ipaddress
import json
import logging
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypeAlias
from urllib.parse import quote, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

import numpy as np
from waitress.server import create_server
from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound, UnsupportedMediaType
from werkzeug.routing import Map, Rule

from pgm_pages import __version__
from pgm_pages.errors import InputError, SettingError
from pgm_pages.ranking.inputs import as_texts
from pgm_pages.ranking.model import RankingModel
from pgm_pages.ranking.scheme import is_uri, language_code

MAX_REQUEST_BYTES = 20_000_000
MAX_DOCUMENTS = 32
"""Both are Annif's own limits."""

Json: TypeAlias = dict[str, Any]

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
        # Tables and kernels are built on first use, and a missing encoder is found out then.
        self.suggest([model.lexicon.name(0)], {})

    def suggest(self, texts: list[str], parameters: Mapping[str, str]) -> list[list[Json]]:
        limit = _number(parameters, "limit", 10, 2**31 - 1)
        threshold = _number(parameters, "threshold", 0.0, 1.0)
        language = parameters.get("language") or self._language
        if language not in self._subjects:
            raise BadRequest(f'language "{language}" not supported by vocabulary')
        subjects, scores = self._subjects[language], self._model.scores(as_texts(texts)[0])
        results = []
        for chances, known_words in zip(scores.probabilities, scores.known_words, strict=True):
            best = np.argsort(-chances, kind="stable")[: limit if known_words else 0]
            ranked = zip(best.tolist(), chances[best].tolist(), strict=True)
            results.append([subjects[at] | {"score": p} for at, p in ranked if p >= threshold])
        return results


class Service:
    """The WSGI application. With `local`, it answers only to a loopback name.

    Otherwise a web page could read it, by pointing a name of its own at this machine.
    """

    def __init__(self, projects: Iterable[Project], *, local: bool = False) -> None:
        self._projects = {project.description["project_id"]: project for project in projects}
        rules = [Rule(path, methods=[method], endpoint=name) for method, path, name in _ROUTES]
        self._routes = Map(rules, strict_slashes=False, merge_slashes=False).bind("")
        self._local = local

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        request.max_form_memory_size = request.max_content_length = MAX_REQUEST_BYTES
        try:
            body = json.dumps(self._answer(request)).encode()
        except InputError as error:
            return _problem(BadRequest(str(error)))(environ, start)
        except HTTPException as error:
            return _problem(error)(environ, start)
        start("200 OK", [("Content-Type", "application/json"), ("Content-Length", str(len(body)))])
        return [] if request.method == "HEAD" else [body]

    def _answer(self, request: Request) -> Json | list[Json]:
        if self._local and not is_loopback(request.environ.get("HTTP_HOST", "localhost")):
            raise Forbidden("this service answers only at localhost: see `serve --host`")
        route, arguments = self._routes.match(request.path, request.method)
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
                (results,) = self._projects[name].suggest([request.form["text"]], request.form)
                return {"results": results}
            case "suggest_batch":
                documents = _documents(request)
                batch = self._projects[name].suggest([d["text"] for d in documents], request.args)
                return [
                    {"results": results, "document_id": document.get("document_id")}
                    for results, document in zip(batch, documents, strict=True)
                ]
        raise Forbidden(f"Project '{name}' is not configured to allow learning via API")


def listen(projects: Iterable[Project], host: str, port: int) -> tuple[Any, str]:
    """A server that is bound but not yet running, and its address. Port 0 is any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    name = f"[{host}]" if ":" in host else host
    try:
        server: Any = create_server(
            Service(projects, local=is_loopback(name)),
            host=host,
            port=port,
            max_request_body_size=MAX_REQUEST_BYTES + 1,
        )
    except (OSError, ValueError) as error:
        raise SettingError(f"cannot listen on {name}:{port}: {error}") from error
    bound = getattr(server, "effective_port", None) or server.effective_listen[0][1]
    return server, f"http://{name}:{bound}/v1/"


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


def _problem(error: HTTPException) -> Response:
    """The error in the format of RFC 7807."""
    problem = {"title": error.name, "detail": error.description, "status": error.code}
    body = json.dumps({"type": "about:blank"} | problem)
    return Response(body, error.code, error.get_headers(), content_type="application/problem+json")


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
