"""Running `pgm-pages` as a user would: in this process for speed, or in one of its own."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from pgm_pages.cli import app

COMMAND = [sys.executable, "-m", "pgm_pages"]


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(*arguments, status=0):
    """What a pipe receives."""
    return read_csv(io.StringIO(run(*arguments, status=status).stdout))


def read_csv(source):
    return pd.read_csv(source, dtype={"document": str})


def error(*arguments):
    """The one line that a refused command prints."""
    result = run(*arguments, status=1)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ")
    return line


def run_process(*arguments, before="", **settings):
    """`before` is Python code that the process runs first."""
    script = f"{before}\nfrom pgm_pages.cli import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **settings)


def files_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())
