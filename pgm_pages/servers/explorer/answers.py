"""What the explorer answers to each request. Documents and pages go by position."""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from flask import Response, abort, request

from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.formats.results import COPY_SUFFIXES
from pgm_pages.formats.volumes import Volume
from pgm_pages.review import downloads
from pgm_pages.review.content import page_text, snippet
from pgm_pages.review.images import PageImages
from pgm_pages.review.learner import Learner
from pgm_pages.review.session import Session
from pgm_pages.review.workspace import Document, stamp_of
from pgm_pages.views.explorer.beliefs import (
    Json,
    document_view,
    grammar_view,
    outline_view,
    summary_view,
)
from pgm_pages.views.explorer.legend import Legend
from pgm_pages.views.explorer.page_view import page_view
from pgm_pages.views.explorer.rendering import render
from pgm_pages.views.explorer.subjects import subjects_view

if TYPE_CHECKING:
    from pgm_pages.ranking.ranker import CategoryRanker

_PIXELS = {"thumbnail": 240, "page": 1200, "zoom": 2800}
_COPIES = {"mets": "METS", "iiif": "IIIF manifest", "pdf": "PDF with bookmarks"}
_TABLES = {"pages": "labels", "sections": "sections", "outline": "outline"}
_SNIPPET = 120
_NOTICES_SENT = 20


