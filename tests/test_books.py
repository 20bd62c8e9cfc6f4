"""The bundled `books` model."""

import warnings

import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.errors import PgmPagesWarning
from pgm_pages.models import BUNDLED
from tests.benchmarks import volumes

PROSE = """the keeper had gone down to the shore before it was light, and
when he came back he told us that the boat was not to be found.
We could do nothing but wait for the tide, which did not turn un-
til the evening; and as my brother was by this time very much out
of humour, I thought it best to say no more of the matter to him.
"""
ENTRIES = "{0}, account of, 12, 31. See Light.\n{0}s, how made, 27. their use, ibid.\n"
INDEXED = [
    "Admiral Anchor Barge Beacon Boat Buoy Cable Candle Captain Chart Cliff Compass",
    "Deck Dock Ferry Flag Fleet Gale Gull Harbour Helm Island Keel Keeper",
    "Lamp Lantern Mast Mate Net Oar Pilot Rock Rope Sail Signal Tide",
]
BOOK = [
    ("blank", ""),
    ("cover", "UNIVERSITY OF LEEDS\nLIBRARY"),
    ("blank", ""),
    (
        "title_page",
        "THE\nKEEPER OF THE LIGHT.\nA TALE.\nBY MARY HOLT,\nAUTHOR OF THE FERRY.\nIN TWO VOLUMES.\n"
        "LONDON:\nPRINTED FOR J. MARSH, IN THE STRAND.\n1824.",
    ),
    ("blank", ""),
    (
        "preface",
        "PREFACE.\nThe following pages were not written for the public, and the\nauthor must beg "
        "the indulgence of the reader for the many faults\nof a work which is now published at the "
        "request of her friends.\n" + PROSE,
    ),
    (
        "contents",
        "CONTENTS.\n" + "".join(f"Chap. {n}. Of the Voyage. Page {9 * n}\n" for n in range(1, 15)),
    ),
    ("body", "THE KEEPER OF THE LIGHT.\nCHAPTER I.\nIT was in the winter that\n" + PROSE * 3),
    *[("body", f"{number} THE KEEPER OF THE LIGHT.\n" + PROSE * 4) for number in range(2, 40)],
    *[("index", "INDEX.\n" + "".join(map(ENTRIES.format, names.split()))) for names in INDEXED],
    ("blank", ""),
    ("blank", ""),
]


@pytest.fixture(scope="module")
def books():
    return pp.load("books")


@pytest.fixture
def book():
    pages = pd.DataFrame(BOOK, columns=["label", "text"])
    return pages.assign(document="keeper", page=pages.index + 1)


def classified(model, path):
    """The labels, and whether the model found the volume unlike its training data."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        labels = model.classify(pp.read_pages(path)).set_index("page")["label"]
    return labels, any("unlike the training data" in str(warning.message) for warning in caught)


def test_it_is_small_and_its_card_names_every_category(books):
    assert (BUNDLED / "books.pgmp").stat().st_size < 10_000_000
    card = (BUNDLED / "books.md").read_text("utf-8")
    assert [name for name in books.classes_ if f"`{name}`" not in card] == []


def test_the_parts_of_a_book(books, book):
    assert books.predict(book).tolist() == book["label"].tolist()


def test_the_outline_of_a_book(books, book):
    outline = books.outline(book[["text"]])
    assert outline["label"].tolist() == ["preface", "contents", "body", "index"]
    assert outline["first_page"].tolist() == [6, 7, 8, 47]
    assert outline["title"].tolist()[::3] == ["PREFACE", "INDEX"]


def test_only_a_pin_makes_a_full_page_blank_or_an_empty_one_not(books, book):
    pages = book[["text"]].iloc[::-1].reset_index(drop=True)
    is_blank, size = books.predict(pages) == "blank", pages["text"].str.len()
    assert is_blank[size == 0].all()
    assert not is_blank[size > 300].any()
    assert books.predict(pages, {1: "body", 20: "blank"})[[0, 19]].tolist() == ["body", "blank"]


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("name", ["modern", "dingler"])
def test_the_cards_scores(books, name):
    row, _ = volumes.figures(books, name)
    figures = f"| {row['pages']:,} | {row['accuracy']:.1f} | {row['macro-F1']:.2f} |"
    assert figures in (BUNDLED / "books.md").read_text("utf-8")


def test_real_ocr(books, shared_data):
    labels, unlike = classified(books, shared_data / "formats/hathitrust/pages_huckfinn")
    assert not unlike
    assert set(labels.loc[[1, 3, 4, 8, 12]]) == {"blank"}
    assert labels.loc[[2, 6, 9, 10]].tolist() == ["cover", "cover", "title_page", "imprint"]
    assert set(labels.loc[13:]) == {"body"}


def test_real_counts(books, shared_data):
    labels, unlike = classified(books, shared_data / "formats/htrc_ef/hvd.hwrqs8.basic.json.bz2")
    assert not unlike
    assert labels.loc[[9, 12, 15]].tolist() == ["title_page", "preface", "contents"]
    assert (labels.loc[18:271] == "body").mean() > 0.9
    assert set(labels.loc[272:]) == {"blank"}


def test_german_is_familiar_and_another_alphabet_is_not(books, book, shared_data):
    labels, unlike = classified(books, shared_data / "formats/mets/kitodo_dresden_1801")
    assert not unlike
    assert labels.loc[[5, 7, 30]].tolist() == ["title_page", "body", "body"]
    with pytest.warns(PgmPagesWarning, match="unlike the training data"):
        books.classify(["корабль вышел из гавани утром " * 20] * 30)
