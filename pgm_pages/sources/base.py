"""What every source of evidence has in common."""

import copy
import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats
from pgm_pages._base.storage import storable
from pgm_pages.documents.labels import Category, LabelMatcher, names_index
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.training import TrainingSet

Reads: TypeAlias = Literal["page", "past", "document"]
On: TypeAlias = Literal["page", "change", "start"]

READS: tuple[Reads, ...] = ("page", "past", "document")
"""From the narrowest reach to the widest."""

_ANSWERS = ["label", "start", "title", "level"]


class Potentials(NamedTuple):
    """Log scores, a row for each page; None where a source has nothing to say."""

    page: Floats | None = None
    """(T, K): for the page's category."""
    change: Floats | None = None
    """(T, K): for a part of that category opening on the page, after a part of another."""
    start: Floats | None = None
    """(T, 1): for a section starting on the page."""


class Contribution(NamedTuple):
    """One named part of a source's potential."""

    kind: str
    """What it is of: "word", "top", "bottom", "layout", "heading", "position", "bias" ..."""
    name: str
    scores: Floats
    """A log score for each column of the potential."""
    page: int | None = None
    """Where it was seen."""
    span: tuple[int, int] | None = None
    """Its characters in that page's text, if it is one stretch of them."""
    source: str = ""


class Source:
    """A kind of evidence. To add your own, override `log_potentials` and, to learn, `fit`.

    >>> class Shouting(Source):
    ...     '''Title pages are in capitals.'''
    ...     reads = "page"
    ...     def log_potentials(self, pages):
    ...         return pd.DataFrame({"title_page": 3.0 * pages["text"].str.isupper()})
    >>> Shouting().name, Shouting().help
    ('shouting', 'Title pages are in capitals.')

    Attributes:
        name: For tables and pictures; by default, the name of the class in words.
        reads: "page" if a page's score depends on that page alone, "past" if also on those
            before it, or else "document". `isolated` uses only the first kind, and `filtered`
            the first two.
    """

    name: str
    reads: Reads = "document"
    first_weights: Mapping[On, float] = {"page": 1.0}
    """The potentials that it gives, each with the weight from which stacking starts."""
    adds_up = True
    """Whether it speaks on every page, so that its errors add up along a section."""
    fixed = False
    """Whether stacking leaves its weight alone."""
    proven = False
    """Whether its first weights are known to be about right, as those of `default()` are."""
    categories: list[Category]

    def __init_subclass__(cls, stored_as: str | None = None) -> None:
        storable(stored_as or f"class {cls.__module__}.{cls.__qualname__}")(cls)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", cls.__name__).lower()

    @property
    def help(self) -> str:
        """What it says, in a line."""
        return inspect.cleandoc(type(self).__doc__ or self.name).partition("\n")[0]

    def fit(self, pages: pd.DataFrame, labels: pd.Series) -> Any:
        """Learn from a page table in reading order, and its labels; some may be missing."""

    def log_potentials(self, pages: pd.DataFrame) -> pd.DataFrame:
        """For a page table in reading order, a column for each category; one left out has 0."""
        raise SettingError(f"the source {self.name!r} needs a method log_potentials(self, pages)")

    # The rest is how a model uses a source. Those of this package override it, to share features.

    def applies(self, training: TrainingSet) -> bool:
        return True

    def fitted(self, training: TrainingSet) -> Self:
        """A copy that has learned. The source itself is a setting, and never changes."""
        source = copy.deepcopy(self)
        source.categories = training.categories
        source.learn(training)
        return source

    def learn(self, training: TrainingSet) -> None:
        documents = training.features.documents
        used = np.bincount(documents.document, training.use)[documents.document] > 0
        pages = _page_table(documents)[used]
        names = names_index([*self.categories, None]).astype(object)
        labels = names.take(np.where(training.use, training.labels, -1)[used])
        self.fit(pages, pd.Series(labels, pages.index, object, "label"))

    def potentials(self, features: PageFeatures) -> Potentials:
        pages = _page_table(features.documents)
        table = self.log_potentials(pages)
        try:
            return Potentials(self._as_scores(table, pages.index))
        except (TypeError, ValueError) as error:
            raise InputError(f"the source {self.name!r}: {error}") from None

    def contributions(self, features: PageFeatures, on: On, t: int) -> Iterable[Contribution]:
        """Parts of one page's potential. Whatever they leave over is called `remainder`."""
        return []

    remainder: tuple[str, str] = "source", ""
    """A kind and a name, which is the source's own if it is empty."""

    def check(self) -> None:
        """After loading, `require` that what it has learned fits together."""

    @classmethod
    def from_attributes(cls, /, **attributes: Any) -> Self:
        source = cls.__new__(cls)
        vars(source).update(attributes)
        if "categories" in attributes:
            source.check()
        return source

    def __repr__(self) -> str:
        return f"<source {self.name!r}>"

    def _as_scores(self, table: pd.DataFrame, index: pd.Index) -> Floats:
        if not (
            isinstance(table, pd.DataFrame) and (len(table) == len(index) or not table.shape[1])
        ):
            raise InputError(f"log_potentials must return a DataFrame of {len(index)} rows")
        if len(table) and not table.index.equals(index) and table.index.isin(index).all():
            table = table.reindex(index)
        scores, position = (
            np.zeros((len(index), len(self.categories))),
            LabelMatcher(self.categories).position,
        )
        for name, column in table.items():
            scores[:, position(name)] = column.to_numpy(float, na_value=np.nan)
        if not (scores < np.inf).all():
            raise InputError("a log potential must be a number or -inf, and one is NaN or +inf")
        return scores


class Emission(Source):
    """A generative source: its potential is log P(what it reads | category).

    It has a row for each category or, in an untied model, for each state.
    """

    reads = "page"

    def learn(self, training: TrainingSet) -> None:
        self.estimate(training.features, training.beliefs * training.use[:, None], 1.0)

    def potentials(self, features: PageFeatures) -> Potentials:
        return Potentials(self.log_likelihoods(features))

    def log_likelihoods(self, features: PageFeatures) -> Floats:
        raise NotImplementedError

    def estimate(self, features: PageFeatures, membership: Floats, pseudo_count: float) -> None:
        """The M-step. `membership` is how much of each page counts towards each row."""
        raise NotImplementedError

    def log_prior(self, features: PageFeatures, pseudo_count: float) -> float:
        """Of the parameters, under the prior that `estimate` stands for."""
        raise NotImplementedError

    def sample(self, rows: np.ndarray, words: int, random: np.random.Generator) -> dict[str, Any]:
        """Columns of a page table, with a page drawn from each of `rows`."""
        raise NotImplementedError


def _page_table(documents: Documents) -> pd.DataFrame:
    """The pages in reading order, without the answers that a source must not see."""
    table = documents.table.take(documents.rows)
    hidden = [name for name in table if str(name).strip().casefold() in _ANSWERS]
    names = names_index(documents.names).take(documents.document)
    table = table.drop(columns=hidden).reset_index(drop=True)
    return table.assign(document=names, page=documents.numbers)
