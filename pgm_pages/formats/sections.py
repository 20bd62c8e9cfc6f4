"""Runs of pages with the same label."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from pgm_pages.documents.labels import Category, as_category
from pgm_pages.errors import InputError, listing

_Target = TypeVar("_Target")


class Section(NamedTuple):
    label: Category
    pages: list[int]

    @property
    def title(self) -> str:
        """The label as a reader should see it.

        >>> Section("title_page", [1]).title
        'Title page'
        """
        words = str(self.label).replace("_", " ")
        return words[:1].upper() + words[1:]

    def among(self, targets: Mapping[int, _Target], source: object) -> list[_Target]:
        """What stands for each of its pages in a file."""
        if missing := [page for page in self.pages if page not in targets]:
            raise InputError(
                f"the labels are for another volume: {source} has {len(targets)} pages, "
                f"and none is page {missing[0]}"
            )
        return [targets[page] for page in self.pages]


def sections_of(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of pages with one label. Unlabelled pages are in no section.

    `confidence` is the mean of its pages' `probability`, which is the share of them that the model
    expects to be right, and `min_probability` is that of its least certain page.
    """
    runs = _runs(results)
    first, last = runs.nth(0), runs.nth(-1)
    columns = {
        "document": first["document"].array,
        "label": first["label"].array,
        "first_page": first["page"].array,
        "last_page": last["page"].array,
        "pages": runs.size().to_numpy(),
    }
    if "probability" in results:
        columns["confidence"] = runs["probability"].mean().to_numpy()
        columns["min_probability"] = runs["probability"].min().to_numpy()
    for name in ("printed_page", "page_id"):
        if name in results:
            columns[f"first_{name}"], columns[f"last_{name}"] = first[name].array, last[name].array
    return pd.DataFrame(columns)


def section_list(results: pd.DataFrame) -> list[Section]:
    return [
        Section(as_category(run["label"].iloc[0]), run["page"].tolist())
        for _, run in _runs(results)
    ]


def _runs(results: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":  # type: ignore[type-arg]
    if missing := [name for name in ("document", "page", "label") if name not in results]:
        raise InputError(f"the results have no column {listing(missing)}")
    document = pd.factorize(results["document"])[0]
    order = np.lexsort((results["page"].to_numpy(), document))
    ordered = results.take(order).reset_index(drop=True)
    label = pd.factorize(ordered["label"])[0]
    starts = (np.diff(label, prepend=-2) != 0) | (np.diff(document[order], prepend=-2) != 0)
    return ordered[label >= 0].groupby(np.cumsum(starts)[label >= 0])
