"""A fitted page model: a grammar, and a model of the evidence that pages give."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Literal, TypeAlias

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, softmax
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.errors import ImpossibleEvidenceError, SettingError, listing
from pgm_pages.grammar import END, START, Grammar
from pgm_pages.inference import Evidence, NoPathError, Trellis
from pgm_pages.sources.learned import LearnedEvidence
from pgm_pages.sources.multinomial import Multinomial

EngineName: TypeAlias = Literal["native", "pgmpy"]

MAX_WEIGHT = 1000


@storable("page model")
@dataclass(frozen=True, eq=False)
class PageModel:
    grammar: Grammar
    pages: Multinomial | LearnedEvidence
    prior: Floats
    """(S,): how common each state is, for judging a page in isolation."""
    evidence_weight: float

    def __post_init__(self) -> None:
        check_weight(self.evidence_weight)
        sizes = len(self.grammar.categories), len(self.grammar.states)
        require(len(self.pages.probabilities) in sizes, "emissions")
        require(self.prior.shape == sizes[1:] and (self.prior >= 0).all(), "prior")

    @property
    def tied(self) -> bool:
        """Whether the evidence has a column per category, rather than one per state."""
        return len(self.pages.probabilities) == len(self.grammar.categories)

    @property
    def generative(self) -> bool:
        """Whether the evidence is the probability of the words, so that pages can be drawn."""
        return isinstance(self.pages, Multinomial)

    def trellis(self, documents: Documents, evidence: Evidence, complete: bool) -> Trellis:
        chain = self.grammar.chain if complete else self.grammar.chain.excerpt
        return Trellis(chain, evidence.weighted(self.evidence_weight), documents.offsets)

    def in_isolation(self, trellis: Trellis) -> Floats:
        """(T, S): each page's posterior from its own evidence alone."""
        # A state that training never visited can still be pinned.
        prior = np.maximum(self.prior, np.finfo(float).tiny)
        return softmax(np.log(prior) + trellis.log_page())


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
