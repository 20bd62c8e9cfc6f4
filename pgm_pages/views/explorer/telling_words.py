"""The words to mark in a page's text, each in its folded form, with a score.

A model may use any word. A reader learns nothing from stop words, numbers and pieces of words.
"""

from collections.abc import Mapping
from itertools import compress

import numpy as np
import Stemmer

from pgm_pages._base.arrays import Bools, Floats, Ints, log
from pgm_pages.features.counts import Bags
from pgm_pages.features.stop_words import stop_words
from pgm_pages.features.tokens import tokenize
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.posterior import Posterior

_MARKED = 12
_COMMONEST = 200
_NEGLIGIBLE = 0.005
_ENDINGS = "ing ings tion tions sion sions ment ments ness ble ity ous ful ers ted con com pro ung"


def named_words(
    model: PageModel, text: str, scores: Mapping[str, float]
) -> tuple[dict[str, float], set[str]]:
    """The forms in which the strongest of some named words stand in a text; and the whole names."""
    bags = Bags(tokenize([text]))
    forms = list(compress(bags.tokens.words, _whole(bags, np.arange(len(bags.tokens.words)))))
    names = forms
    if model.words is not None:
        readable, columns = model.words.vocabulary.readable, model.words.vocabulary.columns(forms)
        names = [form if k < 0 else readable[k] for form, k in zip(forms, columns, strict=True)]
    found = [(form, scores.get(name, 0.0)) for form, name in zip(forms, names, strict=True)]
    found.sort(key=lambda pair: -abs(pair[1]))
    return {form: x for form, x in found[:_MARKED] if abs(x) >= _NEGLIGIBLE}, set(names)


def typical_words(posterior: Posterior, a: Ints, b: Ints) -> list[dict[str, float]]:
    """For each page, its words that are most unequally probable in its categories `a` and `b`."""
    marked: list[dict[str, float]] = [{} for _ in a]
    model, features = posterior.model, posterior.scores.features
    if model.words is None:
        return marked
    bags, column = features.bags, features.columns_in(model.words.vocabulary)
    words, known = bags.tokens.words, np.flatnonzero(column >= 0)
    own = np.full(len(words), -1)
    own[known] = np.where(_whole(bags, known), known, -1)
    counts = bags.count(own, len(words)).tocoo()
    page, word, table = counts.row, counts.col, model.words.probabilities
    odds = log(table[a[page], column[word]]) - log(table[b[page], column[word]])
    scores: Floats = np.nan_to_num(np.log2(1 + counts.data) * odds).clip(-1000, 1000)
    order = np.argsort(page * 2048.0 - np.abs(scores))
    order = order[np.arange(len(order)) - np.searchsorted(page, page) < _MARKED]
    chosen = (values[order].tolist() for values in (page, word, scores.astype(float).round(2)))
    for t, form, score in zip(*chosen, strict=True):
        if score:
            marked[t][words[form]] = score
    return marked


def _whole(bags: Bags, chosen: Ints) -> Bools:
    """For some of the distinct words. Stop words are English's and the likeliest language's."""
    words, counts = [bags.tokens.words[at] for at in chosen.tolist()], bags.totals()
    totals = {bags.tokens.words[at]: counts[at] for at in np.argsort(-counts)[:_COMMONEST]}
    lists = map(stop_words, Stemmer.algorithms())
    likeliest = max(lists, key=lambda stops: sum(totals.get(stop, 0) for stop in stops))
    dull = {*likeliest, *stop_words("english"), *_ENDINGS.split()}
    # Scripts after the Latin, Greek and Cyrillic ones have whole words of one or two characters.
    is_whole = (
        word not in dull and not word[0].isdigit() and (len(word) > 2 or word >= "\u0530")
        for word in words
    )
    return np.fromiter(is_whole, bool, len(words))
