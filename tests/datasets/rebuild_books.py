"""Rebuild the `books` model and print its scores: `python -m tests.datasets.rebuild_books`."""

import warnings

import pandas as pd

from pgm_pages import PageClassifier, evaluate
from pgm_pages.errors import PgmPagesWarning
from pgm_pages.models import BUNDLED
from tests.corpora import DATA
from tests.datasets.scanning import as_counts, scanned

CLEAN_SHARE = 0.2
MAX_WORDS = 20_000


def tcp_books(data=DATA):
    """The training books and the test books."""
    path = data / "tcp-books" / "pages.jsonl.gz"
    pages = pd.read_json(path, lines=True, dtype={"document": str})
    return [pages[pages["split"] == split].reset_index(drop=True) for split in ("train", "test")]


def training_pages(books):
    """Scans, of which every fourth book comes as counts."""
    pages = scanned(books, 0, CLEAN_SHARE)
    counted = pd.factorize(pages["document"])[0] % 4 == 0
    return pd.concat([pages[~counted], as_counts(pages[counted])]).sort_index()


if __name__ == "__main__":
    train, test = tcp_books()
    model = PageClassifier(max_words=MAX_WORDS).fit(training_pages(train))
    model.save(BUNDLED / "books.pgmp")
    warnings.filterwarnings("ignore", ".*comes as word counts", PgmPagesWarning)
    scans = scanned(test, 1)
    for name, pages in {"text": test, "scans": scans, "counts": as_counts(scans)}.items():
        print(f"The test books as {name}: {evaluate(model, pages)}\n")
