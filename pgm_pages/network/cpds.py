"""Conditional probability tables, from arrays whose last axis is the node's own."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork

from pgm_pages._base.arrays import Floats

Parents: TypeAlias = Mapping[Hashable, Sequence[Hashable]]


class _Drawn:
    """Makes a pgmpy network show its structure in a notebook."""

    def _repr_svg_(self) -> str:
        from pgm_pages import views

        return views.structure(self).svg()


class Network(_Drawn, DiscreteBayesianNetwork):  # type: ignore[misc]
    pass


class DynamicNetwork(_Drawn, DynamicBayesianNetwork):  # type: ignore[misc]
    pass


class Unrolled(NamedTuple):
    network: DiscreteBayesianNetwork
    observed: dict[Any, Any]
    """The value of each observed node."""

    def _repr_svg_(self) -> str:
        return str(self.network._repr_svg_())


def table(
    node: Hashable,
    states: Sequence[Hashable],
    probabilities: Floats,
    parents: Parents | None = None,
) -> TabularCPD:
    """P(node | parents), from an array with an axis for each parent and then one for the node."""
    parents = parents or {}
    return TabularCPD(
        node,
        len(states),
        np.reshape(probabilities, (-1, len(states))).T,
        evidence=list(parents) or None,
        evidence_card=[len(names) for names in parents.values()] or None,
        state_names={name: list(names) for name, names in {node: states, **parents}.items()},
    )


def observed(node: Hashable, log_likelihood: Floats, parents: Parents) -> TabularCPD:
    """A binary child that, seen to be 1, brings this evidence: P(1 | x) = exp(loglik - max)."""
    return binary(node, np.exp(log_likelihood - log_likelihood.max()), parents)


def binary(node: Hashable, probability_of_one: Floats, parents: Parents) -> TabularCPD:
    values = np.stack([1 - probability_of_one, probability_of_one], axis=-1)
    return table(node, [0, 1], values, parents)


def network_of(cpds: Iterable[TabularCPD]) -> DiscreteBayesianNetwork:
    """The network whose arcs and tables these are."""
    network = Network()
    tables = list(cpds)
    for cpd in tables:
        network.add_node(cpd.variable)
        network.add_edges_from((parent, cpd.variable) for parent in cpd.variables[1:])
    # `add_cpds` searches all the tables for each new one, which is quadratic in the pages.
    network.cpds.extend(tables)
    return network
