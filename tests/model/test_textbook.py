"""Small cases whose answers can be worked by hand."""

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from tests.models import ENGINES, labelled, stock_marginals, umbrella

WEEK = ["wet", "wet", "dry", "wet", "wet"]
pytestmark = pytest.mark.parametrize("engine", ENGINES)


def test_the_umbrella_world(engine):
    expected = [0.8673, 0.8204, 0.3075, 0.8204, 0.8673]
    assert umbrella().predict_proba(WEEK, engine=engine)["a"].round(4).tolist() == expected
    for words in (False, True):
        stock = stock_marginals(*umbrella().unroll(WEEK, words=words), 5)
        assert stock[:, 0].round(4).tolist() == expected


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_known_label_moves_its_neighbours(engine, missing):
    pages = pd.DataFrame({"text": WEEK, "label": [missing, missing, "a", missing, missing]})
    beliefs = umbrella().predict_proba(pages, evidence="label", engine=engine)
    assert beliefs.columns.tolist() == ["a", "b"]
    assert beliefs["a"].round(4).tolist() == [0.8994, 0.9464, 1, 0.9464, 0.8994]
    assert umbrella().predict_proba(pages, engine=engine)["a"].iloc[2] < 0.5


@pytest.mark.parametrize("middle", ["", None])
def test_a_blank_page_is_a_page(engine, middle):
    pages = ["wet wet wet", middle, "dry"]
    beliefs = umbrella().predict_proba(pages, engine=engine)
    assert beliefs["a"].round(4).tolist() == [0.9861, 0.5457, 0.1463]
    assert "".join(umbrella().predict(pages, engine=engine)) in ("aab", "abb")


def test_forward_variables_are_unscaled(engine):
    post = umbrella().posterior(["wet", "wet"], engine=engine)
    np.testing.assert_allclose(np.exp(post.log_forward), [[0.45, 0.10], [0.3105, 0.041]])
    assert post.log_likelihood == pytest.approx(np.log(0.3105 + 0.041))


def test_the_best_path_is_not_the_best_of_each_page(engine):
    model = pp.PageClassifier.from_tables(
        start={"a": 0.4, "b": 0.6},
        transitions={"a": {"b": 1}, "b": {"a": 0.5, "b": 0.5}},
        emissions={"a": {"x": 1}, "b": {"x": 1}},
    )
    assert model.predict(["", ""], engine=engine).tolist() == ["a", "b"]
    assert model.predict_proba(["", ""], engine=engine).idxmax(axis=1).tolist() == ["b", "b"]


def test_a_grammar_from_blank_pages(engine):
    model = pp.PageClassifier.classic().fit(labelled("aab", "ab"))
    assert model.emissions_.shape == (2, 0)
    assert model.start_.tolist() == [1, 0]
    np.testing.assert_allclose(model.transitions_, [[1 / 3, 2 / 3], [0, 0]])
    assert model.end_.tolist() == [0, 1]
    impossible = labelled([None, "b", "a"])
    for method in (model.predict, model.predict_proba, model.posterior):
        with pytest.raises(pp.ImpossibleEvidenceError, match=r"'d1', page 3.*from 'b' to 'a'"):
            method(impossible, evidence="label", engine=engine)
    with pytest.raises(
        pp.ImpossibleEvidenceError, match=r"page 1.*from 'a' to END.*complete=False"
    ):
        model.predict([""], engine=engine)
    assert model.predict_proba([""], engine=engine, complete=False).iloc[0].tolist() == [0.5, 0.5]
