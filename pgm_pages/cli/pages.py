"""`pgm-pages pages`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pgm_pages.cli import options
from pgm_pages.cli.inputs import files_read, reading_job
from pgm_pages.cli.output import check_output, emit, format_of
from pgm_pages.cli.streams import carried_out

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = options.examples(
    "pgm-pages pages book.pdf",
    "pgm-pages pages volume/ --where page=7 --format json",
    "pgm-pages pages packages/ --label-map chapter=body -o training.parquet",
)

_SNIPPET = 40


def pages(
    inputs: options.Inputs,
    output: options.Output = None,
    format: options.Format = None,
    where: options.Where = None,
    labels: options.Labels = None,
    label_map: options.LabelMap = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Show what is read from an input, or save it as a page table.

    A terminal shows each page's labels, length and first words. A file or a pipe gets every
    column and the whole text.
    """
    from pgm_pages.collection.workers import start_workers

    with start_workers(jobs, scheduler) as workers:
        check_output(output, files_read(inputs, None, labels, label_map))
        for_people = format_of(output, format) == "table"
        job = replace(reading_job(where, labels, label_map), refuse_unfit=False)
        with carried_out("Reading", inputs, job, workers, output) as run:
            emit(map(_overview, run.frames()) if for_people else run.frames(), output, format)


def _overview(table: "pd.DataFrame") -> "pd.DataFrame":
    from pgm_pages.documents.table import Documents
    from pgm_pages.review.content import page_text

    documents = Documents.of(table)
    words = [page_text(documents, position).split() for position in range(len(documents))]
    counts = documents.counts.to_pylist()
    shown = table.take(documents.rows).drop(columns=["text", "counts"], errors="ignore")
    return shown.dropna(axis="columns", how="all").assign(
        words=[
            round(sum(n for _, n in bag)) if bag else len(page)
            for bag, page in zip(counts, words, strict=True)
        ],
        text=[" ".join(page[:_SNIPPET])[:_SNIPPET] for page in words],
    )
