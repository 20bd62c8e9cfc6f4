"""The text that stands for a whole volume: its title page, contents and a sample of its body."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

# For each part: the labels of its pages, the most pages and words taken, and how often they count.
_PARTS = (
    (("title_page",), 2, 60, 3),
    (("abstract",), 2, 300, 1),
    (("contents",), 4, 400, 1),
)
_BODY_PAGES, _BODY_WORDS = 40, 1200


def volume_text(pages: pd.DataFrame, labels: Iterable[object]) -> str:
    """Given one document's pages in reading order, and a label for each.

    A volume with no page labelled `body` has all its pages sampled in their place.
    """
    named = np.array([str(label) for label in labels])
    words = []
    for kinds, most_pages, most_words, repeats in _PARTS:
        words += _sample(pages[np.isin(named, kinds)].head(most_pages), most_words) * repeats
    body = pages[named == "body"] if "body" in named else pages
    spaced = np.unique(np.linspace(0, len(body) - 1, _BODY_PAGES).astype(int))
    return " ".join(words + _sample(body.iloc[spaced], _BODY_WORDS))


def _sample(pages: pd.DataFrame, size: int) -> list[str]:
    """An equal number of words from the top of each page."""
    if "text" in pages:
        texts = [text.split() for text in pages["text"].fillna("")]
    else:
        bags = [dict(bag) for bag in pages["counts"].dropna()]
        texts = [sorted(bag, key=lambda word: (-bag[word], -len(word))) for bag in bags]
    return [word for text in texts for word in text[: size // len(texts)]]
