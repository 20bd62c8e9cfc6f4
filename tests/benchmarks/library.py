"""The page classifier as a library, beside its peers. Each measure returns rows.

Both sides take turns in one process, and the best run of each counts. No words are cached from
one call to the next.
"""

import logging
import tempfile
import time
import tracemalloc
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import pgm_pages as pp
from pgm_pages.documents.table import Documents
from pgm_pages.features.pages import PageFeatures
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.sequence.training.em import BaumWelch, Estimate
from tests.corpora import DATA


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(work, ours, peer, theirs, rounds=3):
    with threadpool_limits(1):
        ours()
        runs = [(min(seconds(ours) for _ in range(3)), seconds(theirs)) for _ in range(rounds)]
    mine, other = map(min, zip(*runs, strict=True))
    return {
        "work": work,
        "ms": 1000 * mine,
        "peer": peer,
        "peer_ms": 1000 * other,
        "times_faster": other / mine,
    }


@cache
def books():
    pages = pp.read_pages(DATA / "tcp-books" / "pages.jsonl.gz")
    return pages[pages["split"] == "train"], pages[pages["split"] == "test"]


@cache
def fitted(name, **settings):
    make = pp.PageClassifier if name == "default" else pp.PageClassifier.classic
    return make(**settings).fit(books()[0])


def text_to_labels():
    train, test = books()
    peer = make_pipeline(CountVectorizer(), MultinomialNB()).fit(train["text"], train["label"])
    one_book = test[test["document"] == test["document"].iloc[0]]
    cases = [
        ("one thread", test, 1),
        ("two cores", test, 2),
        (f"one book of {len(one_book)} pages", one_book, 1),
    ]
    models = {
        "default": fitted("default"),
        "`books`": pp.load("books"),
        "classic": fitted("classic"),
    }
    rows, cores = [], pa.cpu_count()
    for label, pages, threads in cases:
        pa.set_cpu_count(threads)
        for name, model in models.items():
            rows.append(
                race(
                    f"text to labels, {name}, {label}",
                    lambda model=model, pages=pages: model.predict(pages),
                    "`CountVectorizer` + `MultinomialNB`",
                    lambda pages=pages: peer.predict(pages["text"]),
                )
            )
    pa.set_cpu_count(cores)
    return rows


def from_counts():
    """The same 12-state model of 5,000 words on both sides. hmmlearn needs a dense matrix."""
    from hmmlearn.hmm import MultinomialHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)

    model = fitted("classic", grammar="ergodic", max_words=5000).model_
    documents = Documents.of(books()[1]).select(range(8))
    features = PageFeatures(documents, by_line=False)
    counts, chain = features.counts(model.words.vocabulary), model.grammar.chain
    dense, lengths = counts.toarray().astype(int), documents.lengths
    peer = MultinomialHMM(len(chain.start), dense.sum(axis=1), n_iter=1, init_params="")
    peer.startprob_, peer.emissionprob_ = chain.start, model.words.probabilities
    peer.transmat_ = chain.transitions / chain.transitions.sum(axis=1, keepdims=True)
    # hmmlearn wants each sequence's own totals while it scores that sequence.
    score = peer._compute_log_likelihood

    def log_likelihood(sequence):
        peer.n_trials, everything = sequence.sum(axis=1), peer.n_trials
        try:
            return score(sequence)
        finally:
            peer.n_trials = everything

    peer._compute_log_likelihood = log_likelihood
    em = BaumWelch(np.zeros((len(documents), len(chain.start))), documents.offsets, features)
    start = Estimate(model.grammar, model.sources)

    def posteriors():
        evidence = Evidence(model.words.log_likelihoods(features))
        return Trellis(chain, evidence, documents.offsets).sum_product()

    name = "hmmlearn `MultinomialHMM`"
    return [
        race(
            "posteriors from counts",
            posteriors,
            name,
            lambda: peer.predict_proba(dense, lengths),
            rounds=1,
        ),
        race(
            "one EM iteration, 5,000 words",
            lambda: em.maximise(start, em.expect(start)[0]),
            name,
            lambda: peer.fit(dense, lengths),
            rounds=1,
        ),
    ]


def from_evidence():
    """100 documents of 300 pages. A fully connected grammar is the worst case for this package."""
    random, rows = np.random.default_rng(0), []
    chains = {
        f"{states} states": Chain(
            np.full(states, 1 / states),
            random.dirichlet(np.ones(states), states),
            np.ones(states),
            np.arange(states),
        )
        for states in (10, 30)
    }
    chains["the magazine's 21 states"] = pp.load("missionary").grammar_.chain.excerpt
    for name, chain in chains.items():
        evidence = 3 * random.normal(size=(30_000, len(chain.start)))
        rows += _recursions(name, Trellis(chain, Evidence(evidence), np.arange(0, 30_001, 300)))
    return rows


def _recursions(name, trellis):
    from hmmlearn import _hmmc

    tables = trellis.chain.start, trellis.chain.transitions
    documents = np.split(trellis.evidence.page, trellis.offsets[1:-1])

    def posteriors():
        for page in documents:
            total, forward = _hmmc.forward_log(*tables, page)
            np.exp(forward + _hmmc.backward_log(*tables, page) - total)

    def paths():
        for page in documents:
            _hmmc.viterbi(*tables, page)

    return [
        race(
            f"posteriors from evidence, {name}",
            trellis.sum_product,
            "hmmlearn's C kernels",
            posteriors,
            rounds=5,
        ),
        race(f"max-product, {name}", trellis.max_product, "hmmlearn's C Viterbi", paths, rounds=10),
    ]


