"""`--evidence`: from what a user types to the cells that the library takes."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pgm_pages.cli.console import note
from pgm_pages.cli.inputs import one_document, read_inputs
from pgm_pages.errors import SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.documents.labels import Category
    from pgm_pages.grammar import Grammar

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


def parse_pin(pin: str, category_of: "Mapping[Category, Category]") -> tuple[int, Any]:
    """A page, and a likelihood for each of the categories and states in `category_of`.

    >>> names = {"a": "a", "b": "b", "b#1": "b", "b#2": "b"}
    >>> [[*parse_pin(pin, names)[1].values()] for pin in ("3=A", "3!=a,b#1", "3=a:0.5,b:2")]
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 1.0], [0.5, 2.0, 2.0, 2.0]]
    """
    from pgm_pages.documents.labels import LabelMatcher

    categories = list(category_of)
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
    said = {
        name: likelihoods.get(name, likelihoods.get(own, 0.0)) for name, own in category_of.items()
    }
    return int(match["page"]), {n: 1 - p for n, p in said.items()} if match["negated"] else said


def document_with_evidence(
    inputs: Sequence[Path],
    name: str | None,
    where: Sequence[str] | None,
    evidence: Sequence[str] | None,
    grammar: "Grammar",
) -> "tuple[pd.DataFrame, dict[int, Any]]":
    """One document and what is known of it. Pins multiply, and override a table or column."""
    from pgm_pages.documents.selection import column_named, select
    from pgm_pages.formats.corrections import read_corrections

    pages, categories = read_inputs(inputs), grammar.categories
    category_of = {category: category for category in categories}
    for state, category in zip(grammar.states, grammar.category, strict=True):
        category_of.setdefault(state, categories[category])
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
    for page, cell in (parse_pin(item, category_of) for item in evidence or () if is_pin(item)):
        before = pinned.get(page, dict.fromkeys(category_of, 1.0))
        pinned[page] = {label: before[label] * value for label, value in cell.items()}
    return document, known | pinned
