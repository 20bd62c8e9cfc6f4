"""`pgm-pages subjects`."""

from pathlib import Path

import pytest

import pgm_pages as pp
from pgm_pages.formats.catalogues import texts as reading
from tests.ranking import shelf
from tests.ranking.running import run, table

pytestmark = pytest.mark.usefixtures("desk")


def test_the_bundled_model_ranks_an_abstract_with_captions():
    ranked = table("rank", "The orbits of comets and the birth of the solar system. " * 20)
    assert ranked.loc[0, ["category", "caption"]].tolist() == ["QB", "Astronomy"]


def test_train_then_evaluate():
    Path("captions.csv").write_text("category,caption\nNA,Architecture\n")
    options = "--classic", "--captions", "captions.csv", "--where", "category!=QA"
    assert "3 categories" in run("train", "records.csv", "-o", "new.pgmp", *options).stderr
    assert pp.load("new.pgmp").captions_["NA"] == "Architecture"
    assert "left out 8 rows" in run("evaluate", "records.csv", "-m", "new.pgmp").stderr
    measures = table("evaluate", "records.csv", "-m", "m.pgmp").set_index("measure")["value"]
    assert measures["top_1"] == pp.load("m.pgmp").score(shelf.records())
    assert len(table("evaluate", "records.csv", "-m", "m.pgmp", "--by-category")) == 4


def test_texts_come_from_arguments_files_folders_and_standard_input():
    Path("in").mkdir()
    Path("in/a.txt").write_text("comets\nand stars")
    Path("t.csv").write_text("id,text\n007,roses\n,domes\n")
    ranked = table("rank", "algebra", "in", "t.csv", "-", "-m", "m.pgmp", "-k", "1", stdin="arches")
    assert ranked[["item", "category"]].values.tolist() == [
        ["1", "QA"],
        ["in/a.txt", "QB"],
        ["007", "SB"],
        ["t.csv:2", "NA"],
        ["stdin", "NA"],
    ]


def test_slips_of_the_hand():
    assert table("rank", "comets", "--category", "qb")["category"].tolist() == ["QB"]
    assert "quotation marks" in run("rank", "orbits", "of", "comets").stderr
    assert len(table("rank", "On the comets that are listed in orbits.xml", "-k", "1")) == 1


def test_records_come_from_a_folder():
    Path("in").mkdir()
    for name, part in shelf.records().groupby("category"):
        part.to_csv(f"in/{name}.csv", index=False)
    assert "4 categories" in run("train", "in", "--classic", "-o", "new.pgmp").stderr
    assert "never overwritten" in run("evaluate", "in", "-o", "in/QB.csv").stderr


def test_lines_are_streamed_in_batches(monkeypatch):
    monkeypatch.setattr(reading, "_BATCH", 2)
    lines = "roses\nzebra\n\ncomets book\nalgebra\ncomets stars planets\n"
    assert "no known word in 1 text" in run("rank", "--lines", "-m", "m.pgmp", stdin=lines).stderr
    best = table("rank", "--lines", "-m", "m.pgmp", "--category", "QB", "-k", "3", stdin=lines)
    whole = pp.load("m.pgmp").rank_documents(lines.split("\n"), "QB", top=3)
    assert best["item"].tolist() == [f"stdin:{row + 1}" for row in whole["item"]]
    assert best["rank"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", "absent.mrc"], "there is no file absent.mrc"),
        (["rank", "data/abstracts"], "there is no file data/abstracts"),
        (["rank", "abstracts.cvs"], "there is no file abstracts.cvs"),
        (["rank", "records.csv", "-o", "records.csv"], "never overwritten"),
        (["rank", ".", "-o", "records.csv"], "never overwritten"),
        (["rank", "records.csv", "--where", "source=titles"], "no row has source=titles"),
        (["rank", "stars", "--category", "ZZ"], "unknown label 'ZZ'"),
        (["train", "records.csv", "-o", "records.csv"], "never overwritten"),
        (["train", "records.csv", "-o", "new.pgmp", "--language", "elvish"], "unknown language"),
    ],
)
def test_mistakes_are_explained_and_lose_nothing(arguments, message):
    Path("m.pgmp").unlink()
    before = Path("records.csv").read_bytes()
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert Path("records.csv").read_bytes() == before
