"""A training set in folds of documents, and what sources say of the fold that they lack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise, offsets_of
from pgm_pages.documents.known import label_evidence, page_starts
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.vocabulary import Vocabulary, best_terms
from pgm_pages.grammar.graph import Grammar, all_steps, isolated_grammar
from pgm_pages.grammar.smoothed import (
    interrupting_categories,
    part_heads,
    smoothed_grammar,
)
from pgm_pages.inference import Evidence, Trellis
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import PageScores, source_scores
from pgm_pages.sequence.stack import DOCUMENT, PAGE, TEXT
from pgm_pages.sequence.training import Settings, structure
from pgm_pages.sequence.training.adaptation import adapted_grammar, extended
from pgm_pages.sequence.training.em import BaumWelch, Estimate
from pgm_pages.sequence.training.stacking import HeldOut, Stacker
from pgm_pages.sources import BaseRate, Fragment
from pgm_pages.sources.base import READS, Source
from pgm_pages.sources.training import TrainingSet

FOLDS = 5
MAX_STACKED_PAGES, MAX_FOR_OTHER_INPUT = 60_000, 8_000
"""How many held-out pages teach the weights for whole documents, and each other set of weights."""
ROUNDS = 8, 10, 12
"""How often the loss is evaluated between one estimate of its curvature and the next."""
NEW_SOURCES = 0.5
"""Of their usual first weights, beside the sources of a model that training starts from."""
_OVERRULED, _MOST = -50, 0.7


class SoftLabels(NamedTuple):
    """What is believed of the training pages, which is certain where they are labelled."""

    labels: Ints
    beliefs: Floats
    parts: Floats
    openings: Floats

    @classmethod
    def of(cls, trellis: Trellis) -> "SoftLabels":
        chain, sums = trellis.chain, trellis.sum_product(openings=True)
        labels = chain.category[trellis.max_product().states]
        return cls(
            labels, chain.by_category(sums.marginals), chain.by_part(sums.marginals), sums.openings
        )


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """A training set in folds of documents, with a guess at every label that it lacks."""

    training: TrainingSet
    guesses: Ints
    interrupting: Sequence[int]
    settings: Settings
    expert: Grammar | None
    inherited: PageModel | None
    """The model that training starts from, with all the categories."""

    @classmethod
    def of(
        cls, documents: Documents, labels: Ints, categories: list[Category], settings: Settings
    ) -> "CrossValidation":
        starts = page_starts(documents)
        labelled = (np.bincount(documents.document, labels >= 0) > 0) | (settings.em is True)
        useful = labelled | (np.bincount(documents.document, starts == 1) > 0)
        # In the order of their names, so that the order of the rows cannot matter.
        chosen = sorted(np.flatnonzero(useful).tolist(), key=lambda d: repr(documents.names[d]))
        pages = np.concatenate([np.arange(*documents.offsets[d : d + 2]) for d in chosen])
        use = labelled[documents.document][pages]
        documents, labels, starts = documents.select(chosen), labels[pages], starts[pages]
        expert = None
        if not isinstance(settings.grammar, str):
            expert, labels, *_ = structure.expert(settings.grammar, labels, categories, documents)
            categories = expert.categories

        features, inherited = PageFeatures(documents), None
        if settings.init:
            inherited, labels = extended(settings.init, features, labels, categories)
            categories = inherited.grammar.categories
        vocabulary = Vocabulary.learn(features.bags, settings.language, settings.min_count)
        if settings.max_words is not None or settings.min_gain is not None:
            counts = vocabulary.count(features.bags)
            vocabulary = vocabulary.keep(
                best_terms(counts, labels, settings.max_words, settings.min_gain)
            )
        if inherited:
            scores = PageScores.of(features, inherited.sources, inherited.stack, len(categories))
            first = SoftLabels.of(
                inherited.trellis(scores).given(label_evidence(labels, len(categories)))
            )
        else:
            first = _from_labels_alone(labels, use, documents.offsets, categories, expert)
        training = TrainingSet(
            features,
            categories,
            vocabulary,
            labels,
            *first[1:],
            starts,
            use,
            _folds(documents, len(categories)),
            list(settings.measures or []),
            settings.random_state,
        )
        own = cls(training, first.labels, (), settings, expert, inherited)
        if own.kind != "zoned":
            return own
        interrupting = interrupting_categories(first.labels[use], own.offsets(use))
        return replace(own, interrupting=interrupting).with_labels(first)

    def with_labels(self, soft: SoftLabels) -> "CrossValidation":
        guesses, beliefs, parts, openings = soft
        offsets = self.training.features.documents.offsets
        if self.interrupting:
            parts = beliefs[part_heads(guesses, offsets, self.interrupting)]
            openings = np.maximum(parts - np.roll(parts, 1, axis=0), 0)
            openings[offsets[:-1]] = parts[offsets[:-1]]
        training = replace(self.training, beliefs=beliefs, parts=parts, openings=openings)
        return replace(self, training=training, guesses=guesses)

    @property
    def kind(self) -> str:
        if self.inherited:
            return "inherited"
        if not isinstance(self.settings.grammar, str):
            return "expert"
        return "zoned" if self.settings.grammar == "auto" else self.settings.grammar

    def grammar(self, training: TrainingSet) -> Grammar:
        if self.expert:
            return self.expert
        use = training.use if training.use.any() else self.training.use
        # Labels that were filled in say less than given ones.
        evidence = min(1, 2 * (training.labels[use] >= 0).mean() + 1e-3)
        guesses, offsets = self.guesses[use], self.offsets(use)
        if self.inherited:
            return adapted_grammar(self.inherited.grammar, guesses, offsets, evidence)
        categories = training.categories
        return smoothed_grammar(
            self.kind, guesses, categories, offsets, self.interrupting, evidence
        )

    def offsets(self, pages: Bools) -> Ints:
        """Of the documents, or the stretches of them, that these pages make up."""
        lengths = np.bincount(self.training.features.documents.document[pages])
        return offsets_of(lengths[lengths > 0])

    @cached_property
    def sources(self) -> list[Source]:
        """Fitted to all the documents."""
        return [source.fitted(self.training) for source in self._settings_sources]

    def held_out(self, features: PageFeatures) -> Floats:
        """(potentials, T, K): each page's scores from the sources that lacked its fold."""
        size = len(self.stacker.on), *self.training.beliefs.shape
        scores = np.zeros(size, np.float32)
        for (pages, _), sources in zip(self.training.folds, self.fold_sources, strict=True):
            parts = (part for source in sources for part in source_scores(source, features, True))
            for row, part in zip(scores, parts, strict=True):
                row[pages] = part[pages]
        return scores

    @cached_property
    def stacker(self) -> Stacker:
        training = self.training
        interrupts = self.guesses != training.parts.argmax(axis=1)
        interrupts &= training.use & (np.diff(self.guesses, prepend=-1) != 0)
        pages = training.use @ training.beliefs
        runs = training.use @ training.openings + np.bincount(self.guesses, interrupts, len(pages))
        sources = self.fold_sources[0] if self.fold_sources else self.sources
        lengths = ((pages + 1) / (runs + 1)).clip(1)
        switch = self.inherited.switch if self.inherited else None
        typical = float(np.average(lengths, weights=pages))
        return Stacker(sources, lengths, typical, switch, pages.max() > _MOST * pages.sum())

    def folds(self, scores: Floats, reach: int = DOCUMENT) -> list[HeldOut]:
        training, folds = self.training, []
        fixed = self.stacker.fixed & (self.stacker.on == "page")
        overruled = (
            scores[fixed].sum(axis=0)[np.arange(len(self.guesses)), training.labels] < _OVERRULED
        )
        labels = np.where(overruled, -1, training.labels)
        for pages, rest in training.folds:
            if (pages := pages & training.use).any():
                grammar = (
                    isolated_grammar(rest.categories, rest.prior)
                    if reach == PAGE
                    else self.grammar(rest)
                )
                folds.append(
                    HeldOut(scores[:, pages], labels[pages], self.offsets(pages), grammar.chain)
                )
        return folds

    def weights(
        self, scores: Floats, stacker: Stacker, form: int = TEXT, reach: int = DOCUMENT
    ) -> tuple[Stacker, Floats]:
        """For the sources that read no further than `reach`; and the stacker, with any switch."""
        training = self.training
        used = stacker.where(lambda source: READS.index(source.reads) <= reach)
        if reach == PAGE:
            used &= stacker.on == "page"
            stacker = Stacker(stacker.sources, np.ones_like(stacker.run_lengths), 1.0)
        first = stacker.first_weights
        if reach == DOCUMENT:
            first = stacker.around_context(first, alone=not self.inherited)
        first = first * (used | stacker.fixed)[:, None]
        if self.inherited and self.inherited.stack:
            old = self.inherited.stack.weights[form, reach]
            # The new sources have nothing to say of a category that they have not seen.
            first *= (
                np.isin(np.arange(first.shape[1]), training.labels)
                | (stacker.on == "start")[:, None]
            )
            first *= (
                NEW_SOURCES * ~stacker.where(lambda source: isinstance(source, BaseRate))[:, None]
            )
            first[: len(old)] = old
        if reach != PAGE and training.knows_starts:
            parts = np.where(training.use, training.parts.argmax(axis=1), -1)
            opens = training.openings.sum(axis=1) > 0.5
            stacker, first = stacker.learn_starts(
                scores[..., 0], training.starts, parts, opens, first, used
            )
        is_main = (form, reach) == (TEXT, DOCUMENT)
        pages = MAX_STACKED_PAGES if is_main else MAX_FOR_OTHER_INPUT
        folds = [fold.sample(pages // FOLDS) for fold in self.folds(scores, reach)]
        return stacker, stacker.learn(folds, first, used, ROUNDS if is_main else ROUNDS[:1] * 2)

    def filled_in(self) -> SoftLabels:
        """From the labels and from the pages, each scored by sources that have not seen it."""
        training, scores = self.training, self.held_out(self.training.features)
        stacker, weights = self.weights(scores, self.stacker)
        known = training.beliefs, training.parts, training.openings
        filled = SoftLabels(self.guesses.copy(), *(part.copy() for part in known))
        masks = [pages & training.use for pages, _ in training.folds]
        for pages, fold in zip(filter(np.any, masks), self.folds(scores), strict=True):
            given = label_evidence(training.labels[pages], len(training.categories))
            found = SoftLabels.of(stacker.trellis(fold, weights).given(given))
            for column, part in zip(filled, found, strict=True):
                column[pages] = part
        return filled

    @cached_property
    def _settings_sources(self) -> list[Source]:
        new = [s for s in self.settings.source_list(False) if s.applies(self.training)]
        if not self.inherited:
            return new
        return [
            *self.inherited.sources,
            *(source for source in new if not isinstance(source, Fragment)),
        ]

    @cached_property
    def fold_sources(self) -> list[list[Source]]:
        return [[s.fitted(rest) for s in self._settings_sources] for _, rest in self.training.folds]


def _from_labels_alone(
    labels: Ints, use: Bools, offsets: Ints, categories: list[Category], expert: Grammar | None
) -> SoftLabels:
    """A gap in the labels is filled as the parts around it suggest."""
    known = label_evidence(labels, len(categories))
    grammar = expert or structure.ergodic(np.where(use, labels, -1), categories, offsets).grammar
    if expert is None and (labels[use] < 0).any():
        em = BaumWelch(known, offsets, edge_pseudo_counts=normalise(all_steps(len(categories))))
        grammar = em.run(Estimate(grammar)).estimate.grammar
    return SoftLabels.of(Trellis(grammar.chain, Evidence(known), offsets))


def _folds(documents: Documents, categories: int) -> Ints:
    """Whole documents or, with one category and so only starts to learn, stretches of pages."""
    pages = np.arange(len(documents))
    by_stretch = categories == 1 and len(documents.names) < FOLDS
    groups = pages * FOLDS // len(pages) if by_stretch else documents.document
    fold, number = np.zeros(len(pages), int), min(FOLDS, len(np.unique(groups)))
    for index, (_, held_out) in enumerate(
        GroupKFold(number).split(pages, groups=groups) if number > 1 else []
    ):
        fold[held_out] = index
    return fold
