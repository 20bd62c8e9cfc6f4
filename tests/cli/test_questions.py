"""`query`, `grammar` and `network`."""

import json
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import pgm_pages as pp
from tests.cli.running import error, run, table

ISSUE = ("pages.csv", "-m", "m.pgmp", "-d", "1891-08")


@pytest.fixture
def posterior(model, pages):
    return model.posterior(pages[pages["document"] == "1891-08"])


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("", "marginals"),
        ("--engine pgmpy", "marginals"),
        ("--states", "state_marginals"),
        ("--show filtered", "filtered"),
        ("--show isolated --states", "state_isolated"),
        ("--show forward", "log_forward"),
        ("--show backward", "log_backward"),
        ("--show best", "log_best"),
        ("--show starts", "section_starts"),
    ],
)
def test_tables_by_page(arguments, name, posterior):
    found, expected = table("query", *ISSUE, *arguments.split()), getattr(posterior, name)
    assert list(found) == ["page", *expected]
    np.testing.assert_allclose(found.iloc[:, 1:], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("pins", "cell"),
    [
        (["7=Story"], "story"),
        (["7=story,adverts"], {"story", "adverts"}),
        (["7!=garden", "7!=story"], {"adverts", "contents", "editorial", "harbour"}),
        (["7=story:0.9, garden:0.1"], {"story": 0.9, "garden": 0.1}),
    ],
)
def test_hard_set_and_likelihood_evidence(pins, cell, posterior):
    found = table("query", *ISSUE, *(f"--evidence={pin}" for pin in pins))
    np.testing.assert_allclose(found.iloc[:, 1:], posterior.given({7: cell}).marginals, atol=1e-9)


@pytest.mark.parametrize("pins", [["10=adverts#2"], ["10=adverts", "10!=adverts#1"]])
def test_a_state_can_be_pinned(pins, model, pages):
    pinned = (f"--evidence={pin}" for pin in pins)
    found = table("query", *ISSUE, "--where=page=10", "--excerpt", "--states", *pinned)
    assert found["adverts#2"].tolist() == [1]


def test_the_posterior_without_a_word_or_a_source(posterior):
    word = posterior.explain(5).query("kind == 'word'")["name"].iloc[0]
    found = table("query", *ISSUE, "--without-word", word).iloc[:, 1:]
    np.testing.assert_allclose(found, posterior.without(word=word).marginals, atol=1e-9)
    assert len(table("query", *ISSUE, "--without-source", "naive bayes", "--compare"))


def test_evidence_from_a_column_or_a_table(pages):
    truth = pages.query("document == '1891-08'")["label"].tolist()
    assert table("query", *ISSUE, "-e", "label", "--show", "path")["label"].tolist() == truth
    Path("fixes.csv").write_text("document,page,label\n1891-08,7,story\n1891-06,1,contents\n")
    assert table("query", *ISSUE, "-e", "fixes.csv").equals(table("query", *ISSUE, "-e", "7=story"))


def test_questions_about_the_whole_labelling(posterior):
    best = table("query", *ISSUE, "--best", 3)
    np.testing.assert_allclose(best["probability"], posterior.best(3)["probability"])
    assert best["labels"][0].startswith("1 contents; 2")
    rows = table("query", *ISSUE, "--section", "Garden").groupby("question")["probability"]
    np.testing.assert_allclose(rows.sum(), [posterior.section("garden").present] * 4)


def test_other_questions(posterior):
    def ask(*arguments):
        return table("query", *ISSUE, *arguments)

    at_7 = posterior.marginals.loc[7]
    odds = ask("--explain", 7, "--label", "story", "--against", "garden")["log_odds"].sum()
    assert odds == pytest.approx(np.log(at_7["story"] / at_7["garden"]))
    joint = ask("--joint", "7,5").groupby("page_7")["probability"].sum()
    np.testing.assert_allclose(joint, at_7[joint.index])
    assert ask("--show", "informative")["page"][0] == posterior.most_informative()
    assert ask("--show", "likelihood")["log_likelihood"][0] == pytest.approx(
        posterior.log_likelihood
    )
    assert ask("--sample", 3, "--seed", 1)["3"].tolist() == posterior.sample(3, 1)[3].tolist()
    assert ask("--compare", "-e", "7=story")["page"].tolist()[:2] == [7, 6]
    assert (
        ask("--show", "path", "--pages", "3..4")["label"].tolist() == posterior.path[2:4].tolist()
    )
    trace = run("query", *ISSUE, "--trace", 3, "--step", "max").stdout
    assert trace == f"{posterior.trace(3, 'max')}\n"


