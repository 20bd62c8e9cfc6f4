"""A result as the plain data that the page draws. Pages, categories and states go by position."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.documents.labels import LabelMatcher, encode_labels, is_missing
from pgm_pages.documents.sections import Section
from pgm_pages.review.content import printed_pages
from pgm_pages.review.results import Result
from pgm_pages.review.summaries import Summary
from pgm_pages.review.workspace import Document
from pgm_pages.views.grammars import grammar

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

Json: TypeAlias = dict[str, Any]

BEFORE, AFTER, AROUND = "the pages before", "the pages after", "the pages around"
"""Rows of an explanation that are no source's."""

_HELP = {
    BEFORE: "The grammar: what tends to come next, or first.",
    AFTER: "The grammar: what tends to lead to them, or be last.",
    AROUND: "The grammar, and any signs that a part or a section opens here.",
    "switch": "Whether a section starts here, which is likelier in some categories.",
}
_CERTAIN = 2**16 - 1
_SUGGESTIONS = 50


def summary_view(index: int, document: Document, summary: Summary) -> Json:
    """A line in the list of documents."""
    return {
        "index": index,
        "name": document.name,
        "pages": document.size,
        "pins": len(summary.pins),
        "errors": summary.errors,
        "problem": summary.problem,
        "ribbon": [[None if label is None else str(label), end] for label, end in summary.ribbon],
    }


def document_view(summary: Json, result: Result | None, legend: Json) -> Json:
    """All that the page needs to show a document, or its problem if there is no `result`."""
    view = {"index": summary["index"], "name": summary["name"], "summary": summary}
    if result is None:
        return view | {"pages": [], "beliefs": None, "notices": [summary["problem"]]}
    codes, labels = encode_labels(result.pages.labels())
    known = map(LabelMatcher(result.categories).find, labels)
    sources = [] if result.posterior is None else result.posterior.model.sources
    return view | {
        "help": _HELP | {source.name: source.help for source in sources},
        "legend": legend,
        "pages": result.pages.numbers.tolist(),
        "printed": printed_pages(result.pages),
        "truth": np.array([*(-1 if k is None else k for k in known), -1])[codes].tolist(),
        "beliefs": _beliefs(result),
        "notices": result.notices,
    }


def outline_view(result: Result) -> list[Json]:
    numbers, rows = result.pages.numbers, []
    for row in result.outline.to_dict("records"):
        label, title = (None if is_missing(row[name]) else row[name] for name in ("label", "title"))
        first, last = np.searchsorted(numbers, [row["first_page"], row["last_page"]]).tolist()
        view = {"first": first, "last": last, "level": row["level"], "label": str(label)}
        view["title"] = Section(label, first, last, title).heading
        view["probability"] = round(row["probability"], 4)
        rows.append(view | {"edited": row["first_page"] in result.marks})
    return rows


def grammar_view(model: "PageClassifier") -> Json:
    rules = model.grammar_
    names = {"states": list(map(str, rules.states)), "names": list(map(str, rules.categories))}
    return {"svg": grammar(model).svg(), **names}


def _beliefs(result: Result) -> Json:
    posterior, pinned = result.posterior, np.flatnonzero(result.pinned >= 0)
    ranked = np.argsort(-result.information, kind="stable")[: len(result.pages) - len(pinned)]
    view = {
        "path": result.path.tolist(),
        "pins": dict(zip(pinned.tolist(), result.pinned[pinned].tolist(), strict=True)),
        "suggested": ranked[:_SUGGESTIONS].tolist(),
        "errors": None if posterior is None else float((1 - result.confidence).clip(0).sum()),
        "marginals": _packed(result.marginals),
    }
    if posterior is not None:
        position = {state: index for index, state in enumerate(posterior.model.grammar.states)}
        view["states"] = [position[state] for state in posterior.state_path.tolist()]
        view["filtered"] = _packed(result.widened(posterior.filtered))
        view["isolated"] = _packed(result.widened(posterior.isolated))
    return view


def _packed(probabilities: Floats) -> str:
    """16-bit fractions. Only what is impossible becomes 0, and only what is certain 1."""
    possible = probabilities > 0
    doubtful = possible.sum(axis=1, keepdims=True) > 1
    fractions = np.clip(np.rint(probabilities * _CERTAIN), possible, _CERTAIN - doubtful)
    return b64encode(fractions.astype("<u2").tobytes()).decode()
