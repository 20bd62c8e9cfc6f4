import json
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pypdf import PdfReader

import pgm_pages as pp
from pgm_pages.formats import read_table, sections_of
from tests.cli.running import error, files_in, run, table
from tests.collection.volumes import write_mets, write_pdf

CLASSIFY = ("classify", "pages.csv", "-m", "m.pgmp")


def same(found, expected):
    assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False, atol=1e-9)


@pytest.fixture
def issue(pages):
    return pages[pages["document"] == "1891-06"]


def test_the_files_own_labels_are_not_evidence(model, pages):
    found = table(*CLASSIFY)
    same(found, model.classify(pages))
    assert (found["label"] != pages["label"]).any()


def test_books_is_the_default_model(pages):
    found = table("classify", "pages.csv")
    assert set(found["label"]) <= set(pp.load("books").classes_)
    assert len(found) == len(pages)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "jsonl", "json", "parquet", "xlsx"])
def test_every_table_format(suffix, model, pages, desk):
    run(*CLASSIFY, "-o", f"labels.{suffix}")
    same(read_table(f"labels.{suffix}"), model.classify(pages))
    assert files_in(desk) == [f"labels.{suffix}", "m.pgmp", "pages.csv"]


def test_sections(model, pages):
    same(table(*CLASSIFY, "--sections"), sections_of(model.classify(pages)))


def test_an_excerpt_through_pgmpy(model, pages):
    found = table(*CLASSIFY, "--where", "page=3..5", "--excerpt", "--engine", "pgmpy")
    same(found, model.classify(pages[pages["page"].between(3, 5)], complete=False))


def test_names_are_written_back_as_typed(issue):
    pd.concat([issue.assign(document=name) for name in ("007", "7")]).to_csv("two.csv", index=False)
    assert table("classify", "two.csv", "-m", "m.pgmp")["document"].unique().tolist() == [
        "007",
        "7",
    ]


@pytest.mark.parametrize("option", ["--evidence", "--labels"])
def test_corrections_move_their_neighbours(option, model, pages):
    Path("fixes.csv").write_text("Document;Page;Label\n1891-08;7;Story \n1891-08;2;\n")
    known = pd.Series("story", pages.query("document == '1891-08' and page == 7").index)
    found = table(*CLASSIFY, option, "fixes.csv")
    same(found, model.classify(pages, known))
    assert (found["label"] != model.predict(pages)).sum() > 1


def test_corrections_override_an_evidence_column(model, pages):
    pages["checked"] = pages["label"].where(pages["page"] == 5)
    pages.to_csv("pages.csv", index=False)
    same(table(*CLASSIFY, "--evidence", "checked"), model.classify(pages, "checked"))
    Path("fixes.csv").write_text("document,first_page,last_page,label\n1891-06,5,6,garden\n")
    pages.loc[pages.eval("document == '1891-06' and 5 <= page <= 6"), "checked"] = "garden"
    found = table(*CLASSIFY, "--evidence", "checked", "--labels", "fixes.csv")
    same(found, model.classify(pages, "checked"))


def test_a_filled_in_review_sheet_goes_back_in():
    run("sheet", "pages.csv", "-m", "m.pgmp", "--rows", 1, "-o", "review.csv")
    sheet = pd.read_csv("review.csv")
    sheet.assign(label=sheet["runner_up"]).to_csv("review.csv", index=False)
    found = table(*CLASSIFY, "--evidence", "review.csv").merge(sheet[["document", "page"]])
    assert found[["label", "probability"]].to_numpy().tolist() == [[sheet["runner_up"][0], 1]]


def test_corrections_that_find_no_page_are_not_lost_in_silence():
    Path("fixes.csv").write_text("document,page,label\n1891-8,7,story\n")
    assert "not in the input: '1891-8'" in error(*CLASSIFY, "--evidence", "fixes.csv")
    Path("fixes.csv").write_text("document,page,label\n1891-8,7,story\n1891-08,7,story\n")
    assert "warning: fixes.csv labels" in run(*CLASSIFY, "--evidence", "fixes.csv").stderr
    Path("fixes.csv").write_text("document,page,label\n1891-08,70,story\n")
    assert "no page 70" in run(*CLASSIFY, "--evidence", "fixes.csv", status=1).stderr


def test_a_pdf_gets_bookmarks(issue, desk):
    write_pdf(desk / "issue.pdf", issue["text"])
    run("classify", "issue.pdf", "-m", "m.pgmp", "-o", "marked.pdf")
    titles = [mark.title.lower() for mark in PdfReader("marked.pdf").outline]
    assert titles == sections_of(issue)["label"].tolist()


def test_a_mets_copy_reads_back_to_its_labels(issue, desk):
    write_mets(desk / "issue", issue["text"])
    run("classify", "issue", "-m", "m.pgmp", "-o", "issue/structured.xml")
    assert pp.read_pages("issue/structured.xml")["label"].tolist() == issue["label"].tolist()


def test_a_manifest_gets_ranges(issue):
    canvases = [{"id": f"urn:canvas:{page}", "type": "Canvas"} for page in issue["page"]]
    manifest = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "id": "urn:manifest",
        "type": "Manifest",
        "items": canvases,
    }
    Path("manifest.json").write_text(json.dumps(manifest))
    run(*CLASSIFY, "--where", "document=1891-06", "--into", "manifest.json", "-o", "ranges.json")
    written = Path("ranges.json").read_text()
    assert json.loads(written)["items"] == canvases
    assert all(written.count(f'"{canvas["id"]}"') == 2 for canvas in canvases)


def test_many_volumes_get_a_folder_of_copies(issue, desk):
    (desk / "shelf/inner").mkdir(parents=True)
    for name in ("a.pdf", "inner/b.pdf"):
        write_pdf(desk / "shelf" / name, issue["text"])
    write_mets(desk / "shelf/other", issue["text"])
    command = "classify", "shelf", "-m", "m.pgmp"
    assert "one copy holds one volume" in error(*command, "-o", "all.pdf")
    assert "'other' has no PDF" in run(*command, "-f", "pdf", "-o", "marked", status=1).stderr
    assert files_in("marked") == ["a.pdf", "inner"]
    assert PdfReader("marked/inner/b.pdf").outline
    assert "new or empty" in error(*command, "-f", "pdf", "-o", "marked/inner")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-f", "mets"], "give it with -o"),
        (["-o", "copy.pdf"], "pages.csv is not a METS file"),
        (["-f", "iiif", "-o", "ranges.json"], "--into"),
        (["-f", "mets", "-o", "labels.csv"], "cannot be that kind of copy"),
        (["--replace"], "is for a copy"),
        (["--evidence", "3=story"], "is for `query`"),
    ],
)
def test_requests_that_make_no_sense(arguments, cause):
    assert cause in error(*CLASSIFY, *arguments)


def test_part_of_a_document_is_not_silently_taken_for_the_whole():
    assert "add --excerpt" in run(*CLASSIFY, "--where", "page!=4").stderr
    assert not run(*CLASSIFY, "--where", "page!=4", "--excerpt").stderr
    assert not run(*CLASSIFY, "--where", "split=test").stderr
