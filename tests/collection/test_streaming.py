"""However a collection is cut up, each page gets the label that the library gives it."""

from pathlib import Path

import pandas as pd
import pytest

from pgm_pages.formats import Volume
from pgm_pages.sequence import labelling
from tests.cli.running import error, files_in, read_csv, run, table
from tests.collection.checks import CLASSIFY, assert_labels
from tests.collection.volumes import write_mets

TO_FILE = ("-m", "m.pgmp", "-o", "labels.csv")


def test_small_volumes_are_labelled_together(expected, monkeypatch):
    calls, classify = [], labelling.classify
    monkeypatch.setattr(labelling, "classify", lambda *a: calls.append(1) or classify(*a))
    assert "380 pages of 40 documents" in run(*CLASSIFY).stderr
    assert_labels(expected)
    assert len(calls) == 1


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("shuffled", [False, True])
def test_one_large_table(shuffled, pages, expected):
    (pages.sample(frac=1, random_state=0) if shuffled else pages).to_csv("all.csv", index=False)
    run("classify", "all.csv", *TO_FILE)
    assert_labels(expected, in_order=not shuffled)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_document_may_continue_in_another_file(shuffled, pages, expected):
    rows = pages.sample(frac=1, random_state=0) if shuffled else pages
    rows[:100].to_csv("first.csv", index=False)
    rows[100:].to_parquet("second.parquet")
    result = run("classify", "first.csv", "second.parquet", *TO_FILE)
    assert "380 pages of 40 documents" in result.stderr
    assert_labels(expected, in_order=False)


def test_namesakes_are_not_merged(pages, expected):
    pages.to_csv("first.csv", index=False)
    pages[:3].to_csv("second.csv", index=False)
    result = run("classify", "first.csv", "second.csv", *TO_FILE, status=1)
    assert "first.csv and second.csv: document 'v0-1891-01', page 1 is a duplicate" in result.stderr
    assert_labels(expected[expected["document"] != "v0-1891-01"])


def test_a_column_that_only_a_late_volume_has_is_kept(shelf, pages):
    write_mets(shelf / "z", pages["text"][:10])
    run("classify", "shelf", "-m", "m.pgmp", "-o", "labels.parquet")
    printed = pd.read_parquet("labels.parquet")["printed_page"]
    assert printed.dropna().tolist() == [str(number) for number in range(101, 111)]


def test_text_and_counts_side_by_side(shelf, pages, expected):
    counts = [pd.Series(text.split()).value_counts().to_dict() for text in pages["text"][:10]]
    pd.DataFrame({"counts": counts}).to_json(shelf / "z.jsonl", orient="records", lines=True)
    found = table("classify", "shelf", "-m", "m.pgmp")["label"].tolist()
    assert found == [*expected["label"], *expected["label"][:10]]
    run("pages", "shelf", "-o", "all.parquet")
    assert table("classify", "all.parquet", "-m", "m.pgmp")["label"].tolist() == found


def test_bad_volumes_are_listed_and_only_they_are_retried(shelf, expected):
    (shelf / "broken.pdf").write_text("%PDF-1.4 and no more")
    (shelf / "v2-short.txt").write_text("too\fshort for the grammar")
    failed = [line for line in run(*CLASSIFY, status=1).stderr.splitlines() if "failed:" in line]
    assert len(failed) == 2
    assert "broken.pdf" in failed[0]
    assert "v2-short.txt" in failed[1]
    assert_labels(expected)
    (shelf / "broken.pdf").unlink()
    (shelf / "v2-short.txt").unlink()
    assert "380 came from an earlier run" in run(*CLASSIFY).stderr
    assert_labels(expected)
    assert files_in(".") == ["labels.csv", "m.pgmp", "shelf"]


def test_a_bad_document_does_not_take_its_table_along(pages, expected):
    pd.concat([pages, pages[100:101]]).to_csv("all.csv", index=False)
    assert "is a duplicate" in run("classify", "all.csv", *TO_FILE, status=1).stderr
    assert_labels(expected[expected["document"] != pages["document"][100]])


def test_corrections_that_do_not_fit_cost_only_their_document(pages, expected):
    pages.to_csv("all.csv", index=False)
    Path("fixes.csv").write_text("document,page,label\nv2-1891-03,99,story\n")
    result = run("classify", "all.csv", "--labels", "fixes.csv", *TO_FILE, status=1)
    assert "'v2-1891-03' has no page 99" in result.stderr
    assert_labels(expected[expected["document"] != "v2-1891-03"])


def test_corrections_reach_a_document_that_spans_files(model, pages):
    pages[:3].to_csv("first.csv", index=False)
    pages[3:].to_csv("second.csv", index=False)
    Path("fixes.csv").write_text("document,page,label\nv0-1891-01,5,story\n")
    run("classify", "first.csv", "second.csv", "--labels", "fixes.csv", *TO_FILE)
    known = ["story" if row == 4 else None for row in pages.index]
    assert_labels(model.classify(pages, known), in_order=False)


def test_labels_for_one_book_are_never_applied_to_many(shelf):
    (shelf / "broken.pdf").write_text("%PDF-1.4 and no more")
    Path("fixes.csv").write_text("page,label\n5,story\n")
    assert "needs a `document` column" in error(*CLASSIFY, "--labels", "fixes.csv")
    assert not Path("labels.csv").exists()


@pytest.mark.parametrize("large", [False, True])
def test_a_table_that_breaks_off_gives_no_rows(large, pages, expected, monkeypatch, request):
    if large:
        request.getfixturevalue("small_chunks")
    pages.assign(document="t" + pages["document"]).to_csv("shelf/table.csv", index=False)
    tables = Volume.tables

    def breaking_off(volume, **settings):
        yield from tables(volume, **settings)
        if volume.name == "table":
            raise ZeroDivisionError

    monkeypatch.setattr(Volume, "tables", breaking_off)
    assert "table.csv: unexpected ZeroDivisionError" in run(*CLASSIFY, status=1).stderr
    assert_labels(expected)


def test_an_earlier_output_survives_a_run_with_nothing_to_show():
    Path("labels.csv").write_text("earlier")
    run("classify", "absent", "missing", *TO_FILE, status=1)
    assert Path("labels.csv").read_text() == "earlier"
    assert files_in(".") == ["labels.csv", "m.pgmp", "shelf"]


def test_labels_reach_a_document_that_spans_files_when_only_reading(pages):
    issue = pages[pages["document"] == "v0-1891-08"].drop(columns="label")
    issue[:4].to_csv("first.csv", index=False)
    issue[4:].to_csv("second.csv", index=False)
    Path("fixes.csv").write_text("document,page,label\nv0-1891-08,2,a\nv0-1891-08,7,b\n")
    run("pages", "first.csv", "second.csv", "--labels", "fixes.csv", "-o", "read.csv")
    found = read_csv("read.csv")
    assert len(found) == len(issue)
    assert found.set_index("page")["label"].dropna().to_dict() == {2: "a", 7: "b"}
