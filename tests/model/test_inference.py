from itertools import pairwise

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from pgm_pages._base.arrays import log
from pgm_pages.inference import Chain, Evidence, NoPathError, Trellis
from pgm_pages.inference.bands import spread
from pgm_pages.inference.chain import BAND, Edges
from pgm_pages.sequence.model import engine_named
from tests.models import ENGINES, enumerate_paths, path_weights, random_trellis

seeds = st.integers(0, 10**6)
# At 2,000 nats a page, the paths that survive lie far below the range of a float.
scales = st.sampled_from([1e-3, 2.0, 2000.0])


@pytest.mark.parametrize("engine", ENGINES)
@settings(max_examples=150)
@given(seeds, scales)
def test_engines_agree_with_enumeration(engine, seed, scale):
    trellis, solver = random_trellis(seed, scale=scale), engine_named(engine)
    paths, scores = enumerate_paths(trellis)
    if scores.max() == -np.inf:
        for method in (solver.sum_product, solver.max_product):
            with pytest.raises(NoPathError):
                method(trellis)
        return
    states = np.eye(len(trellis.chain.start))[paths]
    sums, best = solver.sum_product(trellis), solver.max_product(trellis)
    expected = np.tensordot(path_weights(scores), states, 1)
    np.testing.assert_allclose(sums.marginals, expected, atol=1e-10)
    assert sums.log_likelihood[0] == pytest.approx(logsumexp(scores), abs=1e-9)
    assert best.log_probability[0] == pytest.approx(scores.max(), abs=1e-9)
    assert scores[(paths == best.states).all(axis=1)][0] == pytest.approx(scores.max(), abs=1e-9)


@settings(max_examples=200)
@given(seeds, scales)
def test_messages_and_tallies_agree_with_enumeration(seed, scale):
    trellis = random_trellis(seed, scale=scale)
    paths, scores = enumerate_paths(trellis)
    if scores.max() == -np.inf:
        return
    chain, weights = trellis.chain, path_weights(scores)
    through = np.where(np.eye(len(chain.start), dtype=bool)[paths].T, scores, -np.inf)
    np.testing.assert_allclose(
        trellis.log_forward() + trellis.log_backward(), logsumexp(through, axis=2).T, atol=1e-8
    )
    sums = trellis.sum_product(transitions=True, openings=True)
    steps = np.zeros_like(chain.transitions)
    np.add.at(steps, (paths[:, :-1], paths[:, 1:]), weights[:, None])
    np.testing.assert_allclose(sums.transitions, steps, atol=1e-10)
    categories = chain.part[paths]
    opens = np.diff(categories, prepend=-1) != 0
    starts = np.eye(chain.category.max() + 1)[categories] * opens[..., None]
    np.testing.assert_allclose(sums.openings, np.tensordot(weights, starts, 1), atol=1e-10)


def test_documents_do_not_touch():
    whole = random_trellis(3, pages=30)
    page, opening = whole.evidence
    offsets = np.array([0, 4, 11, 14, 19, 22, 30])
    together = Trellis(whole.chain, whole.evidence, offsets)
    apart = [
        Trellis(whole.chain, Evidence(page[a:b], opening[a:b]), np.array([0, b - a]))
        for a, b in pairwise(offsets)
    ]
    marginals = np.vstack([one.sum_product().marginals for one in apart])
    np.testing.assert_allclose(together.sum_product().marginals, marginals)
    states = np.concatenate([one.max_product().states for one in apart])
    assert together.max_product().states.tolist() == states.tolist()


@pytest.mark.parametrize("maximise", [False, True])
def test_the_vector_loop_and_its_definition_are_a_matrix_product(maximise):
    random = np.random.default_rng(0)
    matrix, vector = random.random((11, 11)) * (random.random((11, 11)) < 0.3), random.random(11)
    edges = Edges.of(matrix, logs=maximise)
    expected = (vector[:, None] + log(matrix)).max(axis=0) if maximise else vector @ matrix
    for run in (spread, numba.njit(lambda *arguments: spread(*arguments))):
        into = np.full(11 + BAND, -np.inf if maximise else 0.0)
        run(vector, *edges, into, maximise)
        np.testing.assert_allclose(into[:11], expected)


@pytest.mark.parametrize("nats", [3000.0, 0.01], ids=["long pages", "nearly blank pages"])
def test_engines_agree_on_500_pages_with_structural_zeros(nats):
    states = 6
    transitions = 0.9 * np.eye(states) + 0.1 * np.eye(states, k=1)
    chain = Chain(np.eye(states)[0], transitions, 1 - transitions.sum(axis=1), np.arange(states))
    page = np.random.default_rng(0).normal(size=(500, states)) * nats
    trellis = Trellis(chain, Evidence(page), np.array([0, 500]))
    native, pgmpy = map(engine_named, ENGINES)
    marginals = native.sum_product(trellis).marginals
    np.testing.assert_allclose(marginals.sum(axis=1), 1, atol=1e-10)
    np.testing.assert_allclose(marginals, pgmpy.sum_product(trellis).marginals, atol=1e-9)
    for best in (native.max_product(trellis), pgmpy.max_product(trellis)):
        path = best.states
        score = page[np.arange(500), path].sum() + np.log(transitions[path[:-1], path[1:]]).sum()
        score += np.log(chain.end[path[-1]])
        assert score == pytest.approx(best.log_probability[0], rel=1e-13, abs=1e-9)
        assert score == pytest.approx(trellis.max_product().log_probability[0], rel=1e-13, abs=1e-9)


def test_a_smoothed_grammar_is_stored_by_its_edges():
    states = 200
    transitions = 0.5 * np.eye(states) + 0.3 * np.roll(np.eye(states), 1, axis=1) + 0.2 / states
    chain = Chain(np.full(states, 1 / states), transitions, np.ones(states), np.arange(states))
    for moves in (chain.sum_moves, chain.max_moves, chain.sum_moves_backwards):
        assert len(moves.across.sources) + len(moves.within.sources) <= 2 * states
