"""`pgm-pages evaluate`."""

import warnings
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import note, progress
from pgm_pages.cli.inputs import files_read, load_classifier, read_inputs
from pgm_pages.cli.output import check_output, emit, flat, format_of, is_picture
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError, listing

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.sequence.classifier import PageClassifier
    from pgm_pages.sequence.evaluation import Evaluation

EXAMPLES = options.examples(
    "pgm-pages evaluate pages.csv -m mine.pgmp --where split=test",
    "pgm-pages evaluate pages.csv -m mine.pgmp --where split=test --show errors",
    "pgm-pages evaluate pages.csv -m mine.pgmp --where split=test -o confusion.svg",
    "pgm-pages evaluate pages.csv --folds 5 --classic",
)


class Table(StrEnum):
    summary = "summary"
    categories = "categories"
    documents = "documents"
    confusion = "confusion"
    reliability = "reliability"
    pages = "pages"
    errors = "errors"
    outlines = "outlines"


def evaluate(
    inputs: options.Inputs,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            metavar="MODEL",
            help=f"A model file, or a bundled model: {options.DEFAULT_MODEL} by default.",
        ),
    ] = None,
    output: options.Output = None,
    format: options.Format = None,
    show: Annotated[
        Table | None,
        typer.Option(
            metavar="TABLE",
            case_sensitive=False,
            help="summary, categories, documents, confusion, reliability, pages, errors or "
            "outlines. With -o FILE.svg, .png or .pdf, confusion and reliability are drawn.",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Cross-validate by document: train N models, with the settings of -m, of "
            "--classic, or else the default ones.",
        ),
    ] = None,
    classic: Annotated[
        bool, typer.Option("--classic", help="Cross-validate the model of the paper.")
    ] = False,
    where: options.Where = None,
    labels: options.Labels = None,
    label_map: options.LabelMap = None,
    excerpt: options.Excerpt = False,
    engine: options.EngineChoice = options.Engine.native,
) -> None:
    """Score a model on labelled pages.

    The summary has accuracy in context and on isolated pages, macro-F1, the calibration error,
    and the share of errors found by reviewing the least certain tenth of the pages. Where the input
    has an outline, it adds the F1 of starts and of titles. A terminal also gets the categories.
    """
    from pgm_pages import views
    from pgm_pages.sequence import evaluation

    if classic and (model or folds is None):
        raise SettingError("--classic chooses what --folds trains: give it with --folds, not -m")
    if excerpt and folds is not None:
        raise SettingError("cross-validation trains on whole documents: leave out --excerpt")
    if is_picture(output) and show not in (None, Table.confusion, Table.reliability):
        raise SettingError(f"only confusion and reliability can be drawn, not {show}")
    if folds is None:
        model = model or options.DEFAULT_MODEL
    check_output(output, files_read(inputs, model, labels, label_map))
    for_people = not is_picture(output) and format_of(output, format) == "table"
    classifier = _classifier(model, classic)
    pages = read_inputs(inputs, where, labels, label_map)
    with progress("Scoring" if folds is None else f"Training and scoring {folds} models"):
        if folds is None:
            scores = evaluation.evaluate(classifier, pages, engine.value, not excerpt)
            _warn_of_foreign_labels(scores, classifier)
        else:
            scores = evaluation.cross_validate(classifier, pages, folds, engine.value)
    if is_picture(output):
        (views.calibration if show is Table.reliability else views.confusion)(scores).save(output)
    else:
        shown = [Table.summary, *[Table.categories] * bool(for_people and len(scores.pages))]
        emit((_table(scores, name) for name in ([show] if show else shown)), output, format)
    if output:
        note(f"Wrote {output}.")


def _classifier(model: str | None, classic: bool) -> "PageClassifier":
    from pgm_pages.sequence.classifier import PageClassifier

    if model:
        return load_classifier(model)
    return PageClassifier.classic() if classic else PageClassifier()


def _table(scores: "Evaluation", name: Table) -> "pd.DataFrame":
    import pandas as pd

    match name:
        case Table.summary:
            return pd.DataFrame([scores.summary()])
        case Table.pages:
            return scores.pages
        case Table.errors:
            return scores.pages[~scores.correct]
    if name is Table.outlines and scores.outlines is None:
        raise InputError("the input has no outline to score against: it needs a `start` column")
    return flat(getattr(scores, name))


def _warn_of_foreign_labels(scores: "Evaluation", model: "PageClassifier") -> None:
    truth = scores.pages["truth"]
    if len(foreign := truth[~truth.isin(model.classes_)]):
        warnings.warn(
            f"{len(foreign):,} of {len(truth):,} pages have a label that the model lacks, and "
            f"count as errors: {listing(foreign.unique(), 6)}. --label-map renames them to its "
            f"{listing(model.classes_, 40)}",
            PgmPagesWarning,
            stacklevel=2,
        )
