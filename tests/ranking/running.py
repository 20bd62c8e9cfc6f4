"""`pgm-pages subjects`, run in this process."""

import io

import pandas as pd
from typer.testing import CliRunner

from pgm_pages.cli import app


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, ["subjects", *arguments], stdin, catch_exceptions=False)


def table(*arguments, stdin=None):
    result = run(*arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)
