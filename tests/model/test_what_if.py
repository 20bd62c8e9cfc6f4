"""The posterior with a state pinned, and without a word."""

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages import views
from tests.models import enumerate_paths, labelled, path_weights, stock_marginals, umbrella


def test_a_pinned_state_keeps_the_paths_through_it(any_model, demo_issue):
    model, pages = any_model.edit(evidence_weight=0.1), demo_issue.iloc[:3]
    grammar = model.grammar_
    free = model.posterior(pages, complete=False)
    shared = np.flatnonzero(np.bincount(grammar.category)[grammar.category] > 1)
    index = shared[free.state_marginals.iloc[1, shared].argmax()] if shared.size else 0
    state = grammar.states[index]
    paths, scores = enumerate_paths(free.trellis)
    weights = path_weights(np.where(paths[:, 1] == index, scores, -np.inf))
    expected = np.tensordot(weights, np.eye(len(grammar.states))[paths], 1)

    post = free.given({2: state})
    np.testing.assert_allclose(post.state_marginals, expected, atol=1e-10)
    assert post.state_path[2] == state == post.state_isolated.loc[2].idxmax()
    assert post.best(1)["labels"][0] == tuple(model.predict(pages, {2: state}, complete=False))
    assert "evidence" in post.explain(2)["kind"].tolist()
    np.testing.assert_allclose(stock_marginals(*post.unroll(), 3), post.marginals, atol=1e-9)
    assert "L_2" in views.unrolled(post).svg()


def test_a_state_overrides_its_category():
    model = pp.PageClassifier.classic().fit(labelled("abca"))
    post = model.posterior([""], {1: {"a#1": 3, "a": 1}}, complete=False)
    assert post.state_marginals.loc[1, ["a#1", "a#2", "b"]].tolist() == pytest.approx(
        [0.75, 0.25, 0]
    )


@pytest.mark.parametrize("page", [None, 3])
def test_without_a_word_is_as_if_it_had_not_been_printed(any_model, demo_issue, page):
    def ending(text):
        return demo_issue.assign(text=demo_issue["text"].mask(demo_issue["page"] == 3, text))

    post = any_model.posterior(
        ending("Quokka roses, QUOKKA and quok-\nka"), {2: "editorial"}, complete=False
    )
    plain = any_model.posterior(ending(" roses,  and "), {2: "editorial"}, complete=False)
    np.testing.assert_allclose(post.without(word="quokka", page=page).marginals, plain.marginals)


def test_a_word_goes_in_all_its_forms_from_text_and_from_counts():
    pages = labelled("ab", text={"a": "ships ship", "b": "ponies"}.get)
    model = pp.PageClassifier.classic(min_count=1, grammar="none").fit(pages)
    counts = pd.DataFrame({"counts": [{"ship": 2, "Ships": 1, "pony": 1}]})
    for document in (["Ships, ship, ships and a pony"], counts):
        post = model.posterior(document)
        assert post.path[1] == "a"
        np.testing.assert_allclose(
            post.without(word="ship").marginals, model.predict_proba(["pony"])
        )


def test_without_a_symbol_on_one_page():
    post = umbrella().posterior(["wet dry", "dry"])
    expected = umbrella().predict_proba(["wet", "dry"])
    np.testing.assert_allclose(post.without(word="dry", page=1).marginals, expected)
    with pytest.raises(pp.InputError, match="page 2 does not have the word 'wet'"):
        post.without(word="wet", page=2)
    with pytest.raises(pp.SettingError, match="either"):
        post.without()
