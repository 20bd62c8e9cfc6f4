"""Training the paper's model: counts where all is observed, and EM where it is not."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.editing import pruned
from pgm_pages.grammar.graph import step_counts
from pgm_pages.sequence.model import PageModel, naming_dead_ends
from pgm_pages.sequence.scores import PageScores
from pgm_pages.sequence.training import Fit, Settings, structure
from pgm_pages.sequence.training.em import BaumWelch, Estimate, Run
from pgm_pages.sequence.training.parameters import ParameterHistory
from pgm_pages.sequence.training.terms import count_terms
from pgm_pages.sources import Emission
from pgm_pages.sources.training import TrainingSet

SEED_PAGES = 20
"""The longest run of pages from which a random start takes one category's emissions."""


def fit(documents: Documents, labels: Ints, categories: list[Category], settings: Settings) -> Fit:
    features = PageFeatures(documents, by_line=False)
    random = np.random.default_rng(settings.random_state)
    hidden, clustering = bool((labels < 0).any()), not categories and settings.init is None
    uses_pages = (
        clustering or bool(settings.init) or (hidden if settings.em == "auto" else settings.em)
    )
    if settings.init is None:
        kind, start = _structure(documents, labels, categories, settings)
        labels, edge_pseudo_counts = start.labels, start.pseudo_counts
        counted = not uses_pages or "emissions" in settings.frozen_tables
        model = _first_model(features, start, kind, counted, settings, random)
    else:
        kind, model = _given_model(settings.init, settings)
        position = LabelMatcher(model.grammar.categories).position
        labels, edge_pseudo_counts = np.array([*map(position, categories), -1])[labels], 0.0
    if clustering:
        _warn(
            f"no page has a label, so the pages are clustered into {len(model.grammar.categories)} "
            "categories, whose names say nothing of their meaning"
        )
    choices = {
        "grammar": kind,
        "states": len(model.grammar.states),
        "words": len(model.words.vocabulary) if model.words else 0,
        "EM iterations": 0,
        "clustered": clustering,
    }
    if not (uses_pages or (hidden and kind == "ergodic")):
        return Fit(model, [], choices)

    known = label_evidence(labels, len(model.grammar.categories))
    emissions = [source for source in model.sources if isinstance(source, Emission) and uses_pages]
    if uses_pages and (others := [source for source in model.sources if source not in emissions]):
        known = known + model.evidence(PageScores.of(features, others, None, model.columns)).page
    em = BaumWelch(
        known,
        documents.offsets,
        features,
        edge_pseudo_counts,
        settings.evidence_weight,
        isolated=kind == "none",
        tied=model.tied,
        # The paper's M-step adds the number of documents.
        pseudo_count=len(documents.names)
        if settings.pseudo_count is None
        else settings.pseudo_count,
        frozen=settings.frozen_tables,
        max_iter=settings.max_iter,
        tol=settings.tol,
    )
    first = Estimate(model.grammar, emissions)
    trellis, advice = em.trellis(first), "EM cannot start from a model that rules out its data."
    with naming_dead_ends(model.grammar, documents, trellis, advice):
        trellis.forward()
    starts = _starts(em, first, labels, settings.n_init, random)
    run, parameters = max((_recorded(em, one) for one in starts), key=lambda r: r[0].history[-1])
    if em.max_iter and not run.converged:
        _warn(
            f"EM did not converge in {em.max_iter} iterations: the last gained "
            f"{run.history[-1] - run.history[-2]:.3g} nats. Raise max_iter, or tol"
        )
    grammar, learned = run.estimate.grammar, {one.name: one for one in run.estimate.emissions}
    if settings.prune and em.max_iter and kind not in ("none", "expert"):
        kept = pruned(grammar, settings.prune, _seen_steps(grammar, labels, documents.offsets) > 0)
        table = np.where(em.frozen_rows(grammar), grammar.probabilities, kept.probabilities)
        grammar = grammar.with_probabilities(table)
    sources = [learned.get(source.name, source) for source in model.sources]
    prior = normalise(run.marginals.sum(axis=0))
    choices |= {"EM iterations": len(run.history) - 1, "converged": run.converged}
    model = replace(model, grammar=grammar, sources=sources, prior=prior)
    return Fit(model, run.history, choices, parameters.table())


