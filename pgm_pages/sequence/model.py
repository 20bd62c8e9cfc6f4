"""A fitted page model: a grammar, and the sources of evidence with their weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, softmax
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.known import Known, known_evidence
from pgm_pages.documents.table import Documents
from pgm_pages.errors import ImpossibleEvidenceError, SettingError, listing
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar import END, START, Grammar
from pgm_pages.inference import Chain, Evidence, NoPathError, Trellis
from pgm_pages.inference.switch import Switch, start_likelihoods
from pgm_pages.sequence.scores import PageScores, potential_rows
from pgm_pages.sequence.stack import DOCUMENT, PAGE, Stack
from pgm_pages.sequence.titles import TitleChooser
from pgm_pages.sources.base import Emission, Source
from pgm_pages.sources.naive_bayes import WordTable

if TYPE_CHECKING:
    from pgm_pages.network.chains import Template

EngineName: TypeAlias = Literal["native", "pgmpy"]

MAX_WEIGHT = 1000


@storable("page network")
@dataclass(frozen=True, eq=False)
class PageModel:
    grammar: Grammar
    sources: list[Source]
    prior: Floats
    """(S,): how common each state is, for judging a page in isolation."""
    evidence_weight: float
    stack: Stack | None = None
    """None if every source has the weight 1."""
    switch: Switch | None = None
    """None if training saw no outline."""
    titles: TitleChooser | None = None
    tied: bool = True
    """Whether the sources have a column for each category, rather than one for each state."""

    def __post_init__(self) -> None:
        check_weight(self.evidence_weight)
        categories = self.grammar.categories
        require(all(source.categories == categories for source in self.sources), "categories")
        require(self.prior.shape == (len(self.grammar.states),) and self.prior.min() >= 0, "prior")
        require(self.words is None or len(self.words.probabilities) == self.columns, "emissions")
        require(self.switch is None or len(self.switch.staying) == len(categories), "switch")
        shape = len(potential_rows(self.sources)), len(categories)
        require(self.stack is None or self.stack.weights.shape[2:] == shape, "weights")

    @property
    def columns(self) -> int:
        return len(self.grammar.categories if self.tied else self.grammar.states)

    @property
    def generative(self) -> bool:
        """Whether the evidence is the probability of the pages, so that they can be drawn."""
        return self.stack is None and all(isinstance(source, Emission) for source in self.sources)

    @property
    def words(self) -> WordTable | None:
        """The first source with a table of P(word | category)."""
        return next((source for source in self.sources if isinstance(source, WordTable)), None)

    def require_words(self) -> WordTable:
        if self.words is None:
            raise SettingError(
                "this model has no table of words: none of its sources is naive Bayes"
            )
        return self.words

    def read(self, documents: Documents, complete: bool) -> PageScores:
        features = PageFeatures(documents, complete, by_line=self.stack is not None)
        return PageScores.of(features, self.sources, self.stack, self.columns)

    def evidence(self, scores: PageScores, reach: int = DOCUMENT) -> Evidence:
        """On the categories and their changes, without the switch's."""
        page, change, _ = scores.total(reach)
        assert page is not None
        return Evidence(page, change).weighted(self.evidence_weight)

    def start_likelihoods(
        self, scores: PageScores, starts: Ints | None, reach: int = DOCUMENT
    ) -> Floats:
        start = scores.total(reach).start
        start = np.zeros(len(scores.features)) if start is None else start[:, 0]
        return start_likelihoods(self.evidence_weight * start, starts)

    @property
    def start_prior(self) -> Switch:
        return self.switch or Switch.at_changes(len(self.grammar.categories))

    def chain(self, complete: bool) -> Chain:
        return self.grammar.chain if complete else self.grammar.chain.excerpt

    def trellis(
        self, scores: PageScores, starts: Ints | None = None, reach: int = DOCUMENT
    ) -> Trellis:
        """The chain under all the sources' evidence, with the switch B_t summed out."""
        chain, offsets = self.chain(scores.features.complete), scores.features.documents.offsets
        evidence = self.evidence(scores, reach)
        if self.switch or starts is not None:
            likelihoods = self.start_likelihoods(scores, starts, reach)
            evidence = self.start_prior.summed_out(chain, evidence, likelihoods, offsets)
        return Trellis(chain, evidence, offsets)

    def switches(self, trellis: Trellis, scores: PageScores, starts: Ints | None) -> Floats:
        """(T, 2): P(B_t | all the evidence)."""
        sums = trellis.sum_product(openings=True)
        stays = (trellis.chain.by_part(sums.marginals) - sums.openings).clip(0)
        likelihoods = self.start_likelihoods(scores, starts)
        return self.start_prior.posterior(stays, sums.openings, likelihoods)

    @property
    def template(self) -> "Template":
        """The model in the terms from which its pgmpy networks are made."""
        from pgm_pages.network.chains import Template, Words

        words = self.words if self.stack is None and isinstance(self.words, Emission) else None
        others = {s.name: list(s.first_weights) for s in self.sources if s is not words}
        table = Words(words.vocabulary.terms, words.probabilities) if words else None
        return Template(self.grammar, self.tied, self.switch, table, others)

    def known(self, evidence: Known, documents: Documents) -> Floats | None:
        """(T, K) or (T, S): the log-likelihoods of what a user says of the pages."""
        states = dict(zip(self.grammar.states, self.grammar.category.tolist(), strict=True))
        return known_evidence(evidence, documents, self.grammar.categories, states)

    def in_isolation(self, scores: PageScores, known: Floats | None = None) -> Floats:
        """(T, S): each page's posterior from what stands on it, and is known of it, alone."""
        chain, page = self.grammar.chain, self.evidence(scores, PAGE).page
        page = page[:, chain.columns(page.shape[1])]
        # A state that training never visited can still be pinned.
        page = page + np.log(np.maximum(self.prior, np.finfo(float).tiny))
        return softmax(page if known is None else page + known[:, chain.columns(known.shape[1])])


