"""A folder with a labelled copy of each METS file or PDF in a collection."""

import shutil
from collections.abc import Callable
from pathlib import Path

from pgm_pages.collection.run import Run
from pgm_pages.errors import InputError, OutputError
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.results import COPY_SUFFIXES, write_results


def require_unused(folder: Path) -> None:
    """Copies from two runs must not end up side by side."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise OutputError(f"{folder} exists: copies go into a folder that is new or empty")
    if not folder.resolve().parent.is_dir():
        raise OutputError(f"cannot make {folder}: there is no folder {folder.parent}")


def write_copies(
    run: Run, format: str, folder: Path, replace: bool, advance: Callable[[int], None]
) -> None:
    """The folder appears only when it is complete. Volumes that fail join `run.failures`."""
    volumes = {
        volume.name: volume for volume in find_volumes(run.inputs) if volume.format.name == format
    }
    final = folder.resolve()
    draft = final.with_name(f".{final.name[:100]}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        for frame in run.frames():
            for name, rows in frame.groupby("document", sort=False):
                try:
                    if name not in volumes:
                        raise InputError(f"document {name!r} has no {format.upper()} file to copy")
                    parts = f"{name!s}{COPY_SUFFIXES[format]}".split("/")
                    target = draft.joinpath(*("_" if p in ("", "..") else p for p in parts))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    write_results(rows, target, into=volumes[str(name)], replace=replace)
                except InputError as error:
                    run.failures.append(str(error))
                    run.documents, run.pages = run.documents - 1, run.pages - len(rows)
                advance(1)
        if run.documents:
            if final.exists():
                final.rmdir()
            draft.rename(final)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
