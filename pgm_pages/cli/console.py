"""Talking to the user, on stderr. Results go through `output`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

LOG_INTERVAL = 30.0
"""Seconds between lines of progress when stderr is not a terminal."""

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    r"""One line that cannot steer a terminal, whatever a file or its name holds.

    >>> print(printable("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "page"), counted(1200, "page")
    ('1 page', '1,200 pages')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def note(message: object) -> None:
    """A line for the user that is not part of the result."""
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress(
    activity: str, total: int | None = None, unit: str = ""
) -> Iterator[Callable[[int], None]]:
    """Show that work is going on. Yields a function to call with each number of `unit`s done.

    A terminal gets a bar that disappears afterwards, and a log gets a line now and then. Stdout
    may be written meanwhile only if it is not the same terminal.
    """
    done, logged = 0, monotonic()

    def status() -> str:
        share = f" of {total:,}" if total else ""
        return f"{printable(activity)}: {done:,}{share} {unit}" if done else printable(activity)

    def log(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if monotonic() - logged > LOG_INTERVAL:
            logged = monotonic()
            note(status())

    if not sys.stderr.isatty():
        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as display:
        task = display.add_task(status(), total=total)

        def draw(amount: int) -> None:
            nonlocal done
            done += amount
            display.update(task, completed=done, description=status())

        yield draw
