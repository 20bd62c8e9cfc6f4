"""Log-linear scores from a page's features, which come apart exactly into one term a feature."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages._base.storage import require, storable
from pgm_pages.features.reader import HINGES, Features, Reader
from pgm_pages.sources import Term
from pgm_pages.sources.multinomial import word_terms

_WORD_KINDS = {"words": "word", "first": "top", "top": "top", "last": "bottom"}


@storable("linear")
@dataclass(frozen=True, eq=False)
class Linear:
    """bias + the sum over blocks of features @ weights. Blocks are named as in `Features`."""

    bias: Floats
    here: dict[str, Floats]
    """Weights on the page itself."""
    before: dict[str, Floats]
    """Weights on the page before it."""

    def check(self, reader: Reader, categories: int) -> None:
        require(self.bias.shape == (categories,), "weights")
        for block, weights in [*self.here.items(), *self.before.items()]:
            rows = {"layout": HINGES * len(reader.centres)}.get(block, len(reader.vocabulary))
            require(block in {*_WORD_KINDS, "layout"}, "weights")
            require(weights.shape == (rows, categories) and np.isfinite(weights).all(), "weights")

    def scores(self, features: Features) -> Floats:
        """(T, K). On a document's first page, the part from the page before means nothing."""
        total = np.tile(self.bias.astype(float), (len(features.length), 1))
        for block, weights in self.here.items():
            total += getattr(features, block) @ weights
        for block, weights in self.before.items():
            total[1:] += (getattr(features, block) @ weights)[:-1]
        return total

    def terms(self, reader: Reader, features: Features, t: int) -> Iterator[Term]:
        yield Term("bias", "base rate", self.bias)
        for blocks, page, suffix in [(self.here, t, ""), (self.before, t - 1, " (page before)")]:
            for block, weights in blocks.items() if page >= 0 else []:
                for term in _block_terms(reader, features, block, page, weights):
                    yield term._replace(name=term.name + suffix)


def _block_terms(
    reader: Reader, features: Features, block: str, page: int, weights: Floats
) -> list[Term]:
    if block != "layout":
        matrix = getattr(features, block)
        return word_terms(reader.vocabulary, matrix, page, weights, _WORD_KINDS[block])
    parts = features.layout[page, :, None] * weights
    by_value = parts.reshape(-1, HINGES, weights.shape[1]).sum(axis=1)
    return [Term("layout", *named) for named in zip(reader.layout_names, by_value, strict=True)]
