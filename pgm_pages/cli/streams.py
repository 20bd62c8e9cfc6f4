"""Carrying out a job over a collection, and telling the user how it went."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.inputs import note_passed_over, raise_failures

if TYPE_CHECKING:
    from pgm_pages.collection.job import Job
    from pgm_pages.collection.run import Run
    from pgm_pages.collection.workers import Workers


@contextmanager
def carried_out(
    activity: str, inputs: Sequence[Path], job: "Job", workers: "Workers", output: Path | None
) -> Iterator["Run"]:
    """Do the work, and yield the run for its results to be written."""
    from pgm_pages.collection.run import running

    with running(inputs, job, workers, output) as run:
        try:
            with progress(activity, unit="pages") as advance:
                run.work(partial(_advanced, advance))
        except KeyboardInterrupt:
            if output:
                note("The same command resumes from here.")
            raise
        if not run.pages:
            raise_failures(run.failures)
        yield run
    if not run.pages:
        raise_failures(run.failures)
    if output:
        earlier = f"; {run.resumed_pages:,} came from an earlier run" if run.resumed_pages else ""
        chosen = f", with labels on {run.pages:,}" if run.unlabelled else ""
        pages = counted(run.pages + run.unlabelled, "page")
        amount = f"{pages} of {counted(run.documents, 'document')}"
        note(f"Wrote {output}: {amount}{chosen}{earlier}.")
    note_passed_over(run.passed_over)
    retry = ". The same command retries only those" if output else ""
    raise_failures(run.failures, f"; the output holds the rest{retry}")


def _advanced(advance: Callable[[int], None], pages: int) -> None:
    if not gc.isenabled():  # by now the libraries and the model are loaded, and they will stay
        gc.freeze()
        gc.enable()
    advance(pages)
