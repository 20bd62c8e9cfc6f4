"""Training the default model, with its weights learned on held-out training documents.

1. Fit each source once for each fold of the documents, and let it score the fold that it lacks.
2. Learn the weights that join those scores, through the grammar.
3. Where labels are missing, fill them in from the result and start again (EM).
4. Fit the sources and the grammar on all the documents.
"""

from dataclasses import replace

import numpy as np

from pgm_pages._base.arrays import Ints, normalise
from pgm_pages.documents.known import page_starts
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import SettingError
from pgm_pages.grammar.smoothed import (
    tempered,
)
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.stack import COUNTS, TEXT, CommonWords, Stack
from pgm_pages.sequence.titles import TitleChooser
from pgm_pages.sequence.training import Fit, Settings
from pgm_pages.sequence.training.folds import CrossValidation
from pgm_pages.sources.base import READS

ONLY_CATEGORY = "document"
EM_ROUNDS = 2
LEAST_SHRINKAGE = 0.65
FEW_LABELS = 90


def has_starts(documents: Documents) -> bool:
    return bool((page_starts(documents) == 1).any())


def fit(documents: Documents, labels: Ints, categories: list[Category], settings: Settings) -> Fit:
    if settings.init and settings.grammar != "auto":
        raise SettingError("a model that starts from `init` keeps its grammar: leave `grammar` out")
    if settings.init and not categories:
        labels, categories = _own_labels(settings.init, documents), settings.init.grammar.categories
    elif not categories:
        labels, categories = np.zeros_like(labels), [ONLY_CATEGORY]
    validation = CrossValidation.of(documents, labels, categories, settings)
    training = validation.training
    hidden = (training.labels < 0) & training.use
    # A model to start from has already filled the gaps, better than a few labels could.
    rounds = (
        EM_ROUNDS if settings.em and hidden.any() and training.folds and not settings.init else 0
    )
    for _ in range(rounds):
        validation = validation.with_labels(validation.filled_in())
    model = stacked_model(validation)
    choices = {
        "grammar": validation.kind,
        "states": len(model.grammar.states),
        "words": len(training.vocabulary),
        "sources": len(model.sources),
        "folds": len(training.folds),
        "EM rounds": rounds,
        "unlabelled documents left out": len(documents.names)
        - len(training.features.documents.names),
    }
    return Fit(model, [], choices)


def stacked_model(validation: CrossValidation) -> PageModel:
    training, settings, old = validation.training, validation.settings, validation.inherited
    features, stacker = training.features, validation.stacker
    knows_text = bool(features.has_text.any())
    weights = np.zeros((2, len(READS), *stacker.first_weights.shape))
    for form in (TEXT, COUNTS)[: 1 + knows_text]:
        scores = validation.held_out(features if form == TEXT else features.without_text())
        for reach in reversed(range(len(READS))):
            learned, weights[form:, reach] = validation.weights(scores, stacker, form, reach)
            stacker = replace(stacker, switch=stacker.switch or learned.switch)

    labelled, grammar = np.count_nonzero(training.labels >= 0), validation.grammar(training)
    of_labels = ~stacker.fixed & (stacker.on != "start")
    if training.folds:
        # The weights were fitted to the very pages that they were judged on.
        shrinkage = max(LEAST_SHRINKAGE, 1 - 6.5 / np.sqrt(labelled))
        weights *= np.where(of_labels, shrinkage ** (0.5 + 0.5 * stacker.adds_up), 1)[:, None]
    if labelled < FEW_LABELS and not old:
        # A power of the whole network keeps its best path, and flattens its probabilities.
        power = (labelled / FEW_LABELS) ** 0.7
        weights[:, :, of_labels] *= power
        grammar = validation.expert or tempered(grammar, power)

    shortest = int(features.documents.lengths.min())
    if old and old.stack:
        common = old.stack.common
        if common and common.unfamiliar(features).any():
            common = None
        stack = Stack(weights, knows_text, min(shortest, old.stack.shortest), common)
    else:
        stack = Stack(
            weights, knows_text, shortest, CommonWords.learn(features, training.vocabulary)
        )
    visits = (
        grammar.counts[-1, :-1] if validation.kind == "none" else grammar.counts[:-1].sum(axis=1)
    )
    titles = (old and old.titles) or TitleChooser.learn(training)
    prior, weight = normalise(visits + 1e-3), settings.evidence_weight
    return PageModel(grammar, validation.sources, prior, weight, stack, stacker.switch, titles)


def _own_labels(model: PageModel, documents: Documents) -> Ints:
    """Where only an outline is given, the model's labels stand in."""
    return model.grammar.category[model.trellis(model.read(documents, True)).max_product().states]
