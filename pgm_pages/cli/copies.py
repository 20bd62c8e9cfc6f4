"""When `classify` writes a copy of a METS file, IIIF manifest or PDF, and of which."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pgm_pages.cli.console import progress
from pgm_pages.cli.output import check_output
from pgm_pages.errors import InputError, SettingError

if TYPE_CHECKING:
    from pgm_pages.collection.run import Run
    from pgm_pages.formats import Volume

COPY_FORMATS = ("mets", "iiif", "pdf")

_BY_SUFFIX = {".xml": "mets", ".mets": "mets", ".pdf": "pdf"}


def copies_asked_for(
    inputs: Sequence[Path],
    output: Path | None,
    format: str | None,
    into: Path | None,
    read: Sequence[Path],
) -> "Callable[[Run, bool], None] | None":
    """How to write the copies, once it is checked that they can be; None if a table is wanted."""
    from pgm_pages.collection.copies import require_unused
    from pgm_pages.formats.results import original_in
    from pgm_pages.formats.tables import table_format

    suffix = output.suffix.lower() if output else ""
    wanted = format or _BY_SUFFIX.get(suffix)
    if into is None and wanted not in COPY_FORMATS:
        return None
    if output is None:
        raise SettingError("a copy needs a name: give it with -o")
    is_table = table_format(output) and suffix != ".json"
    if is_table or wanted not in (*COPY_FORMATS, None) or _BY_SUFFIX.get(suffix, wanted) != wanted:
        raise SettingError(f"{output} cannot be that kind of copy: check -o, --format and --into")
    if into is None and wanted == "iiif":
        raise SettingError("name the IIIF manifest to copy, with --into")
    if into is None and suffix not in _BY_SUFFIX:
        require_unused(output)
        return partial(_write_folder, str(wanted), output)
    check_output(output, read)
    original = original_in(into or inputs)
    if wanted and original.format.name != wanted:
        raise InputError(
            f"{original.sources[0]} is not {wanted.upper()}: name the file to copy with --into"
        )
    return partial(_write_one, original, output)


def _write_one(original: "Volume", output: Path, run: "Run", replace: bool) -> None:
    import pandas as pd

    from pgm_pages.formats import write_results

    write_results(pd.concat(run.frames()), output, into=original, replace=replace)


def _write_folder(format: str, folder: Path, run: "Run", replace: bool) -> None:
    from pgm_pages.collection.copies import write_copies

    with progress("Writing copies", run.documents, "volumes") as advance:
        write_copies(run, format, folder, replace, advance)
