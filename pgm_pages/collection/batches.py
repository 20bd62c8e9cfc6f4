"""A worker's task: read some items and label them together, so that small ones are cheap."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages.collection.items import WorkItem
from pgm_pages.collection.job import Job, LoadedJob, Report
from pgm_pages.documents.annotations import MisfitError
from pgm_pages.documents.selection import Selection, splits_documents
from pgm_pages.errors import OutputError, PgmPagesError
from pgm_pages.formats.tables.columns import STRING, joined

PAGES_AT_ONCE = 5000

_OPTIONAL = {"label", "printed_page", "page_id", "start", "title", "level"}
_WORKER = threading.local()


class Outcome(NamedTuple):
    reports: list[Report]
    rows: pa.Table
    """The items' results end to end, as many rows for each as its report has `pages`."""

    @classmethod
    def failure(cls, item: WorkItem, problem: str) -> "Outcome":
        if isinstance(item.content, pd.DataFrame):
            first, last = item.content["document"].iloc[[0, -1]]
            problem = f"documents {first!r} to {last!r}: {problem}"
        return cls([Report(item.source, failures=[(None, problem)])], pa.table({}))


def run_batch(task: LoadedJob, items: Sequence[WorkItem]) -> Outcome:
    batch = _Batch(task)
    for item in items:
        batch.add(item)
    return Outcome(batch.reports, batch.finish())


def run_in_worker(job: Job, digest: str, items: Sequence[WorkItem]) -> Outcome:
    """A worker's thread keeps the job that it loaded last, until it ends."""
    if getattr(_WORKER, "key", None) != (job, digest):
        _WORKER.task, _WORKER.key = LoadedJob.of(job, digest), (job, digest)
    return run_batch(_WORKER.task, items)


def problem_in(error: Exception) -> str:
    """Whatever one odd volume raises must not end a run over a million. A full disk must."""
    if isinstance(error, OutputError):
        raise error
    return str(error) if isinstance(error, PgmPagesError) else f"unexpected {error!r}"


class _Batch:
    def __init__(self, task: LoadedJob) -> None:
        self.task = task
        self.reports: list[Report] = []
        self._waiting: list[tuple[int, pd.DataFrame]] = []
        self._names: set[str] = set()
        self._columns: set[str] = set()
        self._pages = 0
        self._results: list[tuple[np.ndarray, pa.Table]] = []

    def add(self, item: WorkItem) -> None:
        report = Report(item.source)
        self.reports.append(report)
        selection = Selection(self.task.job.where)
        try:
            for table in item.tables(self.task.job.refuse_unfit, report.notices.extend):
                self._admit(table, selection, report)
            report.absent = selection.absent
        except Exception as error:
            report.failures.append((None, problem_in(error)))

    def finish(self) -> pa.Table:
        self._flush()
        if not self._results:
            return pa.table({})
        owner = np.concatenate([owners for owners, _ in self._results])
        rows = joined([table for _, table in self._results])
        broken = np.array([any(name is None for name, _ in r.failures) for r in self.reports])
        if (dropped := broken[owner]).any():
            owner, rows = owner[~dropped], rows.filter(~dropped)
        counts = np.bincount(owner, minlength=len(self.reports)).tolist()
        for report, count in zip(self.reports, counts, strict=True):
            report.pages = count
        return rows

    def _admit(self, table: pd.DataFrame, selection: Selection, report: Report) -> None:
        try:
            pages = self.task.relabelled(table, report)
        except MisfitError as error:
            if not (halves := _halves(table)):
                report.documents.append(table["document"].iloc[0])
                report.failures.append((report.documents[-1], str(error)))
            for half in halves:
                self._admit(half, selection, report)
            return
        chosen, job = selection.rows(pages), self.task.job
        if job.model and job.complete and splits_documents(chosen, pages):
            report.notices.append(
                "--where keeps only some pages of a document, and they are labelled as a whole "
                "one, from its start to its end: add --excerpt if they are not"
            )
        if len(chosen):
            self._queue(chosen, report)

    def _queue(self, pages: pd.DataFrame, report: Report) -> None:
        names = list(dict.fromkeys(pages["document"].tolist()))
        columns = set(pages.columns.tolist()) - _OPTIONAL
        report.documents += names
        # No result may depend on a neighbour's namesake, or on a column that only it has.
        if columns != self._columns or not self._names.isdisjoint(names):
            self._flush()
        self._columns = columns
        self._waiting.append((len(self.reports) - 1, pages))
        self._names.update(names)
        self._pages += len(pages)
        if self._pages >= PAGES_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        if self._waiting:
            owners, tables = zip(*self._waiting, strict=True)
            self._waiting, self._names, self._pages = [], set(), 0
            index = pd.Index(np.repeat(owners, [len(table) for table in tables]))
            self._process(pd.concat(tables, ignore_index=True).set_axis(index))

    def _process(self, pages: pd.DataFrame) -> None:
        """Pages are indexed by their item."""
        try:
            result = self.task.result(pages)
            self.reports[pages.index[0]].notices += result.attrs.get("notices", [])
            self._results.append((result.index.to_numpy(), _as_arrow(result)))
        except Exception as error:
            if not (halves := _halves(pages)):
                failure = pages["document"].iloc[0], problem_in(error)
                self.reports[pages.index[0]].failures.append(failure)
            for half in halves:
                self._process(half)


def _halves(pages: pd.DataFrame) -> list[pd.DataFrame]:
    """Two tables of whole documents, to narrow down a fault; none if there is only one."""
    document, names = pd.factorize(pages["document"])
    first = document < len(names) // 2
    return [pages[first], pages[~first]] if len(names) > 1 else []


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    columns = {}
    for name, column in table.items():
        if column.dtype == object:
            columns[name] = pa.array(column.astype("str"), STRING, from_pandas=True)
        else:
            columns[name] = pa.array(column, from_pandas=True)
    return pa.table(columns)
