"""The list of commands."""

from typing import Annotated

import typer

from pgm_pages import __version__
from pgm_pages.cli.guard import GuardedGroup

app = typer.Typer(
    cls=GuardedGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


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
) -> None:
    """Label the pages of scanned books, and rank library subjects, with graphical models."""
