"""How every command ends: warnings and errors are plain lines, and the status tells the truth."""

import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import typer
from typer.core import TyperGroup

from pgm_pages.cli.console import note
from pgm_pages.cli.shared import add_shared_options
from pgm_pages.errors import PgmPagesError, PgmPagesWarning

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141
WARNINGS_OF_A_KIND = 3
MAX_WARNINGS = 20

# Quoted names, paths and numbers: without them, warnings of one kind read the same.
_PARTICULARS = re.compile(r"'[^']*'|(?<!\S)\S*[\d/\\.]\S*")


class GuardedGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        add_shared_options(self)

    def invoke(self, ctx: Any) -> Any:
        with _plain_errors(), _plain_warnings(ctx.params["all_warnings"]):
            result = copy_context().run(super().invoke, ctx)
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
def _plain_warnings(show_all: bool) -> Iterator[None]:
    """Show a few warnings of each kind, and count the rest: a collection may have millions."""
    shown: set[str] = set()
    kinds: Counter[str] = Counter()
    hidden = 0

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        nonlocal hidden
        text = str(message)
        kind = _PARTICULARS.sub("", text)
        if text in shown:
            return
        if show_all or (kinds[kind] < WARNINGS_OF_A_KIND and len(shown) < MAX_WARNINGS):
            shown.add(text)
            kinds[kind] += 1
            note(f"warning: {text}")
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
                note(f"warning: {hidden:,} more; `pgm-pages --all-warnings COMMAND` shows them")
