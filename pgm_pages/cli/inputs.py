"""From arguments to a model and a page table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pgm_pages.errors import InputError, ModelFileError, listing

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.classifier import PageClassifier


def model_file(model: str) -> Path:
    """The file behind `-m`, which an output must not replace."""
    from pgm_pages.storage import locate

    return locate(model)


def load_classifier(model: str) -> "PageClassifier":
    from pgm_pages.classifier import PageClassifier
    from pgm_pages.storage import load

    loaded = load(model)
    if not isinstance(loaded, PageClassifier):
        raise ModelFileError(f"{model} ranks subjects, not pages: use it with `pgm-pages subjects`")
    return loaded


def read_inputs(
    inputs: Sequence[Path],
    where: Sequence[str] | None = None,
    labels: Path | None = None,
    label_map: Sequence[str] | None = None,
) -> "pd.DataFrame":
    """All the chosen pages of all the inputs, as one page table."""
    import pandas as pd

    from pgm_pages import read_pages
    from pgm_pages.collection.selection import select

    return select(pd.concat([read_pages(path) for path in inputs], ignore_index=True), where)


def one_document(pages: "pd.DataFrame", name: str | None) -> "pd.DataFrame":
    """The pages of the document given by `--document`, or of the only one."""
    from pgm_pages.pages import UNNAMED_DOCUMENT

    if "document" not in pages:
        pages = pages.assign(document=UNNAMED_DOCUMENT)
    documents = pages["document"].astype(str)
    names = documents.unique().tolist()
    if name is None and len(names) > 1:
        raise InputError(f"choose one of {len(names)} documents with --document: {listing(names)}")
    if name is not None and name not in names:
        raise InputError(f"there is no document {name!r}; there are {listing(names)}")
    return pages if name is None else pages[documents == name]
