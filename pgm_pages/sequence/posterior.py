"""Everything that a model believes about one document."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import entr

from pgm_pages._base.arrays import Floats, Ints, draw, softmax
from pgm_pages.documents.known import Known, Starts, known_starts
from pgm_pages.documents.labels import Category, LabelMatcher, names_index
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, SettingError, listing, require_whole
from pgm_pages.features.erasing import without_word
from pgm_pages.inference import Expectations, Path, Trellis
from pgm_pages.sequence import queries
from pgm_pages.sequence.explanation import Explainer, explain_start
from pgm_pages.sequence.model import EngineName, PageModel, engine_named, naming_dead_ends
from pgm_pages.sequence.outline import outline_table
from pgm_pages.sequence.scores import PageScores
from pgm_pages.sequence.stack import PAST
from pgm_pages.sequence.trace import Step, Trace, trace
from pgm_pages.sources.base import Contribution, On

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteBayesianNetwork

    from pgm_pages.network.cpds import Unrolled

MAX_JOINT_ENTRIES = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The posterior over one document's pages. Tables are indexed by `page`, and made on demand."""

    model: PageModel
    scores: PageScores
    known: Floats | None
    """(T, K) or (T, S): the log-likelihoods of what the user said of the pages."""
    starts: Ints | None
    """(T,): 1 where the user said that a section starts, 0 where none does, and otherwise -1."""
    engine: EngineName

    def __post_init__(self) -> None:
        # Impossible evidence is reported here, not at some later question.
        with naming_dead_ends(self.model.grammar, self.document, self.trellis):
            _ = self._sums

    @classmethod
    def of(
        cls,
        model: PageModel,
        document: PageTable,
        evidence: Known = None,
        engine: EngineName = "native",
        complete: bool = True,
        starts: Starts = None,
    ) -> "Posterior":
        pages = Documents.of(document).require_one("a posterior")
        known = model.known(evidence, pages)
        return cls(model, model.read(pages, complete), known, known_starts(starts, pages), engine)

    def given(
        self, evidence: Known, evidence_weight: float | None = None, starts: Starts = None
    ) -> "Posterior":
        """The posterior under other evidence or another weight. The pages are not reread."""
        known = self.model.known(evidence, self.document)
        model = self.model
        if evidence_weight is not None:
            model = replace(model, evidence_weight=evidence_weight)
        return replace(self, model=model, known=known, starts=known_starts(starts, self.document))

    def without(
        self, *, source: str | None = None, word: str | None = None, page: int | None = None
    ) -> "Posterior":
        """The posterior if a source had said nothing, or a word were not on one page or on any.

        The other sources keep their weights. For a word, the pages are read again.
        """
        if (source is None) == (word is None) or (word is None and page is not None):
            raise SettingError("give either a `source`, or a `word` and perhaps its `page`")
        if word is not None:
            vocabulary = self.model.words.vocabulary if self.model.words else None
            pages = without_word(self.document, word, vocabulary, page)
            scores = self.model.read(pages, self.complete)
            return replace(self, scores=replace(scores, left_out=self.scores.left_out))
        names = [own.name for own in self.model.sources]
        if (index := LabelMatcher(names).find(source)) is None:
            raise InputError(f"unknown source {source!r}; the model has {listing(names, 40)}")
        return replace(self, scores=self.scores.without(index))

    @property
    def document(self) -> Documents:
        return self.scores.features.documents

    @property
    def complete(self) -> bool:
        return self.scores.features.complete

    @property
    def notices(self) -> list[str]:
        """What a user should know about this result."""
        return self.scores.notices

    @cached_property
    def unpinned(self) -> Trellis:
        """The trellis without what is known of the pages' categories."""
        return self.model.trellis(self.scores, self.starts)

    @cached_property
    def trellis(self) -> Trellis:
        return self.unpinned.given(self.known)

    @cached_property
    def marginals(self) -> pd.DataFrame:
        """P(C_t | the whole document): the smoothed posterior."""
        return self._by_category(self._sums.marginals)

    @cached_property
    def filtered(self) -> pd.DataFrame:
        """P(C_t | the pages up to t), from the sources that do not read ahead."""
        return self._by_category(self.state_filtered.to_numpy())

    @cached_property
    def isolated(self) -> pd.DataFrame:
        """P(C_t | page t alone), from the sources that read no other page."""
        return self._by_category(self.state_isolated.to_numpy())

    @cached_property
    def state_marginals(self) -> pd.DataFrame:
        return self._by_state(self._sums.marginals)

    @cached_property
    def state_filtered(self) -> pd.DataFrame:
        trellis = self.model.trellis(self.scores, self.starts, PAST).given(self.known)
        return self._by_state(softmax(trellis.forward().scaled))

    @cached_property
    def state_isolated(self) -> pd.DataFrame:
        return self._by_state(self.model.in_isolation(self.scores, self.known))

    @cached_property
    def log_forward(self) -> pd.DataFrame:
        """log alpha_t = log P(the pages up to t, X_t), unscaled."""
        return self._by_state(self.trellis.log_forward())

    @cached_property
    def log_backward(self) -> pd.DataFrame:
        """log beta_t = log P(the pages after t, the end | X_t), unscaled."""
        return self._by_state(self.trellis.log_backward())

    @cached_property
    def log_best(self) -> pd.DataFrame:
        """log delta_t: as `log_forward`, for only the best path to each state."""
        return self._by_state(self.trellis.log_forward(maximise=True))

    @property
    def log_likelihood(self) -> float:
        """log P(document, evidence). With tempered or discriminative evidence, only a score."""
        return float(self._sums.log_likelihood[0])

    @cached_property
    def path(self) -> pd.Series:
        """The categories along the most probable path."""
        grammar = self.model.grammar
        return self._series(grammar.categories, grammar.category[self._best.states], "label")

    @cached_property
    def state_path(self) -> pd.Series:
        return self._series(self.model.grammar.states, self._best.states, "state")

    @property
    def path_log_probability(self) -> float:
        """log P(`state_path`, document, evidence)."""
        return float(self._best.log_probability[0])

    @cached_property
    def confidence(self) -> pd.Series:
        """The marginal probability of each page's label in `path`."""
        label = self.model.grammar.category[self._best.states]
        chosen = self.marginals.to_numpy()[np.arange(len(label)), label]
        return pd.Series(chosen, self.pages, name="probability")

    @cached_property
    def section_starts(self) -> pd.DataFrame:
        """The probability that a run of pages of each category begins on each page."""
        chain, marginals = self.trellis.chain, self._sums.marginals
        if chain.host is None:
            return pd.DataFrame(
                self.trellis.sum_product(openings=True).openings, self.pages, self.marginals.columns
            )
        differs = chain.category[:, None] != chain.category
        steps = (marginals[t - 1] @ (self._step(t) * differs) for t in range(1, len(marginals)))
        return self._by_category(np.array([marginals[0], *steps]))

    @cached_property
    def start_probabilities(self) -> pd.Series:
        """P(B_t = 1): that a section of the outline starts on each page."""
        return pd.Series(self._switches[:, 1], self.pages, name="probability")

    def outline(self) -> pd.DataFrame:
        """The sections along the best path, as `PageClassifier.outline` gives them."""
        return outline_table(
            self.model, self.scores, self.starts, self._best.states, self._switches[:, 1]
        )

    @cached_property
    def potentials(self) -> pd.DataFrame:
        """Each source's weighted log scores: columns are (`on`, `source`, `category`)."""
        categories = self.model.grammar.categories if self.model.tied else self.model.grammar.states
        tables = {
            (on, source.name): pd.DataFrame(
                self.model.evidence_weight * scores,
                self.pages,
                names_index([None] if on == "start" else categories),
            )
            for source, on, scores in self.scores.weighted()
        }
        return pd.concat(tables, axis=1, names=["on", "source", "category"])

    def contributions(self, page: int, on: On = "page") -> list[Contribution]:
        """The parts of a page's "page", "change" or "start" potential, before `evidence_weight`."""
        return self.scores.contributions(self.document.position(page), on)

    @cached_property
    def information(self) -> pd.Series:
        """Bits that each page's label would give about the whole labelling: its entropy."""
        bits = entr(self.marginals.to_numpy()).sum(axis=1) / np.log(2)
        return pd.Series(bits, self.pages, name="bits")

    def most_informative(self) -> int:
        """The page whose label would tell the most."""
        return int(self.document.numbers[self.information.argmax()])

    def best(self, k: int = 5) -> pd.DataFrame:
        """The labellings of the best paths: `rank`, `probability` over all paths, and `labels`."""
        return queries.best(self.trellis, self.model.grammar.categories, k)

    def section(self, category: Category) -> queries.Span:
        """Whether a category is `present`, its `first` and `last` page, and its `length`."""
        return queries.section(self.trellis, self.model.grammar.categories, self.pages, category)

    def back_pointers(self, page: int) -> pd.Series:
        """For each state on this page, the state before it on the best path there, if any."""
        t, states = self.document.position(page), self.model.grammar.states
        pointers: list[Hashable] = [None] * len(states)
        if t:
            scores = self.log_best.to_numpy()[t - 1, :, None] + self.trellis.log_step(t)
            pointers = [states[s.argmax()] if s.max() > -np.inf else None for s in scores.T]
        return pd.Series(pointers, names_index(states, "state"), dtype=object, name="from")

    def sample(self, paths: int = 1, random_state: int | None = None) -> pd.DataFrame:
        """Labellings drawn from the posterior, one in each column."""
        require_whole("paths", paths, 1)
        require_whole("random_state", random_state or 0, 0)
        random = np.random.default_rng(random_state)
        states = [draw(np.tile(self._sums.marginals[0], (paths, 1)), random)]
        for t in range(1, len(self.document)):
            states.append(draw(self._step(t)[states[-1]], random))
        grammar = self.model.grammar
        labels = names_index(grammar.categories).to_numpy()[grammar.category[np.array(states)]]
        return pd.DataFrame(labels, self.pages, pd.RangeIndex(1, paths + 1, name="sample"))

    def joint(self, *pages: int) -> "DiscreteFactor":
        """The joint posterior of a few pages' categories, from pgmpy, over their nodes C_t."""
        from pgm_pages.network.engine import joint

        positions = list(dict.fromkeys(map(self.document.position, pages)))
        if (
            not positions
            or len(self.model.grammar.categories) ** len(positions) > MAX_JOINT_ENTRIES
        ):
            raise InputError(f"a joint table needs a page, and at most {MAX_JOINT_ENTRIES} entries")
        return joint(self._network(sorted(positions)), [f"C_{t + 1}" for t in positions])

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """The chain conditioned on all its evidence, on which stock pgmpy cannot underflow."""
        return self._network(range(len(self.document)))

    def compare(self, other: "Posterior", threshold: float = 0.001) -> pd.DataFrame:
        """The pages that changed from this posterior to `other`, the most changed first.

        `change` is the total variation distance between a page's two posteriors.
        """
        if not self.pages.equals(other.pages):
            raise InputError("only posteriors over the same pages can be compared")
        change = other.marginals.sub(self.marginals, fill_value=0).abs().sum(axis=1) / 2
        table = pd.DataFrame(
            {
                "before": self.path,
                "after": other.path,
                "probability_before": self.confidence,
                "probability_after": other.confidence,
                "change": change,
            }
        )
        changed = table[(change > threshold) | (self.path != other.path)]
        return changed.sort_values("change", ascending=False, kind="stable")

    def explain(
        self, page: int, a: Category = None, b: Category = None, *, start: bool = False
    ) -> pd.DataFrame:
        """Rows of `source`, `kind`, `name` and `log_odds` that sum to log P(a) / P(b) on this page.

        By default `a` is the page's label, and `b` its strongest rival. With `start=True`, the
        odds are instead of a section starting on the page.
        """
        t, category = (
            self.document.position(page),
            LabelMatcher(self.model.grammar.categories).category,
        )
        if start:
            return explain_start(self.model, self.scores, self.starts, t, self._switches[t])
        a = self.path.iloc[t] if a is None else category(a)
        if b is None:
            rivals = self.marginals.iloc[t].drop(a)
            b = rivals.idxmax() if len(rivals) else a
        messages = self.log_forward.to_numpy(), self.log_backward.to_numpy()
        return Explainer(self.model, self.scores, self.trellis, self.known, *messages, t).table(
            a, category(b)
        )

    def unroll(self, words: bool = False, sources: bool = False, switch: bool = True) -> "Unrolled":
        """As `PageClassifier.unroll`. With `switch=False`, B_t is summed out into D_t and H_t."""
        from pgm_pages.sequence.unrolling import unroll

        return unroll(self.model, self.scores, self.known, self.starts, words, sources, switch)

    def trace(self, page: int, step: Step = "forward", top: int | None = 3) -> Trace:
        """One "forward", "backward" or "max" step: its `top` states and terms, or all for None."""
        return trace(self, self.document.position(page), step, top)

    @cached_property
    def pages(self) -> pd.Index:
        return pd.Index(self.document.numbers, name="page")

    def __repr__(self) -> str:
        table = pd.concat([self.path, self.confidence.round(3)], axis=1)
        return f"Posterior of document {self.document.names[0]!r}\n{table!r}"

    def _repr_svg_(self) -> str:
        from pgm_pages import views

        return views.posterior_map(self).svg()

    @cached_property
    def _sums(self) -> Expectations:
        return engine_named(self.engine).sum_product(self.trellis)

    @cached_property
    def _switches(self) -> Floats:
        return self.model.switches(self.trellis, self.scores, self.starts)

    @cached_property
    def _best(self) -> Path:
        return engine_named(self.engine).max_product(self.trellis)

    @cached_property
    def _onward(self) -> Floats:
        return self.trellis.log_onward()

    def _step(self, t: int) -> Floats:
        return self.trellis.posterior_step(t, self._onward)

    def _network(self, positions: Sequence[int]) -> "DiscreteBayesianNetwork":
        from pgm_pages.network.chains import markov_chain

        steps = (
            reduce(np.matmul, map(self._step, range(before + 1, t + 1)))
            for before, t in pairwise(positions)
        )
        first = self._sums.marginals[positions[0]]
        return markov_chain(self.model.grammar, [t + 1 for t in positions], first, steps)

    def _by_state(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, self.pages, names_index(self.model.grammar.states, "state"))

    def _by_category(self, states: Floats) -> pd.DataFrame:
        columns = names_index(self.model.grammar.categories, "category")
        return pd.DataFrame(self.trellis.chain.by_category(states), self.pages, columns)

    def _series(self, names: list[Hashable], chosen: np.ndarray, name: str) -> pd.Series:
        return pd.Series(names_index(names).take(chosen), self.pages, name=name)