def _given_model(init: PageModel, settings: Settings) -> tuple[str, PageModel]:
    if init.stack is not None:
        raise SettingError(
            "EM starts from a generative `init`, such as `classic()` or `from_tables` gives. To "
            "adapt a default model, give labelled pages to PageClassifier(init=model)"
        )
    if settings.em is False:
        raise SettingError("`init` is where EM starts, so it does not go with em=False")
    names = [source.name for source in init.sources]
    if settings.sources and [source.name for source in settings.source_list(True)] != names:
        raise SettingError("`init` supplies the sources: leave out `sources`")
    counts = init.grammar.counts
    isolated = counts.any() and (counts == counts[0]).all()
    return "none" if isolated else "given", replace(init, evidence_weight=settings.evidence_weight)


def _first_model(
    features: PageFeatures,
    start: structure.Structure,
    kind: str,
    counted: bool,
    settings: Settings,
    random: np.random.Generator,
) -> PageModel:
    """From the labels or, if there are none, at random. `counted` is whether EM leaves it so."""
    grammar, labels, membership, _ = start
    vocabulary, counts = count_terms(features.documents, labels, settings)
    features.derived(vocabulary, lambda: counts)
    if (labels < 0).all():
        rows = _random_membership(labels, grammar, settings.tied, kind == "none", random)
    else:
        rows = grammar.chain.by_category(membership) if settings.tied else membership
    training = TrainingSet.of(
        features, grammar.categories, vocabulary, labels, rows, settings.random_state
    )
    sources = [s.fitted(training) for s in settings.source_list(True) if s.applies(training)]
    if counted and settings.pseudo_count is not None:
        for source in (source for source in sources if isinstance(source, Emission)):
            source.estimate(features, rows, settings.pseudo_count)
    prior = normalise(membership.sum(axis=0))
    return PageModel(grammar, sources, prior, settings.evidence_weight, tied=settings.tied)


def _random_membership(
    labels: Ints, grammar: Grammar, tied: bool, isolated: bool, random: np.random.Generator
) -> Floats:
    """(T, K or S): a random run of pages for each row, and as much again spread over all pages.

    Random weights on every page would average out, and leave EM on the saddle where all the
    categories are alike.
    """
    category = np.arange(len(grammar.categories)) if tied else grammar.category
    pages, rows = len(labels), len(category)
    length = 1 if isolated else int(np.clip(pages // (4 * rows), 1, SEED_PAGES))
    membership = np.full((pages, rows), length / pages)
    for row, run in enumerate(random.choice(pages // length, rows, replace=pages < rows)):
        membership[length * run : length * (run + 1), row] += 1
    return np.where(labels[:, None] < 0, membership, labels[:, None] == category)


def _starts(
    em: BaumWelch, first: Estimate, labels: Ints, number: int, random: np.random.Generator
) -> Iterator[Estimate]:
    """The first estimate, and others with random emissions."""
    yield first
    if first.emissions and "emissions" not in em.frozen and (labels < 0).any():
        for _ in range(number - 1):
            membership = _random_membership(labels, first.grammar, em.tied, em.isolated, random)
            emissions = [*map(copy.copy, first.emissions)]
            for source in emissions:
                assert em.features is not None
                source.estimate(em.features, membership, 1.0)
            yield first._replace(emissions=emissions)


def _recorded(em: BaumWelch, start: Estimate) -> tuple[Run, ParameterHistory]:
    parameters = ParameterHistory(em.tied)
    return em.run(start, parameters.add), parameters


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


def _warn(message: str) -> None:
    warnings.warn(message, PgmPagesWarning, stacklevel=4)
