"""Opening saved models, and the ones that ship. `recipes` rebuilds those."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pgm_pages._base import storage
from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import ModelFileError, listing

if TYPE_CHECKING:
    from pgm_pages.sequence.model import PageModel

BUNDLED = Path(__file__).parent


def bundled_models() -> list[str]:
    """The names that `load` accepts in place of a path."""
    return sorted(path.stem for path in BUNDLED.glob("*.pgmp"))


def locate(model: PathLike) -> Path:
    """The file of a model, given its path or the name of a bundled one."""
    if Path(model).is_file():
        return Path(model)
    if str(model) in bundled_models():
        return BUNDLED / f"{model}.pgmp"
    raise ModelFileError(
        f"there is no model file {model}; the bundled models are {listing(bundled_models())}"
    )


def load(model: PathLike) -> Any:
    """Open a saved `PageClassifier` or `CategoryRanker`, by path or by bundled name."""
    with storage.opened(locate(model)) as (kind, state):
        if kind == "category ranker":
            from pgm_pages.ranking.ranker import CategoryRanker

            return CategoryRanker.from_state(state())
        from pgm_pages.sequence.classifier import PageClassifier

        storage.require(kind == "page classifier", "kind of model")
        return PageClassifier.from_state(state())


def load_page_model(model: PathLike) -> "PageModel":
    """Only a page classifier's parameters, which spares the second that scikit-learn takes."""
    from pgm_pages.sequence.migration import PageModel

    with storage.opened(locate(model)) as (kind, state):
        if kind != "page classifier":
            raise ModelFileError(f"{model} is a {kind}, not a page classifier")
        parameters: PageModel = state()["model"]
        storage.require(isinstance(parameters, PageModel), "model")
        return parameters
