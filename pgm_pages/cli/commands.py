"""The list of commands."""

from typing import Annotated

import typer

from pgm_pages import __version__
from pgm_pages.cli import (
    classify,
    demo,
    evaluate,
    grammar,
    network,
    options,
    pages,
    query,
    review,
    serve,
    split,
    subjects,
    train,
)
from pgm_pages.cli.guard import GuardedGroup

app = typer.Typer(
    cls=GuardedGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=options.examples(
        "pgm-pages demo",
        "pgm-pages classify book.pdf --outline",
        "pgm-pages train labelled.csv -o mine.pgmp",
        "pgm-pages classify scans/ -m mine.pgmp -o labels.csv",
        "pgm-pages classify --help",
    ),
)
app.command(epilog=demo.EXAMPLES)(demo.demo)
app.command(epilog=classify.EXAMPLES)(classify.classify)
app.command(epilog=split.EXAMPLES)(split.split)
app.command(epilog=train.EXAMPLES)(train.train)
app.command(epilog=evaluate.EXAMPLES)(evaluate.evaluate)
app.command(epilog=pages.EXAMPLES)(pages.pages)
app.command(epilog=review.EXPLORE_EXAMPLES)(review.explore)
app.command(epilog=review.REPORT_EXAMPLES)(review.report)
app.command(epilog=review.SHEET_EXAMPLES)(review.sheet)
app.command(epilog=query.EXAMPLES)(query.query)
app.command(epilog=grammar.EXAMPLES)(grammar.grammar)
app.command(epilog=network.EXAMPLES)(network.network)
app.command(epilog=serve.EXAMPLES)(serve.serve)
app.add_typer(subjects.app, name="subjects")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pgm-pages {__version__}")
        raise typer.Exit


@app.callback()
def pgm_pages(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
    all_warnings: Annotated[
        bool, typer.Option("--all-warnings", help="Show every warning, not three of each kind.")
    ] = False,
) -> None:
    """Label the pages of scanned books, and rank library subjects, with graphical models."""
