"""Rebuild the bundled `books` model from the corpora in `PGM_PAGES_DATA`."""

import os
from pathlib import Path

import pandas as pd

from pgm_pages import sources
from pgm_pages.models import BUNDLED
from pgm_pages.sequence.classifier import PageClassifier

MAX_WORDS = 20_000
VOLUMES = ("scans", "modern", "classics", "dingler", "edited")
COLUMNS = ["corpus", "document", "page", "text", "label", "start", "title", "level", "split"]


def corpus(data: Path, name: str) -> pd.DataFrame:
    """One collection, labelled with the model's categories."""
    if name == "tcp-books":
        pages = pd.read_json(data / name / "pages.jsonl.gz", lines=True, dtype={"document": str})
    else:
        pages = pd.read_parquet(data / "volumes" / f"{name}.parquet")
    begun = (pages["label"] == "body").fillna(False).groupby(pages["document"]).cummax()
    other = begun.map({False: "other_front", True: "other_back"})
    label = pages["label"].mask(pages["label"] == "other", other)
    # Of the edited collections, only the outline is to be trusted.
    return pages.assign(corpus=name, label=None if name == "edited" else label)


def training_pages(data: Path) -> pd.DataFrame:
    parts = [corpus(data, name).query("split == 'train'") for name in (*VOLUMES, "tcp-books")]
    return pd.concat(parts, ignore_index=True)[COLUMNS]


def classifier() -> PageClassifier:
    return PageClassifier(sources=[*sources.default(), sources.Blank()], max_words=MAX_WORDS)


if __name__ == "__main__":
    corpora = Path(os.environ.get("PGM_PAGES_DATA", "../shared/data"))
    classifier().fit(training_pages(corpora)).save(BUNDLED / "books.pgmp")
