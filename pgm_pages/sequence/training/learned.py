"""Training the default model, with every choice made on held-out training documents.

1. Fit the experts once for each fold of the documents, and let them judge the fold they lack.
2. Choose the grammar that best predicts held-out labels.
3. Learn the weights that join the experts' signals, through that grammar.
4. Where labels are missing, fill them in from the result and start again (EM).
5. Fit the experts and the grammar on all the documents.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise, offsets_of
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.features.reader import Features, Reader
from pgm_pages.grammar.graph import Grammar, all_steps
from pgm_pages.inference import Evidence, Trellis
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.training import Fit, Settings, structure
from pgm_pages.sequence.training.em import BaumWelch, Estimate
from pgm_pages.sequence.training.experts import ExpertTrainer
from pgm_pages.sequence.training.sections import MIN_DOCUMENTS, section_table
from pgm_pages.sequence.training.smoothed import INDUCTIONS, MAX_AUTOMATIC_STATES, smoothed_grammar
from pgm_pages.sequence.training.terms import count_terms
from pgm_pages.sequence.training.weighing import HeldOut, default_weights, learn_weights
from pgm_pages.sources.experts import Experts
from pgm_pages.sources.learned import LearnedEvidence

FOLDS = 5
EM_ROUNDS = 2


class Guess(NamedTuple):
    """What is believed of the training pages, which is certain where they are labelled."""

    labels: Ints
    beliefs: Floats
    openings: Floats

    @classmethod
    def of(cls, trellis: Trellis) -> "Guess":
        chain, sums = trellis.chain, trellis.sum_product(openings=True)
        labels = chain.category[trellis.max_product().states]
        beliefs = chain.by_category(sums.marginals)
        return cls(labels, beliefs, sums.openings)

    @property
    def section_length(self) -> float:
        return float(len(self.labels) / self.openings.sum())


def fit(documents: Documents, labels: Ints, categories: list[Category], settings: Settings) -> Fit:
    labelled = np.bincount(documents.document, labels >= 0) > 0
    if settings.em is not True:
        labels = labels[labelled[documents.document]]
        documents = documents.select(np.flatnonzero(labelled))
    expert = None
    if not isinstance(settings.grammar, str):
        expert, labels, *_ = structure.expert(settings.grammar, labels, categories, documents)
        categories = expert.categories
    vocabulary, counts = count_terms(documents, labels, settings)
    reader, features = Reader.learn(documents, vocabulary, counts, list(settings.measures or []))
    trainer = ExpertTrainer(documents, features, counts.log1p(), settings.random_state)
    study = Study(trainer, reader, labels, categories, settings, expert)

    guess = study.first_guess()
    rounds = EM_ROUNDS if settings.em and (labels < 0).any() and study.folds else 0
    for _ in range(rounds):
        guess = study.better_guess(guess)

    kind, fold_experts = study.best_grammar(guess), study.fold_experts(guess)
    everything = np.ones(len(documents), bool)
    experts = trainer.fit(guess.beliefs, guess.openings, everything)
    held_out = study.held_out(guess, kind, fold_experts, features)
    if len(documents.names) >= MIN_DOCUMENTS and not experts.relative:
        table = section_table(held_out)
        experts, *fold_experts = (replace(e, sections=table) for e in [experts, *fold_experts])
        held_out = study.held_out(guess, kind, fold_experts, features)
    weights = study.weights(guess, held_out)
    text_weights, counts_weights = None, weights
    if features.has_text.any():
        as_counts = study.held_out(guess, kind, fold_experts, features.without_text())
        text_weights, counts_weights = weights, study.weights(guess, as_counts)

    grammar = study.grammar(kind, guess, everything)
    visits = grammar.counts[-1, :-1] if kind == "none" else grammar.counts[:-1].sum(axis=1)
    prior = normalise(visits + 1e-3)
    experts = replace(experts, position=experts.position.under(grammar.chain, prior))
    evidence = LearnedEvidence(reader, experts, text_weights, counts_weights)
    model = PageModel(grammar, evidence, prior, settings.evidence_weight)
    choices = {
        "grammar": kind,
        "states": len(grammar.states),
        "words": len(vocabulary),
        "pages judged against their document": experts.relative,
        "headings": len(experts.headings.letters),
        "folds": len(study.folds),
        "EM rounds": rounds,
        "unlabelled documents left out": len(labelled) - len(documents.names),
    }
    return Fit(model, [], choices)


@dataclass(frozen=True, eq=False)
class Study:
    """A training set, divided into folds of documents."""

    trainer: ExpertTrainer
    reader: Reader
    labels: Ints
    categories: list[Category]
    settings: Settings
    expert: Grammar | None

    @property
    def folds(self) -> list[Bools]:
        """Each fold's pages; none if there is only one document."""
        documents = self.trainer.documents
        number = min(FOLDS, len(documents.names))
        return [documents.document % number == fold for fold in range(number)] * (number > 1)

    def first_guess(self) -> Guess:
        """From the labels alone: a gap is filled as the sections around it suggest."""
        offsets, known = self.trainer.documents.offsets, self._known(self.labels)
        grammar = self.expert or structure.ergodic(self.labels, self.categories, offsets).grammar
        if self.expert is None and (self.labels < 0).any():
            prior = normalise(all_steps(len(self.categories)))
            em = BaumWelch(known, offsets, edge_pseudo_counts=prior)
            grammar = em.run(Estimate(grammar, None)).estimate.grammar
        return Guess.of(Trellis(grammar.chain, Evidence(known), offsets))

    def better_guess(self, guess: Guess) -> Guess:
        """From the labels and from the pages, each read by experts that have not seen it."""
        experts = self.fold_experts(guess)
        held_out = self.held_out(guess, self.best_grammar(guess), experts, self.trainer.features)
        weights = self.weights(guess, held_out)
        parts = [Guess.of(fold.trellis(weights).given(fold.known())) for fold in held_out]
        order = np.argsort(np.concatenate([np.flatnonzero(pages) for pages in self.folds]))
        return Guess(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def grammar(self, kind: str, guess: Guess, pages: Bools) -> Grammar:
        return self.expert or smoothed_grammar(
            kind, guess.labels[pages], self.categories, self._offsets(pages)
        )

    def best_grammar(self, guess: Guess) -> str:
        """The kind of grammar under which held-out labels are the most probable."""
        if self.settings.grammar != "auto":
            return self.settings.grammar if isinstance(self.settings.grammar, str) else "expert"

        def held_out_score(kind: str) -> float:
            total = 0.0
            for pages in self.folds:
                chain = self.grammar(kind, guess, ~pages).chain
                if kind != "ergodic" and len(chain.start) > MAX_AUTOMATIC_STATES:
                    return -np.inf
                known = Evidence(self._known(self.labels[pages]))
                total += (
                    Trellis(chain, known, self._offsets(pages)).sum_product().log_likelihood.sum()
                )
            return total

        return max(INDUCTIONS, key=held_out_score)

    def fold_experts(self, guess: Guess) -> list[Experts]:
        fit = delayed(self.trainer.fit)
        return list(Parallel()(fit(guess.beliefs, guess.openings, ~pages) for pages in self.folds))

    def held_out(
        self, guess: Guess, kind: str, fold_experts: list[Experts], features: Features
    ) -> list[HeldOut]:
        folds = []
        for pages, experts in zip(self.folds, fold_experts, strict=True):
            signals = experts.signals(self.reader, self.trainer.documents, features, complete=True)
            stacked = np.stack([signal.scores[pages] for signal in signals], 1, dtype=np.float32)
            chain = self.grammar(kind, guess, ~pages).chain
            folds.append(HeldOut(stacked, self.labels[pages], self._offsets(pages), chain))
        return folds

    def weights(self, guess: Guess, held_out: list[HeldOut]) -> Floats:
        if not held_out:
            return default_weights(guess.section_length, len(self.categories))
        return learn_weights(held_out, guess.section_length, self.settings.random_state)

    def _known(self, labels: Ints) -> Floats:
        return label_evidence(labels, len(self.categories))

    def _offsets(self, pages: Bools) -> Ints:
        documents = self.trainer.documents
        return offsets_of(documents.lengths[pages[documents.offsets[:-1]]])
