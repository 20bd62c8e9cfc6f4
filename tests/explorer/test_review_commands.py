import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import pgm_pages as pp
from pgm_pages.cli.commands import app


@pytest.fixture
def run(model, pages, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m.pgmp")
    pages.drop(columns="label").to_csv("pages.csv", index=False)
    return lambda line: CliRunner().invoke(app, line.split())


def test_a_filled_in_sheet_goes_back_in(run, model, pages):
    assert run("sheet pages.csv -m m.pgmp --rows 5").exit_code == 0
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header[:3]] == ["document", "page", "label"]
    (row,) = (row for row in rows if (row[0].value, row[1].value) == ("1891-08", 6))
    row[2].value = "Story "
    book.save("review.xlsx")
    assert run("classify pages.csv -m m.pgmp --labels review.xlsx -o labels.csv").exit_code == 0
    known = pd.Series("story", pages.query("document == '1891-08' and page == 6").index)
    expected = model.classify(pages, known)
    assert pd.read_csv("labels.csv")["label"].tolist() == expected["label"].tolist()
    assert expected["label"].tolist() != model.classify(pages)["label"].tolist()
    assert "has labels in it" in run("sheet pages.csv -m m.pgmp").stderr


def test_the_explorers_corrections_train_a_model(run, client_of, explorer_of, model, issue):
    client = client_of(explorer_of(issue))
    for position, label in enumerate(issue["label"]):
        client.pin(position, label)
    assert run("train pages.csv --classic --labels corrections.csv -o new.pgmp").exit_code == 0
    assert pp.load("new.pgmp").classes_.equals(model.classes_)


def test_predictions_are_not_pins(run):
    for options in ("", "--sections"):
        assert run(f"classify pages.csv -m m.pgmp {options} -o labels{options}.csv").exit_code == 0
        result = run(f"explore pages.csv -m m.pgmp -o labels{options}.csv")
        assert (result.exit_code, "predictions" in result.stderr) == (1, True)


def test_pins_for_no_document_in_particular_are_refused(run, tmp_path):
    (tmp_path / "corrections.csv").write_text("page,label\n6,story\n")
    assert "needs a `document` column" in run("explore pages.csv -m m.pgmp").stderr


def test_a_bad_volume_is_named_and_the_rest_are_written(run, tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    for command, written in [("report", "report.html"), ("sheet", "review.xlsx")]:
        result = run(f"{command} pages.csv broken.pdf -m m.pgmp")
        assert (result.exit_code, "broken.pdf" in result.stderr) == (1, True)
        assert (tmp_path / written).exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("explore pages.csv -m m.pgmp --corrections pages.csv", "never overwritten"),
        ("explore pages.csv -m m.pgmp --corrections review.xlsx", "must be CSV"),
        ("explore pages.csv -m m.pgmp --corrections absent/c.csv", "no folder"),
        ("explore pages.csv -m m.pgmp --where page=1..3", "whole documents"),
        ("explore pages.csv -m m.pgmp --into pages.csv", "is not a METS"),
        ("report pages.csv -m m.pgmp --where split=none", "split=none"),
        ("report absent.csv -m m.pgmp", "absent.csv"),
        ("report pages.csv -m m.pgmp -o pages.csv", "end the name"),
        ("sheet pages.csv -m m.pgmp -o pages.csv", "never overwritten"),
        ("sheet pages.csv -m m.pgmp --where page=1..3", "whole documents"),
    ],
)
def test_mistakes_are_named_and_write_nothing(run, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
