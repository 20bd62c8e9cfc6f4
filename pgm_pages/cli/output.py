"""Where a result goes: a table on a terminal, CSV in a pipe, or the file given by `-o`."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from pgm_pages._base.atomic import PathLike, refuse_overwriting, writing
from pgm_pages.cli.shared import forced
from pgm_pages.errors import OutputError, PgmPagesError, SettingError

if TYPE_CHECKING:
    import pandas as pd

PICTURE_SUFFIXES = (".svg", ".png", ".pdf")

_MARKS = {".pdf": b"/Creator (pgm-pages)", ".png": b"Matplotlib", ".html": b"pgm-pages"}
"""What shows that such a file is a picture or a report."""


def check_output(
    output: Path | None,
    inputs: Iterable[PathLike] = (),
    is_earlier_result: Callable[[Path], bool] | None = None,
) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written.

    `inputs` are the files and folders that the command reads, its model among them. Without
    `is_earlier_result`, only a volume is protected here, and `emit` protects a table.
    """
    if output is None:
        return
    if str(output) == "-":
        raise OutputError("-o names a file: without it, results go to stdout")
    folder, paths = output.resolve().parent, list(map(Path, inputs))
    refuse_overwriting(output, paths)
    if output.is_dir():
        raise OutputError(f"cannot write {output}: it is a folder")
    if output.exists() and not output.is_file():
        raise OutputError(
            f"cannot write {output}: it is not a file; without -o, results go to stdout"
        )
    # A METS or DjVu file is read together with files beside it.
    homes = {
        path: path if path.is_dir() else path.parent
        for path in paths
        if path.is_dir() or path.suffix.lower() in (".xml", ".mets", ".zip")
    }
    around = [path for path, home in homes.items() if folder.is_relative_to(home.resolve())]
    if around and output.exists():
        from pgm_pages.formats import find_volumes

        refuse_overwriting(output, (file for found in find_volumes(around) for file in found.files))
    if not folder.is_dir():
        raise OutputError(f"cannot write {output}: there is no folder {output.parent}")
    if not os.access(folder, os.W_OK):
        raise OutputError(f"cannot write {output}: its folder is read-only")
    require_replaceable(output, is_earlier_result or _is_no_volume)


def require_replaceable(output: Path, is_earlier_result: Callable[[Path], bool]) -> None:
    """Whatever else a file holds may be a person's work, or a book named by a slip."""
    if forced.get() or not (output.is_file() and output.stat().st_size):
        return
    with suppress(PgmPagesError):
        if is_earlier_result(output):
            return
    raise OutputError(
        f"{output} is not an earlier result of this command, and is not overwritten: choose "
        "another name, or give --force"
    )


def has_columns(columns: Iterable[object], table: Path) -> bool:
    """Whether a table has just these columns, apart from those that only some inputs give."""
    from pgm_pages.formats.files import File
    from pgm_pages.formats.tables import read_batches

    names = [str(name) for name in columns]
    with closing(read_batches(File(str(table)), names)) as batches:
        found = next(batches).column_names
    found = re.split(r"\s{2,}", found[0]) if len(found) == 1 else found  # aligned for people
    return all(name.endswith(("printed_page", "page_id")) for name in set(names) ^ set(found))


def _is_no_volume(path: Path) -> bool:
    from pgm_pages.formats.files import File
    from pgm_pages.formats.format import Head, TableFormat
    from pgm_pages.formats.registry import FORMATS

    if mark := _MARKS.get(path.suffix.lower()):
        return mark in path.read_bytes()
    head = Head.of(File(str(path)))
    format = next((format for format in FORMATS if format.sniff(head)), None)
    return format is None or isinstance(format, TableFormat)


def check_model_output(output: Path, inputs: Iterable[PathLike]) -> None:
    """As `check_output`. `train -o a.csv b.csv` must not put a model where a table was."""
    from pgm_pages.models import load

    check_output(output, inputs, lambda path: path.suffix.lower() == ".pgmp" or bool(load(path)))


def is_picture(output: Path | None) -> TypeGuard[Path]:
    return output is not None and output.suffix.lower() in PICTURE_SUFFIXES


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
            ".parquet or .xlsx, or give --format; a picture ends in .svg, .png or .pdf"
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
    parts = iter([tables] if isinstance(tables, pd.DataFrame) else tables)
    if output is not None and output.exists():
        first = list(islice(parts, 1))
        require_replaceable(output, partial(has_columns, columns or chain(*first)))
        parts = chain(first, parts)
    if format == "table":
        _write_text(display.rendered(parts, to_file=output is not None), output, inputs)
    elif format == "json":
        _write_text(display.json_array(parts, columns), output, inputs)
    else:
        write_table(parts, output or sys.stdout, format, columns=columns, inputs=inputs)


def emit_text(
    text: str | Iterable[str], output: Path | None = None, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write text as it is. Pass users' words through `console.printable` first."""
    whole = "".join(text)
    if output is not None:  # an earlier one starts with the same word
        require_replaceable(output, lambda path: path.read_bytes()[:4] == whole.encode()[:4])
    _write_text([whole], output, inputs)


def _write_text(pieces: Iterable[str], output: Path | None, inputs: Iterable[PathLike]) -> None:
    if output is None:
        sys.stdout.writelines(pieces)
        return
    with writing(output, inputs) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def flat(table: "pd.DataFrame | pd.Series") -> "pd.DataFrame":
    """The index as the first columns, for `emit`. A category that is called `page` keeps its name.

    >>> import pandas as pd
    >>> list(flat(pd.DataFrame({"page": [0.5]}, pd.Index([1], name="page"))))
    ['page_', 'page']
    """
    import pandas as pd

    frame = pd.DataFrame(table).rename(columns=str).rename_axis(columns=None)
    names = [f"{name}_" if name in frame else name or "row" for name in frame.index.names]
    return frame.rename_axis(names).reset_index()
