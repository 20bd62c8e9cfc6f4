"""Writing a file so that it is either whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from pgm_pages.errors import OutputError

PathLike: TypeAlias = str | os.PathLike[str]


def refuse_overwriting(target: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `target` is one of `inputs`, under whatever name or link."""
    if not Path(target).exists():
        return
    for source in map(Path, inputs):
        if source.exists() and source.samefile(target):
            raise OutputError(
                f"{target} is an input, and is never overwritten: choose another name"
            )


@contextmanager
def writing(target: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a draft to write, which replaces `target` only if the block finishes.

    The draft is hidden and ends in `.part`, so that one left by a kill does not look finished.
    """
    refuse_overwriting(target, inputs)
    final = Path(target).resolve()
    if final.exists() and not final.is_file():
        raise OutputError(f"cannot write {target}: it exists and is not a regular file")
    draft = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        try:
            if final.exists():
                shutil.copymode(final, draft)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {target}: {error.strerror or error}") from error
