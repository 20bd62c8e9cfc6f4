"""Training the paper's model: counts where all is observed, and EM where it is not."""

import warnings

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, PgmPagesWarning
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.editing import pruned
from pgm_pages.grammar.graph import step_counts
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.training import Fit, Settings, structure
from pgm_pages.sequence.training.em import BaumWelch, Estimate
from pgm_pages.sequence.training.terms import count_terms
from pgm_pages.sources.multinomial import Multinomial


def fit(documents: Documents, labels: Ints, categories: list[Category], settings: Settings) -> Fit:
    kind, start = _structure(documents, labels, categories, settings)
    grammar, labels, membership, pseudo_counts = start
    clustering = not categories
    if clustering:
        warnings.warn(
            f"no page has a label, so the pages are clustered into {len(grammar.categories)} "
            "categories, whose names say nothing of their meaning",
            PgmPagesWarning,
            stacklevel=3,
        )
        random = np.random.default_rng(settings.random_state)
        membership = random.dirichlet(np.ones(len(grammar.states)), len(documents))

    vocabulary, counts = count_terms(documents, labels, settings)
    columns = grammar.chain.by_category(membership) if settings.tied else membership
    words = Multinomial.estimate(vocabulary, counts, columns)

    history: list[float] = []
    hidden = bool((labels < 0).any())
    uses_words = hidden if settings.em == "auto" else settings.em or clustering
    if uses_words or (hidden and kind == "ergodic"):
        em = BaumWelch(
            label_evidence(labels, len(grammar.categories)),
            documents.offsets,
            counts,
            pseudo_counts,
            settings.evidence_weight,
            isolated=kind == "none",
        )
        estimate, membership, history = em.run(Estimate(grammar, words if uses_words else None))
        grammar, words = estimate.grammar, estimate.words or words
        if settings.prune and kind in ("merged", "ergodic"):
            seen = _seen_steps(grammar, labels, documents.offsets)
            grammar = pruned(grammar, settings.prune, seen > 0)

    model = PageModel(grammar, words, normalise(membership.sum(axis=0)), settings.evidence_weight)
    choices = {
        "grammar": kind,
        "states": len(grammar.states),
        "words": len(vocabulary),
        "EM iterations": max(len(history) - 1, 0),
        "clustered": clustering,
    }
    return Fit(model, history, choices)


def _structure(
    documents: Documents, labels: Ints, categories: list[Category], settings: Settings
) -> tuple[str, structure.Structure]:
    if not isinstance(settings.grammar, str):
        return "expert", structure.expert(settings.grammar, labels, categories, documents)
    if not categories:
        if settings.n_categories is None:
            raise InputError(
                "no page has a `label`: label some pages, or set n_categories to cluster them"
            )
        categories = [f"cluster {number + 1}" for number in range(settings.n_categories)]
    if settings.grammar == "none":
        return "none", structure.isolated(labels, categories)
    if settings.grammar == "ergodic" or (labels < 0).any():
        return "ergodic", structure.ergodic(labels, categories, documents.offsets)
    return "merged", structure.merged(labels, categories, documents.offsets)


def _seen_steps(grammar: Grammar, labels: Ints, offsets: Ints) -> Floats:
    """(S + 1, S + 1): how often labelled pages step between the categories of two states."""
    size = len(grammar.categories)
    category = np.append(grammar.category, size)
    return step_counts(labels, offsets, size).take(category, axis=0).take(category, axis=1)
