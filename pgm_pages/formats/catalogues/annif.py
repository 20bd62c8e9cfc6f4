"""Annif's corpora and subject vocabularies."""

import json
import os
import re
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import read_table
from pgm_pages.formats.tables.json_lines import parse_json

if TYPE_CHECKING:
    import networkx as nx

COLUMNS = ("document_id", "subject_uris", "subjects", "metadata")

_HEAD = 2**18
_URI = r"(?:<[^<>\s]+>|(?:[a-z]+://|urn:)\S+)"
_CORPUS_LINE = re.compile(rf'[^\t]*\t *"?{_URI}(?:\s+{_URI})*"?\s*')
_VOCABULARY_LINE = re.compile(rf' *"?{_URI}"? *\t')
_SUBJECT_FILES = (".tsv", ".key")


class Document(NamedTuple):
    name: str
    text: str
    subjects: list[str]
    """A URI for each, or else its label."""


def is_corpus(file: File) -> bool:
    """Whether the first line with two cells is a text and URIs, where a table has its header."""
    return bool(_CORPUS_LINE.fullmatch(_first_row(file)))


def read_corpus(file: File) -> Iterator[Document]:
    with file.open_text() as stream:
        for number, line in enumerate(stream, start=1):
            text, _, uris = line.partition("\t")
            if uris.strip() and not _CORPUS_LINE.fullmatch(line):
                raise InputError(f"{file}:{number}: after the text and its tab must come <URI>s")
            if line.strip():
                yield Document(f"{file}:{number}", text.strip(), _bare(uris))


def table_documents(table: pd.DataFrame, file: File) -> Iterator[Document]:
    """The rows of a CSV or JSON Lines corpus, whose nested cells were read as JSON text."""
    for number, row in enumerate(table.astype(object).to_dict("records"), start=1):
        place = f"{file}:{number}"
        cells = {name: cell for name, cell in row.items() if isinstance(cell, str)}
        nested = {n: parse_json(cells[n], place) for n in ("subjects", "metadata") if n in cells}
        yield _document(cells | nested, place)


def subject_files(file: File) -> list[File]:
    """The files beside a full text that list its subjects, the one that counts first."""
    beside = (File(file.path[:-4] + suffix) for suffix in _SUBJECT_FILES)
    return [other for other in beside if file.suffix == "txt" and other.on_disk.is_file()]


def read_document(file: File) -> Document | None:
    """One document of a full-text corpus; None for a file of another kind."""
    if listed := subject_files(file):
        cells = [line.strip().split("\t")[0].strip() for line in listed[0].text().splitlines()]
        return Document(str(file), file.text(), [cell.strip("<>") for cell in cells if cell])
    try:
        content = json.loads(file.text()) if file.suffix == "json" else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(content, dict) or "category" in content:
        return None
    return _document(content, str(file))


def read_vocabulary(path: PathLike) -> "nx.DiGraph[Hashable]":
    """A subject vocabulary, as a `scheme` for `CategoryRanker.fit`.

    That is Annif's TSV (URI, label, notation), Annif's CSV (`uri`, `notation`, `label_en` ...) or a
    table of `category` and `caption`. Each subject is a node, with its `notation` and its `labels`
    by language, where "" is a language that the file does not name.
    """
    import networkx as nx

    file = File(os.fspath(path))
    if _VOCABULARY_LINE.match(_first_row(file)):
        lines = (
            line.split("\t") for line in file.text().split("\n") if _VOCABULARY_LINE.match(line)
        )
        rows = [[*map(_unquoted, cells), ""][:3] for cells in lines]
        table = pd.DataFrame(rows, columns=["uri", "label_", "notation"])
    else:
        table = read_table(path, ("uri", "notation", "label", "category", "caption"))
        table = table.rename(columns={"caption": "label_", "label": "label_"})
        table = table if "uri" in table else table.rename(columns={"category": "uri"})
    labels = [name for name in table.columns if name.lower().startswith("label_")]
    if "uri" not in table or not labels:
        raise InputError(
            f"{path} is no vocabulary: it needs the columns uri and label_en, or category and "
            f"caption, or lines of <URI>, a tab and a label; it has {listing(table)}"
        )
    scheme: nx.DiGraph[Hashable] = nx.DiGraph()
    for row in table.astype("str").fillna("").to_dict("records"):
        named = {name[6:].lower(): row[name].strip() for name in labels}
        if subject := row["uri"].strip().strip('"<>'):
            scheme.add_node(subject, labels=named, notation=row.get("notation", "").strip())
    return scheme


def _document(content: dict[Any, Any], place: str) -> Document:
    try:
        text = content.get("text") or "\n".join(filter(None, content.get("metadata", {}).values()))
        listed = [each.get("uri") or each["label"] for each in content.get("subjects", [])]
        subjects = [*map(str.strip, listed), *_bare(content.get("subject_uris", ""))]
        return Document(str(content.get("document_id", place)), text.strip(), subjects)
    except (AttributeError, TypeError, LookupError) as error:
        example = '{"text": "...", "subjects": [{"uri": "..."}]}'
        raise InputError(f"{place} is not a document such as {example}") from error


def _unquoted(cell: str) -> str:
    """Annif's TSV has no quoting, but a spreadsheet adds it to whole cells."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _bare(uris: str) -> list[str]:
    return [uri.strip('"<>') for uri in uris.split()]


def _first_row(file: File) -> str:
    head = file.head(_HEAD)
    lines = re.split("[\r\n]", head.decode(json.detect_encoding(head), "ignore"))
    return next((line for line in lines if "\t" in line.strip()), "")
