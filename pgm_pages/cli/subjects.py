"""`pgm-pages subjects`: train a category ranker, rank texts with it, and evaluate it."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note, progress
from pgm_pages.cli.inputs import load_ranker, model_file, raise_failures
from pgm_pages.cli.output import check_model_output, check_output, emit, format_of
from pgm_pages.errors import SettingError, listing

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.formats.files import File

app = typer.Typer(
    help="Rank subject categories for texts.", no_args_is_help=True, rich_markup_mode=None
)

DEFAULT_MODEL = "lcc"


class Depth(StrEnum):
    main_class = "class"
    subclass = "subclass"
    number = "number"


class Target(StrEnum):
    lcc = "lcc"
    dewey = "dewey"


RecordFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="RECORDS...",
        help="MARC, MARCXML, Annif's corpora, tables of text, category and optionally source, "
        "or folders of them.",
        show_default=False,
    ),
]
DepthChoice = Annotated[
    Depth,
    typer.Option(help="How much of a class number to keep: Q, QB or QB43; 500, 520 or 523."),
]
TargetChoice = Annotated[
    Target, typer.Option(help="The class numbers to take from MARC: 050 and 090, or 082 and 092.")
]


@app.command(
    epilog=options.examples(
        "pgm-pages subjects train catalogue.mrc -o catalogue.pgmp",
        "pgm-pages subjects train catalogue.mrc --target dewey -o dewey.pgmp",
        "pgm-pages subjects train corpus.tsv --vocabulary subjects.tsv -o mine.pgmp",
        "pgm-pages subjects train records.csv --where split=train --classic -o paper.pgmp",
    )
)
def train(
    records: RecordFiles,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="File to write.")],
    where: options.Where = None,
    depth: DepthChoice = Depth.subclass,
    target: TargetChoice = Target.lcc,
    classic: Annotated[bool, typer.Option("--classic", help="Train the paper's model.")] = False,
    language: Annotated[
        str, typer.Option(help="For stop words and stemming; none takes words as written.")
    ] = "english",
    embeddings: Annotated[
        str | None,
        typer.Option(metavar="NAME|FOLDER", help="Add a sentence-embedding model in ONNX."),
    ] = None,
    vocabulary: Annotated[
        Path | None,
        typer.Option(
            "--vocabulary",
            "--captions",
            metavar="FILE",
            help="Annif's TSV or CSV vocabulary, or a table of category and caption.",
        ),
    ] = None,
) -> None:
    """Learn categories from catalogue records."""
    check_model_output(output, [*_on_disk(records), *filter(None, [vocabulary])])
    from pgm_pages.formats.catalogues.annif import read_vocabulary
    from pgm_pages.formats.catalogues.classes import classification_of
    from pgm_pages.ranking.ranker import CategoryRanker
    from pgm_pages.ranking.scheme import is_uri

    listed = read_vocabulary(vocabulary) if vocabulary else None
    table = _read_records(records, where, depth, target)
    names = listed.nodes.items() if listed else ()
    captions = {
        name: next(iter(known["labels"].values())) for name, known in names if not is_uri(name)
    }
    has_uris = listed is not None and any(map(is_uri, listed))
    scheme = listed if has_uris else classification_of(table["category"].unique())
    ranker = CategoryRanker(
        conditional=not classic,
        embeddings=embeddings,
        language=None if language.lower() == "none" else language.lower(),
    )
    with progress("training"):
        ranker.fit(table, captions=captions, scheme=scheme).save(output)
    sources = ", ".join(f"{n:,} {name}" for name, n in table["source"].value_counts().items())
    categories = (
        "1 category" if len(ranker.classes_) == 1 else f"{len(ranker.classes_):,} categories"
    )
    note(f"Wrote {output}: {categories} from {sources}.")


@app.command(
    epilog=options.examples(
        'pgm-pages subjects rank "The orbits of comets and the birth of the solar system"',
        "pgm-pages subjects rank new-books.mrc -m catalogue.pgmp -o suggestions.csv",
        "pgm-pages subjects rank catalogue.mrc -o enriched.mrc",
        "pgm-pages subjects rank book.pdf",
        "pgm-pages subjects rank abstracts.csv --category QB --top 20",
    )
)
def rank(
    texts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TEXT|FILE]...",
            help="Texts in quotes, text files, tables with a text column, MARC, Dublin Core, "
            "volumes, or folders of them. "
            "With none, or with -, standard input is read.",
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
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The probability from which a category is likely.")
    ] = 0.3,
    page_model: Annotated[
        str, typer.Option(metavar="MODEL", help="What finds a volume's title page and contents.")
    ] = options.DEFAULT_MODEL,
    where: options.Where = None,
    output: options.Output = None,
    format: options.Format = None,
) -> None:
    """Suggest categories for each text. With -o FILE.mrc or FILE.xml, class a MARC catalogue."""
    if not texts and sys.stdin.isatty():
        raise SettingError("give a text in quotes, a file, or a text on standard input")
    from pgm_pages.cli import suggestions as steps
    from pgm_pages.formats.catalogues import enrichment

    arguments = texts or ["-"]
    steps.check_arguments(arguments)
    paths = [Path(argument) for argument in arguments if steps.exists(argument)]
    inputs = [model_file(model), model_file(page_model), *_on_disk(paths)]
    if output and enrichment.is_catalogue_name(output):
        if len(paths) < len(arguments) or category or lines or where or format:
            raise SettingError(
                f"{output} is a copy of whole MARC files: give only those, and no --category, "
                "--lines, --where or --format"
            )
        files = _files(paths)
        check_output(output, inputs, lambda old: enrichment.is_enriched(_files([old])[0], files))
        steps.enrich(load_ranker(model), model_file(model).stem, files, output, threshold)
        return
    check_output(output, inputs)
    for_people = format_of(output, format) == "table"
    ranker, failures = load_ranker(model), list[str]()
    batches = steps.read_arguments(arguments, lines, page_model, output, failures)
    batches = steps.selected(batches, where, failures)
    if category is None:
        results = steps.suggestions(ranker, batches, top, threshold)
    else:
        results = steps.best_texts(ranker, batches, category, top)
    shown = (steps.for_people(ranker, part) if for_people else part for part in results)
    emit(shown, output, format, inputs=inputs)
    raise_failures(failures)


@app.command(epilog=options.examples("pgm-pages subjects evaluate records.csv --where split=test"))
def evaluate(
    records: RecordFiles,
    model: options.Model = DEFAULT_MODEL,
    where: options.Where = None,
    depth: DepthChoice = Depth.subclass,
    target: TargetChoice = Target.lcc,
    by_category: Annotated[
        bool, typer.Option("--by-category", help="Give a row for each true category.")
    ] = False,
    output: options.Output = None,
    format: options.Format = None,
) -> None:
    """Measure how high the true categories are ranked: mean rank, top-k, NDCG and more."""
    inputs = [model_file(model), *_on_disk(records)]
    check_output(output, inputs)
    format_of(output, format)
    import pandas as pd

    from pgm_pages.ranking import evaluate_ranking

    report = evaluate_ranking(load_ranker(model), _read_records(records, where, depth, target))
    note(f"ranked {counted(report.texts, 'text')} of the source {report.source}")
    if unknown := report.without_known_words:
        note(f"warning: no known word in {counted(unknown, 'text')}, where all categories tie")
    if lacking := report.unknown_categories:
        left_out = counted(sum(lacking.values()), "row")
        note(f"warning: left out {left_out} in categories that the model lacks: {listing(lacking)}")
    summary = pd.DataFrame(report.summary.items(), columns=["measure", "value"])
    emit(
        report.by_category.reset_index() if by_category else summary, output, format, inputs=inputs
    )


def _read_records(
    paths: Sequence[Path], where: list[str] | None, depth: str, target: str
) -> "pd.DataFrame":
    import pandas as pd

    from pgm_pages.documents.selection import select
    from pgm_pages.formats.catalogues.records import read_records

    tables = [read_records(path, depth, target=target, titles=True) for path in paths]
    return select(pd.concat(tables, ignore_index=True), where)


def _files(paths: Iterable[Path]) -> list["File"]:
    from pgm_pages.formats.catalogues.records import files_in
    from pgm_pages.formats.files import File

    return [file for path in paths for file in files_in(File(str(path)))]


def _on_disk(paths: Iterable[Path]) -> list[Path]:
    """All that may be read of some files and folders."""
    from pgm_pages.formats.catalogues.annif import subject_files

    return [each.on_disk for file in _files(paths) for each in (file, *subject_files(file))]
