"""Whether some pages can be labelled, whatever their format: they need text and page breaks."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages.documents.table import CANNOT_LABEL

LONGEST_LONE_PAGE = 20_000
"""In characters. A longer text that comes alone and marks no pages is a whole volume."""
LONGEST_STAMP = 200

_USUALLY_BLANK = 0.25
"""Blank leaves and plates explain this share of a PDF's pages without text."""
_MOSTLY_BLANK = 0.9
"""From this share, what text there is belongs to a library's cover sheet."""


def why_unusable(texts: Sequence[str], where: object, is_pdf: bool = False) -> str | None:
    """
    >>> why_unusable(["Digitised by us", "", "Digitised by us"], "a.pdf")
    "a.pdf has no text but the stamp 'Digitised by us': run OCR on it, as with OCRmyPDF"
    """
    stamp, blank = _stamp_and_blanks(texts, is_pdf)
    if blank >= len(texts) * (_MOSTLY_BLANK if is_pdf else 1):
        but = f" but the stamp {stamp!r}" if stamp else ""
        share = f" on {blank} of its {len(texts)} pages" if blank < len(texts) else ""
        return f"{where} has no text{but}{share}: run OCR on it, as with OCRmyPDF"
    if len(texts) == 1 and len(texts[0]) > LONGEST_LONE_PAGE:
        return (
            f"{where} has no page breaks, so it cannot be labelled page by page: give its PDF, or "
            "put a form feed (in TEI, <pb/>) between pages. If each text file is one long page, "
            "say so with --input-format text-pages"
        )
    return None


def with_causes(table: pd.DataFrame, file: object, each: bool) -> pd.DataFrame:
    """A page table with `CANNOT_LABEL` on `each` document without text, or else only if all are.

    Word counts or measures that tell pages apart can stand in for text.
    """
    if "counts" in table or CANNOT_LABEL in table:
        return table
    names, text = table["document"], pa.array(table["text"])
    is_long = pc.greater(pc.binary_length(text), 4 * LONGEST_STAMP)  # in bytes
    has_text = np.asarray(pc.and_(is_long, pc.match_substring_regex(text, r"\S")))
    if not (doubtful := ~names.isin(names[has_text])).any():
        return table
    measures = table.select_dtypes("number").columns.difference(["page", "label", "level"])
    causes = {
        name: cause
        for name, pages in table[doubtful].groupby("document", sort=False)
        if (cause := why_unusable(pages["text"].tolist(), f"{file}: document {name!r}"))
        and not (pages[measures].nunique() > 1).any()
    }
    is_marked = causes and (each or len(causes) == names.nunique())
    return table.assign(**{CANNOT_LABEL: names.map(causes)}) if is_marked else table


def partly_scanned(texts: Sequence[str], pdf: object) -> list[str]:
    """A notice if more pages of a PDF lack text than is usual."""
    _, blank = _stamp_and_blanks(texts, is_pdf=True)
    notice = f"{pdf}: {blank} of {len(texts)} pages have no text; they may need OCR"
    return [notice] if blank > _USUALLY_BLANK * len(texts) else []


def _stamp_and_blanks(texts: Sequence[str], is_pdf: bool) -> tuple[str, int]:
    """A stamp is a few words that are all the text of several pages. In a PDF it may count them."""
    short = [
        " ".join(text.split()) for text in texts if len(text) <= LONGEST_STAMP or text.isspace()
    ]
    lines = Counter(re.sub(r"\d+", "0", text) if is_pdf else text for text in short)
    blank = lines.pop("", 0)
    for line, pages in lines.most_common(1):
        if pages > 1 and len(re.findall(r"[^\W\d]+", line)) >= 3:
            return line, blank + pages
    return "", blank
