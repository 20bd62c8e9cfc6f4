"""Renaming and merging the labels that a file came with."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.labels import LabelMatcher, plain_spelling
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import read_table
from pgm_pages.formats.tables.columns import as_label, as_labels
from pgm_pages.formats.tables.json_lines import parse_json

LabelMap: TypeAlias = Mapping[Any, Any] | PathLike


def read_label_map(label_map: LabelMap) -> dict[Any, Any]:
    """Old labels to new ones, from a mapping, `old=new,old=new`, a JSON object or a table.

    The table has the columns `from` and `to`. An empty new label removes the old one, and the old
    label `*` stands for all that are not listed.

    >>> read_label_map("Chapter=body, Cover=")
    {'Chapter': 'body', 'Cover': None}
    """
    if isinstance(label_map, Mapping):
        pairs = list(label_map.items())
    elif isinstance(label_map, str) and "=" in label_map and not os.path.exists(label_map):  # noqa: PTH110
        # A comma ends a pair only after its "=": HathiTrust's labels contain commas.
        pairs, old = [], ""
        for part in label_map.split(","):
            if part.count("=") > 1:
                raise SettingError(f"a label map is written old=new,old=new, not {label_map!r}")
            before, equals, new = part.partition("=")
            if equals:
                pairs.append((old + before, new))
            old = "" if equals else f"{old}{part},"
        if old.strip(", "):
            raise SettingError(f"the label map gives no new label for {old[:-1].strip()!r}")
    else:
        pairs = _pairs_in_file(Path(label_map))
    renaming: dict[Any, Any] = {}
    for old_label, new_label in ((_label(a), _label(b)) for a, b in pairs):
        if renaming.setdefault(old_label, new_label) != new_label:
            raise SettingError(f"the label map renames {old_label!r} twice")
    return renaming


def map_labels(pages: pd.DataFrame, renaming: Mapping[Any, Any]) -> pd.DataFrame:
    """Rename and merge labels, by a mapping from `read_label_map`, however they are spelt."""
    if "label" not in pages:
        return pages
    codes, labels = pd.factorize(pages["label"])
    find, new = LabelMatcher(list(renaming)).find, list(renaming.values())
    renamed = [
        renaming.get("*", label) if (at := find(label)) is None else new[at]
        for label in labels.tolist()
    ]
    column = pd.Series(np.array([*renamed, None], object)[codes], pages.index, object)
    return pages.assign(label=as_labels(column))


def labels_in(pages: pd.DataFrame) -> list[Any]:
    return pages["label"].dropna().unique().tolist() if "label" in pages else []


def check_label_map(renaming: Mapping[Any, Any], labels: Collection[Any], typed: bool) -> list[str]:
    """An old label that no page has is a slip. A map that is kept for many inputs may have some."""
    found = set(map(plain_spelling, labels))
    olds = [old for old in renaming if old != "*"]
    if not (unused := [old for old in olds if plain_spelling(old) not in found]):
        return []
    problem = (
        f"the label map renames {listing(unused)}, which no page has; the labels are "
        f"{listing(labels, 30) or 'all missing'}"
    )
    if typed or len(unused) == len(olds):
        raise SettingError(problem)
    return [problem]


def _pairs_in_file(path: Path) -> list[tuple[Any, Any]]:
    if path.suffix.lower() == ".json":
        renaming = parse_json(File(str(path)).text(), path)
        if not isinstance(renaming, dict):
            raise InputError(f'{path} must be one JSON object, such as {{"Chapter": "body"}}')
        return list(renaming.items())
    table = read_table(path, ("old", "new", "from", "to"))
    for old, new in (("from", "to"), ("old", "new")):
        if old in table and new in table:
            return list(zip(table[old], table[new], strict=True))
    raise InputError(f"{path} needs the columns `from` and `to`; it has {listing(table)}")


def _label(cell: Any) -> Any:
    if isinstance(cell, str):
        return as_label(cell.strip()) if cell.strip() else None
    if not pd.api.types.is_scalar(cell):
        raise SettingError(f"a label map gives each label one new name, not {cell!r}")
    return None if pd.isna(cell) else cell
