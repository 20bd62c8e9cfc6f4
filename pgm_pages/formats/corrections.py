"""A table beside the input: one's own labels, the explorer's, a review sheet, or an outline."""

import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.annotations import PLACES, STRUCTURE, Annotations
from pgm_pages.formats.tables import read_table

COLUMNS = ("document", "label", "fingerprint", "last_page", *PLACES, *STRUCTURE)


def read_corrections(labels: PathLike | pd.DataFrame) -> Annotations:
    """Read what a person has said of some pages."""
    if isinstance(labels, pd.DataFrame):
        return Annotations.from_table(labels)
    return Annotations.from_table(read_table(labels, COLUMNS), str(labels))
