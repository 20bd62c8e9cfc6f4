"""*The American Missionary* (1881-1896), the magazine of Frasconi, Soda and Vullo's paper.

None of its text ships. Two tables say where each issue is and where each of its pages lies.
"""

import os
from pathlib import Path

import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.datasets.editions import plain_text, read_editions, tidy

SOURCES = Path(__file__).with_name("missionary_sources.tsv")
"""`document`, `split`, and the `address`, `sha256` and `encoding` of its edition."""
CUTS = Path(__file__).with_name("missionary_pages.tsv")
"""`document`, `page`, `label`, and the `spans` of the edition's plain text that make the page."""

_COLUMNS = ["document", "page", "text", "label", "split"]


def fetch_missionary(source: PathLike | None = None, cache: PathLike | None = None) -> pd.DataFrame:
    """Download 51 issues and cut them into 1,735 pages, with `label` and `split`.

    The text is in the public domain: Project Gutenberg's editions, proofread by Distributed
    Proofreaders. Every file is checked against its SHA-256.

    Args:
        source: A mirror's URL, or a folder or zip file of copies, laid out as on the host:
            `GITenberg/repository/commit/path`. By default `PGM_PAGES_MIRROR`, or else GitHub.
        cache: Where to keep downloads. By default `PGM_PAGES_CACHE`, or else the user's cache.
    """
    sources = pd.read_csv(SOURCES, sep="\t", index_col="document")
    checksums = dict(zip(sources["address"], sources["sha256"], strict=True))
    editions = read_editions(checksums, source, cache)
    texts = {
        document: plain_text(edition.decode(encoding))
        for (document, encoding), edition in zip(sources["encoding"].items(), editions, strict=True)
    }
    pages = pd.read_csv(CUTS, sep="\t").join(sources["split"], on="document")
    cuts = zip(pages["document"], pages["spans"], strict=True)
    pages["text"] = [_cut(texts[document], spans) for document, spans in cuts]
    return pages[_COLUMNS]


def load_missionary(data: PathLike | None = None) -> pd.DataFrame:
    """The pages in `data/american-missionary/pages.jsonl.gz` or, if absent, `fetch_missionary()`.

    `data` is by default `PGM_PAGES_DATA`, or else `../shared/data`.
    """
    from pgm_pages.formats.tables import read_table

    folder = Path(data or os.environ.get("PGM_PAGES_DATA") or "../shared/data")
    copy = folder / "american-missionary" / "pages.jsonl.gz"
    return read_table(copy)[_COLUMNS] if copy.exists() else fetch_missionary()


def _cut(text: str, spans: str) -> str:
    bounds = (span.split("-") for span in spans.split())
    return tidy("".join(text[int(start) : int(stop)] for start, stop in bounds))
