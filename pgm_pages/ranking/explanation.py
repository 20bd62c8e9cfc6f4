"""Why a text scores as it does for a category, and what a category's network looks like."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.labels import names_index
from pgm_pages.features.tokens import spans, tokenize
from pgm_pages.ranking.model import RankingModel
from pgm_pages.ranking.terms import KINDS

if TYPE_CHECKING:
    from pgm_pages.grammar.graph import Graph

EMBEDDING, PRIOR = "(embedding of the whole text)", "(prior odds)"
_BIGRAM = KINDS.index("bigram")
_WORDS_SHOWN = 10
_BLOCK = 1024


class Explanation:
    """One text in one category's network, term by term."""

    def __init__(self, model: RankingModel, texts: pa.LargeStringArray, category: int) -> None:
        self._model, self._text, self._category = model, texts[0].as_py(), category
        self._scores = model.scores(texts)
        self._encoded = model.lexicon.encode(tokenize(texts))
        self.terms, self._positions = self._encoded.sequence()
        self._is_bigram = model.lexicon.kind(self.terms) == _BIGRAM
        self.emissions = model.networks.emissions(self.terms, category)
        """Terms x states."""

    @property
    def embedding(self) -> float | None:
        """The log-likelihood of the embedding, if the model has one."""
        embedding = self._scores.embedding
        return None if embedding is None else float(embedding[0, self._category])

    def by_word(self) -> pd.DataFrame:
        """A row for each distinct word and bigram, the most favourable first."""
        ids, _, words = self._encoded.tokens
        stems = self._encoded.word_terms[ids[self._positions], 0]
        _, first, group = np.unique(
            np.where(self._is_bigram, self.terms, stems), return_index=True, return_inverse=True
        )
        occurs = self._is_bigram | (self.terms == stems)
        log_probability, contribution, posterior = self._by_term()
        names = [
            " ".join(words[word] for word in ids[at - bigram : at + 1])
            for at, bigram in zip(self._positions[first], self._is_bigram[first], strict=True)
        ]
        table = pd.DataFrame(
            {
                "word": pd.Series(names, dtype="str"),
                "kind": np.where(self._is_bigram[first], "bigram", "word"),
                "count": np.bincount(group[occurs]),
                "contribution": _sums(group, contribution, len(first)),
                "log_probability": _sums(group, log_probability, len(first)),
            }
        ).join(self._sources(group, posterior, len(first)))
        unemitted: list[Any] = [np.nan] * len(self._model.networks.states)
        if (embedding := self._scores.embedding) is not None and len(table):
            share = (self.embedding - embedding.mean()) / self._scores.temperature.item()
            row: list[Any] = [EMBEDDING, "embedding", 1, share, self.embedding]
            table.loc[len(table)] = row + unemitted
        if (prior := self._scores.prior) is not None and len(table):
            share = prior[0, self._category] / self._scores.temperature.item()
            row = [PRIOR, "prior", 1, share, 0.0]
            table.loc[len(table)] = row + unemitted
        return table.sort_values("contribution", ascending=False, kind="stable", ignore_index=True)

    def by_occurrence(self) -> pd.DataFrame:
        """A row for each known word where it stands. A bigram is shared between its two words."""
        _, contribution, posterior = self._by_term()
        places, group = np.unique(self._positions, return_inverse=True)
        half = np.where(self._is_bigram, contribution / 2, 0)
        shares = _sums(group, contribution - half, len(places))
        shares += _sums(group[self._is_bigram] - 1, half[self._is_bigram], len(places))
        found = spans(self._text)
        table = pd.DataFrame([found[at] for at in places], columns=["start", "end", "word"])
        alone = ~self._is_bigram
        sources = self._sources(group[alone], posterior[alone], len(places))
        return table.assign(contribution=shares).join(sources)

    def _by_term(self) -> tuple[Floats, Floats, Floats]:
        """Log probability, tempered excess over the average category, and the states' posterior."""
        networks = self._model.networks
        joint = self.emissions * networks.transitions[self._category]
        joint[:1] = self.emissions[:1] * networks.start[self._category]
        log_probability = np.log(joint.sum(axis=1))
        blocks = np.split(self.terms, range(_BLOCK, len(self.terms), _BLOCK))
        average = np.concatenate([networks.log_mixture(block).mean(axis=1) for block in blocks])
        if not np.array_equal(networks.start, networks.transitions):
            average[:1] = networks.log_mixture(self.terms[:1], first=True).mean(axis=1)
        contribution = (log_probability - average) / self._scores.temperature.item()
        return log_probability, contribution, normalise(joint)

    def _sources(self, group: Ints, posterior: Floats, size: int) -> pd.DataFrame:
        sums = np.column_stack([_sums(group, column, size) for column in posterior.T])
        return pd.DataFrame(normalise(sums), columns=names_index(self._model.networks.states))


def category_graph(model: RankingModel, category: int) -> "Graph":
    import networkx as nx

    from pgm_pages.grammar import END, START

    networks = model.networks
    graph: Graph = nx.DiGraph(category=model.categories[category], caption=model.captions[category])
    start, steps = networks.start[category], networks.transitions[category]
    emissions = networks.emissions(np.arange(len(model.lexicon.stems)), category)
    used = np.flatnonzero(start + steps)
    graph.add_node(START)
    for state in used:
        likeliest = np.argsort(-emissions[:, state], kind="stable")[:_WORDS_SHOWN]
        likeliest = likeliest[emissions[likeliest, state] > 0]
        words = {model.lexicon.name(term): float(emissions[term, state]) for term in likeliest}
        graph.add_node(networks.states[state], words=words)
    states = [networks.states[state] for state in used]
    for origin, weights in [(START, start), *((state, steps) for state in states)]:
        for target in np.flatnonzero(weights):
            graph.add_edge(origin, networks.states[target], probability=float(weights[target]))
    graph.add_edges_from((state, END) for state in states)
    nx.freeze(graph)
    return graph


def _sums(group: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(group, values, size).astype(float)
