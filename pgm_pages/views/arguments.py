"""Telling a user what a picture is of, when they give it something else."""

from pgm_pages.errors import InputError

_HOW_TO_GET = {
    "Posterior": "model.posterior(document)",
    "Evaluation": "pgm_pages.evaluate(model, pages)",
    "PageClassifier": "a fitted or loaded model",
    "CategoryRanker": 'pgm_pages.load("lcc")',
}


def expect(picture: str, value: object, kind: type, *others: type) -> None:
    if not isinstance(value, (kind, *others)):
        raise InputError(
            f"`{picture}` takes {_HOW_TO_GET[kind.__name__]}, of type {kind.__name__}; "
            f"it was given a value of type {type(value).__name__}"
        )
