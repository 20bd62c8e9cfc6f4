"""The units of work and of resuming: a volume, or a chunk of a large table."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pgm_pages.formats.format import TableFormat
from pgm_pages.formats.volumes import Volume

LARGE_TABLE = 4 << 20
"""Bytes from which a table is shared out among the workers, instead of going to one."""


@dataclass(frozen=True)
class WorkItem:
    key: str
    """Differs if the job or any file of the volume does."""
    source: str
    size: int
    content: Volume | pd.DataFrame

    @classmethod
    def of(cls, volume: Volume, files: Iterable[os.PathLike[str]], digest: str) -> "WorkItem":
        """Files are stamped before they are read, so a change in between is seen the next time."""
        stamps = [_stamp(file) for file in files]
        key = key_of(digest, volume.name, volume.format.name, stamps)
        return cls(key, str(volume), sum(stamp[1] for stamp in stamps), volume)

    @property
    def is_large_table(self) -> bool:
        volume = self.content
        return (
            isinstance(volume, Volume)
            and isinstance(volume.format, TableFormat)
            and self.size > LARGE_TABLE
        )

    def tables(
        self, refuse_unfit: bool = True, notify: Callable[[Sequence[str]], object] = id
    ) -> Iterator[pd.DataFrame]:
        if isinstance(self.content, Volume):
            yield from self.content.tables(refuse_unfit=refuse_unfit, notify=notify)
        else:
            yield self.content

    def chunks(self) -> Iterator["WorkItem"]:
        """The same pages as items that carry them, so that only one process reads the file."""
        for table in self.tables():
            key = key_of(self.key, len(table), table["document"].iloc[[0, -1]].tolist())
            yield WorkItem(key, self.source, int(table.memory_usage().sum()), table)


def key_of(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def _stamp(file: os.PathLike[str]) -> tuple[str, int, int, int]:
    """`cp -p` and `rsync` can restore a modification time, but nothing restores the change time."""
    name = os.path.abspath(file)  # noqa: PTH100 (a Path costs more than the call to stat)
    try:
        state = os.stat(name)  # noqa: PTH116
    except OSError:
        return name, 0, 0, 0
    return name, state.st_size, state.st_mtime_ns, state.st_ctime_ns
