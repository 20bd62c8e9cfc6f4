"""The default model with one lever changed at a time.

The experts are fitted once. Each variant relearns only the weights that join their signals, on the
held-out folds that `fit` itself used.
"""

from dataclasses import replace
from unittest import mock

import numpy as np

from pgm_pages.sequence.training.learned import Study
from pgm_pages.sequence.training.sections import MIN_DOCUMENTS, section_table
from pgm_pages.sequence.training.smoothed import INDUCTIONS, MAX_AUTOMATIC_STATES
from pgm_pages.sequence.training.weighing import CAUTION
from pgm_pages.sources.experts import SIGNALS

WHOLE = "the whole model"
REMOVED_SIGNALS = {
    "no logistic page score": lambda s: s.name == "logistic" and not s.on_step,
    "no veto": lambda s: s.name == "veto",
    "no Naive Bayes score": lambda s: s.name == "naive Bayes",
    "no correction by sections": lambda s: s.name == "sections",
    "no rest of the document": lambda s: s.name == "rest of the document",
    "no position": lambda s: s.name.startswith("distance"),
    "no base rates": lambda s: s.name == "base rate",
    "no headings": lambda s: "heading" in s.name,
    "no logistic opening score": lambda s: s.name == "logistic" and s.on_step,
    "no shift in words": lambda s: s.name == "shift in words",
    "no step evidence at all": lambda s: s.on_step,
}


def variants(classifier, pages):
    """Fit the classifier, and yield (name, page model) for each lever that would change it."""
    with mock.patch.object(Study, "held_out", autospec=True, side_effect=Study.held_out) as spy:
        model = classifier.fit(pages).model_
    calls = [call.args for call in spy.call_args_list]
    study, guess, kind, fold_experts, features = next(
        call for call in reversed(calls) if call[-1] is call[0].trainer.features
    )
    folds = study.held_out(guess, kind, fold_experts, features)
    experts = model.pages.experts

    def weighted(weights, **changes):
        evidence = replace(model.pages, text_weights=weights, counts_weights=weights, **changes)
        return replace(model, pages=evidence)

    yield WHOLE, model
    for name, removed in REMOVED_SIGNALS.items():
        mask = np.float32([[not removed(signal)] for signal in SIGNALS])
        if (folds[0].signals * (1 - mask)).any():
            without = [replace(fold, signals=fold.signals * mask) for fold in folds]
            yield name, weighted(study.weights(guess, without) * mask)

    for other in [other for other in ["none", *INDUCTIONS] if other != kind]:
        grammar = study.grammar(other, guess, np.ones(len(guess.labels), bool))
        if len(grammar.states) <= MAX_AUTOMATIC_STATES:
            weights = study.weights(guess, study.held_out(guess, other, fold_experts, features))
            prior = np.full(len(grammar.states), 1 / len(grammar.states))
            yield f"grammar: {other}", replace(weighted(weights), grammar=grammar, prior=prior)

    change = {"relative": not experts.relative, "sections": np.zeros_like(experts.sections)}
    if experts.relative and len(study.trainer.documents.names) >= MIN_DOCUMENTS:
        plain = [replace(e, **change) for e in fold_experts]
        change["sections"] = section_table(study.held_out(guess, kind, plain, features))
    flipped = study.held_out(guess, kind, [replace(e, **change) for e in fold_experts], features)
    name = f"pages {'not ' * experts.relative}judged against their document"
    yield name, weighted(study.weights(guess, flipped), experts=replace(experts, **change))

    yield "weights not learned", weighted(study.weights(guess, []))
    scaled = np.array([[CAUTION if signal.every_page else 1] for signal in SIGNALS])
    yield "weights not scaled back", weighted(classifier.weights_.to_numpy() / scaled)
