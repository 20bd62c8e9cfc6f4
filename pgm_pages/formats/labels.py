"""Changing the labels that a file came with: by a table of labels, and by renaming."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages.arrays import Ints
from pgm_pages.atomic import PathLike
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.formats.columns import as_label, as_labels
from pgm_pages.formats.json_lines import parse_json
from pgm_pages.formats.sources import Source
from pgm_pages.formats.tables import read_table

LabelMap: TypeAlias = Mapping[Any, Any] | PathLike

_COLUMNS = ("document", "page", "first_page", "last_page", "page_id", "printed_page", "label")


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Labels that supply or override those of the pages.

    A row names its pages by `page`, by `first_page` and `last_page`, by `page_id` or by
    `printed_page`. It needs a `document` unless there is only one. Unlabelled rows change nothing.
    """

    rows: pd.DataFrame
    origin: str

    @classmethod
    def read(cls, labels: PathLike | pd.DataFrame) -> "LabelTable":
        if isinstance(labels, pd.DataFrame):
            rows, origin = labels.reset_index(drop=True), "the table of labels"
        else:
            rows, origin = read_table(labels, _COLUMNS), os.fspath(labels)
        is_ranges = "first_page" in rows and "last_page" in rows
        if "label" not in rows or not (
            is_ranges or {"page", "page_id", "printed_page"} & set(rows)
        ):
            raise InputError(
                f"{origin} needs the columns `document`, `page` and `label`; it has {listing(rows)}"
            )
        rows = rows[rows["label"].notna() & (rows["label"] != "")]
        if "page" in rows:
            rows = rows.assign(first_page=rows["page"], last_page=rows["page"])
        for name in ("first_page", "last_page") if "first_page" in rows else ():
            numbers = pd.to_numeric(rows[name], errors="coerce")
            if (wrong := ~(numbers % 1 == 0).fillna(False)).any():
                raise InputError(
                    f"{origin}, row {wrong.idxmax() + 1}: "  # type: ignore[operator]
                    f"{rows[name][wrong].tolist()[0]!r} is not a page's number"
                )
            rows = rows.assign(**{name: numbers})
        return cls(rows[[name for name in _COLUMNS if name in rows]], origin)

    def apply(self, pages: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
        """The pages relabelled, and the rows that matched, to be handed to `require_matched`."""
        documents = pages.groupby("document", sort=False).indices
        if "document" not in self.rows and len(documents) > 1:
            raise InputError(f"{self.origin} needs a `document` column: there are several")
        labels = np.full(len(pages), None, object)
        if "label" in pages:
            labels[:] = pages["label"].to_numpy(object)
        given = self.rows["label"].to_numpy(object)
        matched = [np.empty(0, np.intp)]
        for document, positions in documents.items():
            rows = self._rows_of.get(str(document) if "document" in self.rows else None)
            if rows is None:
                continue
            row, page = self._matches(rows, pages, np.asarray(positions))
            labels[page] = given[row]
            if (differs := labels[page] != given[row]).any():
                number = pages["page"].iloc[page[differs.argmax()]]
                raise InputError(
                    f"{self.origin} gives document {document!r}, page {number} two labels"
                )
            matched.append(np.unique(row))
        column = as_labels(pd.Series(labels, pages.index, object))
        return pages.assign(label=column), np.concatenate(matched)

    def require_matched(self, matched: Iterable[Iterable[int]]) -> None:
        """Raise if, after every call of `apply`, a row has matched no page."""
        uses = np.zeros(len(self.rows), int)
        for rows in matched:
            uses[np.fromiter(rows, np.intp)] += 1
        if "document" not in self.rows and (uses > 1).any():
            raise InputError(f"{self.origin} needs a `document` column: there are several")
        if not uses.all():
            unused = self.rows[uses == 0].drop(columns="label")
            if "page" in unused:
                unused = unused.drop(columns=["first_page", "last_page"])
            first = ", ".join(f"{k} {v!r}" for k, v in unused.to_dict("records")[0].items())
            raise InputError(
                f"{self.origin}: {len(unused)} of {len(uses)} rows match no page; the first has "
                f"{first}. `pgm-pages pages` shows how documents and pages are named"
            )

    @cached_property
    def _rows_of(self) -> dict[Any, Any]:
        if "document" not in self.rows:
            return {None: np.arange(len(self.rows))}
        return dict(self.rows.groupby(self.rows["document"].astype(str)).indices)

    def _matches(self, rows: Ints, pages: pd.DataFrame, positions: Ints) -> tuple[Ints, Ints]:
        """Pairs of a row of labels and a row of pages, within one document."""
        if "first_page" in self.rows:
            keys = pd.to_numeric(pages["page"].iloc[positions], errors="coerce").to_numpy(float)
            first, last = (
                self.rows[n].iloc[rows].to_numpy(float) for n in ("first_page", "last_page")
            )
        else:
            name = "page_id" if "page_id" in self.rows else "printed_page"
            if name not in pages:
                return rows[:0], positions[:0]
            keys = pages[name].iloc[positions].fillna("").to_numpy(str)
            first = last = self.rows[name].iloc[rows].fillna("\n").to_numpy(str)
        order = np.argsort(keys, kind="stable")
        starts = np.searchsorted(keys[order], first)
        counts = np.maximum(np.searchsorted(keys[order], last, "right") - starts, 0)
        if "first_page" not in self.rows and (counts > 1).any():
            raise InputError(
                f"{self.origin}: several pages have the {name} {str(first[counts.argmax()])!r}; "
                "name them by `page`"
            )
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.repeat(rows, counts), positions[order[np.repeat(starts, counts) + within]]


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
    """Rename and merge labels, by a mapping from `read_label_map`."""
    if "label" not in pages:
        return pages
    codes, labels = pd.factorize(pages["label"])
    renamed = [renaming.get(label, renaming.get("*", label)) for label in labels.tolist()]
    column = pd.Series(np.array([*renamed, None], object)[codes], pages.index, object)
    return pages.assign(label=as_labels(column))


def _pairs_in_file(path: Path) -> list[tuple[Any, Any]]:
    if path.suffix.lower() == ".json":
        renaming = parse_json(Source(str(path)).text(), path)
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
