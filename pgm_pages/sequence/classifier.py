"""`PageClassifier`: label each page from its words and its place in the document."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from pgm_pages._base import storage
from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.known import Known, Starts
from pgm_pages.documents.labels import encode_labels, true_labels
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, SettingError, warn_of
from pgm_pages.grammar import Grammar, State
from pgm_pages.sequence.attributes import FittedAttributes
from pgm_pages.sequence.labelling import classify, label_pages
from pgm_pages.sequence.migration import PageModel
from pgm_pages.sequence.model import EngineName
from pgm_pages.sequence.outlining import outline
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.sequence.sampling import sample_documents
from pgm_pages.sequence.training import Fit, Settings
from pgm_pages.sequence.training.em import MAX_ITERATIONS, MIN_GAIN_PER_PAGE
from pgm_pages.sequence.training.tables import Row, Table, model_from_tables
from pgm_pages.sequence.words import telling_words
from pgm_pages.sources import Source

if TYPE_CHECKING:
    from pgmpy.models import DynamicBayesianNetwork

    from pgm_pages.grammar.graph import Graph
    from pgm_pages.network.cpds import Unrolled

MAX_CATEGORIES = 500


class PageClassifier(FittedAttributes, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A dynamic Bayesian network over the pages of a document. The defaults need no tuning.

    Parameters:
        sources: The kinds of evidence. By default `sources.default()` or, if `generative`,
            `[sources.NaiveBayes()]`.
        measures: Numeric columns of the page table for the default sources to read.
        generative: Give every source the weight 1, as the paper does, instead of stacking them.
        grammar: "auto", "merged", "ergodic", "none" (isolated pages), or a `networkx.DiGraph`
            whose missing edges are hard constraints.
        init: A fitted model for training to start from.
        language: For stop words and stemming; None takes words as written.
        max_words: Keep this many words, by information gain.
        min_count: Drop words that occur fewer times in training.
        min_gain: Drop words with less information gain, in bits.
        tied: Whether all the states of a category share their emissions.
        n_categories: How many clusters to find if no page has a label.
        em: Whether to run EM; "auto" does where labels are missing.
        max_iter, tol: EM stops after so many iterations, or one that gains under `tol` nats a page.
        n_init: How often to run EM, from random emissions after the first time. The best is kept.
        frozen: Which of "start", "transitions" and "emissions" EM leaves as they start.
        pseudo_count: Added to every word's count. By default 1 or, in EM, one for each document.
        prune: After EM, drop the edges that are less probable than this.
        evidence_weight: Multiplies the log evidence. 0 leaves only the grammar.
        random_state: Seeds all that is random in training.

    Attributes:
        classes_: The categories.
        grammar_, start_, transitions_, end_: The grammar, and its tables.
        sources_, weights_: The fitted sources, and how far each is trusted.
        emissions_, headings_: The tables of the sources that have them.
        choices_, history_: What training decided, and EM's objective at each iteration.
        parameter_history_, n_iter_, converged_: EM's parameters at each iteration, and its end.

    Where a method takes `evidence`, that is a column name, an aligned Series or, for one
    document, a dict by page. Each cell is missing, a category, a set of categories or a dict of
    likelihoods. `starts` is the same with cells that say whether a section starts on the page.
    `engine="pgmpy"` gets the same numbers from pgmpy's belief propagation, and `complete=False`
    frees the start and the end, for an excerpt.

    >>> weather = PageClassifier.from_tables(
    ...     start={"rain": .5, "sun": .5},
    ...     transitions={"rain": {"rain": .7, "sun": .3}, "sun": {"rain": .3, "sun": .7}},
    ...     emissions={"rain": {"wet": .9, "dry": .1}, "sun": {"wet": .2, "dry": .8}})
    >>> weather.predict_proba(["wet", "wet", "dry"])["rain"].round(3).tolist()
    [0.862, 0.799, 0.191]
    """

    def __init__(
        self,
        *,
        sources: Sequence[Source] | None = None,
        measures: list[str] | None = None,
        generative: bool = False,
        grammar: "str | Graph" = "auto",
        init: "PageClassifier | None" = None,
        language: str | None = None,
        max_words: int | None = None,
        min_count: float = 2,
        min_gain: float | None = None,
        tied: bool = True,
        n_categories: int | None = None,
        em: bool | Literal["auto"] = "auto",
        max_iter: int = MAX_ITERATIONS,
        tol: float = MIN_GAIN_PER_PAGE,
        n_init: int = 1,
        frozen: Sequence[str] | None = None,
        pseudo_count: float | None = None,
        prune: float | None = 1e-3,
        evidence_weight: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.sources = sources
        self.measures = measures
        self.generative = generative
        self.grammar = grammar
        self.init = init
        self.language = language
        self.max_words = max_words
        self.min_count = min_count
        self.min_gain = min_gain
        self.tied = tied
        self.n_categories = n_categories
        self.em = em
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.frozen = frozen
        self.pseudo_count = pseudo_count
        self.prune = prune
        self.evidence_weight = evidence_weight
        self.random_state = random_state

    @classmethod
    def classic(cls, **settings: Any) -> Self:
        """The model of Frasconi, Soda and Vullo (2001). `min_gain` lifts its 297-word limit."""
        max_words = 297 if settings.get("min_gain") is None else None
        paper: dict[str, Any] = {
            "generative": True,
            "grammar": "merged",
            "language": "english",
            "max_words": max_words,
            "min_count": 10,
        }
        return cls(**(paper | settings))

    @classmethod
    def from_tables(
        cls,
        start: Row,
        transitions: Table,
        emissions: Table | None = None,
        end: Row | None = None,
        *,
        means: Table | Row | None = None,
        variances: Table | Row | None = None,
        states: Sequence[Hashable] | None = None,
        symbols: Sequence[Hashable] | None = None,
    ) -> Self:
        """A textbook model, from dicts, DataFrames or arrays. With `end`, a document must stop.

        `means` and `variances` make Gaussian emissions. `states` and `symbols` name the rows and
        columns of arrays, which are otherwise 0, 1, 2 ...
        """
        model = model_from_tables(
            start, transitions, emissions, end, means, variances, states, symbols
        )
        blank = cls(generative=True, grammar="ergodic", language=None, min_count=1)
        return blank._fitted(Fit(model, [], {}))

    def fit(self, pages: PageTable, y: Any = None) -> Self:
        """Learn from the `label` column or from `y`, and from any `start` and `title` columns.

        Pages without a label may be mixed in. With starts and no labels, there is one category.
        """
        from pgm_pages.sequence.training import generative, stacked

        settings, documents = self.checked_settings(), Documents.of(pages)
        labels, categories = encode_labels(documents.labels(y))
        if len(categories) > MAX_CATEGORIES:
            raise InputError(f"{len(categories)} distinct labels; the limit is {MAX_CATEGORIES}")
        only_starts = not (categories or self.n_categories) and stacked.has_starts(documents)
        trainer = generative if self.generative or not (categories or only_starts) else stacked
        return self._fitted(trainer.fit(documents, labels, categories, settings))

    def predict(
        self,
        pages: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
    ) -> pd.Series:
        """The categories along each document's most probable path (max-product)."""
        documents = Documents.of(pages)
        result = label_pages(self.model_, documents, evidence, engine, complete, starts, path=True)
        warn_of(result.notices)
        labels = self.classes_.take(documents.in_table_order(result.labels))
        return pd.Series(labels, documents.table.index, name="label")

    def predict_proba(
        self,
        pages: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
    ) -> pd.DataFrame:
        """Each page's posterior over the categories (belief propagation)."""
        documents = Documents.of(pages)
        result = label_pages(
            self.model_, documents, evidence, engine, complete, starts, marginals=True
        )
        warn_of(result.notices)
        marginals = documents.in_table_order(result.marginals)
        return pd.DataFrame(marginals, documents.table.index, self.classes_)

    def classify(
        self,
        pages: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
    ) -> pd.DataFrame:
        """`document`, `page`, `label` and that label's `probability`, in reading order."""
        table = classify(self.model_, pages, evidence, engine, complete, starts)
        warn_of(table.attrs["notices"])
        return table

    def outline(
        self,
        pages: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
        stack: bool = False,
    ) -> pd.DataFrame:
        """A row for each section: `document`, `level`, `title`, `label`, `first_page`, `last_page`
        and the `probability` that a section starts there.

        With `stack=True`, each document is first cut into the documents that it is a stack of.
        Those are level 1, and their sections lie below.
        """
        table = outline(self.model_, pages, evidence, engine, complete, starts, stack)
        warn_of(table.attrs["notices"])
        return table

    def score(self, pages: PageTable, y: Any = None) -> float:
        """Accuracy on the labelled pages."""
        documents = Documents.of(pages)
        truth, _ = true_labels(documents.labels(y), self.grammar_.categories)
        result = label_pages(self.model_, documents, None, "native", True, path=True)
        warn_of(result.notices)
        return float((result.labels == truth)[truth >= 0].mean())

    def posterior(
        self,
        document: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
    ) -> Posterior:
        """All that the model believes about one document, and why."""
        post = Posterior.of(self.model_, document, evidence, engine, complete, starts)
        warn_of(post.notices)
        return post

    def telling_words(self, top: int = 10) -> pd.DataFrame:
        """Each category's words that say the most for it: `category`, `word`, `log_odds`."""
        return telling_words(self.model_, top)

    def edit(
        self,
        *,
        transitions: Mapping[tuple[State, State], float] | None = None,
        emissions: Mapping[Any, Any] | None = None,
        grammar: "str | Graph | Grammar | None" = None,
        network: Any = None,
        evidence_weight: float | None = None,
    ) -> Self:
        """A changed copy. A probability is set as given, and the rest of its row is rescaled.

        Args:
            transitions: {(from, to): probability}, where 0 deletes the edge.
            emissions: {(category, word): probability}.
            grammar: "none", "ergodic", a graph, or another model's `grammar_`.
            network: A changed result of `unroll` or `to_dbn`, to read the grammar's tables from.
            evidence_weight: The new weight.
        """
        from pgm_pages.grammar.editing import with_transitions
        from pgm_pages.sequence.editing import with_emissions, with_grammar

        model, edited = self.model_, clone(self)
        if network is not None:
            from pgm_pages.network.reading import grammar_from_network

            model = replace(model, grammar=grammar_from_network(model.template, network))
        if grammar is not None:
            model = with_grammar(model, grammar)
            edited.grammar = grammar if isinstance(grammar, str) else model.grammar.graph
        if transitions:
            model = replace(model, grammar=with_transitions(model.grammar, transitions))
        if emissions:
            model = with_emissions(model, emissions)
        if evidence_weight is not None:
            model = replace(model, evidence_weight=evidence_weight)
            edited.evidence_weight = evidence_weight
        result: Self = edited._fitted(Fit(model, self.history_, self.choices_))
        return result

    def sample(
        self,
        documents: int = 1,
        words_per_page: int = 20,
        random_state: int | None = None,
        pages: int | None = None,
    ) -> pd.DataFrame:
        """A labelled page table drawn from a generative model.

        A document runs until the grammar ends it, or for at most `pages` pages: 20, by default,
        if the grammar has no end.
        """
        return sample_documents(self.model_, documents, words_per_page, pages, random_state)

    def to_dbn(self) -> "DynamicBayesianNetwork":
        """The two-slice pgmpy network: state X, category C, and a word W or a node per source."""
        from pgm_pages.network.chains import dynamic_network

        return dynamic_network(self.model_.template)

    def unroll(
        self,
        document: PageTable,
        words: bool = False,
        evidence: Known = None,
        complete: bool = True,
        sources: bool = False,
        starts: Starts = None,
    ) -> "Unrolled":
        """One document's pgmpy network and its observed nodes. Slice t is the t-th page.

        `words` gives a node for each word, and `sources` one for each source, such as `heading_3`.
        """
        return self.posterior(document, evidence, "native", complete, starts).unroll(words, sources)

    def save(self, path: PathLike) -> None:
        """Write the model, for `pgm_pages.load`."""
        storage.save(path, "page classifier", self._state())

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        settings = state.pop("settings")
        if isinstance(settings["grammar"], Grammar):
            settings["grammar"] = settings["grammar"].graph
        if settings.get("init") is not None:
            settings["init"] = cls.from_state(settings["init"])
        storage.require(isinstance(state["model"], PageModel), "model")
        return cls(**settings)._fitted(Fit(**state))

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy, whose `init` stays fitted."""
        settings = self.get_params(deep=False)
        copies = {
            name: clone(value, safe=False) for name, value in settings.items() if name != "init"
        }
        return type(self)(**(settings | copies))

    def checked_settings(self) -> Settings:
        """The constructor's arguments, or the error that `fit` would raise for them."""
        if not (self.init is None or isinstance(self.init, PageClassifier)):
            raise SettingError(f"init must be a fitted PageClassifier, not {self.init!r}")
        init = None if self.init is None else self.init.model_
        return Settings(**(self.get_params(deep=False) | {"init": init}))

    def _state(self) -> dict[str, Any]:
        settings = self.get_params(deep=False)
        if not isinstance(self.grammar, str):
            from pgm_pages.grammar.expert import expert_grammar

            settings["grammar"] = expert_grammar(self.grammar)
        if self.measures is not None:
            settings["measures"] = list(self.measures)
        if self.init is not None:
            settings["init"] = self.init._state()
        settings["frozen"] = self.frozen if isinstance(self.frozen, str | None) else [*self.frozen]
        fit = {"model": self.model_, "history": self.history_, "choices": self.choices_}
        return {"settings": settings, **fit}
