"""Models and documents that are hard to draw or to export."""

from dataclasses import replace
from types import MappingProxyType

import numpy as np
import pandas as pd

import pgm_pages as pp

AWKWARD = ["title page", "a,b", "a-b", "a_b", "café", "table", "start", "end", "NA"]
HOSTILE = ["<b>bold</b>", "$x$", 'say "hi"', "back\\slash\\", "a&amp;b", "bell\x07", "END", "START"]
LONG = [f"{'Proceedings of the Society ' * 4}{part} {'and its friends ' * 4}" for part in "ABC"]
NAMES = {
    "awkward": AWKWARD,
    "hostile": HOSTILE,
    "long": LONG,
    "integers": [1, 2],
    "look-alikes": [1, "1", "a b", "a  b"],
    "single": ["only"],
}


def labelled(categories, lengths=(2, 1, 3)):
    """A document for each length, with so many pages of every category in turn."""
    rows = [
        (f"<doc {length}>", f"w{chr(97 + index % 26)}x w{chr(97 + index // 26)}y common", label)
        for length in lengths
        for index, label in enumerate(categories)
        for _ in range(length)
    ]
    return pd.DataFrame(rows, columns=["document", "text", "label"], dtype=object)


def fitted(categories):
    """A model of these categories, and a document for it."""
    pages = labelled(categories)
    model = pp.PageClassifier.classic(min_count=1, language=None).fit(pages)
    return model, pages[pages["document"] == "<doc 2>"]


def umbrella():
    return pp.PageClassifier.from_tables(
        start={"a": 0.5, "b": 0.5},
        transitions={"a": {"a": 0.7, "b": 0.3}, "b": {"a": 0.3, "b": 0.7}},
        emissions={"a": {"wet": 0.9, "dry": 0.1}, "b": {"wet": 0.2, "dry": 0.8}},
    )


def with_headings(posterior):
    """The posterior with some evidence on every step."""
    opening = np.random.default_rng(0).normal(0, 2, posterior.marginals.shape)

    class Steps(pp.sources.Source):
        first_weights = MappingProxyType({"change": 1.0})
        categories = posterior.model.grammar.categories

        def potentials(self, features):
            return pp.sources.Potentials(change=opening)

    model = replace(posterior.model, sources=[*posterior.model.sources, Steps()], stack=None)
    return replace(
        posterior, model=model, scores=model.read(posterior.document, posterior.complete)
    )


def magazine(shared_data):
    path = shared_data / "american-missionary" / "pages.jsonl.gz"
    pages = pd.read_json(path, lines=True, dtype={"document": str})
    return pp.PageClassifier.classic().fit(pages[pages["split"] == "train"]), pages
