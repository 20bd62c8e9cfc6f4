"""What `subjects rank` reads, and the tables and catalogues that it makes of it."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from pgm_pages import __version__
from pgm_pages.cli.console import counted, note
from pgm_pages.cli.inputs import load_classifier, raise_failures
from pgm_pages.cli.output import check_output
from pgm_pages.documents.selection import Selection
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.formats.catalogues.classes import classification_of
from pgm_pages.formats.catalogues.enrichment import PROGRAM, Suggestion, write_enriched
from pgm_pages.formats.catalogues.texts import find_texts, in_batches, numbered_lines
from pgm_pages.formats.files import File
from pgm_pages.formats.volumes import Volume
from pgm_pages.ranking.ranker import CategoryRanker
from pgm_pages.ranking.scheme import NOTHING
from pgm_pages.ranking.volumes import volume_text

Tables = Iterable[pd.DataFrame]

_PATH = re.compile(
    r"\S*[/\\]\S*|\S+\.[a-z]\w{1,6}"
    r"|(\S+ ){1,4}\S*\.(txt|[ct]sv|jsonl?|parquet|xlsx|mr[ck]|marc|xml|gz|pdf|docx?|zip)",
    re.I,
)


def exists(argument: str) -> bool:
    # `Path.exists` raises on an abstract, which is too long for a file's name.
    return os.path.exists(argument)  # noqa: PTH110


def check_arguments(arguments: list[str]) -> None:
    """A misspelt path must not be ranked as if it were a text."""
    for text in arguments:
        in_folder = text.rpartition("/")[0].strip(". ") and exists(text.rpartition("/")[0])
        if (_PATH.fullmatch(text) or in_folder) and not exists(text):
            raise InputError(f"there is no file {text}; if it is a text, give it on standard input")
    if len(arguments) > 1 and not any(" " in text or exists(text) for text in arguments):
        note("warning: each word is ranked by itself; put a text in quotation marks")


def read_arguments(
    arguments: list[str], lines: bool, page_model: str, output: Path | None, failures: list[str]
) -> Tables:
    """Tables of named texts. A volume that cannot be read is added to `failures`."""
    classifier = cache(partial(load_classifier, page_model))
    for number, argument in enumerate(arguments, start=1):
        if argument == "-":
            yield from _standard_input(lines)
        elif exists(argument):
            for found in find_texts(File(argument), lines=lines):
                if not isinstance(found, Volume):
                    yield found
                    continue
                check_output(output, found.files)
                try:
                    yield from in_batches(_volume_texts(found, classifier().predict))
                except InputError as error:
                    failures.append(str(error))
        else:
            yield from in_batches([(str(number), argument)])


def selected(batches: Tables, where: list[str] | None, failures: list[str]) -> Tables:
    selection, chosen = Selection(where), 0
    for rows in filter(len, map(selection.rows, batches)):
        chosen += len(rows)
        yield rows
    if not chosen:
        raise_failures(failures)
    selection.check(chosen, "text")


def suggestions(ranker: CategoryRanker, batches: Tables, top: int, threshold: float) -> Tables:
    """A text with no known word gets one row, which suggests nothing."""
    unknown = 0
    for batch in batches:
        ranked = _captioned(ranker, ranker.rank(batch, top, threshold))
        ranked = ranked[(ranked["known_words"] > 0) | (ranked["rank"] == 1)]
        known = ranked["known_words"] > 0
        unknown += int((~known).sum())
        ranked = ranked.astype(
            {"rank": "Int64", "category": ranked["category"].convert_dtypes().dtype}
        )
        said = ranked.columns.difference(["item", "known_words", "likely"])
        yield ranked.assign(**{name: ranked[name].where(known) for name in said})
    if unknown:
        note(f"warning: no known word in {counted(unknown, 'text')}, so nothing is suggested there")


def best_texts(ranker: CategoryRanker, batches: Tables, category: str, top: int) -> Tables:
    best = None
    for batch in batches:
        both = pd.concat([best, ranker.rank_documents(batch, category, top)], ignore_index=True)
        best = both[both["known_words"] > 0].nlargest(top, "log_odds")
    if best is not None:
        yield _captioned(ranker, best.assign(rank=range(1, len(best) + 1)))


def for_people(ranker: CategoryRanker, ranked: pd.DataFrame) -> pd.DataFrame:
    """`likely` in words, once for each text, and only where the first category is not."""
    ranked = ranked.drop(columns=["uri", "label"], errors="ignore")
    if "likely" not in ranked:
        return ranked
    captions = {node: known.get("caption") for node, known in ranker.scheme_.nodes.items()}
    verdicts = [
        "nothing is likely" if node == NOTHING else f"only {node} is likely: {captions[node]}"
        for node in ranked["likely"]
    ]
    unsure = (ranked["rank"].fillna(1) == 1) & (
        ranked["likely"].astype(str) != ranked["category"].astype(str)
    )
    ranked = ranked.drop(columns="likely")
    remarks = pd.Series(verdicts, ranked.index).str.removesuffix(": ").where(unsure)
    return ranked.assign(remark=remarks) if unsure.any() else ranked


def enrich(
    ranker: CategoryRanker, name: str, files: list[File], output: Path, threshold: float
) -> None:
    notations = ranker.model_.notations
    if not (target := classification_of(notations)):
        raise SettingError(
            f"a MARC record takes a Library of Congress or Dewey number, and {name} suggests "
            f"{listing(ranker.classes_, 3)}: write its ranking as a table"
        )

    def suggest(texts: list[str]) -> Iterator[Suggestion | None]:
        best = ranker.rank(texts, top=1)
        passes = (best["known_words"] > 0) & (best["probability"] >= threshold)
        numbers = np.take(notations, ranker.classes_.get_indexer(pd.Index(best["category"])))
        for number, probability, passed in zip(numbers, best["probability"], passes, strict=True):
            yield Suggestion(str(number), probability) if passed else None

    process = f"{PROGRAM} {__version__}, model {name}"
    outcomes = write_enriched(files, output, suggest, target=target, process=process)
    parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    note(f"Wrote {counted(outcomes.total(), 'record')} to {output}: {parts}.")


def _standard_input(lines: bool) -> Iterator[pd.DataFrame]:
    stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        yield from in_batches(
            numbered_lines(stream, "stdin") if lines else [("stdin", stream.read())]
        )
    except UnicodeError as error:
        raise InputError("the standard input is not UTF-8 text") from error
    finally:
        stream.detach()


def _volume_texts(
    volume: Volume, predict: Callable[[pd.DataFrame], pd.Series]
) -> Iterator[tuple[str, str]]:
    for table in volume.tables():
        for name, pages in table.groupby("document", sort=False):
            yield str(name), volume_text(pages, predict(pages))


def _captioned(ranker: CategoryRanker, ranked: pd.DataFrame) -> pd.DataFrame:
    if not any(ranker.model_.captions):
        return ranked
    captioned = ranked.assign(caption=ranked["category"].map(ranker.captions_))
    return captioned[sorted(captioned.columns, key=lambda name: name == "likely")]
