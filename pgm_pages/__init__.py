"""Label the pages of scanned books and rank library subjects with graphical models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pgm_pages import lazy
from pgm_pages.errors import (
    ImpossibleEvidenceError,
    InputError,
    ModelFileError,
    NotFittedError,
    OutputError,
    PgmPagesError,
    PgmPagesWarning,
    SettingError,
)

if TYPE_CHECKING:
    import pgm_pages.datasets as datasets
    import pgm_pages.views as views
    from pgm_pages.classifier import PageClassifier
    from pgm_pages.evaluation import cross_validate, evaluate
    from pgm_pages.formats import read_pages
    from pgm_pages.formats.edges import read_grammar
    from pgm_pages.formats.records import read_records
    from pgm_pages.grammar import END, START
    from pgm_pages.ranker import CategoryRanker
    from pgm_pages.storage import load

__version__ = "0.1.0"

__all__ = [
    "END",
    "START",
    "CategoryRanker",
    "ImpossibleEvidenceError",
    "InputError",
    "ModelFileError",
    "NotFittedError",
    "OutputError",
    "PageClassifier",
    "PgmPagesError",
    "PgmPagesWarning",
    "SettingError",
    "cross_validate",
    "datasets",
    "evaluate",
    "load",
    "read_grammar",
    "read_pages",
    "read_records",
    "views",
]

# Names are imported on first use, so that `pgm-pages --help` does not wait for pandas.
_SUBPACKAGES = {"datasets", "views"}
_HOMES = {
    "END": "grammar",
    "START": "grammar",
    "CategoryRanker": "ranker",
    "PageClassifier": "classifier",
    "cross_validate": "evaluation",
    "evaluate": "evaluation",
    "load": "storage",
    "read_grammar": "formats.edges",
    "read_pages": "formats",
    "read_records": "formats.records",
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    return lazy.attribute(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
