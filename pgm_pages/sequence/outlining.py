"""The outlines of a whole table's documents, or of the documents in a stack."""

from dataclasses import replace
from itertools import chain, pairwise
from textwrap import shorten

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents.known import Known, Starts, known_starts
from pgm_pages.documents.labels import names_index, plain_spelling
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.sequence.cuts import stack_cuts
from pgm_pages.sequence.labelling import in_batches
from pgm_pages.sequence.model import EngineName, PageModel, engine_named, naming_dead_ends
from pgm_pages.sequence.outline import outline_table

_TITLE_WIDTH = 60


def outline(
    model: PageModel,
    pages: PageTable,
    evidence: Known = None,
    engine: EngineName = "native",
    complete: bool = True,
    starts: Starts = None,
    stack: bool = False,
) -> pd.DataFrame:
    """As `PageClassifier.outline`; `attrs` has `notices`."""
    documents, solver = Documents.of(pages), engine_named(engine)
    known = model.known(evidence, documents)
    pins = known_starts(starts, documents)
    # With one category, the sections that the model has learned are themselves the documents.
    stack = stack and len(model.grammar.categories) > 1

    def run(batch: Documents, at: slice) -> tuple[pd.DataFrame, list[str]]:
        given, own = None if known is None else known[at], None if pins is None else pins[at]
        cuts = stack_cuts(model, batch, given) if stack else None
        pieces = batch if cuts is None else _pieces(batch, cuts[0])
        scores = model.read(pieces, complete)
        trellis = model.trellis(scores, own).given(given)
        with naming_dead_ends(model.grammar, pieces, trellis):
            states = solver.max_product(trellis).states
            probabilities = model.switches(trellis, scores, own)[:, 1]
        table = outline_table(model, scores, own, states, probabilities)
        if cuts is not None:
            table = _under_documents(model, pieces, table, states, cuts[1])
        return table, list(dict.fromkeys(scores.notices))

    tables, notices = zip(*in_batches(model, documents, engine, run), strict=True)
    table: pd.DataFrame = pd.concat(tables, ignore_index=True)
    table.attrs["notices"] = [*chain(*notices)]
    return table


def _pieces(documents: Documents, firsts: Ints) -> Documents:
    """The same pages, with a document from each of these positions on, under its stack's name."""
    names = [documents.names[document] for document in documents.document[firsts]]
    return replace(documents, offsets=np.append(firsts, len(documents)), names=names)


def _under_documents(
    model: PageModel, pieces: Documents, sections: pd.DataFrame, states: Ints, probabilities: Floats
) -> pd.DataFrame:
    """A row for each document of a stack, with its sections a level further down."""
    firsts, parts = pieces.offsets[:-1], model.grammar.chain.part[states]
    main = [np.bincount(own).argmax() for own in np.split(parts, firsts[1:])]
    columns = {
        "document": names_index(pieces.names),
        "level": 1,
        "title": pd.array(_opening_titles(model, pieces, states), "str"),
        "label": names_index(model.grammar.categories).take(main),
        "first_page": pieces.numbers[firsts],
        "last_page": pieces.numbers[pieces.offsets[1:] - 1],
        "probability": probabilities,
    }
    table = pd.concat([pd.DataFrame(columns), sections.assign(level=sections["level"] + 1)])
    stack = pd.factorize(table["document"])[0]
    return table.take(np.lexsort((table["level"], table["first_page"], stack)))


def _opening_titles(model: PageModel, pieces: Documents, states: Ints) -> list[str | None]:
    """The first words of each document's title page or, failing that, of its first text."""
    names = [plain_spelling(name) for name in model.grammar.categories]
    is_title_page = (np.array(names) == "title page")[model.grammar.category[states]]
    titles = []
    for first, stop in pairwise(pieces.offsets.tolist()):
        pages = [*(first + np.flatnonzero(is_title_page[first:stop])), *range(first, stop)]
        texts = (" ".join((pieces.texts[page].as_py() or "").split()) for page in pages)
        titles.append(
            next(
                (shorten(text, _TITLE_WIDTH, placeholder="") or None for text in texts if text),
                None,
            )
        )
    return titles
