"""Changing a fitted model, with no training data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pgm_pages._base.arrays import normalise
from pgm_pages.documents.labels import LabelMatcher
from pgm_pages.errors import SettingError, listing
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.expert import expert_grammar
from pgm_pages.grammar.graph import Graph, all_steps, isolated_grammar
from pgm_pages.sequence.model import PageModel


def with_emissions(model: PageModel, changes: Mapping[Any, Any]) -> PageModel:
    """Set P(word | category), given as {(category, word): p} or as {category: {word: p}}."""
    names = model.grammar.categories if model.tied else model.grammar.states
    words = model.require_words()
    rows: dict[int, dict[int, float]] = {}
    for key, value in changes.items():
        if isinstance(value, Mapping):
            name, entries = key, value
        elif isinstance(key, tuple) and len(key) == 2:
            name, entries = key[0], {key[1]: value}
        else:
            raise SettingError(f"an emission is a pair, (category, word), not {key!r}")
        if (position := LabelMatcher(names).find(name)) is None:
            raise SettingError(f"{name!r} has no emissions; use one of {listing(names, 40)}")
        row = rows.setdefault(position, {})
        row |= {words.vocabulary.column(word): p for word, p in entries.items()}
    sources = [words.with_words(rows) if source is words else source for source in model.sources]
    return replace(model, sources=sources)


def with_grammar(model: PageModel, new: "str | Graph | Grammar") -> PageModel:
    """The same evidence under another grammar: "none", "ergodic", a graph or another model's."""
    old = model.grammar
    if isinstance(new, Grammar):
        grammar = new
    elif isinstance(new, str):
        grammar = _one_state_per_category(model, new)
    else:
        grammar = expert_grammar(new, old.categories)
    if grammar.categories != old.categories:
        raise SettingError(
            f"the new grammar has the categories {listing(grammar.categories, 40)}, and the "
            f"model has {listing(old.categories, 40)}"
        )
    if grammar.states == old.states and (grammar.category == old.category).all():
        return replace(model, grammar=grammar)
    if not model.tied:
        raise SettingError(
            "untied emissions belong to their states: the new grammar must keep them"
        )
    prior = old.chain.by_category(model.prior) / np.bincount(grammar.category)
    return replace(model, grammar=grammar, prior=prior[grammar.category])


def _one_state_per_category(model: PageModel, kind: str) -> Grammar:
    old = model.grammar
    size = len(old.categories)
    if kind == "none":
        return isolated_grammar(old.categories, old.chain.by_category(model.prior))
    if kind != "ergodic":
        raise SettingError(
            f"without training data a grammar is 'none', 'ergodic' or a graph, not {kind!r}"
        )
    member = np.eye(size + 1)[np.append(old.category, size)]
    visits = old.counts.sum(axis=1) if old.counts.any() else np.append(model.prior, 1)
    flows = member.T @ (visits[:, None] * old.probabilities) @ member
    # A category that no page visits may go anywhere.
    flows = np.where(flows.any(axis=1, keepdims=True), flows, all_steps(size))
    flows[:, -1] *= old.has_end
    counts = member.T @ old.counts @ member
    return Grammar(old.categories, list(old.categories), np.arange(size), counts, normalise(flows))
