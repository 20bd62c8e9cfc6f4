"""Inference by pgmpy's own `BeliefPropagation`, for `engine="pgmpy"`.

On a plain chain pgmpy stops calibrating once its numbers differ by less than an absolute 1e-8,
which unscaled messages soon do while still wrong. So each clique (X_t, X_t+1) is multiplied by
m_t(X_t) / m_t+1(X_t+1), for the forward messages m. Those factors cancel along the chain: they
change the range of the numbers and never the answer. The last clique goes in first, as the root.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork, JunctionTree

from pgm_pages._base.arrays import Floats, log, normalise
from pgm_pages.errors import InputError
from pgm_pages.inference import Evidence, Expectations, Path, Trellis

MAX_PAGES = 5000
"""pgmpy's junction trees take time quadratic in the pages of a document."""


def sum_product(trellis: Trellis) -> Expectations:
    marginals, totals = [], []
    for document in _documents(trellis):
        beliefs, log_scale = _calibrated(document, maximise=False)
        marginals += [belief.sum(axis=0) for belief in beliefs]
        totals.append(log_scale + np.log(beliefs[-1].sum()))
    nothing = np.empty((0, 0))
    return Expectations(normalise(np.array(marginals)), np.array(totals), nothing, nothing)


def max_product(trellis: Trellis) -> Path:
    states, scores = [], []
    for document in _documents(trellis):
        beliefs, log_scale = _calibrated(document, maximise=True)
        # Tracing back keeps the choices consistent where several paths tie.
        path = [int(beliefs[-1].max(axis=0).argmax())]
        for belief in beliefs[:0:-1]:
            path.append(int(belief[:, path[-1]].argmax()))
        states += path[::-1]
        scores.append(log_scale + np.log(beliefs[-1].max()))
    return Path(np.array(states), np.array(scores))


def joint(network: DiscreteBayesianNetwork, nodes: list[str]) -> DiscreteFactor:
    """The joint distribution of some nodes, by stock variable elimination."""
    return VariableElimination(network).query(nodes, show_progress=False)


def _documents(trellis: Trellis) -> Iterator[Trellis]:
    if np.diff(trellis.offsets).max() > MAX_PAGES:
        raise InputError(f"the pgmpy engine takes documents of up to {MAX_PAGES} pages")
    # pgmpy answers impossible evidence with NaN; this raises instead.
    trellis.forward(maximise=True)
    page, opening = trellis.evidence
    for first, stop in pairwise(trellis.offsets):
        evidence = Evidence(page[first:stop], None if opening is None else opening[first:stop])
        yield Trellis(trellis.chain, evidence, np.array([0, stop - first]))


def _calibrated(document: Trellis, maximise: bool) -> tuple[list[Floats], float]:
    """The beliefs over (X_t-1, X_t) for each page, X_0 being the start, and their log scale."""
    messages = document.forward(maximise)
    page, scaled = document.log_page(), messages.scaled
    closing = messages.closing.max()
    factors = []
    for t in range(len(page)):
        step = (
            scaled[t - 1, :, None] + document.log_step(t) if t else log(document.chain.start)[None]
        )
        potential = step + (page[t] - messages.shifts[t])
        if t < len(page) - 1:
            potential -= np.where(scaled[t] > -np.inf, scaled[t], 0)
        else:
            potential += log(document.chain.end) - closing
        factors.append(DiscreteFactor([f"X_{t}", f"X_{t + 1}"], potential.shape, np.exp(potential)))

    cliques = [tuple(factor.scope()) for factor in factors]
    tree = JunctionTree()
    tree.add_node(cliques[-1])
    tree.add_edges_from(pairwise(reversed(cliques)))
    tree.add_factors(*factors)
    propagation = BeliefPropagation(tree)
    # pgmpy divides 0 by 0 at structural zeros, and then rightly takes the result as 0.
    with np.errstate(invalid="ignore"):
        (propagation.max_calibrate if maximise else propagation.calibrate)()
    beliefs = propagation.get_clique_beliefs()
    tables = [
        beliefs[clique].values.transpose([beliefs[clique].variables.index(x) for x in clique])
        for clique in cliques
    ]
    return tables, float(messages.shifts.sum() + closing)
