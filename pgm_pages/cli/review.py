"""`explore`, `report` and `sheet`: checking and correcting labels."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.guard import FAILED
from pgm_pages.cli.inputs import files_read, load_classifier, load_ranker, model_file, volumes_in
from pgm_pages.cli.output import check_output
from pgm_pages.cli.shared import forced
from pgm_pages.errors import InputError, SettingError, warn_of

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.documents.annotations import Annotations
    from pgm_pages.review import Workspace

EXPLORE_EXAMPLES = options.examples(
    "pgm-pages explore",
    "pgm-pages explore scans/ --new",
    "pgm-pages explore scans/ -m magazine.pgmp --corrections checked.csv",
)
REPORT_EXAMPLES = options.examples("pgm-pages report book.pdf --labels corrections.csv")
SHEET_EXAMPLES = options.examples(
    "pgm-pages sheet scans/ --rows 100 -o review.xlsx",
    "pgm-pages classify scans/ --labels review.xlsx -o labels.csv",
)

InputsOrDemo = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[INPUT]...", help="Tables, volumes, folders or zips; none: the demo."),
]
ModelOrDefault = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        metavar="MODEL",
        help=f"A model file or a bundled model: {options.DEFAULT_MODEL}, or the demo's own.",
    ),
]
Known = Annotated[
    Path | None,
    typer.Option("--labels", metavar="TABLE", help="Corrections or a filled-in sheet to apply."),
]


def explore(
    inputs: InputsOrDemo = None,
    model: ModelOrDefault = None,
    new: Annotated[
        bool,
        typer.Option("--new", help="Train a model on your labels: from nothing, or from --model."),
    ] = False,
    corrections: Annotated[
        Path | None,
        typer.Option(
            "--corrections",
            "--output",
            "-o",
            metavar="FILE",
            help="Where pins are kept: corrections.csv, or demo-corrections.csv for the demo.",
        ),
    ] = None,
    where: options.Where = None,
    excerpt: options.Excerpt = False,
    subjects: Annotated[
        str, typer.Option(metavar="MODEL", help="The model that ranks a pasted text.")
    ] = "lcc",
    into: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A IIIF manifest, METS or PDF to offer a copy of."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 is any free port.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
) -> None:
    """Review and correct labels in the browser."""
    from threading import Thread

    from pgm_pages.formats.results import original_in
    from pgm_pages.review import CorrectionsFile
    from pgm_pages.review.session import Session
    from pgm_pages.servers.explorer import Explorer, listen, open_browser

    path = corrections or Path("corrections.csv" if inputs else "demo-corrections.csv")
    check_output(path, files_read(inputs, model, into))
    file = CorrectionsFile(path)
    model_file(subjects)  # a wrong name is told now, though the model is loaded later
    copyable = None if into is None else original_in(into)
    workspace = _workspace(inputs, model, None, excerpt, blank=new and not model)
    session = Session(workspace, file, learning=new)
    for index in _added(workspace, inputs, where):
        session.summarise(index)
    summaries = session.summaries.values()
    if all(summary.problem for summary in summaries):
        raise InputError(session.summaries[0].problem)
    if into is not None and len(summaries) > 1:
        raise SettingError(f"--into is for one document, and the input has {len(summaries)}")
    if len(summaries) > 1 and any(said.document is None for said in file.read().entries):
        raise InputError(f"{path} needs a `document` column: there are several")
    for summary in summaries:
        for problem in filter(None, [summary.problem, *summary.unapplied]):
            note(f"error: {problem}")
    roots = [(given if given.is_dir() else given.parent).resolve() for given in inputs or ()]
    title = _title(inputs, model, blank=workspace.model is None)
    explorer = Explorer(session, title, cache(partial(load_ranker, subjects)), copyable, roots)
    server, address = listen(explorer, port)
    note(f"Pins are saved to {path} as they are made. Press Ctrl+C to stop.")
    print(address, flush=True)
    if browser:
        Thread(target=open_browser, args=[address, path.resolve().parent], daemon=True).start()
    server.run()


def report(
    inputs: InputsOrDemo = None,
    model: ModelOrDefault = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = Path("report.html"),
    labels: Known = None,
    where: options.Where = None,
    excerpt: options.Excerpt = False,
) -> None:
    """Write the explorer's view, read-only, as one HTML file."""
    from pgm_pages.views.explorer.report import check_size, write_workspace

    if output.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"a report is HTML: end the name {output} in .html")
    check_output(output, files_read(inputs, model, labels))
    given = _corrections(labels)
    workspace, pages = _workspace(inputs, model, given, excerpt), 0
    for index in _added(workspace, inputs, where):
        check_size(pages := pages + workspace.documents[index].size)
    if given is not None:
        for notice in given.check_matched(document.name for document in workspace.documents):
            note(f"warning: {notice}")
    with progress("explaining", pages, "pages") as advance:
        problems = write_workspace(workspace, output, _title(inputs, model), advance)
    for problem in problems:
        note(f"error: {problem}")
    note(f"Wrote {output}: {counted(pages, 'page')}.")
    if problems:
        raise typer.Exit(FAILED)


