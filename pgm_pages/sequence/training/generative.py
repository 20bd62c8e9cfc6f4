"""Training the paper's model: counts where all is observed, and EM where it is not."""

import warnings
from dataclasses import replace

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, PgmPagesWarning
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.editing import pruned
from pgm_pages.grammar.graph import step_counts
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import PageScores
from pgm_pages.sequence.training import Fit, Settings, structure
from pgm_pages.sequence.training.em import BaumWelch, Estimate
from pgm_pages.sequence.training.terms import count_terms
from pgm_pages.sources import Emission
from pgm_pages.sources.training import TrainingSet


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

    features = PageFeatures(documents, by_line=False)
    vocabulary, counts = count_terms(documents, labels, settings)
    features.derived(vocabulary, lambda: counts)
    # Emissions are learned for the states if they are untied, and other sources for the labels.
    columns = grammar.chain.by_category(membership) if settings.tied else membership
    training = TrainingSet.of(
        features, grammar.categories, vocabulary, labels, columns, settings.random_state
    )
    sources = [s.fitted(training) for s in settings.source_list(True) if s.applies(training)]
    model = PageModel(
        grammar, sources, np.ones(len(grammar.states)), settings.evidence_weight, tied=settings.tied
    )

    history: list[float] = []
    hidden = bool((labels < 0).any())
    uses_pages = hidden if settings.em == "auto" else settings.em or clustering
    if uses_pages or (hidden and kind == "ergodic"):
        known = label_evidence(labels, len(grammar.categories))
        emissions = [s for s in sources if isinstance(s, Emission) and uses_pages]
        if uses_pages and (others := [s for s in sources if s not in emissions]):
            known = (
                known + model.evidence(PageScores.of(features, others, None, model.columns)).page
            )
        em = BaumWelch(
            known,
            documents.offsets,
            features,
            pseudo_counts,
            settings.evidence_weight,
            isolated=kind == "none",
            tied=settings.tied,
        )
        (grammar, learned), membership, history = em.run(Estimate(grammar, emissions))
        updated = {source.name: source for source in learned}
        sources = [updated.get(source.name, source) for source in sources]
        if settings.prune and kind in ("merged", "ergodic"):
            seen = _seen_steps(grammar, labels, documents.offsets)
            grammar = pruned(grammar, settings.prune, seen > 0)

    model = replace(
        model, grammar=grammar, sources=sources, prior=normalise(membership.sum(axis=0))
    )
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
