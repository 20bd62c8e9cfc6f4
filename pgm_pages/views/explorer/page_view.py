"""One page for the reviewer: its text, its telling words and what each source says of its label."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages.documents.known import known_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.review.content import page_text, page_texts
from pgm_pages.review.results import Result
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.explorer.beliefs import AFTER, AROUND, BEFORE, Json
from pgm_pages.views.explorer.telling_words import named_words, typical_words

Piece: TypeAlias = str | tuple[str, float, str]

_NEGLIGIBLE = 0.005
_PINNED = "This page is pinned."
_PARTS_LISTED = 3
_WORD_KINDS = ("word", "top", "bottom")


class Mark(NamedTuple):
    start: int
    end: int
    score: float
    kind: str


def page_view(result: Result, position: int, rival: Category = None) -> Json:
    """Why the page has its label, and not `rival` or else the next likeliest category.

    Each of `rows` is a source, its log odds, and the names and log odds of its largest parts.
    """
    posterior, note, categories = result.posterior, "", result.categories
    page, text = int(result.pages.numbers[position]), page_text(result.pages, position)
    learned = [] if posterior is None else posterior.model.grammar.categories
    if posterior is None or (label := categories[result.path[position]]) not in learned:
        return {"text": pieces(text, []), "note": "The model has yet to learn this category."}
    if page in result.pins:
        # The pin alone would make the odds infinite, and hide what the model thinks.
        others = {p: c for p, c in result.pins.items() if p != page and c in learned}
        known = known_evidence(others, result.pages, learned)
        posterior = replace(posterior, known=known)
        note = "These are the odds without this page’s own pin."
    table = posterior.explain(page, label, rival if rival in learned else None)
    totals: dict[str, float] = defaultdict(float)
    parts: dict[str, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
    words: dict[str, float] = defaultdict(float)
    for kind, name, log_odds, source in table[["kind", "name", "log_odds", "source"]].to_numpy():
        source = {"before": BEFORE, "after": AFTER}.get(kind, source)
        totals[source] += log_odds
        if kind in _WORD_KINDS:
            kind, words[name] = "word", words[name] + log_odds
        if name != source:
            parts[source][kind, name] += log_odds
    forms, shown = named_words(posterior.model, text, words)
    pair = [learned.index(table.attrs[side]) for side in "ab"]
    return {
        "a": categories.index(table.attrs["a"]),
        "b": categories.index(table.attrs["b"]),
        "total": _number(sum(totals.values())),
        "rows": [[s, _number(total), _largest(parts[s], shown)] for s, total in totals.items()],
        "text": pieces(text, _headings(posterior, page, *pair)),
        "words": {form: _finite(score) for form, score in forms.items()},
        "note": note,
    }


def brief_views(result: Result) -> list[Json]:
    """A view of every page at once, far faster: without parts, and with one row for all steps."""
    posterior = result.posterior
    assert posterior is not None
    if not posterior.model.tied:  # a state's potential is then no category's
        return [page_view(result, position) for position in range(len(result.pages))]
    category, pages = posterior.model.grammar.category, np.arange(len(result.pages))
    states = posterior.log_forward.to_numpy() + posterior.log_backward.to_numpy()
    logs = np.logaddexp.reduceat(states, np.flatnonzero(np.diff(category, prepend=-1)), axis=1)
    a = result.path
    b = np.where(a[:, None] == np.arange(logs.shape[1]), np.nan, logs)
    b = np.nan_to_num(b, nan=-np.inf).argmax(axis=1)
    potentials: pd.DataFrame = posterior.potentials["page"]  # type: ignore[assignment]
    sources = list(dict.fromkeys(potentials.columns.get_level_values(0)))
    scores = potentials.to_numpy().reshape(len(pages), len(sources), -1)
    odds, totals = scores[pages, :, a] - scores[pages, :, b], logs[pages, a] - logs[pages, b]
    with np.errstate(invalid="ignore"):
        odds = np.column_stack([odds, totals - odds.sum(axis=1)])
    words = typical_words(posterior, a, b)
    names = [*sources, AROUND]
    return [
        {
            "a": int(a[t]),
            "b": int(b[t]),
            "total": _number(totals[t]),
            "rows": [[s, _number(x)] for s, x in zip(names, row, strict=True) if abs(x) > 0],
            "text": [text],
            "words": words[t],
            "note": _PINNED if result.pinned[t] >= 0 else "",
        }
        for t, (text, row) in enumerate(zip(page_texts(result.pages), odds.tolist(), strict=True))
    ]


def pieces(text: str, marks: Iterable[Mark]) -> list[Piece]:
    """The whole text, cut into plain and marked pieces. Of two that overlap, the first wins.

    >>> pieces("a wet day", [Mark(2, 5, 1.5, "word")])
    ['a ', ('wet', 1.5, 'word'), ' day']
    """
    cut: list[Piece] = []
    done = 0
    for start, end, score, kind in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        if start >= done:
            cut += [text[done:start], (text[start:end], _finite(score), kind)]
            done = end
    return [piece for piece in [*cut, text[done:]] if piece]


def _largest(parts: dict[tuple[str, str], float], words: set[str]) -> list[list[object]]:
    listed = [
        (kind, name, log_odds)
        for (kind, name), log_odds in parts.items()
        if abs(log_odds) >= _NEGLIGIBLE and (kind != "word" or name in words)
    ]
    listed.sort(key=lambda part: -abs(part[2]))
    return [[kind, name, _number(log_odds)] for kind, name, log_odds in listed[:_PARTS_LISTED]]


def _headings(posterior: Posterior, page: int, a: int, b: int) -> Iterator[Mark]:
    """The lines on this page that announce either category, here or for the next page."""
    numbers, t = posterior.document.numbers, posterior.document.position(page)
    for at in numbers[t : t + 2].tolist():
        for part in posterior.contributions(at, "change"):
            if (
                part.span
                and part.page == page
                and (score := abs(part.scores[a]) - abs(part.scores[b]))
            ):
                yield Mark(*part.span, score, part.kind)


def _finite(score: float) -> float:
    return round(float(score), 3) if math.isfinite(score) else math.copysign(1000, score)


def _number(log_odds: float) -> float | str:
    """JSON has no infinity, but JavaScript reads it from a string."""
    if math.isinf(log_odds):
        return "Infinity" if log_odds > 0 else "-Infinity"
    return round(float(log_odds), 3)
