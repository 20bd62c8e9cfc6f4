"""One pass of a job over a collection: find, skip what is done, share out, record, assemble."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages._base.atomic import PathLike, refuse_overwriting
from pgm_pages.collection.batches import (
    PAGES_AT_ONCE,
    Outcome,
    problem_in,
    run_batch,
    run_in_worker,
)
from pgm_pages.collection.checkpoint import Checkpoint, checkpoint_for
from pgm_pages.collection.items import WorkItem, key_of
from pgm_pages.collection.job import Job, LoadedJob
from pgm_pages.collection.workers import Workers
from pgm_pages.documents.labels import in_one_spelling
from pgm_pages.documents.selection import Selection
from pgm_pages.errors import InputError, SettingError, warn_of
from pgm_pages.formats.discovery import PassedOver, find_volumes
from pgm_pages.formats.label_maps import check_label_map
from pgm_pages.formats.tables import PAGE_COLUMNS, write_table
from pgm_pages.formats.tables.columns import STRING, as_frame, joined
from pgm_pages.formats.volumes import Volume

MIN_BATCH_BYTES, MAX_BATCH_BYTES = 128 << 10, 8 << 20
"""Batches double in size, so that a small input is shared out and a large one is cheap."""
MAX_BATCH_ITEMS = 1000


class Run:
    """A job's results for some inputs. `work` makes them, and `tables` gives them in order."""

    def __init__(
        self,
        inputs: Sequence[PathLike],
        job: Job,
        workers: Workers,
        checkpoint: Checkpoint,
        output: Path | None,
    ) -> None:
        self._selection = Selection(job.where)
        self.inputs, self.job, self.output = inputs, job, output
        self.workers, self.checkpoint = workers, checkpoint
        self.pages = self.documents = self.resumed_pages = 0
        self.unlabelled = 0
        """Pages that were not chosen, and are in a copy all the same."""
        self.passed_over = PassedOver()
        self.failures: list[str] = []
        self._digest = job.digest()
        self._task = LoadedJob.of(job, self._digest)
        self._divided: set[str] = set()
        self._reunited = ""

    def work(self, advance: Callable[[int], None]) -> None:
        """`advance` is told each number of pages done."""
        self._do(self._items(), advance)
        if self.job.model or self.job.labels:
            self._reunite()
        self._tally()

    def tables(self) -> Iterator[pa.Table]:
        """The results, all with the same columns."""
        schemas = self.checkpoint.schemas()
        header = joined([schema.empty_table() for schema in schemas]) if schemas else None
        divided = pa.array(self._divided, STRING)
        waiting, pages = [header], 0
        for is_reunited in (False, True):
            for rows in self.checkpoint.rows(self._reunited, is_reunited):
                if len(divided) and not is_reunited:
                    rows = rows.filter(pc.invert(pc.is_in(rows["document"], divided)))
                waiting.append(rows)
                pages += len(rows)
                if pages >= PAGES_AT_ONCE:
                    yield joined(waiting)
                    waiting, pages = [header], 0
        if pages:
            yield joined(waiting)

    def frames(self) -> Iterator[pd.DataFrame]:
        for table in self.tables():
            yield table.to_pandas(types_mapper=_nullable)

    def page_table(self) -> pd.DataFrame:
        """All that a job without a model has read."""
        pages = as_frame(joined(list(self.tables())), PAGE_COLUMNS)
        return pages.assign(label=in_one_spelling(pages["label"])) if "label" in pages else pages

    def volumes(self) -> Iterator[Volume]:
        """Those of the inputs, apart from copies that an earlier run wrote among them."""
        self.passed_over = PassedOver()
        copies = self.output.resolve() if self.output and self.output.is_dir() else None
        found = find_volumes(
            self.inputs, format=self.job.input_format, passed_over=self.passed_over
        )
        for volume in found:
            if not (copies and volume.sources[0].on_disk.resolve().is_relative_to(copies)):
                yield volume

    def _items(self) -> Iterator[WorkItem]:
        protected = self.output if self.output and self.output.is_file() else None
        for volume in self.volumes():
            files = volume.files
            if protected:
                refuse_overwriting(protected, files)
            yield WorkItem.of(volume, files, self._digest)

    def _do(
        self,
        volumes: Iterable[WorkItem],
        advance: Callable[[int], None],
        read_here: bool = False,
    ) -> None:
        batches = filter(None, self._batches(volumes, advance, read_here))
        task = (
            partial(run_batch, self._task)
            if self.workers.is_local
            else partial(run_in_worker, self.job, self._digest)
        )
        for batch, outcome in self.workers.map(task, batches):
            if outcome is None:
                outcome = Outcome.failure(batch[0], "it crashed a worker, or ran it out of memory")
            self.checkpoint.record([item.key for item in batch], outcome)
            advance(len(outcome.rows))

    def _batches(
        self, volumes: Iterable[WorkItem], advance: Callable[[int], None], read_here: bool
    ) -> Iterator[list[WorkItem]]:
        """What is left to do. A probability's last digits depend on the rest of its batch, so the
        cuts depend only on the input: not on the workers, their speed or what is already done.
        """
        batch, count, size, limit = [], 0, 0, MIN_BATCH_BYTES
        for volume in volumes:
            is_chunked = read_here or volume.is_large_table
            items = volume.chunks() if is_chunked else iter([volume])
            while item := self._next_of(volume, items):
                if (pages := self.checkpoint.plan(item.key, volume.key)) is None:
                    batch.append(item)
                else:
                    self.resumed_pages += pages
                    advance(pages)
                count, size = count + 1, size + item.size
                if is_chunked or size >= limit or count == MAX_BATCH_ITEMS:
                    yield batch
                    batch, count, size, limit = [], 0, 0, min(2 * limit, MAX_BATCH_BYTES)
        yield batch

    def _next_of(self, volume: WorkItem, items: Iterator[WorkItem]) -> WorkItem | None:
        """A table that breaks off fails as a whole: the rest may belong to any of its documents."""
        try:
            return next(items, None)
        except Exception as error:
            self.checkpoint.record([volume.key], Outcome.failure(volume, problem_in(error)))
        self.checkpoint.unplan(volume.key)
        self.checkpoint.plan(volume.key, volume.key)
        return None

    def _reunite(self) -> None:
        """Do again, whole, each document that continues from one file into another."""
        self._divided = divided = self.checkpoint.divided_documents()
        if not divided:
            return
        sources = {
            volume: report.source
            for volume, report in self.checkpoint.reports()
            if not divided.isdisjoint(report.documents)
        }
        self._reunited = key_of(*sources)
        names = list(sources.values())
        source = " and ".join(names[:2]) + ", ..." * (len(names) > 2)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pages.jsonl")
            with path.open("wb") as file:
                for volume in self._items():
                    for table in volume.tables() if sources.pop(volume.key, None) else ():
                        write_table(table[table["document"].isin(divided)], file, "jsonl")
            if sources:
                raise InputError(f"{next(iter(sources.values()))} changed during the run")
            whole = WorkItem(self._reunited, source, 0, next(find_volumes(path)))
            self._do([whole], lambda _: None, read_here=True)

    def _tally(self) -> None:
        known, labels, matched = 0, set[str](), set[str]()
        for volume, report in self.checkpoint.reports():
            superseded = set() if volume == self._reunited else self._divided
            failures = [found for found in report.failures if found[0] not in superseded]
            for _, problem in failures:
                named = report.source in problem
                self.failures.append(problem if named else f"{report.source}: {problem}")
            if report.pages:
                self.documents += len(set(report.documents) - superseded) - len(failures)
            self.pages += report.pages
            known += report.known
            labels.update(report.labels)
            matched.update(report.matched)
            self._selection.count_in(report.absent)
            warn_of(report.notices)
        if self._divided:
            self.pages = sum(map(len, self.tables()))
        self.failures = list(dict.fromkeys(self.failures))  # a table's chunks may all fail alike
        notices: list[str] = []
        if not self.failures:  # or else what seems to match nothing may be in a volume that failed
            self._selection.check(self.pages)
            if self.job.evidence and not known:
                raise SettingError(f"--evidence {self.job.evidence}: that column is empty")
            notices += check_label_map(
                dict(self.job.label_map), sorted(labels), self.job.map_is_typed
            )
        if self._task.given is not None:
            names = (name for _, report in self.checkpoint.reports() for name in report.documents)
            notices += self._task.given.check_matched(
                chain(matched, names), all_read=not self.failures
            )
        warn_of(notices)


@contextmanager
def running(
    inputs: Sequence[PathLike],
    job: Job,
    workers: Workers,
    output: Path | None = None,
) -> Iterator[Run]:
    """A run that resumes whatever was interrupted on the way to `output`.

    Write the output inside the block. If that ends well and no volume failed, the checkpoint goes.
    """
    if not workers.shares_directory:
        inputs = [_absolute(path) for path in inputs]
        job = replace(
            job,
            model=job.model and (_absolute(job.model) if Path(job.model).is_file() else job.model),
            labels=job.labels and _absolute(job.labels),
        )
    with checkpoint_for(output) as checkpoint:
        run = Run(inputs, job, workers, checkpoint, output)
        yield run
        checkpoint.is_spent = not run.failures


def _absolute(path: PathLike) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (a link keeps its own name)


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    """pandas would turn maps into lists, and whole numbers with gaps into floats."""
    return pd.ArrowDtype(kind) if pa.types.is_nested(kind) or pa.types.is_integer(kind) else None
