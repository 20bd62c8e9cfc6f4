"""Rebuild the bundled `lcc` ranker from the corpora in `PGM_PAGES_DATA`."""

import os
from pathlib import Path

from pgm_pages.formats.catalogues.records import read_records
from pgm_pages.formats.tables import read_table
from pgm_pages.models import BUNDLED
from pgm_pages.ranking.ranker import CategoryRanker

if __name__ == "__main__":
    data = Path(os.environ.get("PGM_PAGES_DATA", "../shared/data"))
    records = read_records(data / "lcc" / "records.jsonl.gz").query("split == 'train'")
    captions = read_table(BUNDLED / "lcc-captions.csv", ("category", "caption"))
    CategoryRanker().fit(records, captions=dict(captions.to_numpy())).save(BUNDLED / "lcc.pgmp")
