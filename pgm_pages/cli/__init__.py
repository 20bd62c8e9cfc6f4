"""The `pgm-pages` command: thin commands over the library.

Every module here is imported for `--help`, so each imports pandas, Rich and the library only
inside its functions. A command takes its `options`, calls `output.check_output`, reads its
`inputs`, talks through `console` and ends in `output.emit`; `guard` reports whatever it raises.
"""

from pgm_pages.cli.commands import app


def main() -> None:
    app(prog_name="pgm-pages")
