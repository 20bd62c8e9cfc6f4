"""Rebuild the bundled `lcc` ranker from the corpora in `PGM_PAGES_DATA`."""

import os
from pathlib import Path

import pandas as pd

from pgm_pages.formats.catalogues.records import read_records
from pgm_pages.formats.tables import read_table
from pgm_pages.models import BUNDLED
from pgm_pages.ranking.ranker import CategoryRanker


def corpus(data: Path, split: str) -> pd.DataFrame:
    """The "train" or "test" records of both corpora."""
    parts = (read_records(data / name / "records.jsonl.gz") for name in ("lcc", "lcc-scheme"))
    records = pd.concat(parts, ignore_index=True).rename(columns={"id": "record"})
    return records[records["split"] == split]


def train(records: pd.DataFrame, embeddings: str | None = None) -> CategoryRanker:
    captions = dict(read_table(BUNDLED / "lcc-captions.csv", ("category", "caption")).to_numpy())
    return CategoryRanker(embeddings=embeddings).fit(records, captions=captions, scheme="lcc")


if __name__ == "__main__":
    data = Path(os.environ.get("PGM_PAGES_DATA", "../shared/data"))
    train(corpus(data, "train")).save(BUNDLED / "lcc.pgmp")
