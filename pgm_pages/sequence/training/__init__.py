"""From labelled, partly labelled or unlabelled documents to a `PageModel`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from pgm_pages.errors import SettingError
from pgm_pages.grammar.graph import Graph
from pgm_pages.sequence.model import PageModel, check_weight

_GRAMMARS = ("auto", "merged", "ergodic", "none")


@dataclass(frozen=True)
class Settings:
    """The constructor arguments of `PageClassifier`, checked."""

    measures: list[str] | None
    generative: bool
    grammar: "str | Graph"
    language: str | None
    max_words: int | None
    min_count: float
    min_gain: float | None
    tied: bool
    n_categories: int | None
    em: bool | Literal["auto"]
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
        if isinstance(self.measures, str):
            raise SettingError(f"measures is a list of columns: write [{self.measures!r}]")
        if self.generative and self.measures:
            raise SettingError("the generative model reads only words: it takes no `measures`")
        if not (self.generative or self.tied):
            raise SettingError("untied emissions are for the generative model: use `classic()`")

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
