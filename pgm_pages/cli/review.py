"""`explore`, `report` and `sheet`: checking and correcting labels."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.guard import FAILED
from pgm_pages.cli.inputs import files_read, load_classifier, load_ranker, model_file
from pgm_pages.cli.output import check_output
from pgm_pages.errors import InputError, SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.documents.annotations import Annotations
    from pgm_pages.formats.volumes import Volume
    from pgm_pages.views.explorer import Shelf

EXPLORE_EXAMPLES = options.examples(
    "pgm-pages explore",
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
    import threading
    import webbrowser

    from pgm_pages.formats.results import original_in
    from pgm_pages.review import CorrectionsFile
    from pgm_pages.views.explorer.server import Explorer, listen

    path = corrections or Path("corrections.csv" if inputs else "demo-corrections.csv")
    check_output(path, files_read(inputs, model, into))
    file = CorrectionsFile(path)
    model_file(subjects)  # a wrong name is told now, though the model is loaded later
    copyable = None if into is None else original_in(into)
    shelf = _shelf(inputs, model, where, file.read(), excerpt)
    if into is not None and len(shelf.entries) > 1:
        raise SettingError(f"--into is for one document, and the input has {len(shelf.entries)}")
    ranker = cache(partial(load_ranker, subjects))
    explorer = Explorer(shelf, file, _title(inputs, model), ranker, copyable)
    server, address = listen(explorer, port)
    note(f"Pins are saved to {path} as they are made. Press Ctrl+C to stop.")
    print(address, flush=True)
    if browser:
        # A browser that runs in the terminal would wait here for a server that is not yet running.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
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
    from pgm_pages.views.explorer.report import MAX_PAGES, write_shelf

    if output.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"a report is HTML: end the name {output} in .html")
    check_output(output, files_read(inputs, model, labels))
    given = _corrections(labels)
    shelf = _shelf(inputs, model, where, given, excerpt, MAX_PAGES)
    if given is not None:
        given.check_matched(entry.name for entry in shelf.entries)
    with progress("explaining", shelf.pages, "pages") as advance:
        write_shelf(shelf, output, _title(inputs, model), advance)
    note(f"Wrote {output}: {counted(shelf.pages, 'page')}.")
    if shelf.problems or any(entry.unapplied for entry in shelf.entries):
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
    from pgm_pages.review import review_sheet, write_sheet

    if output.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise SettingError(
            f"a review sheet is a spreadsheet: end the name {output} in .xlsx or .csv"
        )
    check_output(output, files_read(inputs, model))
    classifier = load_classifier(model)
    names: list[str] = []
    problems: list[InputError] = []

    def tables() -> Iterator["pd.DataFrame"]:
        for volume in _volumes(inputs):
            try:
                for table in map(partial(_chosen, where), volume.tables()):
                    names.extend(table["document"].unique())
                    yield from [table] if len(table) else []
            except InputError as error:
                problems.append(error)
        if not names:
            raise problems[0] if problems else _nothing_chosen(where)

    given = _corrections(labels)
    table = review_sheet(classifier, tables(), rows, given, not excerpt)
    if given is not None:
        given.check_matched(names)
    write_sheet(table, output, classifier.grammar_.categories)
    for problem in problems:
        note(f"error: {problem}")
    note(f"Wrote {output}: {counted(int(table['label'].isna().sum()), 'page')} to check.")
    note(f"Fill in its `label` column, then run `pgm-pages classify` with --labels {output}")
    if problems:
        raise typer.Exit(FAILED)


def _shelf(
    inputs: Sequence[Path] | None,
    model: str | None,
    where: Sequence[str] | None,
    corrections: "Annotations | None",
    excerpt: bool,
    limit: int | None = None,
) -> "Shelf":
    from pgm_pages.datasets import demo, demo_model
    from pgm_pages.views.explorer import Shelf

    chosen = load_classifier(model or options.DEFAULT_MODEL) if inputs or model else demo_model()
    shelf = Shelf(chosen, corrections, not excerpt, limit)
    if inputs:
        for volume in _volumes(inputs):
            shelf.add_volume(volume, partial(_chosen, where))
    elif len(pages := _chosen(where or ["split=test"], demo())):
        shelf.add_pages(pages)
    if not shelf.entries:
        raise _nothing_chosen(where)
    shelf.require_documents()
    for problem in shelf.problems:
        note(f"error: {problem}")
    for entry in shelf.entries:
        for notice in entry.unapplied:
            note(f"error: {notice}")
    return shelf


def _volumes(inputs: Sequence[Path]) -> Iterator["Volume"]:
    from pgm_pages.formats import find_volumes

    with progress("reading", unit="volumes") as advance:
        for volume in find_volumes(inputs):
            yield volume
            advance(1)


def _chosen(where: Sequence[str] | None, table: "pd.DataFrame") -> "pd.DataFrame":
    """Only whole documents: a correction is tied to all the pages that it was made among."""
    from pgm_pages.documents.selection import NoRowsError, select, splits_documents

    try:
        kept = select(table, where)
    except NoRowsError:
        return table.iloc[:0]
    if splits_documents(kept, table):
        raise SettingError("here --where must choose whole documents, not some of their pages")
    return kept


def _nothing_chosen(where: Sequence[str] | None) -> InputError:
    return InputError(f"no page has {' and '.join(where)}" if where else "the input has no pages")


def _corrections(labels: Path | None) -> "Annotations | None":
    from pgm_pages.review import read_corrections

    return None if labels is None else read_corrections(labels)


def _title(inputs: Sequence[Path] | None, model: str | None) -> str:
    if not inputs:
        return "The Gullwick Lantern, an invented magazine"
    more = f" and {len(inputs) - 1} more" if len(inputs) > 1 else ""
    return f"{inputs[0].resolve().name}{more} · model {Path(model or options.DEFAULT_MODEL).name}"
