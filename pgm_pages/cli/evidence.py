"""`--evidence`: from what a user types to the cells that the library takes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pgm_pages.cli.console import note
from pgm_pages.cli.inputs import one_document, read_inputs
from pgm_pages.errors import SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.documents.labels import Category

_PIN = re.compile(r"\s*(?P<page>-?\d+)\s*(?P<negated>!?)=(?P<labels>.*)", re.S)


def is_pin(evidence: str) -> bool:
    return bool(_PIN.fullmatch(evidence)) and not os.path.isfile(evidence)  # noqa: PTH113


def is_table(evidence: str) -> bool:
    """Whether this names a file, rather than a column."""
    from pgm_pages.formats.tables import table_format

    return os.path.isfile(evidence) or table_format(evidence) is not None  # noqa: PTH113


def category_named(name: str, categories: "Sequence[Category]") -> "Category":
    from pgm_pages.documents.labels import LabelMatcher

    return LabelMatcher(categories).category(name.strip())


def parse_pin(pin: str, categories: "Sequence[Category]") -> tuple[int, Any]:
    """A page, and a category, a set of them or their likelihoods.

    >>> [parse_pin(pin, ["a", "b", "c"]) for pin in ("3=A", "3!=a,b", "3=a:0.8,b:0.2")]
    [(3, {'a': 1.0}), (3, {'c': 1.0}), (3, {'a': 0.8, 'b': 0.2})]
    """
    from pgm_pages.documents.labels import LabelMatcher

    match, find = _PIN.fullmatch(pin), LabelMatcher(categories).find
    assert match
    text = match["labels"]
    likelihoods: dict[Category, float] = {}
    for part in [text] if find(text) is not None else text.split(","):
        name, colon, number = part.rpartition(":")
        if not colon or find(part) is not None:
            name, number = part, "1"
        elif match["negated"]:
            raise SettingError(f"--evidence {pin}: give likelihoods with =, not with !=")
        category = category_named(name, categories)
        try:
            likelihoods[category] = float(number)
        except ValueError:
            raise SettingError(f"--evidence {pin}: {number!r} is not a number") from None
    if match["negated"]:
        likelihoods = {name: 1.0 for name in categories if name not in likelihoods}
    return int(match["page"]), likelihoods


def document_with_evidence(
    inputs: Sequence[Path],
    name: str | None,
    where: Sequence[str] | None,
    evidence: Sequence[str] | None,
    categories: "Sequence[Category]",
) -> "tuple[pd.DataFrame, dict[int, Any]]":
    """One document and what is known of it. Pins multiply, and override a table or column."""
    from pgm_pages.documents.selection import column_named, select
    from pgm_pages.formats.corrections import read_corrections

    pages = read_inputs(inputs)
    document = one_document(select(pages, where), name)
    known: dict[int, Any] = {}
    for source in (item for item in evidence or () if not is_pin(item)):
        if is_table(source):
            given = read_corrections(source)
            for notice in given.check_matched(pages["document"].unique()):
                note(notice)
            cells = given.column(pages, categories)
        else:
            cells = pages[column_named(pages, source)]
        cells = cells[document.index].dropna()
        known |= zip(document["page"][cells.index].tolist(), cells.tolist(), strict=True)
    pinned: dict[int, dict[Category, float]] = {}
    for page, cell in (parse_pin(item, categories) for item in evidence or () if is_pin(item)):
        before = pinned.get(page, dict.fromkeys(categories, 1.0))
        pinned[page] = {label: before.get(label, 0) * value for label, value in cell.items()}
    return document, known | pinned
