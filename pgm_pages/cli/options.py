"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_MODEL = "books"


class TableFormat(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    json = "json"
    jsonl = "jsonl"
    parquet = "parquet"
    xlsx = "xlsx"


class Engine(StrEnum):
    native = "native"
    pgmpy = "pgmpy"


def examples(*lines: str) -> str:
    """A command's `epilog`, which is printed without being rewrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT",
        help="Page tables, volumes (PDF, METS, ALTO, PAGE, hOCR, TEI, text ...), folders or zips.",
        show_default=False,
    ),
]
Model = Annotated[
    str,
    typer.Option(
        "--model", "-m", metavar="MODEL", help="A model file, or the name of a bundled model."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write to this file, in the format that its name ends in, instead of to stdout.",
    ),
]
Format = Annotated[
    TableFormat | None,
    typer.Option(
        "--format",
        "-f",
        metavar="FORMAT",
        case_sensitive=False,
        help="table, csv, tsv, json, jsonl, parquet or xlsx. By default a terminal gets a table "
        "and a pipe gets CSV.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=VALUE",
        help="Use only these rows: split=test, split=train,dev, label!=blank or page=1..20. "
        "Repeat it to require several.",
    ),
]
Labels = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE",
        help="A table of document, page and label, which supplies or overrides the input's labels.",
    ),
]
LabelMap = Annotated[
    list[str] | None,
    typer.Option(
        "--label-map",
        metavar="OLD=NEW|TABLE",
        help="Rename or merge labels. OLD= removes one, and *=NEW renames all the rest. Repeat it, "
        "or give a table with the columns from and to.",
    ),
]
Evidence = Annotated[
    list[str] | None,
    typer.Option(
        "--evidence",
        "-e",
        metavar="PAGE=LABEL",
        help="What you know: 3=preface, 3=preface,contents (either), 3!=advert, or likelihoods as "
        "in 3=preface:0.8,contents:0.2. Or a column of the input, or a table of corrections. "
        "Repeat it for more pages.",
    ),
]
Document = Annotated[
    str | None,
    typer.Option("--document", "-d", metavar="NAME", help="Which document, if there are several."),
]
EngineChoice = Annotated[
    Engine,
    typer.Option(
        "--engine",
        metavar="ENGINE",
        help="native, or pgmpy for the same numbers from pgmpy's belief propagation.",
    ),
]
Excerpt = Annotated[
    bool,
    typer.Option(
        "--excerpt", help="The pages are part of a document: they may start and end anywhere."
    ),
]
Jobs = Annotated[
    int,
    typer.Option("--jobs", "-j", metavar="N", min=-1, help="Processes to use; -1 is one per core."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Run on the Dask cluster at this address. Its workers must see the same files.",
    ),
]
