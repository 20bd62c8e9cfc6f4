"""One page for the reviewer: its causes, and its text with the telling parts marked."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from pgm_pages.documents.labels import Category
from pgm_pages.features.tokens import spans, tokenize
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.review.content import page_text
from pgm_pages.review.results import Result
from pgm_pages.views.explorer.beliefs import Json

Piece: TypeAlias = str | tuple[str, float, str]

_CAUSES_LISTED = 14
_WORDS_MARKED = 20
_NEGLIGIBLE = 0.005
_NEXT_PAGE = " (next page)"


class Mark(NamedTuple):
    start: int
    end: int
    score: float
    kind: str


class Cause(NamedTuple):
    kind: str
    name: str
    log_odds: float


def page_view(result: Result, position: int, rival: Category = None) -> Json:
    """Why the page has its label, and not `rival` or else the next likeliest category."""
    posterior, note, categories = result.posterior, "", result.categories
    page, text = int(result.pages.numbers[position]), page_text(result.pages, position)
    learned = [] if posterior is None else posterior.model.grammar.categories
    if posterior is None or (label := categories[result.path[position]]) not in learned:
        return {
            "text": pieces(text, []),
            "note": "The model has yet to learn this page’s category.",
        }
    if page in result.pins:
        # The pin alone would make the odds infinite, and hide what the model thinks.
        others = {p: c for p, c in result.pins.items() if p != page and c in learned}
        posterior, note = posterior.given(others), "These are the odds without this page’s own pin."
    table = posterior.explain(page, label, rival if rival in learned else None)
    causes = list(map(Cause, *(table[name].tolist() for name in Cause._fields)))
    listed = [cause for cause in causes[:_CAUSES_LISTED] if abs(cause.log_odds) >= _NEGLIGIBLE]
    rest = sum(cause.log_odds for cause in causes[len(listed) :])
    if abs(rest) >= _NEGLIGIBLE:
        listed.append(Cause("rest", f"{len(causes) - len(listed):,} smaller causes", rest))
    total = sum(cause.log_odds for cause in causes)
    if total < 0 and not note:
        note = "The label is on the best whole path, though it is not this page’s likeliest."
    marks = [
        *_headings(text, causes),
        *_words(text, causes, posterior.model.require_words().vocabulary),
    ]
    return {
        "a": categories.index(table.attrs["a"]),
        "b": categories.index(table.attrs["b"]),
        "total": _number(total),
        "causes": [c._asdict() | {"log_odds": _number(c.log_odds)} for c in listed],
        "text": pieces(text, marks),
        "note": note,
    }


def pieces(text: str, marks: Iterable[Mark]) -> list[Piece]:
    """The whole text, cut into plain and marked pieces. Of two that overlap, the first wins.

    >>> pieces("a wet day", [Mark(2, 5, 1.5, "word")])
    ['a ', ('wet', 1.5, 'word'), ' day']
    """
    cut: list[Piece] = []
    done = 0
    for start, end, score, kind in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        if start >= done:
            cut += [text[done:start], (text[start:end], round(_finite(score), 3), kind)]
            done = end
    return [piece for piece in [*cut, text[done:]] if piece]


def _words(text: str, causes: list[Cause], vocabulary: Vocabulary) -> Iterator[Mark]:
    words = [cause for cause in causes if cause.kind in ("word", "top", "bottom")]
    words = [cause for cause in words[:_WORDS_MARKED] if abs(cause.log_odds) >= _NEGLIGIBLE]
    scores: dict[int, float] = {}
    for cause, parts in zip(words, tokenize([c.name for c in words]).lists(), strict=True):
        # A longer name is of a word on another page, such as "end (page before)".
        if len(parts) == 1:
            column = int(vocabulary.columns(parts)[0])
            scores[column] = scores.get(column, 0) + cause.log_odds
    found = spans(text)
    columns = vocabulary.columns([word for _, _, word in found]).tolist()
    for (start, end, _), column in zip(found, columns, strict=True):
        if column >= 0 and column in scores:
            yield Mark(start, end, scores[column], "word")


def _headings(text: str, causes: list[Cause]) -> Iterator[Mark]:
    """A heading that bears on the step out of the page may stand on this page too."""
    for kind, name, log_odds in causes:
        if kind == "heading" and abs(log_odds) >= _NEGLIGIBLE:
            line = r"\s+".join(map(re.escape, name.removesuffix(_NEXT_PAGE).split()))
            if found := re.search(rf"^[^\S\n]*({line})[^\S\n]*$", text, re.M):
                yield Mark(*found.span(1), log_odds, "heading")


def _finite(score: float) -> float:
    return score if math.isfinite(score) else math.copysign(1000, score)


def _number(log_odds: float) -> float | str:
    """JSON has no infinity, but JavaScript reads it from a string."""
    if math.isinf(log_odds):
        return "Infinity" if log_odds > 0 else "-Infinity"
    return round(log_odds, 3)
