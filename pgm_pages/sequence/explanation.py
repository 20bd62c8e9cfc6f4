"""The odds between two categories on a page, split exactly into contributions.

The posterior of a state is a product: the pages before, the step into the page, the page itself,
the step out of it and the pages after. Bringing in one factor at a time, each row is the change
that it makes to the log odds, so the rows sum to the whole even where a category has many states.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints, log
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.errors import ImpossibleEvidenceError
from pgm_pages.inference import NoPathError, Trellis
from pgm_pages.sequence.model import PageModel, dead_end
from pgm_pages.sequence.scores import PageScores
from pgm_pages.sources import Contribution

GRAMMAR, USER, SWITCH = "grammar", "you", "switch"
"""What stands in `source` for the factors that are no source's."""

_OPENING_NAMES = {
    "bias": "a change of section",
    "document": "the pages around this step",
    "word": "the words of the page",
    "top": "the top of the page",
    "bottom": "the bottom of the page before",
    "layout": "the layout of the two pages",
}
_START = Contribution("opening", "whether a section starts", np.empty(0), source=SWITCH)


@dataclass(frozen=True, eq=False)
class Explainer:
    model: PageModel
    scores: PageScores
    trellis: Trellis
    known: Floats | None
    log_forward: Floats
    log_backward: Floats
    t: int

    def table(self, a: Category, b: Category) -> pd.DataFrame:
        grammar, documents = self.model.grammar, self.scores.features.documents
        pair = [grammar.categories.index(a), grammar.categories.index(b)]
        members = [grammar.category == category for category in pair]
        rows, odds = [], 0.0
        for kind, name, scores, _, _, source in self._running_scores():
            for_a, for_b = (np.logaddexp.reduce(scores[member]) for member in members)
            if for_a == for_b == -np.inf:
                raise ImpossibleEvidenceError(
                    f"{documents.place(self.t)} can be neither {a!r} nor {b!r}: "
                    f"{self._obstacle(pair[0])}"
                )
            if np.isfinite(odds):
                if np.isinf(for_a - for_b) and kind in ("before", "after"):
                    name = self._obstacle(pair[int(for_b == -np.inf)])
                rows.append((source, kind, name, for_a - for_b - odds))
                odds = for_a - for_b
        return _table(rows, page=int(documents.numbers[self.t]), a=a, b=b)

    def _running_scores(self) -> Iterator[Contribution]:
        """Each factor, with the states' log scores once it has been brought in."""
        t, chain, weight = self.t, self.trellis.chain, self.model.evidence_weight
        # Each category starts with a weight of 1, shared equally among its states.
        flat, own = -np.log(np.bincount(chain.category))[chain.category], np.zeros(len(chain.start))
        for part in self.scores.contributions(t, "page") if weight else []:
            own = own + weight * part.scores[chain.columns(len(part.scores))]
            yield part._replace(scores=flat + own)
        if self.known is not None and self.known[t].any():
            own = own + self.known[t, chain.columns(self.known.shape[1])]
            yield Contribution("evidence", "what is known of this page", flat + own, source=USER)
        page = self.trellis.log_page()
        if not np.allclose(own, page[t], rtol=0, atol=1e-3):
            yield _START._replace(scores=flat + page[t])
        own = page[t]

        before = log(chain.start)
        if t == 0:
            yield Contribution("before", "the start of the document", before + own, source=GRAMMAR)
        else:
            previous = self.log_forward[t - 1, :, None]
            for step in self._steps("before", t):
                before = np.logaddexp.reduce(previous - previous.max() + step.scores, axis=0)
                yield step._replace(scores=before + own)
        if t == len(page) - 1:
            end = before + own + log(chain.end)
            yield Contribution("after", "the end of the document", end, source=GRAMMAR)
            return
        onward = page[t + 1] + self.log_backward[t + 1]
        for step in self._steps("after", t + 1):
            after = np.logaddexp.reduce(step.scores + onward - onward.max(), axis=1)
            name = step.name if step.kind == "after" else f"{step.name} (next page)"
            yield step._replace(name=name, scores=before + own + after)

    def _steps(self, side: str, t: int) -> Iterator[Contribution]:
        """The log transitions into page t: bare, and then with more and more of their evidence."""
        chain = self.trellis.chain
        step = log(chain.transitions)
        yield Contribution(side, f"the pages {side}", step, source=GRAMMAR)
        grouped: dict[tuple[str, str, str], Any] = {}
        for part in self.scores.contributions(t, "change") if self.model.evidence_weight else []:
            named = (
                part[:2]
                if part.kind == "heading"
                else ("opening", _OPENING_NAMES.get(part.kind, part.name))
            )
            grouped[*named, part.source] = grouped.get((*named, part.source), 0) + part.scores
        for (kind, name, source), scores in grouped.items():
            step = step + chain.changes * self.model.evidence_weight * scores[chain.part]
            yield Contribution(kind, name, step, source=source)
        if not np.allclose(step, whole := self.trellis.log_step(t), rtol=0, atol=1e-5):
            yield _START._replace(scores=whole)

    def _obstacle(self, category: int) -> str:
        """What stops the page from having this category."""
        grammar, numbers = self.model.grammar, self.scores.features.documents.numbers
        labels = np.where(np.arange(len(numbers)) == self.t, category, -1)
        pinned = self.trellis.given(label_evidence(labels, len(grammar.categories)))
        try:
            pinned.forward()
        except NoPathError as error:
            reason = dead_end(grammar, pinned, error)
            return f"as {grammar.categories[category]!r}, at page {numbers[error.page]} {reason}"
        raise AssertionError("a category with no probability has a path")


def explain_start(
    model: PageModel, scores: PageScores, starts: Ints | None, t: int, posterior: Floats
) -> pd.DataFrame:
    """Rows that sum to the log odds on a section starting on page t, given P(B_t)."""
    page = int(scores.features.documents.numbers[t])
    if starts is not None and starts[t] >= 0:
        rows = [(USER, "evidence", "what is known of this page", np.inf if starts[t] else -np.inf)]
    else:
        parts = scores.contributions(t, "start")
        rows = [(p.source, p.kind, p.name, model.evidence_weight * p.scores[0]) for p in parts]
        rest = float(np.diff(log(posterior))[0]) - sum(row[3] for row in rows)
        rows.append((GRAMMAR, "before", "the categories of this page and the one before", rest))
    return _table(rows, page=page, a="start", b="no start")


def _table(rows: list[tuple[str, str, str, float]], **about: Any) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["source", "kind", "name", "log_odds"])
    table = table.sort_values("log_odds", key=np.abs, ascending=False, kind="stable")
    table = table[["kind", "name", "log_odds", "source"]].reset_index(drop=True)
    table.attrs.update(about)
    return table
