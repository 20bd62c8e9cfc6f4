"""Where a result goes: a table on a terminal, CSV in a pipe, or the file given by `-o`."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pgm_pages.atomic import PathLike, refuse_overwriting, writing
from pgm_pages.errors import OutputError, SettingError

if TYPE_CHECKING:
    import pandas as pd


def check_output(output: Path | None, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written.

    `inputs` are the files and folders that the command reads, its model among them.
    """
    if output is None:
        return
    refuse_overwriting(output, inputs)
    folder = output.resolve().parent
    if output.is_dir():
        raise OutputError(f"cannot write {output}: it is a folder")
    if not folder.is_dir():
        raise OutputError(f"cannot write {output}: there is no folder {output.parent}")
    if not os.access(folder, os.W_OK):
        raise OutputError(f"cannot write {output}: its folder is read-only")


def format_of(output: Path | None, format: str | None = None) -> str:
    """How `emit` would write a table: "table" for people, or a file format."""
    from pgm_pages.formats.tables import table_format

    if output is None:
        if format in ("parquet", "xlsx") and sys.stdout.isatty():
            raise SettingError(f"{format} is not text: give a file with -o")
        return str(format or ("table" if sys.stdout.isatty() else "csv"))
    named = "json" if output.name.lower().endswith(".json") else table_format(output)
    if format and named and format != named:
        raise SettingError(f"--format {format} contradicts the name {output}")
    if not (chosen := format or named):
        raise SettingError(
            f"cannot tell how to write {output}: end its name in .csv, .tsv, .json, .jsonl, "
            ".parquet or .xlsx, or give --format"
        )
    return str(chosen)


def emit(
    tables: "pd.DataFrame | Iterable[pd.DataFrame]",
    output: Path | None = None,
    format: str | None = None,
    *,
    inputs: Iterable[PathLike] = (),
    columns: Sequence[str] | None = None,
) -> None:
    """Write a table, or a stream of them holding one at a time. The index is not written."""
    import pandas as pd

    from pgm_pages.cli import display
    from pgm_pages.formats.tables import write_table

    format = format_of(output, format)
    parts = [tables] if isinstance(tables, pd.DataFrame) else tables
    if format == "table":
        emit_text(display.rendered(parts, to_file=output is not None), output, inputs=inputs)
    elif format == "json":
        emit_text(display.json_array(parts, columns), output, inputs=inputs)
    else:
        write_table(parts, output or sys.stdout, format, columns=columns, inputs=inputs)


def emit_text(
    text: str | Iterable[str], output: Path | None = None, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write text as it is. Pass users' words through `console.printable` first."""
    pieces = [text] if isinstance(text, str) else text
    if output is None:
        sys.stdout.writelines(pieces)
        return
    with writing(output, inputs) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
