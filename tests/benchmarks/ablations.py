"""The default model with one source left out, or with another grammar, and stacked again."""

from dataclasses import replace

from pgm_pages.documents.labels import encode_labels
from pgm_pages.documents.table import Documents
from pgm_pages.sequence.training.folds import CrossValidation
from pgm_pages.sequence.training.stacked import stacked_model

WHOLE = "the whole model"


def variants(classifier, pages):
    """Pairs of a name and a `PageModel`. The sources are fitted once."""
    documents = Documents.of(pages)
    settings = classifier.checked_settings()
    whole = CrossValidation.of(documents, *encode_labels(documents.labels()), settings)
    yield WHOLE, stacked_model(whole)
    for left_out in whole.sources:
        if not left_out.fixed:
            yield f"without {left_out.name}", _with(whole, lambda s, o=left_out: s.name != o.name)
    for kind in ("ergodic", "none"):
        other = replace(whole, settings=replace(settings, grammar=kind))
        yield f"grammar: {kind}", _with(whole, lambda _: True, other)


def _with(whole, keep, other=None):
    other = other or replace(whole)
    vars(other)["sources"] = [*filter(keep, whole.sources)]
    vars(other)["fold_sources"] = [[*filter(keep, sources)] for sources in whole.fold_sources]
    return stacked_model(other)
