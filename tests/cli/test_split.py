from pathlib import Path

import pytest

import pgm_pages as pp
from tests.cli.running import error, files_in, run, table
from tests.formats.samples import CASES, OUTLINE, save, save_pdf


def texts(path):
    return pp.read_pages(path)["text"].tolist()


def test_a_stack_is_cut_into_its_documents(pages):
    issues = pages[pages["document"].isin(pages["document"].unique()[-3:])]
    lines = issues["text"].str.replace(r"[^\w\n .,]", "", regex=True)
    save_pdf(Path("stack.pdf"), lines)
    listed = table("split", "stack.pdf", "-m", "m.pgmp", "--dry-run")
    assert files_in(".") == ["m.pgmp", "pages.csv", "stack.pdf"]
    assert (listed["last_page"] - listed["first_page"] + 1).tolist() == (
        issues.groupby("document").size().tolist()
    )
    assert table("split", "stack.pdf", "-m", "m.pgmp", "-o", "parts").equals(listed)
    assert files_in("parts") == listed["file"].tolist()
    assert texts("parts") == texts("stack.pdf")


def test_an_edited_list_decides_the_cuts():
    save_pdf(Path("book.pdf"), "abcdef")
    OUTLINE.to_csv("outline.csv", index=False)
    cuts = table("split", "book.pdf", "--labels", "outline.csv", "--level", "2", "--dry-run")
    assert cuts["first_page"].tolist() == [1, 2, 4]
    cuts.drop(index=1).assign(title=["One", "Two"]).to_csv("cuts.csv", sep=";", index=False)
    run("split", "book.pdf", "--labels", "cuts.csv", "-o", "parts")
    assert files_in("parts") == ["01-One.pdf", "02-Two.pdf"]
    assert texts("parts/01-One.pdf") == list("abc")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["book.pdf"], "-o"),
        (["book.pdf", "-o", "."], "not overwritten"),
        (["book.pdf", "-o", "book.pdf"], "not overwritten"),
        (["pages.csv", "-o", "parts"], "not one PDF"),
        (["book.pdf", "-o", "parts"], "OCR"),
        (["book.pdf", "-o", "parts", "--labels", "pages.csv"], "first_page"),
        (["book.pdf", "-o", "parts", "--labels", "late.csv"], "page 3"),
        ([CASES / "pdf-message" / "in.pdf", "-o", "parts"], "encrypted"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, cause):
    save_pdf(Path("book.pdf"), ["", ""])
    save(Path("late.csv"), "first_page\n1\n3\n")
    assert cause in error("split", *arguments)
    assert not Path("parts").exists()
