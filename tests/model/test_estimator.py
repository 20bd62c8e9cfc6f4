"""The page table, evidence, settings and scikit-learn's protocol."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupKFold

import pgm_pages as pp
from tests.models import labelled, umbrella


def test_rows_may_come_in_any_order_under_any_index(any_model, demo_train):
    ordered = demo_train.reset_index(drop=True)
    order = np.random.default_rng(0).permutation(len(ordered))
    shuffled = ordered.iloc[order].assign(page=lambda t: t["page"] * 10).set_axis(order % 3)
    assert any_model.predict(shuffled).index.equals(shuffled.index)
    assert any_model.predict(shuffled).tolist() == any_model.predict(ordered).iloc[order].tolist()
    np.testing.assert_allclose(
        any_model.predict_proba(shuffled), any_model.predict_proba(ordered).iloc[order], atol=1e-6
    )


def test_columns_are_found_in_any_case_or_in_the_index(default_model, demo_train):
    pages = demo_train.iloc[::-1]
    expected = default_model.predict_proba(pages).to_numpy()
    for table in (pages.rename(columns=str.title), pages.set_index(["document", "page"])):
        np.testing.assert_allclose(default_model.predict_proba(table), expected)
        assert default_model.score(table) == default_model.score(pages)
        assert pp.evaluate(default_model, table).accuracy == default_model.score(pages)


def test_batches_and_threads_change_nothing():
    pages = umbrella().sample(300, words_per_page=1, random_state=0)
    pages["known"] = pages["label"].where(pages.index % 7 == 0)
    whole = umbrella().classify(pages, evidence="known")
    for name in ("sample 1", "sample 151", "sample 300"):
        post = umbrella().posterior(pages[pages["document"] == name], evidence="known")
        np.testing.assert_allclose(
            whole.loc[whole["document"] == name, "probability"], post.confidence
        )


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        (pd.DataFrame({"text": []}), "empty"),
        (pd.DataFrame({"words": ["a"]}), "`text` or a `counts`"),
        (pd.DataFrame({"document": "x", "page": [1, 1], "text": ""}), "'x', page 1 is a duplicate"),
        (pd.DataFrame({"page": [1, 1.5], "text": ""}), "row 2.*whole number"),
        (pd.DataFrame({"page": ["i"], "text": ""}), "whole number"),
        (pd.DataFrame({"document": ["x", None], "text": ""}), "row 2 has no `document`"),
        (pd.DataFrame({"text": ["a", ["b"]]}), "page 2.*must be a string"),
        ("book.csv", "read_pages"),
    ],
)
def test_bad_tables_are_explained(pages, message):
    with pytest.raises(pp.InputError, match=message):
        umbrella().predict(pages)


def test_the_forms_of_evidence_agree():
    pages = pd.DataFrame({"page": [4, 9], "text": "dry", "known": [None, "a"]}, index=["x", "y"])
    expected = umbrella().predict_proba(pages, evidence="known")
    for evidence in ({9: "a"}, {9: {"a"}}, {9: {"a": 0.2}, 4: {"a", "b"}}, pd.Series({"y": "a"})):
        pd.testing.assert_frame_equal(umbrella().predict_proba(pages, evidence=evidence), expected)
    soft = umbrella().predict_proba([""], evidence={1: {"a": 3, "b": 1}})
    assert soft["a"][0] == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({2: "c"}, "page 2: unknown label 'c'"),
        ({3: "a"}, "no page 3"),
        ({1: set()}, "rules out every category"),
        ({1: {"a": -1}}, "likelihood"),
        ("nothing", "no column `nothing`"),
        (pd.Series(["a"], index=[5]), "index"),
        (["a"], "1 values for 2 pages"),
    ],
)
def test_bad_evidence_is_explained(evidence, message):
    with pytest.raises(pp.InputError, match=message):
        umbrella().predict(["wet", "dry"], evidence=evidence)


@pytest.mark.parametrize(
    "settings",
    [
        {"grammar": "best"},
        {"grammar": 3},
        {"max_words": -1},
        {"evidence_weight": -1},
        {"em": "yes"},
    ],
)
def test_bad_settings_are_explained(settings):
    with pytest.raises(pp.SettingError, match=next(iter(settings))):
        pp.PageClassifier.classic(**settings).fit(labelled("ab"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": {"a": 0.9}}, "START sum to 0.9"),
        ({"end": {"a": 0.5}}, "'a' sum to 1.5"),
        ({"transitions": {"a": {"z": 1}}}, "'z'"),
        ({"emissions": {"a": {" ": 1}}}, "cannot be blank"),
    ],
)
def test_bad_textbook_tables_are_explained(change, message):
    tables = {"start": {"a": 1}, "transitions": {"a": {"a": 1}}, "emissions": {"a": {"x": 1}}}
    with pytest.raises(pp.PgmPagesError, match=message):
        pp.PageClassifier.from_tables(**tables | change)


def test_textbook_words_are_taken_as_written():
    model = pp.PageClassifier.from_tables(
        start={1: 0.5, 2: 0.5},
        transitions={1: {1: 0.5, 2: 0.5}, 2: {1: 0.5, 2: 0.5}},
        emissions={1: {"the": 0.5, "runs": 0.5}, 2: {"6": 0.5, "running": 0.5}},
    )
    assert model.predict(["the", "running", "runs", "6"]).tolist() == [1, 2, 1, 2]
    with pytest.raises(pp.ImpossibleEvidenceError, match="probability 0"):
        model.predict(["the 6"])


def test_an_unfitted_model_says_so():
    with pytest.raises(pp.NotFittedError):
        pp.PageClassifier().predict(["a"])


def test_clone_and_grid_search(demo_train):
    model = pp.PageClassifier.classic(grammar="ergodic", min_count=1)
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    search = GridSearchCV(model, {"max_words": [0, 200]}, cv=GroupKFold(2), error_score="raise")
    assert search.fit(demo_train, groups=demo_train["document"]).best_params_ == {"max_words": 200}


def test_scores_skip_unlabelled_pages_and_y_wins():
    pages = pd.DataFrame({"text": ["wet wet", "dry dry", "dry dry"], "label": ["a", None, "z"]})
    assert umbrella().score(pages) == 0.5
    assert umbrella().score(pages, ["a", "b", "b"]) == 1
    assert pp.PageClassifier.classic().fit(pages, ["x", "y", "y"]).classes_.tolist() == ["x", "y"]
    with pytest.raises(pp.InputError, match="no page has a `label`"):
        umbrella().score(["wet"])


def test_evaluation_agrees_with_scikit_learn():
    pages = umbrella().sample(20, words_per_page=1, random_state=0)
    result, labels = pp.evaluate(umbrella(), pages), umbrella().predict(pages)
    alone = pages["text"].map({"wet": "a", "dry": "b"}) == pages["label"]
    assert (
        result.accuracy
        == umbrella().score(pages)
        == pytest.approx(result.documents["accuracy"].mean())
    )
    assert result.macro_f1 == pytest.approx(f1_score(pages["label"], labels, average="macro"))
    assert (
        result.confusion.to_numpy().tolist()
        == pd.crosstab(pages["label"], labels).to_numpy().tolist()
    )
    a = pages["label"] == "a"
    reduction = 1 - (labels != "a")[a].sum() / (~alone)[a].sum()
    assert result.categories.loc["a", "error_reduction"] == pytest.approx(reduction)
    # These pages really came from the model, so its probabilities are honest.
    assert result.calibration_error < 0.06


def test_cross_validation_never_sees_the_document_that_it_scores():
    pages = labelled("aa", "bb", text=str)
    model = pp.PageClassifier.classic(language=None, min_count=1)
    assert pp.cross_validate(model, pages, folds=2).accuracy == 0
    with pytest.raises(pp.InputError, match="folds"):
        pp.cross_validate(model, pages, folds=3)
