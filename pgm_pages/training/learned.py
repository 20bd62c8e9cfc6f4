"""Training the default model."""

from dataclasses import replace

from pgm_pages.arrays import Ints, normalise
from pgm_pages.grammar.graph import all_steps
from pgm_pages.pages import Category, Documents
from pgm_pages.training import Fit, Settings, generative


def fit(documents: Documents, labels: Ints, categories: list[Category], settings: Settings) -> Fit:
    """The generative model under a smoothed grammar."""
    fitted = generative.fit(documents, labels, categories, settings)
    grammar = fitted.model.grammar
    if fitted.choices["grammar"] in ("merged", "ergodic"):
        prior = 0.5 * normalise(all_steps(len(grammar.states)))
        grammar = grammar.with_probabilities(normalise(grammar.counts + prior))
    return fitted._replace(model=replace(fitted.model, grammar=grammar))
