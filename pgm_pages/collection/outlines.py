"""Outlines in a column beside the pages, so that they are streamed and resumed as labels are."""

import json

import pandas as pd

from pgm_pages.documents.sections import OUTLINE_COLUMNS

_SECTIONS = "(sections)"
"""As JSON, the rows of the sections that start on a page."""


def with_outline(pages: pd.DataFrame, outline: pd.DataFrame) -> pd.DataFrame:
    rows: dict[tuple[object, int], list[list[object]]] = {}
    for row in outline[list(OUTLINE_COLUMNS)].to_dict("records"):
        rows.setdefault((row["document"], row["first_page"]), []).append([*row.values()])
    places = zip(pages["document"].tolist(), pages["page"].tolist(), strict=True)
    cells = [json.dumps(rows[place]) if place in rows else None for place in places]
    return pages.assign(**{_SECTIONS: pd.array(cells, "str")})


def outline_in(results: pd.DataFrame) -> pd.DataFrame:
    rows = [row for cell in results[_SECTIONS].dropna() for row in json.loads(cell)]
    return pd.DataFrame(rows, columns=list(OUTLINE_COLUMNS))
