"""Cutting a stack of documents: the same chain, with a step from END to START.

Each state gets a twin for a document's first page, which only that step leads to. The sources that
read a whole document have none to read yet, and are left out. In their place, a twin has the
evidence of its page alone, and of whether the words and the page numbers go on across the cut.
"""

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.documents.table import Documents
from pgm_pages.features.continuity import numbers_go_on, shared_words
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.sequence.model import PageModel, naming_dead_ends
from pgm_pages.sequence.scores import PageScores
from pgm_pages.sequence.stack import PAGE

# In nats, chosen on stacks of training volumes.
CUT, PER_LOG_SHARED_WORDS, NUMBERS_GO_ON = -2.5, -2.0, -15.0


def stack_cuts(model: PageModel, stacks: Documents, known: Floats | None) -> tuple[Ints, Floats]:
    """The positions at which documents begin on the best path, and their probabilities."""
    scores = model.read(stacks, complete=False)
    single, size = model.trellis(scores).given(known), len(model.grammar.states)
    chain, page = model.grammar.chain, single.log_page()
    # Only as training has seen documents end and begin: the prior would allow one of every page.
    ends, begins = model.grammar.counts[:-1, -1] > 0, model.grammar.counts[-1, :-1] > 0
    onward = np.hstack([chain.transitions, np.outer(chain.end * ends, chain.start * begins)])
    start, states = np.append(np.zeros(size), chain.start), np.arange(2 * size)
    # The twins are a part of their own, with no evidence of a change: they follow nothing.
    parts = np.append(chain.part, np.full(size, len(model.grammar.categories)))
    twins = Chain(start, np.vstack([onward, onward]), np.tile(chain.end, 2), states, parts)
    first = page + _first_page(model, scores)[:, chain.columns(model.columns)]
    opening = single.evidence.opening
    opening = None if opening is None else np.pad(opening, [(0, 0), (0, 1)])
    evidence = Evidence(np.hstack([page, first]), opening)
    trellis = Trellis(twins, evidence, stacks.offsets)
    with naming_dead_ends(model.grammar, stacks, single):
        path = trellis.max_product().states
    beliefs = trellis.sum_product().marginals[:, size:].sum(axis=1)
    return _among_end_papers(model, scores, path, beliefs)


def _first_page(model: PageModel, scores: PageScores) -> Floats:
    features = scores.features
    cut = (
        CUT
        + PER_LOG_SHARED_WORDS * shared_words(features)
        + NUMBERS_GO_ON * numbers_go_on(features)
    )
    alone = (
        model.evidence(scores, PAGE).page if model.stack else np.zeros((len(cut), model.columns))
    )
    # End papers stand at both ends of a volume, so to be one says nothing.
    main = model.grammar.chain.by_category(model.prior).argmax()
    ratios = (alone - alone[:, [main]]).clip(-8, 8) * ~_interrupting(model.grammar.chain)
    return np.asarray(cut[:, None] + ratios)


def _interrupting(chain: Chain) -> Bools:
    return np.isin(np.arange(len(chain.first_states)), chain.category[chain.part != chain.category])


def _among_end_papers(
    model: PageModel, scores: PageScores, path: Ints, beliefs: Floats
) -> tuple[Ints, Floats]:
    """Nothing shows which of two volumes a run of blanks and covers belongs to: each gets half."""
    chain, documents = model.grammar.chain, scores.features.documents
    size, firsts = len(chain.start), documents.offsets[:-1]
    is_text = ~_interrupting(chain)[chain.category[path % size]]
    is_text[firsts] = True
    texts = np.append(np.flatnonzero(is_text), len(path))
    cuts = dict.fromkeys(firsts.tolist(), 1.0)
    for cut in np.setdiff1d(np.flatnonzero(path >= size), firsts):
        after = np.searchsorted(texts, cut)
        begin, end = int(texts[after - 1]) + 1, int(texts[after])
        if end not in documents.offsets:
            cuts[(begin + end) // 2] = min(1.0, beliefs[begin : end + 1].sum())
    return np.array(sorted(cuts)), np.array([cuts[cut] for cut in sorted(cuts)])