def sheet(
    inputs: options.Inputs,
    model: options.Model = options.DEFAULT_MODEL,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The xlsx or CSV file to write.")
    ] = Path("review.xlsx"),
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many pages to list.")] = 50,
    labels: Known = None,
    where: options.Where = None,
    excerpt: options.Excerpt = False,
) -> None:
    """Write the least certain pages as a spreadsheet to correct."""
    from pgm_pages.documents.selection import Selection
    from pgm_pages.review import review_sheet, write_sheet
    from pgm_pages.review.workspace import whole_documents

    if output.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise SettingError(
            f"a review sheet is a spreadsheet: end the name {output} in .xlsx or .csv"
        )
    check_output(output, files_read(inputs, model, labels))
    classifier, selection = load_classifier(model), Selection(where)
    names: list[str] = []
    problems: list[InputError] = []

    def tables() -> Iterator["pd.DataFrame"]:
        for volume in volumes_in(inputs):
            try:
                for table in (whole_documents(read, selection) for read in volume.tables()):
                    names.extend(table["document"].unique())
                    yield from [table] if len(table) else []
            except InputError as error:
                problems.append(error)
        if not problems:
            selection.check(len(names))
        elif not names:
            raise problems[0]

    given = _corrections(labels)
    table = review_sheet(classifier, tables(), rows, given, not excerpt)
    if given is not None:
        for notice in given.check_matched(names):
            note(f"warning: {notice}")
    write_sheet(table, output, classifier.grammar_.categories, force=forced.get())
    for problem in problems:
        note(f"error: {problem}")
    note(f"Wrote {output}: {counted(int(table['label'].isna().sum()), 'page')} to check.")
    note(f"Fill in its `label` column, then run `pgm-pages classify` with --labels {output}")
    if problems:
        raise typer.Exit(FAILED)


def _workspace(
    inputs: Sequence[Path] | None,
    model: str | None,
    corrections: "Annotations | None",
    excerpt: bool,
    blank: bool = False,
) -> "Workspace":
    from pgm_pages.datasets import demo_model
    from pgm_pages.review import Workspace

    if blank:
        return Workspace(None, corrections, not excerpt)
    chosen = load_classifier(model or options.DEFAULT_MODEL) if inputs or model else demo_model()
    return Workspace(chosen, corrections, not excerpt)


def _added(
    workspace: "Workspace", inputs: Sequence[Path] | None, where: Sequence[str] | None
) -> Iterator[int]:
    from pgm_pages.datasets import demo
    from pgm_pages.documents.selection import Selection

    selection = Selection(where or ([] if inputs else ["split=test"]))
    if inputs:
        for index in workspace.add_volumes(volumes_in(inputs), selection):
            warn_of(workspace.documents[index].notices)
            yield index
    else:
        yield from workspace.add_pages(demo(), selection)
    if not any(document.problem for document in workspace.documents):
        selection.check(len(workspace.documents))


def _corrections(labels: Path | None) -> "Annotations | None":
    from pgm_pages.review import read_corrections

    return None if labels is None else read_corrections(labels)


def _title(inputs: Sequence[Path] | None, model: str | None, blank: bool = False) -> str:
    if not inputs:
        return "The Gullwick Lantern, an invented magazine"
    more = f" and {len(inputs) - 1} more" if len(inputs) > 1 else ""
    named = "a new model" if blank else f"model {Path(model or options.DEFAULT_MODEL).name}"
    return f"{inputs[0].resolve().name}{more} · {named}"
