"""`classify`'s copies of METS files, IIIF manifests and PDFs: one, or a folder of them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from pgm_pages.cli.console import progress
from pgm_pages.cli.output import check_output, require_replaceable
from pgm_pages.cli.shared import forced
from pgm_pages.collection.checkpoint import checkpoint_file
from pgm_pages.collection.outlines import outline_in
from pgm_pages.collection.run import Run
from pgm_pages.errors import InputError, OutputError, SettingError
from pgm_pages.formats.results import COPY_SUFFIXES, is_copy_of, original_in, write_results
from pgm_pages.formats.tables import table_format
from pgm_pages.formats.volumes import Volume

_BY_SUFFIX = {".xml": "mets", ".mets": "mets", ".pdf": "pdf"}


@dataclass(frozen=True)
class Copies:
    output: Path
    format: str
    original: Volume | None
    """None if `output` is a folder, for a copy of each volume."""
    is_input: bool
    """Whether the text is read from the very files that are copied."""

    @classmethod
    def asked_for(
        cls,
        inputs: Sequence[Path],
        output: Path | None,
        format: str | None,
        into: Path | None,
        read: Sequence[Path],
    ) -> "Copies | None":
        """Check that they can be written. None if a table is wanted."""
        suffix = output.suffix.lower() if output else ""
        wanted = format or _BY_SUFFIX.get(suffix)
        if into is None and wanted not in COPY_SUFFIXES:
            return None
        if output is None:
            raise SettingError("a copy needs a name: give it with -o")
        is_table = table_format(output) and suffix != ".json"
        if (
            is_table
            or wanted not in (*COPY_SUFFIXES, None)
            or _BY_SUFFIX.get(suffix, wanted) != wanted
        ):
            raise SettingError(
                f"{output} cannot be that kind of copy: check -o, --format and --into"
            )
        if into is None and wanted == "iiif":
            raise SettingError("name the IIIF manifest to copy, with --into")
        if into is None and suffix not in _BY_SUFFIX:
            _check_folder(output, inputs)
            return cls(output, str(wanted), None, is_input=True)
        original = original_in(into or inputs)
        check_output(output, read, partial(is_copy_of, original=original))
        if wanted and original.format.name != wanted:
            raise InputError(
                f"{original} is not {wanted.upper()}: name the file to copy with --into"
            )
        return cls(output, original.format.name, original, is_input=into is None)

    def write(self, run: Run, replace: bool) -> None:
        """A new folder appears only when it is complete. Volumes that fail join `run.failures`."""
        if self.original is not None:
            self._write(run, pd.concat(run.frames()), self.original, self.output, replace)
            return
        final = self.output.resolve()
        draft = final.with_name(f".{final.name[:100]}.part")
        shutil.rmtree(draft, ignore_errors=True)
        try:
            self._fill(run, final if final.exists() else draft, replace)
            if run.documents and draft.exists():
                draft.rename(final)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _fill(self, run: Run, folder: Path, replace: bool) -> None:
        volumes = {found.name: found for found in run.volumes() if found.format.name == self.format}
        documents = (
            pair for frame in run.frames() for pair in frame.groupby("document", sort=False)
        )
        with progress("Writing copies", run.documents, "volumes") as advance:
            for name, rows in documents:
                parts = f"{name!s}{COPY_SUFFIXES[self.format]}".split("/")
                target = folder.joinpath(*("_" if part in ("", "..") else part for part in parts))
                try:
                    if (volume := volumes.get(str(name))) is None:
                        raise InputError(
                            f"document {name!r} has no {self.format.upper()} file to copy"
                        )
                    require_replaceable(target, partial(is_copy_of, original=volume))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    self._write(run, rows, volume, target, replace)
                except InputError as error:
                    run.failures.append(str(error))
                    run.documents, run.pages = run.documents - 1, run.pages - len(rows)
                advance(1)

    def _write(
        self, run: Run, rows: pd.DataFrame, volume: Volume, target: Path, replace: bool
    ) -> None:
        chosen, outline = len(rows), outline_in(rows) if run.job.outline else None
        if run.job.where and self.is_input:
            rows = next(volume.tables(notify=id))[["document", "page"]].merge(
                rows.drop(columns="document"), "left", "page"
            )
        write_results(
            rows, target, into=volume, outline=outline, model=run.job.model, replace=replace
        )
        run.unlabelled += len(rows) - chosen


def _check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Copies from two runs must not end up side by side. A checkpoint shows an unfinished one."""
    if any(path.resolve().is_relative_to(folder.resolve()) for path in inputs):
        raise OutputError(f"{folder} holds an input: copies go into a folder of their own")
    may_be_used = forced.get() or checkpoint_file(folder).exists()
    if folder.exists() and not (folder.is_dir() and (may_be_used or not any(folder.iterdir()))):
        raise OutputError(f"{folder} exists: choose a folder that is new or empty, or give --force")
    if not folder.resolve().parent.is_dir():
        raise OutputError(f"cannot make {folder}: there is no folder {folder.parent}")