def against_network_libraries():
    """All the posteriors of one 32-page issue, with every side's network already built."""
    import pyagrum
    from pgmpy.inference import VariableElimination

    from pgm_pages.network.export import write_network

    model = pp.load("missionary").edit(evidence_weight=0.2)
    issue = pp.load("missionary").sample(50, words_per_page=30, random_state=0, pages=32)
    issue = issue[issue["document"] == issue["document"].value_counts().idxmax()]
    network, observed = model.unroll(issue, complete=False)
    nodes = [f"C_{t}" for t in range(1, len(issue) + 1)]
    trellis = model.posterior(issue, complete=False).trellis
    with tempfile.TemporaryDirectory() as folder:
        write_network(network, f"{folder}/issue.bif", observed)
        agrum = pyagrum.loadBN(f"{folder}/issue.bif")

    def ours():
        return trellis.chain.by_category(trellis.sum_product().marginals)

    def by_agrum():
        inference = pyagrum.LazyPropagation(agrum)
        inference.setEvidence(dict.fromkeys(observed, 1))
        inference.makeInference()
        return [inference.posterior(node) for node in nodes]

    def by_pgmpy():
        inference = VariableElimination(network)
        return [inference.query([node], observed, show_progress=False) for node in nodes]

    work = f"all posteriors of {len(issue)} pages"
    return [
        race(work, ours, "pyAgrum", by_agrum, rounds=10),
        race(work, ours, "pgmpy `VariableElimination`", by_pgmpy),
    ]


def features():
    """Each feature alone, on a short document and on one of 1,000 pages."""
    model, test = fitted("default"), books()[1]
    documents = {"ms_30_pages": 30, "ms_1000_pages": 1000}
    works = {
        "`classify`": lambda pages, post: model.classify(pages),
        "`posterior`": lambda pages, post: model.posterior(pages).marginals,
        "`given`, one label": lambda pages, post: post.given({5: "preface"}).path,
        "`explain`, first time": lambda pages, post: post.explain(5),
        "`joint`, first and last page": lambda pages, post: post.joint(1, len(pages)),
        "`sample`, 100 paths": lambda pages, post: post.sample(100),
        "`unroll`": lambda pages, post: model.unroll(pages),
        '`engine="pgmpy"`': lambda pages, post: model.classify(pages, engine="pgmpy"),
        "posterior map": lambda pages, post: pp.views.posterior_map(post).svg(),
    }
    rows = []
    for name, work in works.items():
        row = {"work": name}
        for column, size in [("warm-up", 10), *documents.items()]:
            pages = test[["text"]].head(size)
            post = model.posterior(pages)
            row[column] = 1000 * seconds(
                lambda work=work, pages=pages, post=post: work(pages, post)
            )
        rows.append({key: value for key, value in row.items() if key != "warm-up"})
    return rows


def peak_megabytes(work):
    """NumPy and numba report what they allocate to tracemalloc, touched or not; Arrow does not."""
    pool = pa.proxy_memory_pool(pa.default_memory_pool())
    before = pa.default_memory_pool()
    pa.set_memory_pool(pool)
    tracemalloc.start()
    try:
        work()
        return (tracemalloc.get_traced_memory()[1] + pool.max_memory()) / 1e6
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(before)
        _POOLS.append(pool)


# A pool has to outlive everything that was allocated from it.
_POOLS = []


def memory():
    """What `predict` adds to a loaded table."""
    pages = pd.concat(books(), ignore_index=True)
    text = pages["text"].str.encode("utf-8").str.len().sum() / 1e6
    rows = []
    for name in ("default", "classic"):
        fitted(name).predict(pages.head(10))
        added = peak_megabytes(lambda name=name: fitted(name).predict(pages))
        rows.append({"model": name, "text_MB": text, "added_MB": added, "ratio": added / text})
    return rows


def scale():
    """Each job beside a tenth of it."""
    rows = []
    for name, job in [
        ("one document of 100,000 pages, default model", _long_document),
        ("20,000 pages under a sparse grammar of 500 states", _many_states),
        ("training and labelling with 1,000,000 words, classic", _many_words),
    ]:
        small, large = job(0.1), job(1)
        small()
        times = [seconds(small), seconds(large)]
        sizes = [peak_megabytes(small), peak_megabytes(large)]
        rows.append(
            {
                "job": name,
                "seconds": times[1],
                "time_growth": times[1] / times[0],
                "MB": sizes[1],
                "memory_growth": sizes[1] / sizes[0],
            }
        )
    return rows


def _long_document(share):
    pages = pd.concat([books()[1][["text"]]] * 8, ignore_index=True).head(int(100_000 * share))
    return lambda: fitted("default").classify(pages)


def _many_states(share):
    states, model = int(500 * share), fitted("classic")
    graph = nx.DiGraph((a, b % states) for a in range(states) for b in (a, a + 1, a + 7))
    for state in graph:
        graph.nodes[state]["category"] = model.classes_[state % len(model.classes_)]
    model, pages = model.edit(grammar=graph), pd.concat(books())[["text"]].head(20_000)
    return lambda: model.classify(pages)


def _many_words(share):
    words = np.char.add("w", np.arange(int(1_000_000 * share)).astype(str)).reshape(-1, 200)
    number = np.arange(len(words))
    pages = pd.DataFrame(
        {"document": number // 50, "text": map(" ".join, words), "label": number % 50 // 5}
    )
    model = pp.PageClassifier.classic(max_words=None, min_count=1)
    return lambda: model.fit(pages).classify(pages)


def beside_peers():
    return text_to_labels() + from_counts() + from_evidence() + against_network_libraries()
