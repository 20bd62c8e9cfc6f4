"""The bundled `books` model, and the simulated scans that it is trained on."""

import warnings

import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.errors import PgmPagesWarning
from pgm_pages.models import BUNDLED
from tests.datasets.rebuild_books import tcp_books
from tests.datasets.scanning import as_counts, scanned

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
    ("blank", "UNIVERSITY OF LEEDS\nLIBRARY"),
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


@pytest.fixture(scope="module")
def held_out(shared_data):
    return tcp_books(shared_data)[1]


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
    assert (BUNDLED / "books.pgmp").stat().st_size < 5_000_000
    card = (BUNDLED / "books.md").read_text("utf-8")
    assert [name for name in books.classes_ if f"`{name}`" not in card] == []


def test_the_parts_of_a_book(books, book):
    assert books.predict(book).tolist() == book["label"].tolist()


def test_scans_are_seeded_and_keep_the_order_of_the_sections(book):
    scan = scanned(book, seed=3)
    assert scan.equals(scanned(book, seed=3))
    assert not scan["text"].equals(scanned(book, seed=4)["text"])
    parts = ["preface", "contents", "body", "index"]
    assert [x for x in scan["label"] if x in parts] == [x for x in book["label"] if x in parts]
    assert scanned(book, clean_share=1)["text"].tolist() == book["text"].tolist()


@pytest.mark.filterwarnings("ignore:.*comes as word counts")
def test_the_cards_scores(books, held_out):
    card, scans = (BUNDLED / "books.md").read_text("utf-8"), scanned(held_out, 1)
    for pages in (held_out, scans, as_counts(scans)):
        scores = pp.evaluate(books, pages)
        assert f"| {len(pages):,} | {scores.accuracy:.1%} | {scores.macro_f1:.2f} |" in card


def test_real_ocr(books, shared_data):
    labels, unlike = classified(books, shared_data / "formats/hathitrust/pages_huckfinn")
    assert not unlike
    assert set(labels.loc[[1, 2, 3, 4, 6, 8, 12]]) == {"blank"}
    assert labels.loc[7:10].tolist() == ["title_page", "blank", "title_page", "other_front"]
    assert set(labels.loc[13:]) == {"body"}


def test_real_counts(books, shared_data):
    labels, unlike = classified(books, shared_data / "formats/htrc_ef/hvd.hwrqs8.basic.json.bz2")
    assert not unlike
    assert labels.loc[[9, 12, 15]].tolist() == ["title_page", "preface", "contents"]
    assert (labels.loc[18:271] == "body").mean() > 0.9
    assert set(labels.loc[272:]) == {"blank"}


@pytest.mark.parametrize(
    "volume",
    ["mets/kitodo_dresden_1801", "mets/vls_halle_1712", "hocr/tesseract_33pages_1579.hocr"],
)
def test_german_and_latin_are_unlike_the_training_data(books, shared_data, volume):
    pages = pp.read_pages(shared_data / "formats" / volume)
    with pytest.warns(PgmPagesWarning, match="unlike the training data"):
        books.classify(pages)
