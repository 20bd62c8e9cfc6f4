"""A category's network, unrolled over one text."""

from collections.abc import Hashable, Sequence

import numpy as np
from pgmpy.factors import factor_product
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

from pgm_pages._base.arrays import Floats
from pgm_pages.network.cpds import Unrolled, binary, network_of, table

ANOTHER = "(another term)"


def unroll_category(
    states: Sequence[Hashable],
    start: Floats,
    transitions: Floats,
    terms: Sequence[str],
    emissions: Floats,
    embedding: float | None,
) -> Unrolled:
    """The chain of sources S_1, S_2 ..., each with the term W_t that it emits, and the evidence.

    W_t has two states, the term that was read and any other, so that no table is as large as the
    vocabulary. `embedding` is the log-likelihood of an embedding, which the observed node E brings.
    """
    cpds = [table("S_1", states, start)]
    steps = np.tile(transitions, (len(states), 1))
    observed: dict[str, Hashable] = {}
    for t, (term, emitted) in enumerate(zip(terms, emissions, strict=True), start=1):
        if t > 1:
            cpds.append(table(f"S_{t}", states, steps, {f"S_{t - 1}": states}))
        either = np.column_stack([emitted, 1 - emitted]).clip(0, 1)
        cpds.append(table(f"W_{t}", [term, ANOTHER], either, {f"S_{t}": states}))
        observed[f"W_{t}"] = term
    if embedding is not None:
        cpds.append(binary("E", np.exp(np.asarray(embedding)), {}))
        observed["E"] = 1
    return Unrolled(network_of(cpds), observed)


def log_probability(network: DiscreteBayesianNetwork, observed: dict[str, Hashable]) -> float:
    """log P(observed) in an unrolled category network, by pgmpy's own factor operations.

    Each source is summed out in turn and the message rescaled, since the probability of a whole
    abstract is far below the smallest float.
    """
    total = 0.0
    message: DiscreteFactor | None = None
    for cpd in network.get_cpds():
        factor = cpd.to_factor()
        if cpd.variable in observed:
            factor.reduce([(cpd.variable, observed[cpd.variable])])
        if factor.variables and message is not None:
            factor = factor_product(message, factor)
            if cpd.variable not in observed:
                factor.marginalize(cpd.variables[1:])
        total += float(np.log(factor.values.sum()))
        if factor.variables:
            message = factor.normalize(inplace=False)
    return total
