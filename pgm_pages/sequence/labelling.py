"""Running a page model over a whole table, in batches of documents and on every core."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Floats, Ints, offsets_of
from pgm_pages.documents.known import Known, known_evidence
from pgm_pages.documents.labels import names_index
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.sequence.model import EngineName, PageModel, engine_named, naming_dead_ends

# Each batch looks up its distinct words afresh, and holds its words in memory.
_MIN_BATCH_PAGES, _MAX_BATCH_PAGES = 1000, 8000


class Labelling(NamedTuple):
    """Results in reading order. What was not asked for is empty."""

    labels: Ints
    marginals: Floats
    isolated: Ints
    """The most probable category of each page alone."""


def label_pages(
    model: PageModel,
    documents: Documents,
    evidence: Known,
    engine: EngineName,
    complete: bool,
    *,
    path: bool = False,
    marginals: bool = False,
    isolated: bool = False,
) -> Labelling:
    grammar, solver = model.grammar, engine_named(engine)
    known = known_evidence(evidence, documents, grammar.categories)

    def run(batch: Documents, first: int) -> Labelling:
        trellis = model.trellis(batch, model.pages.evidence(batch, complete), complete)
        if known is not None:
            trellis = trellis.given(known[first : first + len(batch)])
        labels = alone = np.empty(0, int)
        beliefs: Floats = np.empty((0, len(grammar.categories)))
        with naming_dead_ends(grammar, batch, trellis):
            if path:
                labels = grammar.category[solver.max_product(trellis).states]
            if marginals:
                beliefs = grammar.chain.by_category(solver.sum_product(trellis).marginals)
        if isolated:
            alone = grammar.chain.by_category(model.in_isolation(trellis)).argmax(axis=1)
        return Labelling(labels, beliefs, alone)

    # Arrow's count follows OMP_NUM_THREADS and `pyarrow.set_cpu_count`.
    threads = pa.cpu_count() if engine == "native" else 1
    # The default model's features are several times the size of the text: hold half at most.
    rounds = max(1 if model.generative else 2, -(-len(documents) // (threads * _MAX_BATCH_PAGES)))
    size = max(_MIN_BATCH_PAGES, -(-len(documents) // (threads * rounds)))
    batches = list(documents.batches(size))
    firsts = offsets_of(np.array([len(batch) for batch in batches]))
    if len(batches) == 1 or threads == 1:
        parts = list(map(run, batches, firsts))
    else:
        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(run, batches, firsts))
    return Labelling(*map(np.concatenate, zip(*parts, strict=True)))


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
    return table.set_axis(documents.table.index[documents.rows])


def classify(
    model: PageModel,
    pages: PageTable,
    evidence: Known = None,
    engine: EngineName = "native",
    complete: bool = True,
) -> pd.DataFrame:
    """Each page's label on the best path, with that label's marginal probability."""
    documents = Documents.of(pages)
    result = label_pages(model, documents, evidence, engine, complete, path=True, marginals=True)
    return result_table(model, documents, result)
