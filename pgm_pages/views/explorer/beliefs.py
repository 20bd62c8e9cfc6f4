"""A posterior as the plain data that the page draws. Categories and states go by position."""

from base64 import b64encode
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints
from pgm_pages.documents.labels import LabelMatcher, encode_labels
from pgm_pages.review.content import printed_pages
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.explorer.review import Review

Json: TypeAlias = dict[str, Any]

_CERTAIN = 2**16 - 1
_SUGGESTIONS = 50
_RIBBON_STEPS = 100


def summary_of(posterior: Posterior) -> Json:
    """The number of pages, how many are expected to be wrong, and the labels in miniature."""
    path = path_of(posterior)
    sampled = path[(np.arange(_RIBBON_STEPS) * 2 + 1) * len(path) // (2 * _RIBBON_STEPS)].tolist()
    runs = groupby(enumerate(sampled, 1), key=lambda step: step[1])
    return {
        "pages": len(path),
        "errors": float((1 - posterior.confidence.to_numpy()).clip(min=0).sum()),
        "ribbon": [[category, max(run)[0]] for category, run in runs],
    }


def pages_of(posterior: Posterior) -> Json:
    """What no pin changes. `truth` is the input's own label, or -1."""
    document, position = posterior.document, LabelMatcher(posterior.model.grammar.categories).find
    codes, labels = encode_labels(document.labels())
    known = [-1 if category is None else category for category in map(position, labels)]
    return {
        "pages": document.numbers.tolist(),
        "printed": printed_pages(document),
        "truth": np.array([*known, -1])[codes].tolist(),
    }


def beliefs_of(review: Review) -> Json:
    posterior = review.posterior
    categories = posterior.model.grammar.categories
    pins = {posterior.document.position(p): categories.index(c) for p, c in review.pins.items()}
    by_information = np.argsort(-posterior.information.to_numpy(), kind="stable")
    return {
        "path": path_of(posterior).tolist(),
        "states": _states(posterior).tolist(),
        "pins": pins,
        "suggested": by_information[~np.isin(by_information, list(pins))][:_SUGGESTIONS].tolist(),
        "marginals": _packed(posterior.marginals),
        "filtered": _packed(posterior.filtered),
        "isolated": _packed(posterior.isolated),
    }


def _states(posterior: Posterior) -> Ints:
    position = {state: index for index, state in enumerate(posterior.model.grammar.states)}
    return np.array([position[state] for state in posterior.state_path.tolist()])


def path_of(posterior: Posterior) -> Ints:
    return np.asarray(posterior.model.grammar.category[_states(posterior)])


def _packed(table: pd.DataFrame) -> str:
    """16-bit fractions. Only what is impossible becomes 0, and only what is certain 1."""
    probabilities = table.to_numpy()
    possible = probabilities > 0
    doubtful = possible.sum(axis=1, keepdims=True) > 1
    fractions = np.clip(np.rint(probabilities * _CERTAIN), possible, _CERTAIN - doubtful)
    return b64encode(fractions.astype("<u2").tobytes()).decode()
