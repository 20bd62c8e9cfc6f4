"""Renaming and merging the labels that a file came with."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.atomic import PathLike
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
    """Rename and merge labels, by a mapping from `read_label_map`, in any letter case."""
    if "label" not in pages:
        return pages
    codes, labels = pd.factorize(pages["label"])
    any_case = {str(old).casefold(): new for old, new in renaming.items()}
    renamed = [
        renaming.get(label, any_case.get(str(label).casefold(), renaming.get("*", label)))
        for label in labels.tolist()
    ]
    column = pd.Series(np.array([*renamed, None], object)[codes], pages.index, object)
    return pages.assign(label=as_labels(column))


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
