"""`CategoryRanker`: rank subject categories for a text, or texts for a category."""

import os
import warnings
from collections.abc import Callable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin

from pgm_pages._base import storage
from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.labels import Category, LabelMatcher, is_missing, names_index
from pgm_pages.errors import InputError, NotFittedError, PgmPagesWarning, SettingError, listing
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking.classic import classic_networks
from pgm_pages.ranking.evaluation import evaluate_ranking
from pgm_pages.ranking.explanation import Explanation, category_graph
from pgm_pages.ranking.inputs import Records, Texts, as_texts
from pgm_pages.ranking.model import RankingModel, Scores
from pgm_pages.ranking.scheme import NOTHING, THRESHOLD, Scheme, as_tree, in_tree, is_uri
from pgm_pages.ranking.temperature import Temperature
from pgm_pages.ranking.terms import Lexicon

if TYPE_CHECKING:
    from pgm_pages.grammar.graph import Graph
    from pgm_pages.network.cpds import Unrolled

MAX_CATEGORIES = 20_000


class CategoryRanker(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A hidden Markov model for each category, with a state for each kind of training text.

    Where a method takes `texts`, that is one string, a list, a Series or a table with a `text`
    column. A text with no known word gets the uniform prior.

    Parameters
    ----------
    conditional : bool
        Learn the emissions and a temperature on held-out records. False is the paper's model.
    embeddings : str or path, optional
        A sentence-embedding model in ONNX: a folder, or `publisher/model[@revision]` on the hub.
    language : str or None
        For stop words and stemming; None takes words as written.
    transitions, shared_vocabulary : bool
        In the paper's model, False gives sources equal weights, or each its own vocabulary.

    Attributes
    ----------
    classes_, states_ : Index
        The categories; the sources, and in the default model the general language.
    captions_ : Series
        What each category stands for; empty where `fit` was not told.
    scheme_ : networkx.DiGraph
        The tree from "(all)" through the classes to the categories, each with its `caption`.
    start_, transitions_ : DataFrame
        Categories x states: the probability of beginning in each state, and of moving to it.
    model_ : RankingModel
        All the fitted parameters.

    >>> ranker = CategoryRanker().fit(
    ...     ["Stars and planets", "Orbits of comets", "Prime numbers", "Groups and rings"],
    ...     ["QB", "QB", "QA", "QA"])
    >>> ranker.rank("The orbit of a planet", top=1)[["category", "known_words"]]
      category  known_words
    0       QB            2
    """

    def __init__(
        self,
        *,
        conditional: bool = True,
        embeddings: PathLike | None = None,
        language: str | None = "english",
        transitions: bool = True,
        shared_vocabulary: bool = True,
    ) -> None:
        self.conditional = conditional
        self.embeddings = embeddings
        self.language = language
        self.transitions = transitions
        self.shared_vocabulary = shared_vocabulary

    @classmethod
    def classic(cls, **settings: Any) -> Self:
        """The paper's model: add-one emissions, and transitions from TF/IDF information."""
        paper: dict[str, Any] = {"conditional": False}
        return cls(**(paper | settings))

    def fit(
        self,
        records: Texts,
        y: Any = None,
        captions: Mapping[Category, str] | None = None,
        scheme: "Graph | str | None" = None,
    ) -> Self:
        """Learn from a table of `text`, `category` and optionally `source`, or from texts and `y`.

        Rows without a text or a category are ignored. Rows with the same `record` are held out
        together. `captions` says what categories stand for, for display only. `scheme` is "lcc",
        "dewey", what `read_vocabulary` gives, or any networkx tree over the categories: each then
        borrows words from the others under its parent, which is its class.
        """
        self._check_settings()
        table = Records.of(records, y)
        captions = {} if captions is None else dict(captions.items())
        subjects = None
        if scheme is not None:
            tree = as_tree(scheme, table.categories)
            table = table.renamed(in_tree(tree, table.categories))
            subjects = Scheme.of(tree, table.categories, captions, self.language)
            captions = subjects.captions(table.categories, self.language) | captions
            if absent := [category for category in table.categories if category not in tree]:
                message = (
                    f"the scheme lacks {len(absent):,} of the categories: {listing(absent, 5)}"
                )
                warnings.warn(message, PgmPagesWarning, stacklevel=2)
        if len(table.categories) > MAX_CATEGORIES:
            raise InputError(f"{len(table.categories)} categories; the limit is {MAX_CATEGORIES}")
        if len(table.categories) == 1:
            message = f"every record is in {table.categories[0]!r}, so there is nothing to rank"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)
        tokens = tokenize(table.texts)
        lexicon = Lexicon.learn(tokens, self.language, stems_only=not self.conditional)
        if not len(lexicon):
            raise InputError("the records have no words but stop words and numbers")
        encoded = lexicon.encode(tokens)
        if self.conditional:
            from pgm_pages.ranking.training import learn

            embeddings = None if self.embeddings is None else os.fspath(self.embeddings)
            parents = subjects.parents if subjects else None
            networks, temperature, embedding, prior = learn(
                table, lexicon, encoded, embeddings, parents
            )
        else:
            options = {"transitions": self.transitions, "shared_vocabulary": self.shared_vocabulary}
            networks = classic_networks(table, encoded.counts(), **options)
            temperature, embedding, prior = Temperature(), None, None
        find = LabelMatcher(table.categories).find
        given = {find(c): str(text) for c, text in captions.items() if not is_missing(text)}
        names = [given.get(position, "") for position in range(len(table.categories))]
        self._model = RankingModel(
            table.categories, names, lexicon, networks, temperature, embedding, subjects, prior
        )
        return self

    def log_likelihood(self, texts: Texts) -> pd.DataFrame:
        """The log probability of each text's evidence in each category's network."""
        return self._table(texts, lambda batch: batch.log_likelihood)

    def decision_function(self, texts: Texts) -> pd.DataFrame:
        """The scores: `log_likelihood` less its mean for the text, over the text's temperature."""
        return self._table(texts, lambda batch: batch.tempered)

    def predict_proba(self, texts: Texts) -> pd.DataFrame:
        """The probability of each category: the softmax of the scores."""
        return self._table(texts, lambda batch: batch.probabilities)

    def predict(self, texts: Texts) -> pd.Series:
        """The best category, which is missing for a text with no known word."""
        best = self.rank(texts, top=1).set_index("item").rename_axis(None)
        known = best["known_words"] > 0
        return best["category"] if known.all() else best["category"].astype(object).where(known)

    def score(self, records: Texts, y: Any = None) -> float:
        """How often the true category comes first."""
        return evaluate_ranking(self, records, y).summary["top_1"]

    def rank(self, texts: Texts, top: int | None = 5, threshold: float = THRESHOLD) -> pd.DataFrame:
        """Rows of `item`, `rank`, `category`, `probability`, `known_words`; None gives them all.

        A scheme with classes adds `likely`: the first category if its probability reaches
        `threshold`, or else a class that does, or else "nothing". A vocabulary of URIs adds `uri`,
        `label` and `notation`.
        """
        array, index = as_texts(texts)
        model, scheme = self.model_, self.model_.scheme
        top = _at_most(top, len(model.categories))
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise SettingError(f"`threshold` is a probability from 0 to 1, not {threshold!r}")
        order, chances, known, likely = [], [], [], []
        for batch in model.batches(array):
            probabilities = batch.probabilities
            order.append(_best_columns(batch.tempered, top))
            chances.append(np.take_along_axis(probabilities, order[-1], axis=1))
            known.append(batch.known_words)
            if scheme and scheme.classes:
                likely.append(np.where(known[-1], scheme.likely(probabilities, threshold), -1))
        best = np.vstack(order).ravel()
        columns: dict[str, Any] = {
            "item": index.to_flat_index().repeat(top),
            "rank": np.tile(np.arange(1, top + 1), len(index)),
            "category": self.classes_.take(best),
            "probability": np.vstack(chances).ravel(),
            "known_words": np.concatenate(known).repeat(top),
        }
        if scheme and scheme.labels and any(map(is_uri, model.categories)):
            columns["uri"] = columns["category"]
            columns["label"] = pd.Index(model.captions).take(best)
            columns["notation"] = pd.Index(model.notations).take(best)
        if scheme and scheme.classes:
            nodes = names_index([*model.categories, *scheme.classes, NOTHING])
            columns["likely"] = nodes.take(np.concatenate(likely).repeat(top))
        return pd.DataFrame(columns)

    def rank_documents(
        self, texts: Texts, category: Category, top: int | None = None
    ) -> pd.DataFrame:
        """The texts in order of their odds of being in a category, those with no known word last.

        P(text | category) alone would put the shortest first. The columns are those of `rank`, and
        `log_odds`, which still tells texts apart when their probabilities round to 0 or 1.
        """
        array, index = as_texts(texts)
        column = self.model_.matcher.position(category)
        odds, known = [], []
        for batch in self.model_.batches(array):
            scores = batch.tempered
            own = scores[:, column].copy()
            scores[:, column] = -np.inf
            odds.append(own - logsumexp(scores, axis=1))
            known.append(batch.known_words)
        log_odds, known_words = np.concatenate(odds), np.concatenate(known)
        order = np.lexsort((-log_odds, known_words == 0))[: _at_most(top, len(index))]
        return pd.DataFrame(
            {
                "item": index.to_flat_index().take(order),
                "rank": np.arange(1, len(order) + 1),
                "category": self.classes_.take(np.full(len(order), column)),
                "probability": np.exp(-np.logaddexp(0, -log_odds[order])),
                "known_words": known_words[order],
                "log_odds": log_odds[order],
            }
        )

    def explain(self, text: str, category: Category) -> pd.DataFrame:
        """A row for each known word and bigram, and for an embedding; the most favourable first.

        `contribution` sums to the text's `decision_function` and `log_probability` to its
        `log_likelihood`. Each of `states_` has a column: the posterior that it produced the word.
        """
        return self._explanation(text, category).by_word()

    def explain_spans(self, text: str, category: Category) -> pd.DataFrame:
        """`explain` for marking up the text: a row for each known word, at `text[start:end]`."""
        return self._explanation(text, category).by_occurrence()

    def graph(self, category: Category) -> "Graph":
        """The category's network as a frozen `networkx.DiGraph` from START to END.

        Each state has its likeliest `words`. Each edge has a `probability`, except those to END,
        which add no factor.
        """
        return category_graph(self.model_, self.model_.matcher.position(category))

    def unroll(self, text: str, category: Category) -> "Unrolled":
        """The category's pgmpy network over a text, and the evidence whose probability it gives."""
        from pgm_pages.network.categories import unroll_category

        model, explanation = self.model_, self._explanation(text, category)
        row = model.matcher.position(category)
        return unroll_category(
            model.networks.states,
            model.networks.start[row],
            model.networks.transitions[row],
            [model.lexicon.name(term) for term in explanation.terms],
            explanation.emissions,
            explanation.embedding,
        )

    def save(self, path: PathLike) -> None:
        """Write the model, for `pgm_pages.load`."""
        embedding = self.model_.embedding
        settings = self.get_params() | {"embeddings": embedding and embedding.names[0]}
        storage.save(path, "category ranker", {"settings": settings, "model": self.model_})

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        storage.require(isinstance(state["model"], RankingModel), "model")
        ranker = cls(**state["settings"])
        ranker._model = state["model"]
        return ranker

    @property
    def model_(self) -> RankingModel:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this CategoryRanker is not fitted: call `fit`, or `load` a model")
        return self._model

    @property
    def classes_(self) -> pd.Index:
        return self.model_.index.view()

    @property
    def captions_(self) -> pd.Series:
        return pd.Series(self.model_.captions, self.classes_, name="caption")

    @property
    def scheme_(self) -> "Graph":
        model = self.model_
        scheme = model.scheme or Scheme(
            model.notations, {}, np.full(len(model.captions), -1), [], []
        )
        return scheme.tree(model.categories, model.captions)

    @property
    def states_(self) -> pd.Index:
        return names_index(self.model_.networks.states)

    @property
    def start_(self) -> pd.DataFrame:
        return pd.DataFrame(self.model_.networks.start, self.classes_, self.states_)

    @property
    def transitions_(self) -> pd.DataFrame:
        return pd.DataFrame(self.model_.networks.transitions, self.classes_, self.states_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _check_settings(self) -> None:
        if self.conditional and not (self.transitions and self.shared_vocabulary):
            raise SettingError(
                "`transitions` and `shared_vocabulary` vary the paper's model: give them to "
                "`CategoryRanker.classic`"
            )
        if self.embeddings is not None and not self.conditional:
            raise SettingError("the paper's model has no embeddings: use the default one")
        if not isinstance(self.embeddings, str | os.PathLike | None):
            raise SettingError(f"`embeddings` must be a name or a folder, not {self.embeddings!r}")

    def _table(self, texts: Texts, values: Callable[[Scores], Floats]) -> pd.DataFrame:
        array, index = as_texts(texts)
        parts = [values(batch) for batch in self.model_.batches(array)]
        rows = parts[0] if len(parts) == 1 else np.vstack(parts)
        return pd.DataFrame(rows, index, self.classes_, copy=False)

    def _explanation(self, text: str, category: Category) -> Explanation:
        if not isinstance(text, str):
            raise InputError(f"this takes one text, as a string, not {type(text).__name__}")
        return Explanation(self.model_, as_texts(text)[0], self.model_.matcher.position(category))


def _at_most(top: int | None, size: int) -> int:
    if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
        raise SettingError(f"`top` must be a whole number from 1, or None for all, not {top!r}")
    return min(top or size, size)


def _best_columns(scores: Floats, top: int) -> Ints:
    """The columns of each row's highest scores, in order; of equal scores, the first."""
    if top > 16:
        return np.argsort(-scores, axis=1, kind="stable")[:, :top].copy()
    left, rows = scores.copy(), np.arange(len(scores))
    order = np.empty((len(scores), top), np.intp)
    for place in range(top):
        order[:, place] = left.argmax(axis=1)
        left[rows, order[:, place]] = -np.inf
    return order
