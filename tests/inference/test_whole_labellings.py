"""`best` and `section`, against every path of small documents."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pgm_pages as pp
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.inference.extents import extent
from pgm_pages.inference.labellings import best_labellings
from tests.models import enumerate_paths, path_weights, random_trellis, umbrella

seeds, scales = st.integers(0, 10**6), st.sampled_from([1e-3, 2.0, 2000.0])


def enumerate_labellings(trellis):
    """Each possible labelling's best score and its probability, the best first."""
    paths, scores = enumerate_paths(trellis)
    possible = scores > -np.inf
    labels = list(map(tuple, trellis.chain.category[paths[possible]].tolist()))
    table = pd.DataFrame({"labels": labels, "score": scores[possible]})
    table["weight"] = path_weights(table["score"]) if labels else []
    sums = table.groupby("labels").agg(score=("score", "max"), probability=("weight", "sum"))
    return sums.sort_values("score", ascending=False)


def check_best(expected, labellings, probabilities, k):
    rows = [expected.index.tolist().index(tuple(labels)) for labels in labellings]
    assert len(set(rows)) == len(rows) == min(k, len(expected))
    np.testing.assert_allclose(expected["score"].iloc[rows], expected["score"][:k], atol=1e-9)
    np.testing.assert_allclose(probabilities, expected["probability"].iloc[rows], atol=1e-10)


def check_extent(expected, category, found):
    inside = np.array(expected.index.tolist()) == category
    pages, weights = inside.shape[1], expected["probability"] * inside.any(axis=1)
    lengths = np.maximum(inside.sum(axis=1) - 1, 0)
    answers = inside.argmax(axis=1), pages - 1 - inside[:, ::-1].argmax(axis=1), lengths
    for part, values in zip(found, answers, strict=True):
        np.testing.assert_allclose(part, np.bincount(values, weights, pages), atol=1e-10)


@settings(max_examples=150)
@given(seeds, scales, st.sampled_from([1, 4, 40]))
def test_any_trellis_agrees_with_enumeration(seed, scale, k):
    trellis = random_trellis(seed, scale=scale)
    expected = enumerate_labellings(trellis)
    assume(len(expected))
    check_best(expected, *best_labellings(trellis, k), k)
    category = seed % len(trellis.chain.first_states)
    check_extent(expected, category, extent(trellis, category))


def test_each_model_agrees_with_enumeration(any_model, demo_issue):
    model, names = any_model.edit(evidence_weight=0.2), any_model.classes_
    post = model.posterior(demo_issue.iloc[2:6], {4: set(names[1:])}, complete=False)
    expected, best = enumerate_labellings(post.trellis), post.best(12)
    check_best(expected, map(names.get_indexer, map(list, best["labels"])), best["probability"], 12)
    assert best["labels"][0] == tuple(post.path)
    assert best["rank"].tolist() == list(range(1, len(best) + 1))
    for position, name in enumerate(names):
        span = post.section(name)
        check_extent(expected, position, span[1:])
        assert [part.sum() for part in span[1:]] == pytest.approx([span.present] * 3)
        assert span.first.index.tolist() == [3, 4, 5, 6]
        assert span.length.index.tolist() == [1, 2, 3, 4]


def test_the_best_path_need_not_be_the_best_labelling():
    chain = Chain(np.array([0.4, 0.3, 0.3]), np.eye(3), np.ones(3), np.array([0, 1, 1]))
    found = best_labellings(Trellis(chain, Evidence(np.zeros((1, 2))), np.array([0, 1])), 5)
    assert found.categories.tolist() == [[0], [1]]
    assert found.probabilities == pytest.approx([0.4, 0.6])


def test_countless_paths_may_share_one_labelling():
    transitions = np.array([[0.5, 0.49, 0.01]] * 3)
    chain = Chain(transitions[0], transitions, np.ones(3), np.array([0, 0, 1]))
    trellis = Trellis(chain, Evidence(np.zeros((1000, 2))), np.array([0, 1000]))
    found = best_labellings(trellis, 3)
    assert found.categories.sum(axis=1).tolist() == [0, 1, 1]
    assert found.probabilities == pytest.approx([0.99**1000, *[0.01 * 0.99**999] * 2])
    lengths = extent(trellis, 1).length
    assert lengths[:2] == pytest.approx([10 * 0.99**999, 49.95 * 0.99**998])


def test_a_span_prints_its_likeliest_answers():
    post = umbrella().posterior(["wet", "dry"], {1: "a", 2: "b"})
    assert repr(post.section("B")).split("\n")[:2] == ["present  1.000", "first    2: 1.000"]
    assert repr(post.given({1: "a", 2: "a"}).section("b")) == "present  0.000"


def test_bad_questions_are_explained():
    post = umbrella().posterior(["wet"])
    with pytest.raises(pp.InputError, match="unknown label 'z'"):
        post.section("z")
    for k in (0, 1.5, 10**6):
        with pytest.raises(pp.SettingError):
            post.best(k)
