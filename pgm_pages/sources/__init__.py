"""From a page's features to log-likelihoods. Nothing here knows of transitions.

There are two models, `Multinomial` and `LearnedEvidence`. Each has a `vocabulary` and word
`probabilities`, gives the `evidence` on any documents, takes it apart into `terms` for some pages
of one, and returns a copy `with_words` changed.
"""

from typing import NamedTuple

from pgm_pages._base.arrays import Floats


class Term(NamedTuple):
    """One named part of the evidence."""

    kind: str
    name: str
    scores: Floats
    """Its log-likelihood for each column of the evidence."""


class Terms(NamedTuple):
    """The parts that add up to one page's `Evidence`."""

    page: list[Term]
    opening: list[Term]
