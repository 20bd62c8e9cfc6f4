"""Cutting a stack of documents: the same chain, with a step from END to START.

Each state gets a twin for a document's first page, which only that step leads to. The sources that
read a whole document have none to read yet, and are left out. In their place, a twin is the
likelier the fewer words the pages before it share with those from it on.
"""

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents.table import Documents
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.sequence.model import PageModel, naming_dead_ends


def stack_cuts(model: PageModel, stacks: Documents, known: Floats | None) -> tuple[Ints, Floats]:
    """The positions at which documents begin on the best path, and their probabilities."""
    scores = model.read(stacks, complete=False)
    single, size = model.trellis(scores).given(known), len(model.grammar.states)
    chain, page = model.grammar.chain, single.log_page()
    onward = np.hstack([chain.transitions, np.outer(chain.end, chain.start)])
    twinned = Chain(
        np.append(np.zeros(size), chain.start),
        np.vstack([onward, onward]),
        np.tile(chain.end, 2),
        np.arange(2 * size),
        np.tile(chain.part, 2),
    )
    trellis = Trellis(
        twinned, Evidence(np.hstack([page, page]), single.evidence.opening), stacks.offsets
    )
    with naming_dead_ends(model.grammar, stacks, single):
        firsts = np.flatnonzero(trellis.max_product().states >= size)
    return firsts, trellis.sum_product().marginals[firsts, size:].sum(axis=1).clip(0, 1)
