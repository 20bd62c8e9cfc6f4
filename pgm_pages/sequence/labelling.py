"""Running a page model over a whole table, in batches of documents and on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise, starmap
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Floats, Ints, offsets_of
from pgm_pages.documents.known import Known, Starts, known_starts
from pgm_pages.documents.labels import names_index
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.sequence.model import EngineName, PageModel, engine_named, naming_dead_ends

# Each batch looks up its distinct words afresh, and holds its words in memory.
_MIN_BATCH_PAGES, _MAX_BATCH_PAGES = 1000, 8000
_MAX_STACKED_BATCH_PAGES = 4000
_Result = TypeVar("_Result")


class Labelling(NamedTuple):
    """Results in reading order. What was not asked for is empty."""

    labels: Ints
    marginals: Floats
    isolated: Ints
    """The most probable category of each page alone."""
    notices: list[str]


def label_pages(
    model: PageModel,
    documents: Documents,
    evidence: Known,
    engine: EngineName,
    complete: bool,
    starts: Starts = None,
    *,
    path: bool = False,
    marginals: bool = False,
    isolated: bool = False,
) -> Labelling:
    grammar, solver = model.grammar, engine_named(engine)
    known = model.known(evidence, documents)
    pins = known_starts(starts, documents)

    def run(batch: Documents, pages: slice) -> Labelling:
        scores, given = model.read(batch, complete), None if known is None else known[pages]
        trellis = model.trellis(scores, None if pins is None else pins[pages]).given(given)
        labels = alone = np.empty(0, int)
        beliefs: Floats = np.empty((0, len(grammar.categories)))
        with naming_dead_ends(grammar, batch, trellis):
            if path:
                labels = grammar.category[solver.max_product(trellis).states]
            if marginals:
                beliefs = grammar.chain.by_category(solver.sum_product(trellis).marginals)
        if isolated:
            alone = grammar.chain.by_category(model.in_isolation(scores, given)).argmax(axis=1)
        return Labelling(labels, beliefs, alone, scores.notices)

    labels, beliefs, alone, notices = zip(*in_batches(model, documents, engine, run), strict=True)
    return Labelling(
        np.concatenate(labels), np.concatenate(beliefs), np.concatenate(alone), [*chain(*notices)]
    )


def in_batches(
    model: PageModel,
    documents: Documents,
    engine: EngineName,
    run: Callable[[Documents, slice], _Result],
) -> list[_Result]:
    """Call `run` with each batch of whole documents, and its place among all the pages."""
    # Arrow's count follows OMP_NUM_THREADS and `pyarrow.set_cpu_count`.
    threads = pa.cpu_count() if engine == "native" else 1
    most = _MAX_BATCH_PAGES if model.stack is None else _MAX_STACKED_BATCH_PAGES
    # An even number of batches whatever the threads, since rounding errors depend on the batch.
    count = 2 * -(-len(documents) // (2 * most))
    size = max(_MIN_BATCH_PAGES, -(-len(documents) // count))
    batches = list(documents.batches(size))
    places = [*starmap(slice, pairwise(offsets_of(np.array([*map(len, batches)]))))]
    if len(batches) == 1 or threads == 1:
        return list(map(run, batches, places))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, batches, places))


def result_table(model: PageModel, documents: Documents, result: Labelling) -> pd.DataFrame:
    """`document`, `page`, `label` and its `probability`, with any printed numbers and ids."""
    table = pd.DataFrame(
        {
            "document": names_index(documents.names).take(documents.document),
            "page": documents.numbers,
            "label": names_index(model.grammar.categories).take(result.labels),
            "probability": result.marginals[np.arange(len(documents)), result.labels],
        }
    )
    for name in ("printed_page", "page_id"):
        if name in documents.table:
            table[name] = documents.column(name).array
    table.attrs["notices"] = result.notices
    return table.set_axis(documents.table.index[documents.rows])


def classify(
    model: PageModel,
    pages: PageTable,
    evidence: Known = None,
    engine: EngineName = "native",
    complete: bool = True,
    starts: Starts = None,
) -> pd.DataFrame:
    """Each page's label on the best path and its marginal probability; `attrs` has `notices`."""
    documents = Documents.of(pages)
    result = label_pages(
        model, documents, evidence, engine, complete, starts, path=True, marginals=True
    )
    return result_table(model, documents, result)
