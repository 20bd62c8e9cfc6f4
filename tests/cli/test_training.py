"""`train` and `evaluate`."""

from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import pgm_pages as pp
from tests.cli.running import error, run, table

TRAIN = ("train", "pages.csv", "-o", "new.pgmp")
EVALUATE = ("evaluate", "pages.csv", "-m", "m.pgmp")


def test_the_command_trains_the_librarys_model(model):
    summary = table(*TRAIN, "--classic", "--min-count", 2, "--where", "split=train")
    trained = pp.load("new.pgmp")
    assert_frame_equal(trained.emissions_, model.emissions_)
    assert_frame_equal(trained.transitions_, model.transitions_)
    assert set(model.choices_) <= set(summary["name"])


def test_settings_reach_the_model():
    settings = "--max-words 50 --min-gain 0.01 --untied --em --prune 0.01 --evidence-weight 0.5"
    run(*TRAIN, "--classic", "--language", "None", "--seed", 7, *settings.split())
    expected = pp.PageClassifier.classic(
        language=None,
        max_words=50,
        min_gain=0.01,
        tied=False,
        em=True,
        prune=0.01,
        evidence_weight=0.5,
        random_state=7,
    )
    assert pp.load("new.pgmp").get_params() == expected.get_params()


def test_the_default_model_takes_measures(pages):
    pages.assign(size=pages["text"].str.len(), ink=pages["page"]).to_csv("pages.csv", index=False)
    run(*TRAIN, "--measures", "size, ink")
    assert (
        pp.load("new.pgmp").get_params() == pp.PageClassifier(measures=["size", "ink"]).get_params()
    )


def test_labels_a_label_map_and_an_experts_grammar(pages):
    pages[["document", "page", "label"]].to_csv("labels.csv", index=False)
    pages.drop(columns="label").to_csv("pages.csv", index=False)
    Path("edges.txt").write_text("START -> front -> body -> body, END\n")
    renaming = "--label-map", "contents=front", "--label-map", "*=body"
    run(*TRAIN, "--classic", "--labels", "labels.csv", *renaming, "--grammar", "edges.txt")
    edges = {("front", "body"), ("body", "body"), (pp.START, "front"), ("body", pp.END)}
    assert set(pp.load("new.pgmp").grammar_.graph.edges) == edges


def test_clustering_says_so(pages):
    pages.drop(columns="label").to_csv("pages.csv", index=False)
    assert "no page has a `label`" in error(*TRAIN)
    assert "warning: no page has a label" in run(*TRAIN, "--n-categories", 3).stderr


def test_nothing_is_trained_on_part_of_the_input():
    Path("broken.pdf").write_text("%PDF-1.4 and no more")
    assert "broken.pdf" in error(*TRAIN, "broken.pdf")
    assert not Path("new.pgmp").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*TRAIN, "--grammar", "merge"], "not a file, nor one of"),
        ([*TRAIN, "--prune", 2], "prune must be"),
        ([*EVALUATE, "--classic"], "with --folds"),
        ([*EVALUATE, "--folds", 9], "one per labelled document"),
        ([*EVALUATE, "--show", "errors", "-o", "errors.svg"], "can be drawn"),
    ],
)
def test_mistakes(arguments, cause):
    assert cause in error(*arguments)


def test_summary_and_errors(model, pages):
    scores = pp.evaluate(model, pages)
    assert table(*EVALUATE).iloc[0].to_dict() == pytest.approx(scores.summary())
    assert len(table(*EVALUATE, "--show", "errors")) == (~scores.correct).sum() > 0
    assert "error_reduction" in run(*EVALUATE, "-f", "table").stdout


@pytest.mark.parametrize("name", ["categories", "documents", "confusion", "reliability"])
def test_each_table(name, model, pages):
    found, expected = table(*EVALUATE, "--show", name), getattr(pp.evaluate(model, pages), name)
    found = found.set_index(expected.index.name)
    assert_frame_equal(
        found, expected, check_names=False, check_index_type=False, check_dtype=False
    )


def test_cross_validation_takes_the_models_settings(model, pages):
    expected = pp.cross_validate(model, pages, 4).summary()
    assert table(*EVALUATE, "--folds", 4).iloc[0].to_dict() == pytest.approx(expected)


def test_labels_that_the_model_lacks_are_pointed_out():
    assert "count as errors: 'tale'" in run(*EVALUATE, "--label-map", "story=tale").stderr
