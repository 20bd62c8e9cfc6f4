"""The odds between two categories on a page, split exactly into their causes.

The posterior of a state is a product: the pages before, the step into the page, the page itself,
the step out of it and the pages after. Bringing in one factor at a time, each row is the change
that it makes to the log odds, so the rows sum to the whole even where a category has many states.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, log
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.errors import ImpossibleEvidenceError, InputError, listing
from pgm_pages.inference import NoPathError
from pgm_pages.inference.chain import MAX_OPENING
from pgm_pages.sequence.model import dead_end
from pgm_pages.sources import Term

if TYPE_CHECKING:
    from pgm_pages.sequence.posterior import Posterior


def explain(posterior: "Posterior", t: int, a: Category, b: Category) -> pd.DataFrame:
    grammar = posterior.model.grammar
    for name in (a, b):
        if name not in grammar.categories:
            raise InputError(f"unknown label {name!r}; the model has {listing(grammar.categories)}")
    pair = [grammar.categories.index(a), grammar.categories.index(b)]
    members = [grammar.category == category for category in pair]
    rows: list[tuple[str, str, float]] = []
    # Each category starts with a weight of 1, shared equally among its states.
    flat = -np.log(np.bincount(grammar.category))[grammar.category]
    odds = 0.0
    for kind, name, scores in _running_scores(posterior, t, flat):
        for_a, for_b = (np.logaddexp.reduce(scores[member]) for member in members)
        if for_a == for_b == -np.inf:
            raise ImpossibleEvidenceError(
                f"{posterior.document.place(t)} can be neither {a!r} nor {b!r}: "
                f"{_obstacle(posterior, t, pair[0])}"
            )
        if np.isfinite(odds):
            if np.isinf(for_a - for_b) and kind in ("before", "after"):
                name = _obstacle(posterior, t, pair[int(for_b == -np.inf)])
            rows.append((kind, name, for_a - for_b - odds))
            odds = for_a - for_b
    table = pd.DataFrame(rows, columns=["kind", "name", "log_odds"])
    table = table.sort_values("log_odds", key=np.abs, ascending=False, kind="stable")
    table.attrs = {"page": int(posterior.pages[t]), "a": a, "b": b}
    return table.reset_index(drop=True)


def _running_scores(posterior: "Posterior", t: int, flat: Floats) -> Iterator[Term]:
    """Each factor's name, with the states' log scores once it has been brought in."""
    model, trellis, pages = posterior.model, posterior.trellis, len(posterior.document)
    chain, weight = trellis.chain, model.evidence_weight
    here, *following = model.pages.terms(
        posterior.document, posterior.complete, range(t, min(t + 2, pages))
    )
    own = np.zeros(len(flat))
    for kind, name, scores in here.page if weight else []:
        own = own + weight * scores[chain.columns(len(scores))]
        yield Term(kind, name, flat + own)
    if posterior.known is not None and posterior.known[t].any():
        own = own + posterior.known[t, chain.category]
        yield Term("evidence", "what is known of this page", flat + own)

    before = log(chain.start)
    if t == 0:
        yield Term("before", "the start of the document", before + own)
    else:
        previous = posterior.log_forward.to_numpy()[t - 1, :, None]
        for kind, name, step in _steps(posterior, "before", here.opening):
            before = np.logaddexp.reduce(previous - previous.max() + step, axis=0)
            yield Term(kind, name, before + own)

    if not following:
        yield Term("after", "the end of the document", before + own + log(chain.end))
        return
    onward = trellis.log_page()[t + 1] + posterior.log_backward.to_numpy()[t + 1]
    for kind, name, step in _steps(posterior, "after", following[0].opening):
        after = np.logaddexp.reduce(step + onward - onward.max(), axis=1)
        yield Term(kind, name if kind == "after" else f"{name} (next page)", before + own + after)


def _steps(posterior: "Posterior", side: str, openings: list[Term]) -> Iterator[Term]:
    """The log transitions: bare, and then with more and more of the evidence on the step."""
    chain = posterior.trellis.chain
    bare = log(chain.transitions)
    yield Term(side, f"the pages {side}", bare)
    opening = np.zeros(len(chain.first_states))
    for term in openings:
        opening = opening + posterior.model.evidence_weight * term.scores
        step = chain.changes * opening.clip(-MAX_OPENING, MAX_OPENING)[chain.category]
        yield term._replace(scores=bare + step)


def _obstacle(posterior: "Posterior", t: int, category: int) -> str:
    """What stops page t from having this category."""
    grammar = posterior.model.grammar
    labels = np.where(np.arange(len(posterior.document)) == t, category, -1)
    pinned = posterior.trellis.given(label_evidence(labels, len(grammar.categories)))
    try:
        pinned.forward()
    except NoPathError as error:
        reason = dead_end(grammar, pinned, error)
        return (
            f"as {grammar.categories[category]!r}, at page {posterior.pages[error.page]} {reason}"
        )
    raise AssertionError("a category with no probability has a path")
