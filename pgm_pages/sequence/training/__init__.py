"""From labelled, partly labelled or unlabelled documents to a `PageModel`."""

import copy
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pgm_pages.errors import SettingError, listing
from pgm_pages.grammar.graph import Graph
from pgm_pages.sequence.model import PageModel, check_weight
from pgm_pages.sequence.training.em import TABLES
from pgm_pages.sources import Emission, NaiveBayes, Source, default
from pgm_pages.sources.base import READS

_GRAMMARS = ("auto", "merged", "ergodic", "none")


@dataclass(frozen=True)
class Settings:
    """The constructor arguments of `PageClassifier`, checked."""

    sources: Sequence[Source] | None
    measures: list[str] | None
    generative: bool
    grammar: "str | Graph"
    init: PageModel | None
    language: str | None
    max_words: int | None
    min_count: float
    min_gain: float | None
    tied: bool
    n_categories: int | None
    em: bool | Literal["auto"]
    max_iter: int
    tol: float
    n_init: int
    frozen: Collection[str] | None
    pseudo_count: float | None
    prune: float | None
    evidence_weight: float
    random_state: int | None

    def __post_init__(self) -> None:
        check_weight(self.evidence_weight)
        if isinstance(self.grammar, str) and self.grammar not in _GRAMMARS:
            raise SettingError(
                f"unknown grammar {self.grammar!r}: use one of {', '.join(_GRAMMARS)}, or a "
                "networkx.DiGraph (`read_grammar` reads one from a file)"
            )
        if self.em not in (True, False, "auto"):
            raise SettingError(f"em must be True, False or 'auto', not {self.em!r}")
        self._check_number("max_words", 0, whole=True)
        self._check_number("n_categories", 1, 500, whole=True)
        self._check_number("random_state", 0, whole=True)
        self._check_number("min_count", 0, optional=False)
        self._check_number("min_gain", 0)
        self._check_number("prune", 0, 1)
        self._check_number("max_iter", 0, whole=True, optional=False)
        self._check_number("tol", -np.inf, optional=False)
        self._check_number("n_init", 1, whole=True, optional=False)
        self._check_number("pseudo_count", 0, 10**9)
        if not all(name in TABLES for name in self.frozen_tables):
            raise SettingError(f"frozen is a list of any of {listing(TABLES)}, not {self.frozen!r}")
        if not self.generative and (self.frozen_tables or self.pseudo_count is not None):
            raise SettingError(
                "frozen and pseudo_count are for a generative model: use `classic()`"
            )
        if isinstance(self.measures, str):
            raise SettingError(f"measures is a list of columns: write [{self.measures!r}]")
        if self.generative and self.measures:
            raise SettingError(
                "`measures` are for the default model; give the generative one "
                f"sources=[NaiveBayes(), Gaussian({list(self.measures)})]"
            )
        self._check_sources()
        if not (self.generative or self.tied):
            raise SettingError("untied emissions are for the generative model: use `classic()`")

    @property
    def frozen_tables(self) -> list[Any]:
        several = isinstance(self.frozen, Collection) and not isinstance(self.frozen, str)
        return [] if self.frozen is None else list(self.frozen) if several else [self.frozen]

    def source_list(self, generative: bool) -> list[Source]:
        """The sources that were asked for, each under a name of its own."""
        if self.sources is None:
            return [NaiveBayes()] if generative else default()
        named: dict[str, Source] = {}
        for source in map(copy.copy, self.sources):
            names = (f"{source.name} {n}" if n > 1 else source.name for n in count(1))
            source.name = next(name for name in names if name not in named)
            named[source.name] = source
        return list(named.values())

    def _check_sources(self) -> None:
        if self.sources is None:
            return
        if not (isinstance(self.sources, list | tuple) and self.sources):
            raise SettingError(
                "sources is a list of at least one source, as `sources.default()` is"
            )
        for source in self.sources:
            if not isinstance(source, Source):
                hint = f": write {source.__name__}()" if isinstance(source, type) else ""
                raise SettingError(f"{source!r} is not an instance of `sources.Source`{hint}")
            if source.reads not in READS:
                raise SettingError(
                    f"{source!r} reads {source.reads!r}: use one of {listing(READS)}"
                )
            if not (self.tied or isinstance(source, Emission)):
                raise SettingError(f"{source!r} scores categories, so it needs tied=True")

    def _check_number(
        self,
        name: str,
        low: float,
        high: float = np.inf,
        whole: bool = False,
        optional: bool = True,
    ) -> None:
        value = getattr(self, name)
        kinds = (int, np.integer) if whole else (int, float, np.number)
        if not (optional if value is None else isinstance(value, kinds) and low <= value <= high):
            limit = "up" if high == np.inf else f"to {high}"
            kind = "a whole number" if whole else "a number"
            raise SettingError(f"{name} must be {kind} from {low} {limit}, not {value!r}")


class Fit(NamedTuple):
    model: PageModel
    history: list[float]
    """EM's objective at the start and after each iteration."""
    choices: dict[str, Any]
    """What training decided."""
    parameters: pd.DataFrame | None = None
    """At EM's start and after each iteration. A model file does not keep them."""
