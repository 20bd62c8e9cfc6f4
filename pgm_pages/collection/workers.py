"""Where batches run: in this process, in a pool of others, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import AbstractContextManager, closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pgm_pages.errors import PgmPagesError, SettingError

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase

CONNECT_SECONDS = 10

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Workers:
    """This process alone."""

    is_local = True
    shares_directory = True
    """Whether relative paths mean to the workers what they mean here."""

    def map(
        self, function: Callable[[list[_Item]], _Result], batches: Iterable[list[_Item]]
    ) -> Iterator[tuple[list[_Item], _Result | None]]:
        """Batches with their results, as they finish. An item that kills its worker gets None."""
        for batch in batches:
            yield batch, function(batch)

    def joblib_backend(self) -> AbstractContextManager[Any]:
        """A context in which `fit` shares out its work in the same way."""
        return _parallel_config("sequential", 1)

    def close(self) -> None:
        """Stop at once, even in the middle of a batch."""


class _Remote(Workers):
    """Other processes, any of which may die."""

    is_local = False
    _death: type[Exception]

    def _submit(self, task: Callable[[], _Result]) -> Future[_Result]:
        raise NotImplementedError

    def _size(self) -> int:
        raise NotImplementedError

    def map(
        self, function: Callable[[list[_Item]], _Result], batches: Iterable[list[_Item]]
    ) -> Iterator[tuple[list[_Item], _Result | None]]:
        running: dict[Future[_Result], list[_Item]] = {}

        def alone(batch: list[_Item]) -> Iterator[tuple[list[_Item], _Result | None]]:
            """Try again with nothing else running, halving until the culprit is found."""
            future = self._submit(partial(function, batch))
            if not self._died(future):
                yield batch, future.result()
            elif not batch:
                raise PgmPagesError("the workers die even with nothing to do: see their messages")
            elif len(batch) == 1:
                list(alone([]))  # an item is to blame only if a worker lives without it
                yield batch, None
            else:
                yield from alone(batch[: len(batch) // 2])
                yield from alone(batch[len(batch) // 2 :])

        def collect(timeout: float | None) -> Iterator[tuple[list[_Item], _Result | None]]:
            done = wait(running, timeout, FIRST_COMPLETED).done
            if any(map(self._died, done)):
                done = wait(running).done
            for future in sorted(done, key=self._died):
                batch = running.pop(future)
                yield from alone(batch) if self._died(future) else [(batch, future.result())]

        for batch in batches:
            running[self._submit(partial(function, batch))] = batch
            # A few batches in hand keep the workers busy; more would only take up memory.
            yield from collect(None if len(running) >= 2 * self._size() else 0)
        while running:
            yield from collect(None)

    def _died(self, future: Future[Any]) -> bool:
        try:
            return isinstance(future.exception(), self._death)
        except CancelledError:
            raise PgmPagesError("the cluster is gone, or has cancelled the work") from None


class _Processes(_Remote):
    _death = BrokenProcessPool

    def __init__(self, jobs: int, preload: list[str]) -> None:
        self._jobs = jobs
        self._context: Any = multiprocessing.get_context("spawn")
        if "forkserver" in multiprocessing.get_all_start_methods():
            self._context = multiprocessing.get_context("forkserver")
            _start_fork_server(preload)
        self._watched, self._lifeline = self._context.Pipe(duplex=False)
        self._pool = self._new_pool()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self._jobs, self._context, _start_worker, (self._watched,))

    def _submit(self, task: Callable[[], _Result]) -> Future[_Result]:
        try:
            return self._pool.submit(task)
        except BrokenProcessPool:
            self._pool.shutdown()
            self._pool = self._new_pool()
            return self._pool.submit(task)

    def _size(self) -> int:
        return self._jobs

    def joblib_backend(self) -> AbstractContextManager[Any]:
        # Counting words releases the GIL, and threads need no copy of the text.
        return _parallel_config("threading", self._jobs)

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._watched.close()


class _Cluster(_Remote):
    shares_directory = False

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise SettingError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise SettingError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._death = KilledWorker
        self._executor = self._client.get_executor(pure=False)

    def _submit(self, task: Callable[[], _Result]) -> Future[_Result]:
        future: Future[_Result] = self._executor.submit(task)
        return future

    def _size(self) -> int:
        return max(1, len(self._client.nthreads()))

    def joblib_backend(self) -> AbstractContextManager[Any]:
        return _parallel_config("dask", -1, client=self._client)

    def close(self) -> None:
        self._client.close()


def start_workers(
    jobs: int = 1, scheduler: str | None = None, preload: Iterable[str] = ()
) -> AbstractContextManager[Workers]:
    """Call this first: a pool imports `preload` while the caller does its own imports."""
    if scheduler and jobs != 1:
        raise SettingError("give --jobs or --scheduler, not both: a cluster has its own workers")
    if jobs == 0:
        raise SettingError("--jobs is a number of processes from 1 up, or -1 for one per core")
    if scheduler:
        return closing(_Cluster(scheduler))
    if jobs < 0:
        from joblib import cpu_count

        jobs = cpu_count()
    modules = ["pgm_pages.collection.batches", *preload]
    return closing(_Processes(jobs, modules) if jobs > 1 else Workers())


def _parallel_config(backend: str, jobs: int, **settings: Any) -> AbstractContextManager[Any]:
    from joblib import parallel_config

    context: AbstractContextManager[Any] = parallel_config(backend, n_jobs=jobs, **settings)
    return context


def _start_fork_server(preload: list[str]) -> None:
    from multiprocessing import forkserver, resource_tracker

    forkserver.set_forkserver_preload(preload)
    resource_tracker.ensure_running()
    # The server inherits the mask, so Ctrl-C cannot break into its imports with a traceback.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        forkserver.ensure_running()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _start_worker(lifeline: "_ConnectionBase[Any, Any]") -> None:
    """A worker uses one core, and ends when the main process lets go of it or is killed."""
    import pyarrow as pa

    def end_with_main_process() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pa.set_cpu_count(1)
    threading.Thread(target=end_with_main_process, daemon=True).start()
