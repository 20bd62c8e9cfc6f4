import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.documents.fingerprints import digest, fingerprint
from pgm_pages.documents.table import Documents
from pgm_pages.review import read_corrections, review_sheet, write_sheet

NAMES = {"1891-06": "007", "1891-07": "7", "1891-08": "1884-03"}


@pytest.fixture
def fragile(pages):
    """Documents whose names a spreadsheet converts, two of them to the same number."""
    return pages.assign(document=pages["document"].map(NAMES))


def applied(path, pages, model):
    labels = read_corrections(path).column(pages, model.grammar_.categories).dropna()
    rows = pages.loc[labels.index]
    return dict(zip(zip(rows["document"], rows["page"], strict=True), labels, strict=True))


def test_the_sheet_lists_the_least_certain_pages_and_is_no_evidence(model, pages, tmp_path):
    sheet = review_sheet(model, (table for _, table in pages.groupby("document")), rows=4)
    expected = model.classify(pages).nsmallest(4, "probability")
    assert sheet[["document", "page", "suggestion"]].to_numpy().tolist() == (
        expected[["document", "page", "label"]].to_numpy().tolist()
    )
    assert sheet["snippet"][0].startswith(pages.loc[expected.index[0], "text"][:20])
    for name in ("sheet.xlsx", "sheet.csv"):
        write_sheet(sheet, tmp_path / name, model.classes_.tolist())
        assert applied(tmp_path / name, pages, model) == {}


def test_a_second_sheet_keeps_the_first_ones_answers(model, issue, saved, tmp_path):
    saved.write_text("document,page,label\n1891-08,7,garden\n")
    sheet = review_sheet(model, issue, 20, read_corrections(saved))
    assert sheet["page"].tolist().count(7) == 1
    write_sheet(sheet, tmp_path / "next.xlsx", model.classes_.tolist())
    assert applied(tmp_path / "next.xlsx", issue, model) == {("1891-08", 7): "garden"}
    with pytest.raises(pp.OutputError, match="has labels in it"):
        write_sheet(sheet, tmp_path / "next.xlsx", model.classes_.tolist())


def test_a_sheet_that_cannot_be_read_is_not_overwritten(model, issue, saved):
    saved.write_text("document,page,label\n1891-08,vii,garden\n")
    with pytest.raises(pp.OutputError, match="not overwritten"):
        write_sheet(review_sheet(model, issue), saved, [])


def test_names_that_excel_converted_come_back(model, fragile, saved):
    prints = {n: fingerprint(Documents.of(t)) for n, t in fragile.groupby("document")}
    saved.write_text(
        "Document;Page;Label;Suggestion;Fingerprint\r\n"
        f"Mar-84;6; Story ;garden;{prints['1884-03']}\r\n"
        f"7;3;;harbour;{prints['7']}\r\n"
        f"7;5;GARDEN;story;{prints['007']}\r\n"
        f"7;5;story;story;{prints['7']}\r\n",
        "utf-8-sig",
    )
    assert applied(saved, fragile, model) == {
        ("1884-03", 6): "story",
        ("007", 5): "garden",
        ("7", 5): "story",
    }


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_survives_libreoffice(model, fragile, tmp_path, suffix):
    if shutil.which("soffice") is None:
        pytest.skip("LibreOffice (soffice) is not on the PATH")
    sheet = review_sheet(model, fragile, rows=29).sort_values("snippet")
    chosen = sheet["page"] == 5
    sheet.loc[chosen, "label"] = " Story"
    write_sheet(sheet, tmp_path / f"sheet.{suffix}", model.classes_.tolist())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run([*convert, f"sheet.{suffix}"], cwd=tmp_path, check=True, capture_output=True)
    back = tmp_path / "saved" / "sheet.xlsx"
    names = {cell.value for cell in openpyxl.load_workbook(back).active["A"]}
    assert ("007" in names) == (suffix == "xlsx")
    assert applied(back, fragile, model) == {(name, 5): "story" for name in NAMES.values()}


def test_page_text_is_never_a_formula(tmp_path):
    model = pp.PageClassifier.from_tables(
        {"=a": 0.5, "b": 0.5},
        {"=a": {"=a": 0.5, "b": 0.5}, "b": {"b": 1}},
        {"=a": {"=1+1": 0.5, "wet\x07": 0.5}, "b": {"=1+1": 0.5, "wet\x07": 0.5}},
    )
    sheet = review_sheet(model, pd.DataFrame({"document": "=x", "text": ["=1+1 wet\x07"]}))
    write_sheet(sheet, tmp_path / "sheet.xlsx", model.classes_.tolist())
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    assert {cell.data_type for tab in book for row in tab for cell in row} <= {"s", "n"}


def test_corrections_of_another_text_are_refused(model, pages, issue, saved):
    saved.write_text(
        f"document,page,label,fingerprint\n1891-08,7,story,{fingerprint(Documents.of(issue))}\n"
    )
    namesake = pages[pages["document"] == "1891-07"].assign(document="1891-08")
    shifted = issue.assign(page=issue["page"] + 1)
    for other in (namesake, shifted):
        with pytest.raises(
            pp.InputError, match="'1891-08': its corrections were made on other pages"
        ):
            applied(saved, other, model)
    respaced = issue.assign(text=issue["text"].str.replace("\n", " \r\n")).iloc[::-1]
    assert applied(saved, respaced, model) == {("1891-08", 7): "story"}


def test_counts_have_one_digest_in_any_order_and_format():
    def of(counts):
        return digest(Documents.of(pd.DataFrame({"counts": [counts]})))

    assert of({"a": 1, "b": 2}) == of({"b": 2.0, "a": 1.0}) != of({"a": 2, "b": 1})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1891-08,7,story\n1891-08,7,garden", "page 7 has two labels"),
        ("1891-08,70,story", "has no page 70"),
        ("1891-08,vii,story", "whole number, not 'vii'"),
        ("1891-08,,story", "whole number"),
        (",7,story", "has no `document`"),
    ],
)
def test_a_row_that_cannot_be_placed_is_named(model, issue, saved, rows, message):
    saved.write_text(f"document,page,label\n{rows}\n")
    with pytest.raises(pp.InputError, match=f"corrections.csv.*{message}"):
        applied(saved, issue, model)
