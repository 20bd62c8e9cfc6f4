"""`pgm-pages train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.inputs import files_read, load_classifier, read_inputs
from pgm_pages.cli.output import check_model_output, emit
from pgm_pages.errors import SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.sequence.classifier import PageClassifier

EXAMPLES = options.examples(
    "pgm-pages train pages.csv --where split=train -o mine.pgmp",
    "pgm-pages train packages/ --label-map chapter=body -o mine.pgmp",
    "pgm-pages train scans/ --labels corrections.csv -o mine.pgmp",
    "pgm-pages train pages.csv --classic --grammar edges.txt -o expert.pgmp",
)

_GRAMMARS = ("auto", "merged", "ergodic", "none")


def _setting(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def train(
    inputs: options.Inputs,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    where: options.Where = None,
    labels: options.Labels = None,
    label_map: options.LabelMap = None,
    measures: Annotated[
        list[str] | None, _setting("COLUMN,...", "Numeric columns to use as evidence too.")
    ] = None,
    classic: Annotated[
        bool, typer.Option("--classic", help="The hybrid HMM/Naive Bayes of the paper.")
    ] = False,
    init: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="Adapt this model, such as books, to the labels, and keep what it knew.",
        ),
    ] = None,
    grammar: Annotated[
        str | None,
        _setting(
            "KIND|FILE",
            "auto, merged, ergodic, none (isolated pages), or an expert's file of edges, with "
            "lines such as: START -> title -> preface, body",
        ),
    ] = None,
    language: Annotated[
        str | None,
        _setting("NAME", "For stop words and stemming: none by default, english with --classic."),
    ] = None,
    max_words: Annotated[
        int | None, _setting("N", "Keep the N words with the most information gain.")
    ] = None,
    min_count: Annotated[float | None, _setting("N", "Drop words that occur fewer times.")] = None,
    min_gain: Annotated[
        float | None, _setting("BITS", "Drop words with less information gain.")
    ] = None,
    tied: Annotated[
        bool | None,
        typer.Option("--tied/--untied", help="Emissions per category (the default) or per state."),
    ] = None,
    n_categories: Annotated[
        int | None, _setting("N", "With no labels at all, find this many clusters.")
    ] = None,
    em: Annotated[
        bool | None,
        typer.Option("--em/--no-em", help="Run EM or not. By default, where labels are missing."),
    ] = None,
    prune: Annotated[
        float | None, _setting("P", "After EM, drop the edges that are less probable.")
    ] = None,
    evidence_weight: Annotated[
        float | None, _setting("W", "Multiplies the log evidence; 0 leaves only the grammar.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option("--seed", "--random-state", metavar="N", help="0 by default.")
    ] = None,
    format: options.Format = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn a model from labelled pages.

    Labels come from a label column, from the structure of METS, TEI and scandata files, or from
    --labels. Pages without one may be mixed in. The defaults need no tuning, and what training
    chose is printed at the end.
    """
    from pgm_pages.collection.workers import start_workers

    settings = {
        "measures": measures and [name.strip() for part in measures for name in part.split(",")],
        "init": init and load_classifier(init),
        "language": language,
        "max_words": max_words,
        "min_count": min_count,
        "min_gain": min_gain,
        "tied": tied,
        "n_categories": n_categories,
        "em": em,
        "prune": prune,
        "evidence_weight": evidence_weight,
        "random_state": seed,
    }
    with start_workers(jobs, scheduler) as workers:
        check_model_output(output, files_read(inputs, init, labels, label_map, [grammar or ""]))
        model = _unfitted(classic, grammar, settings)
        pages = read_inputs(inputs, where, labels, label_map, workers)
        with progress(f"Training on {counted(len(pages), 'page')}"), workers.joblib_backend():
            model.fit(pages)
    model.save(output)
    note(f"Wrote {output}.")
    emit(_summary(model, pages), None, format)


def _unfitted(classic: bool, grammar: str | None, options: dict[str, Any]) -> "PageClassifier":
    from pgm_pages.sequence.classifier import PageClassifier

    settings = {name: value for name, value in options.items() if value is not None}
    if "language" in settings:
        language = settings["language"].lower()
        settings["language"] = None if language == "none" else language
    if grammar is not None:
        settings["grammar"] = _grammar(grammar)
    model = PageClassifier.classic(**settings) if classic else PageClassifier(**settings)
    model.checked_settings()  # a slip should not have to wait for a collection to be read
    return model


def _grammar(name: str) -> Any:
    if name.lower() in _GRAMMARS:
        return name.lower()
    if not Path(name).is_file():
        raise SettingError(f"--grammar {name} is not a file, nor one of {', '.join(_GRAMMARS)}")
    from pgm_pages.grammar.edges import read_grammar

    return read_grammar(name)


def _summary(model: "PageClassifier", pages: "pd.DataFrame") -> "pd.DataFrame":
    import pandas as pd

    facts = {
        "documents": pages["document"].nunique(),
        "pages": len(pages),
        "labelled pages": pages["label"].count() if "label" in pages else 0,
        "categories": ", ".join(map(str, model.classes_)),
        **model.choices_,
    }
    values = [
        f"{value:.4g}" if isinstance(value, float) else str(value) for value in facts.values()
    ]
    return pd.DataFrame({"name": list(facts), "value": values})