def check_weight(weight: float) -> None:
    if not (isinstance(weight, int | float | np.number) and 0 <= weight <= MAX_WEIGHT):
        raise SettingError(f"evidence_weight must be from 0 to {MAX_WEIGHT}, not {weight!r}")


def engine_named(name: EngineName) -> type[Trellis] | ModuleType:
    """Something with `sum_product(trellis)` and `max_product(trellis)`."""
    if name == "native":
        return Trellis
    if name == "pgmpy":
        from pgm_pages.network import engine

        return engine
    raise SettingError(f"unknown engine {name!r}: use 'native' or 'pgmpy'")


@contextmanager
def naming_dead_ends(
    grammar: Grammar, documents: Documents, trellis: Trellis, advice: str | None = None
) -> Iterator[None]:
    """Turn a `NoPathError` into an error that names the page and the missing edge."""
    try:
        yield
    except NoPathError as error:
        if advice is None:
            advice = (
                "If the pages are an excerpt, pass complete=False (--excerpt). Otherwise check "
                "the labels given, add the edge with `edit`, or use the default model, whose "
                "grammar allows every sequence."
            )
        message = f"{documents.place(error.page)}: {dead_end(grammar, trellis, error)}. {advice}"
        raise ImpossibleEvidenceError(message.strip()) from None


def dead_end(grammar: Grammar, trellis: Trellis, error: NoPathError) -> str:
    """Why no path goes on."""

    def named(states: Ints) -> str:
        names = listing((grammar.states[state] for state in states), 6)
        return names if len(states) == 1 else f"any of {names}"

    if error.at_end:
        return (
            "the document cannot end here, because the grammar has no edge from "
            f"{named(error.reached)} to {END}"
        )
    page = trellis.evidence.page[error.page]
    wanted = np.flatnonzero(page[trellis.chain.columns(len(page))] > -np.inf)
    if not wanted.size:
        return "this page is impossible: every category allowed gives its words probability 0"
    edge = f"from {named(error.reached) if error.reached.size else START} to {named(wanted)}"
    return f"no path reaches this page, because the grammar has no edge {edge}"
