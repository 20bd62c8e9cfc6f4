"""Real files from many producers, against what they are known to contain."""

import json
import re

import pandas as pd
import pytest

from pgm_pages import read_pages
from pgm_pages.formats.structured.page_tags import read_tags
from tests.corpora import DATA
from tests.formats.samples import starts

EXPECTED_FILE = DATA / "formats" / "expected.json"
EXPECTED = json.loads(EXPECTED_FILE.read_bytes()) if EXPECTED_FILE.exists() else {"absent": {}}


def words_by_page(pages):
    if "counts" in pages:
        return [[word for word, _ in counts] for counts in pages["counts"]]
    return [re.findall(r"\w+", text) for text in pages["text"]]


@pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")
@pytest.mark.parametrize("name", EXPECTED)
def test_sample_reads_as_expected(shared_data, name):
    expected = EXPECTED[name]
    pages = read_pages(shared_data / "formats" / name)
    words = words_by_page(pages)
    assert len(pages) == expected["pages"]
    assert pages["document"].nunique() == expected.get("documents", 1)
    assert (pages["page"] == pages.groupby("document").cumcount() + 1).all()
    for page, wanted in expected["contains"].items():
        assert set(wanted) <= set(words[int(page) - 1])
    for page, wanted in expected.get("in_order", {}).items():
        assert sorted(wanted, key=words[int(page) - 1].index) == wanted
    if "empty" in expected:
        content = pages["counts" if "counts" in pages else "text"]
        assert [n for n, page in enumerate(content, 1) if not page] == expected["empty"]
    if name.endswith(".mets.xml"):  # HathiTrust's labels are lists of tags
        expected["labels"] = [read_tags(tags or "")[0] for tags in expected["labels"]]
    if "outline" in expected:
        firsts = sorted(expected["outline"], key=lambda mark: mark["level"])[::-1]
        marks = {mark["page"]: (mark["page"], mark["level"] + 1, mark["title"]) for mark in firsts}
        assert starts(pages) == sorted(marks.values())
    if "labels" in expected:
        assert pages["label"].to_numpy(object, na_value=None).tolist() == expected["labels"]


@pytest.mark.parametrize("name", ["K041605.000", "K104420.000", "K134151.000"])
def test_tei_agrees_with_the_corpus_made_from_it(shared_data, books, name):
    pages = read_pages(shared_data / "formats" / "tei" / f"{name}.xml")
    rows = books[books["document"] == name].reset_index(drop=True)
    assert pages["document"].tolist() == rows["document"].tolist()
    assert words_by_page(pages) == words_by_page(rows)
    assert (pd.crosstab(pages["label"], rows["label"]).gt(0).sum(axis=1) == 1).all()


@pytest.fixture(scope="module")
def books(shared_data):
    return read_pages(shared_data / "tcp-books")
