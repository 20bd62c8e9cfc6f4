"""Small models and documents, and the slow, obvious answers to hold the fast ones against."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logsumexp

import pgm_pages as pp
from pgm_pages.inference import Chain, Evidence, Trellis

ENGINES = ["native", "pgmpy"]


def umbrella():
    return pp.PageClassifier.from_tables(
        start={"a": 0.5, "b": 0.5},
        transitions={"a": {"a": 0.7, "b": 0.3}, "b": {"a": 0.3, "b": 0.7}},
        emissions={"a": {"wet": 0.9, "dry": 0.1}, "b": {"wet": 0.2, "dry": 0.8}},
    )


def labelled(*documents, text=lambda label: ""):
    """A page table from each document's labels."""
    rows = [
        (f"d{number}", page, text(label), label)
        for number, labels in enumerate(documents, 1)
        for page, label in enumerate(labels, 1)
    ]
    return pd.DataFrame(rows, columns=["document", "page", "text", "label"])


def random_trellis(seed, pages=None, scale=2.0):
    """One document, under any mix of zeros, a floor, shared categories, hosts and step evidence."""
    random = np.random.default_rng(seed)
    states = random.integers(1, 7)
    category = np.unique(np.sort(random.integers(0, states, states)), return_inverse=True)[1]
    table = random.random((states + 1, states + 1))
    table *= random.random(table.shape) < random.choice([0.2, 0.6, 1])
    table += random.choice([0, 0, 1e-3]) + 0.1 * np.eye(states + 1, k=1)
    table[-1, 0] += 0.1
    table[-1, -1] = 0
    table /= table.sum(axis=1, keepdims=True)
    chain = Chain(table[-1, :-1].copy(), table[:-1, :-1].copy(), table[:-1, -1].copy(), category)
    if seed % 4 == 1:
        chain = replace(chain, host=np.random.default_rng(seed).choice(category, states))
    pages = pages or random.integers(1, 6)
    width = random.choice([states, category.max() + 1])
    page = random.normal(size=(pages, width)) * scale
    page[random.random(page.shape) < random.choice([0, 0.2])] = -np.inf
    opening = random.normal(size=(pages, category.max() + 1)) * 10 if seed % 2 else None
    if seed % 5 > 2:
        host = np.where(random.random(states) < 0.5, category, random.choice(category, states))
        chain = replace(chain, host=host)
    return Trellis(chain, Evidence(page, opening), np.array([0, pages]))


def enumerate_paths(trellis):
    """Every path of one document, and the log of its probability with the evidence."""
    chain, (page, opening) = trellis.chain, trellis.evidence
    states = len(chain.start)
    paths = np.array(list(product(range(states), repeat=len(page))))
    categories = chain.category[paths]
    columns = paths if page.shape[1] == states else categories
    with np.errstate(divide="ignore"):
        scores = np.log(chain.start[paths[:, 0]]) + np.log(chain.end[paths[:, -1]])
        scores += np.log(chain.transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    scores += page[np.arange(len(page)), columns].sum(axis=1)
    if opening is not None:
        parts = chain.part[paths]
        steps = opening[np.arange(1, len(page)), parts[:, 1:]]
        scores += (steps * (parts[:, 1:] != parts[:, :-1])).sum(axis=1)
    return paths, scores


def path_weights(scores):
    return np.exp(scores - logsumexp(scores))


def stock_marginals(network, observed, pages):
    from pgmpy.inference import VariableElimination

    inference = VariableElimination(network)
    return np.array(
        [
            inference.query([f"C_{t}"], observed, show_progress=False).values
            for t in range(1, pages + 1)
        ]
    )
