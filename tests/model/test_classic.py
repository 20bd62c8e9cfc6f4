import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import pgm_pages as pp
from pgm_pages import END, START
from tests.models import labelled


def plain(**settings):
    return pp.PageClassifier.classic(language=None, min_count=1, max_words=None, **settings)


@pytest.fixture(scope="module")
def drawn():
    return pp.PageClassifier.from_tables(
        start={"a": 0.9, "b": 0.1},
        transitions={"a": {"a": 0.7, "b": 0.3}, "b": {"b": 0.6, "c": 0.3}, "c": {"c": 0.7}},
        end={"b": 0.1, "c": 0.3},
        emissions={
            "a": {"red": 0.6, "green": 0.3, "blue": 0.1},
            "b": {"red": 0.1, "green": 0.6, "blue": 0.3},
            "c": {"red": 0.3, "green": 0.1, "blue": 0.6},
        },
    ).sample(40, words_per_page=12, random_state=0)


def hide(pages, share):
    return pages.assign(
        label=pages["label"].mask(np.random.default_rng(1).random(len(pages)) < share)
    )


def test_without_a_grammar_it_is_naive_bayes(drawn):
    counts = CountVectorizer().fit_transform(drawn["text"])
    peer, model = MultinomialNB().fit(counts, drawn["label"]), plain(grammar="none").fit(drawn)
    np.testing.assert_allclose(model.emissions_, np.exp(peer.feature_log_prob_))
    for complete in (True, False):
        np.testing.assert_allclose(
            model.predict_proba(drawn, complete=complete), peer.predict_proba(counts)
        )
    assert model.history_ == []


def test_the_weight_tempers_the_log_evidence(drawn):
    model = plain(grammar="none", evidence_weight=0.25).fit(drawn)
    log_evidence = np.log(model.emissions_[["red", "red", "blue"]]).sum(axis=1)
    expected = softmax(np.log(model.start_) + 0.25 * log_evidence)
    np.testing.assert_allclose(model.predict_proba(["red red blue"]).iloc[0], expected)


def test_untied_states_have_their_own_words():
    pages = labelled("aba").assign(text=["x x", "y", "z"])
    np.testing.assert_allclose(plain().fit(pages).emissions_.loc["a"], [3 / 6, 1 / 6, 2 / 6])
    untied = plain(tied=False).fit(pages).emissions_
    np.testing.assert_allclose(untied.loc[["a#1", "a#2"]], [[0.6, 0.2, 0.2], [0.25, 0.25, 0.5]])


EXPERT = nx.DiGraph(
    [(START, "a"), (START, "b"), "aa", "ab", "bb", "bc", "cc", ("b", END), ("c", END)]
)


@pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")
@pytest.mark.parametrize("share", [0, 0.5, 0.95, 1])
@pytest.mark.parametrize(
    "settings",
    [{}, {"grammar": "none"}, {"grammar": EXPERT}, {"tied": False}, {"evidence_weight": 0.3}],
)
def test_ems_objective_never_falls(drawn, share, settings):
    history = plain(em=True, n_categories=3, **settings).fit(hide(drawn, share)).history_
    assert len(history) > 1
    assert (np.diff(history) > -1e-8).all()


def test_the_objective_is_the_likelihood_with_the_papers_prior(drawn):
    pages = hide(drawn, 0.5)
    model = plain(prune=None).fit(pages)
    documents = [model.posterior(d, evidence="label") for _, d in pages.groupby("document")]
    prior = len(documents) * np.log(model.emissions_.to_numpy()).sum()
    assert model.history_[-1] == pytest.approx(sum(d.log_likelihood for d in documents) + prior)


def test_em_adds_the_number_of_documents_to_each_count():
    model = plain(em=True).fit(labelled("ab", "ab", "ab", text={"a": "x", "b": "y"}.get))
    np.testing.assert_allclose(model.emissions_.loc["a"], [6 / 9, 3 / 9])


def test_em_recovers_the_grammar_and_prunes_the_rest(drawn):
    pages = hide(drawn, 0.5)
    model = plain().fit(pages)
    assert model.transitions_.loc["a", "a"] == pytest.approx(0.7, abs=0.1)
    assert model.transitions_.loc["c", "a"] == 0
    assert model.score(drawn) > 0.9
    assert plain(prune=0.9).fit(pages).transitions_.loc["a", "b"] > 0


def test_without_labels_it_clusters_and_says_so(drawn):
    pages = drawn.drop(columns="label")
    with pytest.warns(pp.PgmPagesWarning, match="clustered into 3"):
        clusters = plain(n_categories=3).fit(pages).predict(pages)
    assert pd.crosstab(clusters, drawn["label"]).max(axis=1).sum() > 0.85 * len(pages)
    with pytest.raises(pp.InputError, match="n_categories"):
        plain().fit(pages)


def test_context_helps_on_the_magazine_and_the_engines_agree(magazine):
    train, test = magazine
    model = pp.PageClassifier.classic().fit(train)
    result = pp.evaluate(model, test)
    assert result.isolated_accuracy > 0.679
    assert result.accuracy > 0.739
    for _, issue in test.groupby("document"):
        native, pgmpy = model.posterior(issue), model.posterior(issue, engine="pgmpy")
        np.testing.assert_allclose(native.marginals, pgmpy.marginals, atol=1e-9)
        assert native.path_log_probability == pytest.approx(pgmpy.path_log_probability, abs=1e-9)
