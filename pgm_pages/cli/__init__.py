"""The `pgm-pages` command: thin commands over the library.

Every module here is imported for `--help`, so each imports pandas, Rich and the library only
inside its functions. A command takes its `options`, calls `output.check_output`, reads its
`inputs`, talks through `console` and ends in `output.emit`; `guard` reports whatever it raises.
"""

import gc
import io
import logging
import sys

from pgm_pages.cli.commands import app
from pgm_pages.cli.console import note


def main() -> None:
    # Libraries make a great many lasting objects as they load. Searching those for garbage, again
    # and again and once more at exit, would take a quarter of the time for one book.
    gc.set_threshold(50_000)
    if sys.argv[1:2] == ["classify"]:
        gc.disable()  # until `streams` has the first results
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    _announce_compiling()
    try:
        app(prog_name="pgm-pages")
    finally:
        gc.freeze()


def _announce_compiling() -> None:
    """Say once why the first run is slow."""
    log = logging.getLogger("pgm_pages.compiling")

    def announce(record: logging.LogRecord) -> bool:
        note(record.getMessage())
        log.setLevel(logging.WARNING)
        return False

    log.setLevel(logging.INFO)
    log.addFilter(announce)
