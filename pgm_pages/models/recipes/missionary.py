"""Rebuild the magazine's tables and model from the corpora in `PGM_PAGES_DATA`."""

import hashlib
import os
import re
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from pgm_pages._base.atomic import writing
from pgm_pages.datasets.editions import plain_text
from pgm_pages.datasets.missionary import CUTS, SOURCES, load_missionary
from pgm_pages.models import BUNDLED
from pgm_pages.sequence.classifier import PageClassifier


def align(edition: str, pages: Iterable[str]) -> Iterator[str]:
    """For each page, the spans of the edition that spell it, as "start-stop start-stop".

    A page is covered by the longest matches, ignoring space. Most pages need one; a footnote
    that the edition prints elsewhere, or a page number in mid-page, adds more.
    """
    places = [place for place, character in enumerate(edition) if not character.isspace()]
    letters = "".join(edition.split())
    cursor = 0
    for page in pages:
        rest, spans = "".join(page.split()), []
        while rest:
            size = longest_prefix(rest, letters)
            if not size:
                raise ValueError(f"the edition lacks {rest[:20]!r}")
            ahead = letters.find(rest[:size], cursor)
            first = ahead if ahead >= 0 else letters.rfind(rest[:size])
            cursor, rest = first + size, rest[size:]
            # With the space on each side, so that words part just where they do in the edition.
            start = places[first - 1] + 1 if first else 0
            spans.append(f"{start}-{places[cursor] if cursor < len(places) else len(edition)}")
        yield " ".join(spans)


def longest_prefix(text: str, source: str) -> int:
    """How many of the first characters of `text` occur together in `source`."""
    return bisect_left(range(len(text)), True, key=lambda last: text[: last + 1] not in source)


def encoding_of(edition: bytes) -> str:
    return str(re.findall(rb'charset="?([\w-]+)', edition)[0].decode().lower())


def derive(data: Path) -> dict[Path, pd.DataFrame]:
    """The two tables, by the path that each ships at."""
    folder = data / "american-missionary"
    listed = pd.read_csv(folder / "sources.tsv", sep="\t", index_col="document")
    sources, cuts = [], []
    with zipfile.ZipFile(folder / "editions.zip") as editions:
        for document, pages in load_missionary(data).groupby("document"):
            address = "/".join(
                str(listed.at[document, name]) for name in ("repo", "commit", "path")
            )
            edition = editions.read(address)
            source = {
                "document": document,
                "split": pages["split"].iloc[0],
                "address": address,
                "sha256": hashlib.sha256(edition).hexdigest(),
                "encoding": encoding_of(edition),
            }
            spans = align(plain_text(edition.decode(source["encoding"])), pages["text"])
            sources.append(source)
            cuts.append(pages[["document", "page", "label"]].assign(spans=list(spans)))
    return {SOURCES: pd.DataFrame(sources), CUTS: pd.concat(cuts)}


if __name__ == "__main__":
    corpora = Path(os.environ.get("PGM_PAGES_DATA", "../shared/data"))
    pages = load_missionary(corpora)
    PageClassifier.classic().fit(pages[pages["split"] == "train"]).save(BUNDLED / "missionary.pgmp")
    for path, table in derive(corpora).items():
        with writing(path) as draft:
            table.to_csv(draft, sep="\t", index=False, lineterminator="\n")