def test_awkward_category_names_stay_distinct():
    names = ["page", "a,b", "a", "b", "c:1"]
    flat = dict.fromkeys(names, 1 / len(names))
    emissions = {name: {"wet": 1.0} for name in names}
    pp.PageClassifier.from_tables(flat, dict.fromkeys(names, flat), emissions).save("odd.pgmp")
    Path("two.txt").write_text("wet\fwet")
    found = table("query", "two.txt", "-m", "odd.pgmp", "-e", "1=a,b", "-e", "2=c:1")
    assert found[["page_", "a,b", "c:1"]].to_numpy().tolist() == [[1, 1, 0], [2, 0, 1]]


@pytest.mark.parametrize(
    "command",
    [
        "query",
        "query --show unrolled --pages 2..4",
        "query --show trellis",
        "query --show messages",
        "query --show junction-tree --pages 5..8",
        "query --pages 5..8",
        "query --explain 7",
        "query --compare --evidence-weight 0",
        "grammar",
        "grammar --collapse",
        "grammar --merging",
        "network",
        "network --table X_2",
    ],
)
def test_pictures(command):
    run(*command.split(), *ISSUE, "-o", "picture.svg")
    assert "garden" in "".join(etree.parse("picture.svg").getroot().itertext())


def test_pictures_of_the_structure():
    run("network", "-m", "m.pgmp", "--structure", "-o", "template.svg")
    assert "each word" in Path("template.svg").read_text("utf-8")
    run("network", "-m", "m.pgmp", "--separated", "C_1,C_3", "--given", "X_2", "-o", "trails.svg")
    assert "Blocked at X_2" in Path("trails.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["query", "pages.csv", "-m", "m.pgmp"], "choose one of 8 documents"),
        (["query", *ISSUE, "-e", "7=tale"], "unknown label 'tale'"),
        (["query", *ISSUE, "-e", "70=story"], "no page 70"),
        (["query", *ISSUE, "-e", "1=story"], "no edge from START to 'story'"),
        (["query", *ISSUE, "-e", "7=story:most"], "not a number"),
        (["query", *ISSUE, "--explain", 3, "--trace", 3], "one question at a time"),
        (["query", *ISSUE, "--show", "trellis"], "is a picture"),
        (["query", *ISSUE, "--trace", 3, "-o", "step.svg"], "cannot be drawn"),
        (["query", *ISSUE, "--pages", "70..80"], "no page is in"),
        (["network", *ISSUE, "--table", "Y_1"], "no node 'Y_1'"),
        (["network", *ISSUE, "--separated", "C_1"], "two nodes"),
        (["grammar", "-m", "m.pgmp", "--em-curve"], "is a picture"),
    ],
)
def test_mistakes(arguments, cause):
    assert cause in error(*arguments)


def test_edges_words_and_dot(model):
    edges = table("grammar", "-m", "m.pgmp")
    np.testing.assert_allclose(edges["probability"], model.grammar_.edges()["probability"])
    words = table("grammar", "-m", "m.pgmp", "--words", 3)
    assert words["word"].tolist() == model.telling_words(3)["word"].tolist()
    assert "digraph" in run("grammar", "-m", "m.pgmp", "--dot").stdout


def test_edges_that_only_the_prior_allows_are_listed_on_request():
    run("train", "pages.csv", "-o", "default.pgmp")
    seen, every = (table("grammar", "-m", "default.pgmp", *more) for more in ([], ["--all"]))
    assert len(seen) == (every["count"] > 0.5).sum() < len(every)


def test_the_first_step_that_the_grammar_rejects():
    verdicts = table("grammar", "pages.csv", "-m", "m.pgmp").set_index("document")
    assert verdicts.index[~verdicts["accepted"]].tolist() == ["1891-07"]
    assert verdicts.loc["1891-07", "page"] == 7
    assert "from 'story' to 'garden'" in verdicts.loc["1891-07", "reason"]
    renamed = table("grammar", "pages.csv", "-m", "m.pgmp", "--label-map", "contents=cover")
    assert set(renamed["reason"]) == {"the grammar has no state for 'cover'"}


def test_structure_needs_no_document():
    def ask(*arguments):
        return table("network", "-m", "m.pgmp", *arguments)

    assert ask("--blanket", "X_2")["node"].tolist() == ["X_1", "C_2", "X_3"]
    assert not ask("--separated", "C_1,C_3")["d_separated"][0]
    assert ask("--separated", "C_1,C_3", "--given", "X_2")["d_separated"][0]
    np.testing.assert_allclose(ask("--table", "X_2").iloc[:, 1:].sum(axis=1), 1)


def test_an_export_gives_the_same_posterior_in_pgmpy(posterior):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import XDSLReader

    run("network", *ISSUE, "-e", "5=garden", "-o", "issue.xdsl")
    evidence = json.loads(Path("issue.xdsl.evidence.json").read_text())["evidence"]
    found = VariableElimination(XDSLReader("issue.xdsl").get_model()).query(["C_7"], evidence)
    expected = posterior.given({5: "garden"}).marginals.loc[7]
    np.testing.assert_allclose(found.values, expected, atol=1e-9)
