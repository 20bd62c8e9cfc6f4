"""The words that say the most for each category."""

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import log, normalise
from pgm_pages.errors import require_whole
from pgm_pages.sequence.model import PageModel


def telling_words(model: PageModel, top: int) -> pd.DataFrame:
    """Words by their share of the divergence between a category's pages and all the others.

    That is P(w | c) log P(w | c) / P(w | not c): a word must be both common and distinctive.
    """
    require_whole("top", top, 1)
    grammar, table = model.grammar, model.require_words()
    words = table.vocabulary.readable
    prior = model.prior + np.finfo(float).eps
    mass = prior[:, None] * table.probabilities[grammar.chain.columns(len(table.probabilities))]
    by_category = np.add.reduceat(mass, grammar.chain.first_states)
    rows = []
    for index, category in enumerate(grammar.categories):
        own = normalise(by_category[index])
        others = normalise(np.delete(by_category, index, axis=0).sum(axis=0))
        used = np.flatnonzero(own > others)
        log_odds = log(own[used]) - log(others[used])
        best = np.argsort(-own[used] * log_odds, kind="stable")[:top]
        rows += [(category, words[used[rank]], log_odds[rank]) for rank in best]
    return pd.DataFrame(rows, columns=["category", "word", "log_odds"])
