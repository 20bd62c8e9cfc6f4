"""How every command ends: warnings and errors are plain lines, and the status tells the truth."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from pgm_pages.cli.console import note
from pgm_pages.errors import PgmPagesError, PgmPagesWarning

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141
MAX_WARNINGS = 10


class GuardedGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with _plain_errors(), _plain_warnings():
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        _abandon_stdout()
        raise typer.Exit(PIPE_CLOSED) from None
    except KeyboardInterrupt:
        note("interrupted")
        raise typer.Exit(INTERRUPTED) from None
    except (PgmPagesError, OSError, MemoryError) as error:
        note(f"error: {str(error) or 'out of memory'}")
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_stdout()
        raise typer.Exit(FAILED) from None


def _abandon_stdout() -> None:
    """Python flushes stdout as it exits, which would fail again, with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Show the first few distinct warnings, and count the rest: a collection may have millions."""
    shown: set[str] = set()
    hidden = 0

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        nonlocal hidden
        if str(message) in shown:
            return
        if len(shown) < MAX_WARNINGS:
            shown.add(str(message))
            note(f"warning: {message}")
        else:
            hidden += 1

    with warnings.catch_warnings():
        # What dependencies tell programmers is of no use at a prompt.
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", PgmPagesWarning)
        warnings.showwarning = show
        try:
            yield
        finally:
            if hidden:
                note(f"warning: {hidden:,} more warnings were not shown")
