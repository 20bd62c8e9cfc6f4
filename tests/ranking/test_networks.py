"""The fast score against the general forward algorithm and pgmpy, and what explains it."""

import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.inference import VariableElimination
from scipy.special import logsumexp, softmax

import pgm_pages as pp
from pgm_pages.features.tokens import tokenize
from pgm_pages.network.categories import log_probability
from tests.ranking import shelf

WORDS = f"{shelf.COMMON} {shelf.TOPICS['QB']} Planet orbiting theorem zebra 1802".split()
TEXT = "The Planets' or-\nbits, zebra: history of planets and a new survey of algebra"


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join), max_size=4))
def test_a_batch_scores_as_the_forward_algorithm(ranker, texts):
    model, fast = ranker.model_, ranker.log_likelihood(texts).to_numpy()
    for row, text in enumerate(texts):
        terms, _ = model.lexicon.encode(tokenize([text])).sequence()
        for category in range(len(model.categories)):
            states = len(ranker.states_)
            steps = np.tile(model.networks.transitions[category], (states, 1))
            ahead, total = model.networks.start[category], 1.0
            for emitted in model.networks.emissions(terms, category):
                forward = ahead * emitted
                ahead, total = forward @ steps, forward.sum()
            assert fast[row, category] == pytest.approx(np.log(total), abs=1e-9)


def test_the_score_is_stock_pgmpys_probability_of_the_evidence(ranker):
    for category in ranker.classes_:
        network, observed = ranker.unroll("new planets", category)
        assert network.check_model()
        joint = VariableElimination(network).query(list(observed), show_progress=False)
        expected = ranker.log_likelihood("new planets").loc[0, category]
        assert np.log(joint.get_value(**observed)) == pytest.approx(expected, abs=1e-9)


def test_a_long_text_does_not_underflow(ranker):
    text = TEXT * 60
    expected = ranker.log_likelihood(text).loc[0, "QB"]
    assert expected < -745
    assert log_probability(*ranker.unroll(text, "QB")) == pytest.approx(expected, abs=1e-7)


def test_emissions_are_distributions(ranker):
    networks = ranker.model_.networks
    totals = networks.emissions(np.arange(len(networks.base)), 0).sum(axis=0)
    assert np.allclose(totals, 1) == ranker.shared_vocabulary


def test_probabilities_are_the_likelihoods_at_one_temperature(ranker):
    likelihood = ranker.log_likelihood(TEXT).to_numpy()[0]
    scores = ranker.decision_function(TEXT).to_numpy()[0]
    slope, constant = np.polyfit(likelihood, scores, 1)
    assert slope > 0
    assert scores == pytest.approx(slope * likelihood + constant)
    assert ranker.predict_proba(TEXT).to_numpy()[0] == pytest.approx(softmax(scores))


@pytest.mark.parametrize("text", [TEXT, "planets", "zebra", ""])
def test_contributions_sum_to_the_score(ranker, text):
    for category in ranker.classes_:
        words, spans = ranker.explain(text, category), ranker.explain_spans(text, category)
        score = ranker.decision_function(text).loc[0, category]
        assert words["contribution"].sum() == pytest.approx(score, abs=1e-9)
        assert spans["contribution"].sum() == pytest.approx(score, abs=1e-9)
        likelihood = ranker.log_likelihood(text).loc[0, category]
        assert words["log_probability"].sum() == pytest.approx(likelihood)


def test_explanations_show_words_as_they_were_written(ranker):
    best = ranker.explain(TEXT, "QB").iloc[0]
    assert (best["word"], best["count"]) == ("planets", 2)
    spans = ranker.explain_spans(TEXT, "QB")
    marked = [TEXT[start:end] for start, end in zip(spans["start"], spans["end"], strict=True)]
    assert marked == ["Planets", "or-\nbits", "history", "planets", "new", "survey", "algebra"]


def test_source_posteriors_are_pgmpys(ranker):
    network, observed = ranker.unroll("planets", "QB")
    engine = VariableElimination(network)
    posteriors = [
        engine.query([name.replace("W", "S")], observed, show_progress=False).values
        for name in observed
    ]
    shown = ranker.explain("planets", "QB").loc[0, ranker.states_].tolist()
    assert shown == pytest.approx(np.mean(posteriors, axis=0))


def test_a_known_pair_is_explained_as_one(default):
    heading = shelf.records().query("source == 'headings'")["text"].iloc[0]
    bigrams = default.explain(heading, "QA").query("kind == 'bigram'")
    assert bigrams["word"].tolist() == [heading.replace(";", "")]


def test_the_graph_has_the_models_probabilities(ranker):
    graph = ranker.graph("QB")
    assert nx.is_frozen(graph)
    assert set(graph) == {pp.START, pp.END, *ranker.states_}
    for state in ranker.states_:
        assert graph[pp.START][state]["probability"] == ranker.start_.loc["QB", state]
        assert graph["headings"][state]["probability"] == ranker.transitions_.loc["QB", state]
        assert graph.has_edge(state, pp.END)
    assert next(iter(graph.nodes["headings"]["words"])) in shelf.TOPICS["QB"]


def test_documents_are_ranked_by_odds_not_by_brevity(ranker):
    long = "a new survey introduces readers to the history of planets, comets and their orbits"
    ranked = ranker.rank_documents(["zebra", "history", "roses", long], "QB")
    assert ranked["item"].tolist() == [3, 1, 2, 0]
    scores = ranker.decision_function(long).loc[0]
    assert ranked.loc[0, "log_odds"] == pytest.approx(scores["QB"] - logsumexp(scores.drop("QB")))
    assert ranked.loc[0, "probability"] == pytest.approx(ranker.predict_proba(long).loc[0, "QB"])


def test_the_bundled_models_six_states_are_drawn_in_one_row():
    ranker = pp.load("lcc")
    drawn = (pp.views.category_network(ranker, category).svg() for category in ("QB", "RT"))
    six, five = (float(re.search(r' height="([\d.]+)', svg)[1]) for svg in drawn)
    assert six <= five
