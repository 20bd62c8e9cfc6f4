"""The fitted attributes of a `PageClassifier`: its model, shown as tables."""

from typing import Self

import pandas as pd

from pgm_pages.documents.labels import names_index
from pgm_pages.errors import NotFittedError
from pgm_pages.grammar import Grammar
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import potential_rows
from pgm_pages.sequence.stack import DOCUMENT, TEXT
from pgm_pages.sequence.training import Fit
from pgm_pages.sources import Gaussian, Potentials, Source
from pgm_pages.sources.headings import heading_table


class FittedAttributes:
    @property
    def model_(self) -> PageModel:
        """The fitted parameters."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this PageClassifier is not fitted: call `fit`, or `load` a model")
        return self._model

    @property
    def classes_(self) -> pd.Index:
        return names_index(self.grammar_.categories)

    @property
    def grammar_(self) -> Grammar:
        return self.model_.grammar

    @property
    def start_(self) -> pd.Series:
        return pd.Series(self.grammar_.chain.start, names_index(self.grammar_.states), name="start")

    @property
    def transitions_(self) -> pd.DataFrame:
        """Rows are "from". A row and its entry in `end_` sum to 1."""
        states, table = self.grammar_.states, self.grammar_.chain.transitions
        return pd.DataFrame(table, names_index(states, "from"), names_index(states, "to"))

    @property
    def end_(self) -> pd.Series | None:
        """The probability of stopping in each state; None if the model has no end factor."""
        grammar = self.grammar_
        end = pd.Series(grammar.chain.end, names_index(grammar.states), name="end")
        return end if grammar.has_end else None

    @property
    def sources_(self) -> list[Source]:
        return list(self.model_.sources)

    @property
    def emissions_(self) -> pd.DataFrame:
        """P(term | category), a row for each category or, if untied, for each state."""
        words = self.model_.words
        if words is None:
            raise AttributeError("this model has no table of words: no source is naive Bayes")
        return pd.DataFrame(words.probabilities, self._rows, words.vocabulary.terms)

    @property
    def means_(self) -> pd.DataFrame:
        """Of the Gaussian emissions, with a row for each category and a column for each measure."""
        return self._gaussian("means")

    @property
    def variances_(self) -> pd.DataFrame:
        return self._gaussian("variances")

    @property
    def headings_(self) -> pd.DataFrame:
        """The lines that the model takes for headings, the most reliable first."""
        if self.model_.stack is None and self.model_.generative:
            raise AttributeError("a generative model has no headings: see `emissions_`")
        return heading_table(self.model_.sources, self.classes_)

    @property
    def weights_(self) -> pd.DataFrame:
        """Each source's weight on a page, on a change of category and on a start, by category."""
        sources, stack = self.model_.sources, self.model_.stack
        rows = [(on, sources[index].name) for index, on in potential_rows(sources)]
        index = pd.MultiIndex.from_tuples(rows, names=["on", "source"])
        table = pd.DataFrame(stack.weights[TEXT, DOCUMENT] if stack else 1.0, index, self.classes_)
        return table.sort_index(
            key=lambda on: on.map(Potentials._fields.index),
            level="on",
            sort_remaining=False,
            kind="stable",
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _rows(self) -> pd.Index:
        return self.classes_ if self.model_.tied else names_index(self.grammar_.states)

    def _gaussian(self, moment: str) -> pd.DataFrame:
        sources = [source for source in self.model_.sources if isinstance(source, Gaussian)]
        if not sources:
            raise AttributeError(f"this model has no {moment}: no source is Gaussian")
        tables = [pd.DataFrame(getattr(one, moment), self._rows, one.columns) for one in sources]
        return pd.concat(tables, axis=1)

    def _fitted(self, fit: Fit) -> Self:
        self._model, self.history_, self.choices_, self.parameter_history_ = fit
        self.n_iter_ = max(len(self.history_) - 1, 0)
        self.converged_ = self.choices_.get("converged", True)
        return self
