"""The categories' colours and order, which stay as they are while a model is retrained."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm_pages.documents.labels import Category
from pgm_pages.views.palette import PAPER, colours, ink_on, tint
from pgm_pages.views.steps import Steps

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier


class Legend:
    """The first model's categories go in its grammar's order, and others as they were added."""

    def __init__(self, model: "PageClassifier | None") -> None:
        self._order: list[int] = []
        self._colours: list[str] = []
        if model is not None:
            rules = model.grammar_
            places = Steps.of(rules, collapse=True).node[rules.chain.first_states]
            self._order = np.argsort(places).tolist()
            self._colours = list(map(colours(rules.categories).__getitem__, rules.categories))

    def view(self, categories: Sequence[Category]) -> dict[str, Any]:
        added = range(len(self._order), len(categories))
        palette = self._colours + list(map(colours(range(len(categories))).__getitem__, added))
        return {
            "categories": [
                {"name": str(name), "colour": _themed(hue), "ink": ink_on(hue), "own": k in added}
                for k, (name, hue) in enumerate(zip(categories, palette, strict=True))
            ],
            "order": [*self._order, *added],
        }


def _themed(colour: str) -> str:
    """A colour so deep that it takes white text is lifted a little, to show on a dark ground."""
    return f"light-dark({colour}, {tint(colour, 0.8) if ink_on(colour) == PAPER else colour})"