class Explorer:
    """A session, with a method for each request.

    Parameters
    ----------
    ranker
        Called when a text is first pasted, so that start-up need not wait for it.
    into
        Another file that can take the labels, such as a IIIF manifest.
    roots
        The folders from which images of pages may be read.
    """

    def __init__(
        self,
        session: Session,
        title: str,
        ranker: "Callable[[], CategoryRanker] | None" = None,
        into: Volume | None = None,
        roots: Sequence[Path] = (),
    ) -> None:
        self.session, self.workspace, self.learner = session, session.workspace, Learner(session)
        self.secret = secrets.token_urlsafe(24)
        self._title, self._ranker, self._into, self._roots = title, ranker, into, roots
        self._into_file = Document("", volume=into, stamp=stamp_of(into) if into else ())
        self._legend = Legend(session.base)
        self._images = lru_cache(8)(self._find_images)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Around each request that reads or changes the labels."""
        with self.session.lock:
            self.session.refresh()
            yield
            self.learner.wake()

    def home(self) -> str:
        path = self.session.file.path
        return render(self._title, {}, path, subjects=self._ranker is not None)

    def state(self) -> Json:
        """What has changed since a revision, for tabs to keep up with each other and the model."""
        session, learner = self.session, self.learner
        since = request.args.get("since", 0, int)
        learner.wake()
        changed = [index for index, revision in session.revised.items() if revision > since]
        return {
            "revision": session.revision,
            "documents": list(map(self._summary, changed)),
            "legend": self._legend.view(self.workspace.categories),
            "learning": {
                "on": session.learning,
                "busy": learner.busy,
                "behind": learner.behind,
                "trained": self.workspace.model is not session.base,
                "pages": learner.pages_learned,
                "estimate": learner.estimate and learner.estimate._asdict(),
                "problem": learner.problem,
            },
        }

    def document(self, index: int) -> Json:
        summary = self.session.summaries[_position(index, self.workspace.documents)]
        result = None if summary.problem else self.workspace.result(index, _weight())
        view = document_view(
            self._summary(index), result, self._legend.view(self.workspace.categories)
        )
        if self.session.file.read_only:
            view["notices"] = [*view["notices"], f"{self.session.file.path} is read-only."]
        if result is None:
            return view
        self.learner.in_view = index
        if self.workspace.model is not None:
            view["weight"] = self.workspace.model.model_.evidence_weight
        return view | {
            "model": self.learner.trainings,
            "images": self._images(index) is not None,
            "copies": {kind: _COPIES[kind] for kind in self._copies(index)},
        }

    def page(self, index: int, position: int) -> Json:
        result = self.workspace.result(_position(index, self.workspace.documents), _weight())
        rival = request.args.get("rival")
        rival_category = None if rival is None else self._category(rival)
        return page_view(result, _position(position, result.pages), rival_category)

    def outline(self, index: int) -> list[Json]:
        with self.turn():
            result = self.workspace.result(_position(index, self.workspace.documents), _weight())
        return outline_view(result)

    def snippets(self, index: int) -> list[str]:
        pages = self.workspace.pages(_position(index, self.workspace.documents))
        return [snippet(page_text(pages, t), _SNIPPET, "\n") for t in range(len(pages))]

    def image(self, index: int, position: int, size: str) -> Response:
        document = self.workspace.documents[_position(index, self.workspace.documents)]
        if size not in _PIXELS or (images := self._images(index)) is None:
            abort(404)
        if size != "thumbnail":
            document.require_unchanged()
        content = images.jpeg(_position(position, range(document.size)), _PIXELS[size])
        return Response(content, 200, {"Cache-Control": "private, max-age=600"}, "image/jpeg")

    def grammar(self) -> Json:
        return grammar_view(self.workspace.model or abort(404))

    def pin(self, index: int) -> Json:
        numbers = self.workspace.pages(_position(index, self.workspace.documents)).numbers
        first, last = sorted(_position(_field(end, int), numbers) for end in ("first", "last"))
        name = _field("category", str, optional=True)
        label = None if name is None else self._category(name)
        step = self.session.pin(index, numbers[first : last + 1].tolist(), label)
        return self.document(index) | {"step": step}

    def start(self, index: int, position: int) -> Json:
        numbers = self.workspace.pages(_position(index, self.workspace.documents)).numbers
        page, start = int(numbers[_position(position, numbers)]), _field("start", bool)
        kinds = {"title": str, "level": int, "cut": bool}
        given = {name: _field(name, kinds[name]) for name in kinds if name in request.get_json()}
        if given.pop("cut", False):
            step = self.session.cut(index, page)
        else:
            step = self.session.mark(index, page, start, **given)
        return self.document(index) | {"step": step}

    def next_page(self) -> Json:
        try:
            skip = {(int(index), int(t)) for index, t in _field("skip", list)}
        except (TypeError, ValueError, OverflowError):
            abort(400)
        within = _field("within", int, optional=True)
        if within is not None:
            _position(within, self.workspace.documents)
        return {"place": self.learner.next_page(skip, within)}

    def undo(self) -> Json:
        self.session.undo(_field("step", int))
        return {}

    def categories(self) -> Json:
        name, old = _field("name", str), _field("old", str, optional=True)
        if old is None:
            return {"name": str(self.session.add_category(name))}
        return {"step": self.session.rename_category(self._category(old), name)}

    def learn(self) -> Json:
        self.session.learn()
        return {}

    def download(self, kind: str) -> Response:
        workspace, format = self.workspace, request.args.get("format", "csv")
        index, name = request.args.get("document", type=int), ""
        if index is not None:
            name = f"{workspace.documents[_position(index, workspace.documents)].name}-"
        if kind == "model":
            made, ending = downloads.as_model(workspace.model or abort(404)), "model.pgmp"
        elif kind in _TABLES:
            one = None if index is None else [workspace.result(index, _weight())]
            made = downloads.as_table(one or workspace.results(_weight()), kind, format)
            ending = f"{_TABLES[kind]}.{format}"
        elif index is None or not (volume := self._copies(index).get(kind.removesuffix("-parts"))):
            abort(404)
        else:
            workspace.documents[index].require_unchanged()
            self._into_file.require_unchanged()
            result = workspace.result(index, _weight())
            if kind == "pdf-parts":
                made, ending = downloads.as_parts(result, volume), "parts.zip"
            else:
                made = downloads.as_copy(result, volume, "replace" in request.args)
                ending = f"labelled{COPY_SUFFIXES[volume.format.name]}"
        notices = made.notices[:_NOTICES_SENT]
        if more := len(made.notices) - len(notices):
            notices.append(f"And {more} more.")
        about = {"name": name + ending, "notices": notices}
        headers = {"X-Download": quote(json.dumps(about))}
        return Response(made.content, 200, headers, "application/octet-stream")

    def subjects(self) -> Json:
        if self._ranker is None:
            abort(404)
        return subjects_view(self._ranker(), _field("text", str), _field("category", int, True))

    def _summary(self, index: int) -> Json:
        document, summary = self.workspace.documents[index], self.session.summaries[index]
        return summary_view(index, document, summary) | {"revision": self.session.revised[index]}

    def _category(self, name: str) -> Category:
        return LabelMatcher(self.workspace.categories).category(name)

    def _copies(self, index: int) -> dict[str, Volume]:
        volumes = filter(None, [self.workspace.documents[index].volume, self._into])
        return {v.format.name: v for v in volumes if v.format.name in COPY_SUFFIXES}

    def _find_images(self, index: int) -> PageImages | None:
        volume = self.workspace.documents[index].volume
        return (volume and PageImages(volume, self.workspace.pages(index), self._roots)) or None


def _weight() -> float | None:
    return request.args.get("weight", type=float)


def _position(index: int, among: Sized) -> int:
    return index if 0 <= index < len(among) else abort(404)


def _field(name: str, kind: type, optional: bool = False) -> Any:
    """A field of the request's body. It must be there, though an optional one may be null."""
    body = request.get_json()
    if not (isinstance(body, dict) and name in body):
        abort(400)
    if type(value := body[name]) is not kind and not (optional and value is None):
        abort(400)
    # A browser can send half of a surrogate pair.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
