"""`pgm-pages classify`."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.evidence import is_pin, is_table
from pgm_pages.cli.inputs import files_read, reading_job
from pgm_pages.cli.output import check_output, emit, format_of, has_columns
from pgm_pages.cli.streams import carried_out
from pgm_pages.errors import SettingError

EXAMPLES = options.examples(
    "pgm-pages classify book.pdf",
    "pgm-pages classify book.pdf --outline",
    "pgm-pages classify scans/ -o labels.csv --jobs 4",
    "pgm-pages classify pages.csv -m mine.pgmp --where split=test -o labels.xlsx",
    "pgm-pages classify book.pdf --evidence corrections.csv -o bookmarked.pdf",
    "pgm-pages classify volume/ --into manifest.json -o ranges.json",
    "pgm-pages classify packages/ --format mets -o structured/",
)

_PAGES = ("document", "page", "label", "probability")
_RUNS = ("document", "label", "first_page", "last_page", "pages", "confidence", "min_probability")

ResultFormat = StrEnum("ResultFormat", [*options.TableFormat, "mets", "iiif", "pdf"])  # type: ignore[misc]


def classify(
    inputs: options.Inputs,
    model: options.Model = options.DEFAULT_MODEL,
    output: options.Output = None,
    format: Annotated[
        ResultFormat | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            case_sensitive=False,
            help="table, csv, tsv, json, jsonl, parquet or xlsx; or mets, iiif or pdf for a copy "
            "of the input with its outline. With several volumes, -o is then a new folder.",
        ),
    ] = None,
    outline: Annotated[
        bool, typer.Option("--outline", help="A table of contents, with titles and levels.")
    ] = False,
    sections: Annotated[
        bool, typer.Option("--sections", help="Runs of one label: a row or a bookmark for each.")
    ] = False,
    into: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Make -o a copy of this METS file, IIIF manifest or PDF, with the outline.",
        ),
    ] = None,
    replace_structure: Annotated[
        bool, typer.Option("--replace", help="In a copy, drop the structure that is already there.")
    ] = False,
    where: options.Where = None,
    evidence: Annotated[
        str | None,
        typer.Option(
            "--evidence",
            "-e",
            metavar="COLUMN|TABLE",
            help="Known labels, which also move their neighbours: a column of the input (label "
            "for its own), a table of corrections, or a review sheet.",
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE",
            help="Known labels, on top of an evidence column; or an edited outline.",
        ),
    ] = None,
    label_map: options.LabelMap = None,
    excerpt: options.Excerpt = False,
    engine: options.EngineChoice = options.Engine.native,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Label every page of some volumes.

    Writes document, page, label and the label's probability. Labels that the input has are
    ignored unless --evidence asks for them.

    Volumes are read a few at a time. With -o, the same command resumes an interrupted run. A bad
    volume does not stop the others: it is listed at the end, and the exit status is 1.
    """
    from pgm_pages.collection.workers import start_workers

    with start_workers(jobs, scheduler, preload=["pgm_pages.sequence.outlining"]) as workers:
        from pgm_pages.cli.copies import Copies
        from pgm_pages.cli.display import TREE_COLUMNS, tree
        from pgm_pages.collection.outlines import outline_in
        from pgm_pages.documents.sections import OUTLINE_COLUMNS, sections_of

        if outline and sections:
            raise SettingError("give --outline or --sections, not both")
        column, labels = _known_labels(evidence, labels)
        read = files_read(inputs, model, labels, label_map, into)
        copy = Copies.asked_for(inputs, output, format, into, read)
        if copy is None:
            if replace_structure:
                raise SettingError("--replace is for a copy of a METS file, IIIF manifest or PDF")
            columns = OUTLINE_COLUMNS if outline else _RUNS if sections else _PAGES
            is_tree = outline and format_of(output, format) == "table"
            check_output(output, read, partial(has_columns, TREE_COLUMNS if is_tree else columns))
            format_of(output, format)
        job = replace(
            reading_job(where, labels, label_map),
            model=model,
            evidence=column,
            page_labels=copy is not None or not outline,
            outline=outline or (copy is not None and not sections),
            engine=engine.value,
            complete=not excerpt,
        )
        with carried_out("Labelling", inputs, job, workers, output) as run:
            if copy is not None:
                copy.write(run, replace_structure)
            elif is_tree:
                emit(map(tree, map(outline_in, run.frames())), output, format)
            elif outline:
                emit(filter(len, map(outline_in, run.frames())), output, format, columns=columns)
            elif sections:
                emit(map(sections_of, run.frames()), output, format)
            else:
                emit(run.frames(), output, format)


def _known_labels(evidence: str | None, labels: Path | None) -> tuple[str | None, Path | None]:
    """The column and the table."""
    if evidence and is_pin(evidence):
        raise SettingError(
            f"--evidence {evidence} is for `query`; here, give a table of document, page and label"
        )
    if not (evidence and is_table(evidence)):
        return evidence, labels
    if labels:
        raise SettingError("give one table of labels: --evidence or --labels")
    return None, Path(evidence)
