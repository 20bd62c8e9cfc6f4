"""`pgm-pages split`."""

from pathlib import Path
from typing import Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.inputs import load_classifier
from pgm_pages.cli.output import emit
from pgm_pages.errors import InputError, OutputError, SettingError

EXAMPLES = options.examples(
    "pgm-pages split stack.pdf -o parts/",
    "pgm-pages split book.pdf --level 2 -o chapters/",
    "pgm-pages split stack.pdf --dry-run > cuts.csv",
    "pgm-pages split stack.pdf --labels cuts.csv -o parts/",
)


def split(
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="The PDF to cut.")],
    folder: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder."),
    ] = None,
    model: options.Model = options.DEFAULT_MODEL,
    level: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            help="How deep to cut: 1 is documents, and 2 their chapters; 3 where the chapters are "
            "grouped in parts. With --labels, the table's own levels count.",
        ),
    ] = 1,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE",
            help="Cut by this outline, not by the model: first_page, and any title and level.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the cuts, and write nothing.")
    ] = False,
) -> None:
    """Cut a PDF into a file for each document in it, or for each chapter.

    Every page goes into one part, unchanged and with its bookmarks. The list of parts is printed;
    it can be edited and given back as --labels.
    """
    import pandas as pd

    from pgm_pages.formats import find_volumes, read_table
    from pgm_pages.formats.results import sections_in
    from pgm_pages.formats.structured.pdf_copy import PDF, opened
    from pgm_pages.formats.structured.pdf_parts import parts_of, write_parts

    if not dry_run:
        _check_folder(folder)
    volume, *others = find_volumes(pdf)
    if others or volume.format != PDF:
        raise InputError(volume.problem or f"{pdf} is not one PDF, and only that can be split")
    with opened(volume.sources[0]) as reader:
        count = len(reader.pages)
    if labels is None:
        with progress("Finding the cuts"):
            outline = load_classifier(model).outline(next(volume.tables()), stack=True)
    else:
        outline = read_table(labels, ("document", "first_page", "last_page", "level", "title"))
    parts = parts_of(sections_in(outline, volume.name, range(1, count + 1)), count, level)
    if folder is not None and not dry_run:
        folder.mkdir(exist_ok=True)
        with progress("Writing", len(parts), "parts") as advance:
            write_parts(volume.sources[0], parts, folder, advance)
        note(f"Wrote {counted(len(parts), 'part')} to {folder}")
    rows = [(part.first_page, part.last_page, part.heading, name) for name, part in parts.items()]
    emit(pd.DataFrame(rows, columns=["first_page", "last_page", "title", "file"]))


def _check_folder(folder: Path | None) -> None:
    """Parts from two runs must not end up side by side."""
    if folder is None:
        raise SettingError("name a folder for the parts with -o, or list them with --dry-run")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} exists, and is not overwritten: name a new or empty folder")
    if not folder.resolve().parent.is_dir():
        raise OutputError(f"cannot make {folder}: there is no folder {folder.parent}")
