"""Rebuild the `books` model and print its scores: `python -m tests.datasets.rebuild_books`."""

import pandas as pd

from pgm_pages import PageClassifier, evaluate
from pgm_pages.storage import BUNDLED
from tests.corpora import DATA
from tests.datasets.scanning import scanned

CLEAN_SHARE = 0.2
MAX_WORDS = 20_000


def tcp_books(data=DATA):
    """The training books and the test books."""
    path = data / "tcp-books" / "pages.jsonl.gz"
    pages = pd.read_json(path, lines=True, dtype={"document": str})
    return [pages[pages["split"] == split].reset_index(drop=True) for split in ("train", "test")]


if __name__ == "__main__":
    train, test = tcp_books()
    model = PageClassifier(max_words=MAX_WORDS).fit(scanned(train, 0, CLEAN_SHARE))
    model.save(BUNDLED / "books.pgmp")
    for name, pages in {"as transcribed": test, "as scans": scanned(test, 1)}.items():
        print(f"The test books {name}: {evaluate(model, pages)}\n")
