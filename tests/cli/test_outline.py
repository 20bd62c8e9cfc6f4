from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

import pgm_pages as pp
from tests.cli.running import error, read_csv, run, table
from tests.formats.samples import save_pdf

PROSE = "It was late when the boats came in, and the whole town had gone down to the quay. " * 9
TITLES = ["CHAPTER I. THE HARBOUR", "CHAPTER II. THE STORM", "CHAPTER III. THE RETURN"]


@pytest.fixture
def book():
    """Three chapters of four pages, numbered from 11."""
    lines = "\n".join(PROSE[at : at + 82] for at in range(0, len(PROSE), 82))
    texts = [f"{head}\n{lines}" for title in TITLES for head in (title, *["A TALE"] * 3)]
    texts = [f"{text}\n{number}" for number, text in enumerate(texts, 11)]
    pages = pd.DataFrame({"document": "book", "page": range(1, 13), "text": texts})
    pages.to_csv("book.csv", index=False)
    return pages


@pytest.fixture
def edited():
    rows = [
        "level,title,label,first_page",
        "1,Part one,index,1",
        "2,Tides,,1",
        ",Boats,,3",
        "1,End,,10",
    ]
    Path("edited.csv").write_text("\n".join(rows))
    return "edited.csv"


def test_the_outline_is_the_librarys(pages, model):
    shown = table("classify", "pages.csv", "-m", "m.pgmp", "--outline")
    expected = model.outline(pages)
    pd.testing.assert_frame_equal(shown.drop(columns="title"), expected.drop(columns="title"))
    assert "not both" in error("classify", "pages.csv", "--outline", "--sections")


def test_an_edited_outline_pins_starts_titles_and_levels(book, edited):
    shown = table("classify", "book.csv", "--outline", "--labels", edited)
    assert shown[["level", "title", "first_page"]].to_numpy().tolist() == [
        [1, "Part one", 1],
        [2, "Tides", 1],
        [2, "Boats", 3],
        [1, "End", 10],
    ]
    assert shown["last_page"].tolist()[:3] == [9, 2, 9]
    assert "index" not in set(table("classify", "book.csv", "--labels", edited)["label"])


@pytest.mark.parametrize("name", ["outline.csv", "outline.xlsx"])
def test_an_outline_given_back_unchanged_stays(name):
    command = "classify", "pages.csv", "-m", "m.pgmp", "--outline"
    run(*command, "-o", name)
    places = ["document", "level", "first_page"]
    pd.testing.assert_frame_equal(
        table(*command, "--labels", name)[places], table(*command)[places]
    )


def test_people_get_a_tree(book, edited):
    lines = run("classify", "book.csv", "--outline", "--labels", edited, "-f", "table").stdout
    starts = [line[:10].rstrip() for line in lines.splitlines()[2:]]
    assert starts == ["book", "  Part one", "    Tides", "    Boats", "  End"]


def test_a_copy_has_the_outline_and_the_printed_numbers(book, edited, desk):
    save_pdf(desk / "book.pdf", book["text"].tolist())
    run("classify", "book.pdf", "--labels", edited, "-o", "copy.pdf")
    copy = PdfReader("copy.pdf")
    part, chapters, end = copy.outline
    assert [mark.title for mark in (part, *chapters, end)] == ["Part one", "Tides", "Boats", "End"]
    assert copy.page_labels == pp.printed_pages(book).tolist() == [str(n) for n in range(11, 23)]


@pytest.mark.parametrize("rows", ["--outline", "--sections"])
def test_results_resume_and_do_not_depend_on_the_jobs(book, rows):
    Path("shelf").mkdir()
    for number in range(1, 9):
        Path(f"shelf/book{number}.txt").write_text("\f".join(book["text"][: number + 3]))
    run("classify", "shelf", rows, "-o", "one.csv")
    Path("shelf/bad.pdf").write_text("%PDF-1.4 cut")
    run("classify", "shelf", rows, "-o", "two.csv", "--jobs", 2, status=1)
    Path("shelf/bad.pdf").unlink()
    assert "60 came from an earlier run" in run("classify", "shelf", rows, "-o", "two.csv").stderr
    assert Path("one.csv").read_bytes() == Path("two.csv").read_bytes()
    assert read_csv("one.csv")["document"].nunique() == 8
