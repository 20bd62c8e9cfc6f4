"""Reading page models that were saved in format 1, as named sources that give the same labels."""

from typing import Any

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages._base.storage import migration, require
from pgm_pages.grammar import Grammar
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.stack import CommonWords, Stack
from pgm_pages.sources import NaiveBayes
from pgm_pages.sources.base import READS
from pgm_pages.sources.retired import named_sources

__all__ = ["PageModel"]

_SIGNALS = 17

# These parts mean nothing until the grammar has named the categories.
for _name in ("multinomial", "learned evidence", "reader", "experts", "position"):
    migration(_name)(dict)


@migration("page model")
def _page_model(
    grammar: Grammar, pages: dict[str, Any], prior: Floats, evidence_weight: float
) -> PageModel:
    categories = grammar.categories
    if "experts" not in pages:
        words = NaiveBayes.from_attributes(categories=categories, **pages)
        tied = len(words.probabilities) == len(categories)
        return PageModel(grammar, [words], prior, evidence_weight, tied=tied)
    reader, experts = pages["reader"], pages["experts"]
    sources, rows = zip(*named_sources(reader, experts, categories), strict=True)
    text, counts = pages["text_weights"], pages["counts_weights"]
    by_form = np.array([counts if text is None else text, counts])
    require(by_form.shape[1] == _SIGNALS, "weights")
    weights = np.repeat(by_form[:, None, np.concatenate(rows)], len(READS), axis=1)
    common = CommonWords(reader["vocabulary"], reader["common"], reader["common_share"])
    stack = Stack(weights, text is not None, experts["position"]["shortest"], common)
    return PageModel(grammar, list(sources), prior, evidence_weight, stack)
