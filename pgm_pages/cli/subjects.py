"""`pgm-pages subjects`: train a category ranker, rank texts with it, and evaluate it."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.inputs import load_ranker, model_file
from pgm_pages.cli.output import check_model_output, check_output, emit, format_of
from pgm_pages.errors import InputError, SettingError, listing

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.formats.files import File
    from pgm_pages.ranking.ranker import CategoryRanker

app = typer.Typer(
    help="Rank subject categories for texts.", no_args_is_help=True, rich_markup_mode=None
)

DEFAULT_MODEL = "lcc"
_FILE_NAME = re.compile(
    r"\S*/\S*/\S*|(\S+ ){0,4}\S*\.(txt|csv|tsv|jsonl?|parquet|xlsx|mrc|marc|xml|gz|pdf|docx?|zip)",
    re.I,
)


class Depth(StrEnum):
    main_class = "class"
    subclass = "subclass"
    number = "number"


RecordFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="RECORDS...",
        help="MARC, MARCXML, Annif TSV corpora, tables of text, category and optionally source, "
        "or folders of them.",
        show_default=False,
    ),
]
DepthChoice = Annotated[
    Depth,
    typer.Option(help="How much of a MARC record's QA76.73 is its category: Q, QA or QA76."),
]


@app.command(
    epilog=options.examples(
        "pgm-pages subjects train catalogue.mrc -o catalogue.pgmp",
        "pgm-pages subjects train records.csv --where split=train --classic -o paper.pgmp",
    )
)
def train(
    records: RecordFiles,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="File to write.")],
    where: options.Where = None,
    depth: DepthChoice = Depth.subclass,
    classic: Annotated[bool, typer.Option("--classic", help="Train the paper's model.")] = False,
    language: Annotated[
        str, typer.Option(help="For stop words and stemming; none takes words as written.")
    ] = "english",
    embeddings: Annotated[
        str | None,
        typer.Option(metavar="NAME|FOLDER", help="Add a sentence-embedding model in ONNX."),
    ] = None,
    captions: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="A table of category and caption, to show in results."),
    ] = None,
) -> None:
    """Learn categories from catalogue records."""
    check_model_output(output, [*_record_files(records), *filter(None, [captions])])
    from pgm_pages.formats.tables import read_table
    from pgm_pages.ranking.ranker import CategoryRanker

    names = {}
    if captions:
        given = read_table(captions, (), required=("category", "caption"))
        names = dict(zip(given["category"], given["caption"], strict=True))
    table = _read_records(records, where, depth)
    ranker = CategoryRanker(
        conditional=not classic,
        embeddings=embeddings,
        language=None if language.lower() == "none" else language.lower(),
    )
    with progress("training"):
        ranker.fit(table, captions=names).save(output)
    sources = ", ".join(f"{n:,} {name}" for name, n in table["source"].value_counts().items())
    categories = (
        "1 category" if len(ranker.classes_) == 1 else f"{len(ranker.classes_):,} categories"
    )
    note(f"Wrote {output}: {categories} from {sources}.")


@app.command(
    epilog=options.examples(
        'pgm-pages subjects rank "The orbits of comets and the birth of the solar system"',
        "pgm-pages subjects rank new-books.mrc -m catalogue.pgmp -o suggestions.csv",
        "pgm-pages subjects rank abstracts.csv --category QB --top 20",
    )
)
def rank(
    texts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TEXT|FILE]...",
            help="Texts in quotes, text files, tables with a text column, MARC, or folders of "
            "them. With none, or with -, standard input is read.",
            show_default=False,
        ),
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="How many to list.")] = 5,
    category: Annotated[
        str | None, typer.Option(help="List the best texts for this category instead.")
    ] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Each line of a text file or of the input is a text.")
    ] = False,
    where: options.Where = None,
    output: options.Output = None,
    format: options.Format = None,
) -> None:
    """Suggest categories for each text."""
    inputs = [model_file(model), *map(Path, filter(_exists, texts or ()))]
    check_output(output, inputs)
    format_of(output, format)
    if not texts and sys.stdin.isatty():
        raise SettingError("give a text in quotes, a file, or a text on standard input")
    for text in texts or ():
        if _FILE_NAME.fullmatch(text) and not _exists(text):
            raise InputError(f"there is no file {text}; if it is a text, give it on standard input")
    if texts and len(texts) > 1 and not any(" " in text or _exists(text) for text in texts):
        note("warning: each word is ranked by itself; put a text in quotation marks")
    ranker = load_ranker(model)
    batches = _selected(_read_texts(texts or ["-"], lines, output), where)
    if category is None:
        results = _suggestions(ranker, batches, top)
    else:
        results = _best_texts(ranker, batches, category, top)
    emit((_captioned(ranker, part) for part in results), output, format, inputs=inputs)


@app.command(epilog=options.examples("pgm-pages subjects evaluate records.csv --where split=test"))
def evaluate(
    records: RecordFiles,
    model: options.Model = DEFAULT_MODEL,
    where: options.Where = None,
    depth: DepthChoice = Depth.subclass,
    by_category: Annotated[
        bool, typer.Option("--by-category", help="Give a row for each true category.")
    ] = False,
    output: options.Output = None,
    format: options.Format = None,
) -> None:
    """Measure how high the true categories are ranked: mean rank, top-k, NDCG and more."""
    inputs = [model_file(model), *_record_files(records)]
    check_output(output, inputs)
    format_of(output, format)
    import pandas as pd

    from pgm_pages.ranking import evaluate_ranking

    report = evaluate_ranking(load_ranker(model), _read_records(records, where, depth))
    note(f"ranked {counted(report.texts, 'text')} of the source {report.source}")
    _warn_of_unknown_words(report.without_known_words)
    if lacking := report.unknown_categories:
        left_out = counted(sum(lacking.values()), "row")
        note(f"warning: left out {left_out} in categories that the model lacks: {listing(lacking)}")
    summary = pd.DataFrame(report.summary.items(), columns=["measure", "value"])
    emit(
        report.by_category.reset_index() if by_category else summary, output, format, inputs=inputs
    )


def _read_records(paths: Sequence[Path], where: list[str] | None, depth: str) -> "pd.DataFrame":
    import pandas as pd

    from pgm_pages.documents.selection import select
    from pgm_pages.formats.catalogues.records import read_records

    tables = [read_records(file, depth) for file in _record_files(paths)]
    return select(pd.concat(tables, ignore_index=True), where)


def _record_files(paths: Sequence[Path]) -> list[Path]:
    from pgm_pages.formats.files import File

    files = [file.on_disk for path in paths for file in _files(File(str(path)))]
    if not files:
        raise InputError(f"{paths[0]} is an empty folder")
    return files


def _exists(argument: str) -> bool:
    # `Path.exists` raises on an abstract, which is too long for a file's name.
    return os.path.exists(argument)  # noqa: PTH110


def _read_texts(arguments: list[str], lines: bool, output: Path | None) -> Iterator["pd.DataFrame"]:
    from pgm_pages.formats.catalogues.records import in_batches, numbered_lines, read_texts
    from pgm_pages.formats.files import File

    for number, argument in enumerate(arguments, start=1):
        if argument == "-":
            stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
            try:
                named = numbered_lines(stream, "stdin") if lines else [("stdin", stream.read())]
                yield from in_batches(named)
            except UnicodeError as error:
                raise InputError("the standard input is not UTF-8 text") from error
            finally:
                stream.detach()
        elif _exists(argument):
            for file in _files(File(argument)):
                check_output(output, [file.path])
                yield from read_texts(file, lines=lines)
        else:
            yield from in_batches([(str(number), argument)])


def _files(source: "File") -> Iterator["File"]:
    if not source.on_disk.is_dir():
        yield source
        return
    files, folders = source.listing()
    yield from files
    for folder in folders:
        if not folder.on_disk.is_symlink():
            yield from _files(folder)


def _selected(
    batches: Iterable["pd.DataFrame"], where: list[str] | None
) -> Iterator["pd.DataFrame"]:
    from pgm_pages.documents.selection import Selection

    selection, chosen = Selection(where), 0
    for rows in filter(len, map(selection.rows, batches)):
        chosen += len(rows)
        yield rows
    selection.check(chosen, "text")


def _suggestions(
    ranker: "CategoryRanker", batches: Iterable["pd.DataFrame"], top: int
) -> Iterator["pd.DataFrame"]:
    unknown = 0
    for batch in batches:
        ranked = ranker.rank(batch, top)
        unknown += int(((ranked["rank"] == 1) & (ranked["known_words"] == 0)).sum())
        yield ranked
    _warn_of_unknown_words(unknown)


def _best_texts(
    ranker: "CategoryRanker", batches: Iterable["pd.DataFrame"], category: str, top: int
) -> Iterator["pd.DataFrame"]:
    import pandas as pd

    best = None
    for batch in batches:
        both = pd.concat([best, ranker.rank_documents(batch, category, top)], ignore_index=True)
        odds = both["log_odds"].where(both["known_words"] > 0)
        best = both.loc[odds.sort_values(ascending=False, kind="stable").index[:top]]
    if best is not None:
        yield best.assign(rank=range(1, len(best) + 1))


def _captioned(ranker: "CategoryRanker", ranked: "pd.DataFrame") -> "pd.DataFrame":
    if not any(ranker.model_.captions):
        return ranked
    return ranked.assign(caption=ranked["category"].map(ranker.captions_))


def _warn_of_unknown_words(texts: int) -> None:
    if texts:
        note(f"warning: no known word in {counted(texts, 'text')}, where all categories tie")
