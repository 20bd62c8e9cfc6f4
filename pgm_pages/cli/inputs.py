"""From arguments to a model and a page table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.shared import input_format
from pgm_pages.errors import InputError, ModelFileError, SettingError, listing

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.collection.job import Job
    from pgm_pages.collection.workers import Workers
    from pgm_pages.formats.discovery import PassedOver
    from pgm_pages.formats.volumes import Volume
    from pgm_pages.ranking.ranker import CategoryRanker
    from pgm_pages.sequence.classifier import PageClassifier


def model_file(model: str) -> Path:
    """The file behind `-m`, which an output must not replace."""
    from pgm_pages.models import locate

    return locate(model)


def load_classifier(model: str) -> "PageClassifier":
    from pgm_pages.models import load
    from pgm_pages.sequence.classifier import PageClassifier

    found = load(model)
    if not isinstance(found, PageClassifier):
        raise ModelFileError(f"{model} ranks subjects, not pages: use it with `pgm-pages subjects`")
    return found


def load_ranker(model: str) -> "CategoryRanker":
    from pgm_pages.models import load
    from pgm_pages.ranking.ranker import CategoryRanker

    found = load(model)
    if not isinstance(found, CategoryRanker):
        raise ModelFileError(
            f"{model} labels pages, not subjects: use it with `pgm-pages classify`"
        )
    return found


def files_read(
    inputs: Sequence[Path] | None, model: str | None, *others: Path | Sequence[str] | None
) -> list[Path]:
    """All that `check_output` must protect. `others` are options that may name files."""
    files = list(inputs or ())
    for path in files:
        if str(path) == "-":
            raise SettingError("- is a pipe, and inputs are read twice: save it as a file")
        if path.suffix == ".pgmp":
            raise SettingError(f"{path} is a model, not pages: give it as -m {path}")
    if model is not None:
        files.append(model_file(model))
    for other in filter(None, others):
        files += [other] if isinstance(other, Path) else map(Path, filter(os.path.isfile, other))
    return files


def reading_job(
    where: Sequence[str] | None, labels: Path | None, label_map: Sequence[str] | None
) -> "Job":
    from pgm_pages.collection.job import Job
    from pgm_pages.formats import read_label_map

    renaming: dict[object, object] = {}
    for part in label_map or ():
        renaming |= read_label_map(part)
    return Job(
        where=tuple(where or ()),
        labels=None if labels is None else str(labels),
        label_map=tuple(renaming.items()),
        map_is_typed=not any(map(os.path.isfile, label_map or ())),
        input_format=input_format.get(),
    )


def read_inputs(
    inputs: Sequence[Path],
    where: Sequence[str] | None = None,
    labels: Path | None = None,
    label_map: Sequence[str] | None = None,
    workers: "Workers | None" = None,
) -> "pd.DataFrame":
    """All the chosen pages of all the inputs, as one page table. No volume may fail."""
    from pgm_pages.collection.run import running
    from pgm_pages.collection.workers import Workers

    with running(inputs, reading_job(where, labels, label_map), workers or Workers()) as run:
        with progress("Reading", unit="pages") as advance:
            run.work(advance)
        note_passed_over(run.passed_over)
        raise_failures(run.failures)
        return run.page_table()


def volumes_in(inputs: Sequence[Path]) -> Iterator["Volume"]:
    """For a command that reads volumes one by one itself."""
    from pgm_pages.formats.discovery import PassedOver, find_volumes

    passed_over = PassedOver()
    with progress("Reading", unit="volumes") as advance:
        for volume in find_volumes(inputs, format=input_format.get(), passed_over=passed_over):
            yield volume
            advance(1)
    note_passed_over(passed_over)


def note_passed_over(passed: "PassedOver") -> None:
    if passed.files:
        examples = ", ".join(passed.first) + ", ..." * (passed.files > len(passed.first))
        note(f"Passed over {counted(passed.files, 'other file')}: {examples}")


def raise_failures(failures: Sequence[str], consequence: str = "") -> None:
    """List what could not be used, and end with an error."""
    if len(failures) == 1 and not consequence:
        raise InputError(failures[0])
    if failures:
        for failure in failures:
            note(f"failed: {failure}")
        raise InputError(f"{counted(len(failures), 'failure')}, listed above{consequence}")


def one_document(pages: "pd.DataFrame", name: str | None) -> "pd.DataFrame":
    """The pages of the document given by `--document`, or of the only one."""
    documents = pages["document"].astype(str)
    names = documents.unique().tolist()
    if name is None and len(names) > 1:
        raise InputError(f"choose one of {len(names)} documents with --document: {listing(names)}")
    if name is not None and name not in names:
        raise InputError(f"there is no document {name!r}; there are {listing(names)}")
    return pages if name is None else pages[documents == name]
