"""The bundled ranker beside its peers: `python -m tests.benchmarks.ranking [--help]`.

The peers learn from the same records. Times are CPU seconds.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pgm_pages as pp
from pgm_pages.models.recipes import lcc
from pgm_pages.ranking import evaluate_ranking
from tests.benchmarks import service
from tests.corpora import DATA

RECORDS = DATA / "lcc-scheme" / "records.jsonl.gz"


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def split():
    return lcc.corpus(DATA, "train"), lcc.corpus(DATA, "test")


def linear_svc(train):
    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    model = make_pipeline(vectorizer, LinearSVC(class_weight="balanced"))
    return model.fit(train["text"], train["category"])


def accuracy(train, test, embeddings):
    tests = dict(list(test.groupby("source")))
    first_words = tests["titles"]["text"].str.split().str[:3].str.join(" ")
    tests["three words"] = tests["titles"].assign(text=first_words)
    rankers = {"classic": pp.CategoryRanker.classic().fit(train), "lcc": pp.load("lcc")}
    if embeddings:
        rankers["with embeddings"] = lcc.train(train, embeddings)
    peer, rows = linear_svc(train), {}
    for kind, texts in tests.items():
        for name, ranker in rankers.items():
            rows[kind, name] = evaluate_ranking(ranker, texts).summary
        scores = pd.DataFrame(peer.decision_function(texts["text"]), columns=peer.classes_)
        true = np.arange(len(texts)), scores.columns.get_indexer(texts["category"])
        ranks = scores.rank(axis=1, ascending=False).to_numpy()[true]
        rows[kind, "TF-IDF + LinearSVC"] = {f"top_{k}": (ranks <= k).mean() for k in (1, 5)}
    return pd.DataFrame(rows).T[["top_1", "top_5", "calibration_error"]]


def speed(train, test):
    """Abstracts a second, from strings to scores: the best of five alternating runs."""
    ranker, peer = pp.load("lcc"), linear_svc(train)
    held = test.loc[test["source"] == "abstracts", "text"].tolist()
    rows = {}
    for texts in (held[:1], held[:32], held):
        work = {"default": ranker.predict_proba, "TF-IDF + LinearSVC": peer.decision_function}
        runs = [{name: seconds(call, texts) for name, call in work.items()} for _ in range(5)]
        rows[len(texts)] = len(texts) / pd.DataFrame(runs).min()
    table = pd.DataFrame(rows).T.rename_axis("texts a call")
    return table.assign(ratio=table["default"] / table["TF-IDF + LinearSVC"])


def invented_records(categories, words, random):
    """Ten texts a category, which use each of so many words once, and common ones besides."""
    digits = np.arange(words)[:, None] // 20 ** np.arange(5) % 20
    names = np.array(list("bcdfghjklmnpqrtvwxzo"))[digits].view("U5").ravel()
    own = random.permutation(words).reshape(categories, 10, -1)
    topical = random.integers(0, 50, own.shape) + 50 * np.arange(categories)[:, None, None]
    common = random.zipf(1.3, own.shape) % words
    drawn = random.permuted(np.dstack([own, topical, common]), axis=2).reshape(10 * categories, -1)
    texts = [" ".join(row) for row in names[drawn]]
    return pd.DataFrame({"text": texts, "category": np.repeat(np.arange(categories), 10)})


def scale():
    rows = []
    for categories, words in ((100, 100_000), (1000, 1_000_000)):
        records = invented_records(categories, words, np.random.default_rng(0))
        ranker = pp.CategoryRanker()
        fit = seconds(ranker.fit, records)
        ranker.rank("")
        texts = records["text"].head(1000)
        rows.append(
            {
                "categories": categories,
                "words": len(ranker.model_.lexicon.stems),
                "fit seconds": fit,
                "texts a second": len(texts) / seconds(ranker.rank, texts),
                "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            }
        )
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["accuracy", "speed", "scale"])
    parser.add_argument("--embeddings", metavar="NAME", help="also score this embedding model")
    parser.add_argument("--annif", metavar="FOLDER", help="race the Annif in this environment")
    chosen = parser.parse_args()
    if chosen.part != "scale" and not RECORDS.is_file():
        sys.exit(f"skipped: {RECORDS} is missing; set PGM_PAGES_DATA to the corpora's folder")
    if chosen.annif:
        print(service.beside_annif(Path(chosen.annif).absolute(), *split()).round(3).to_string())
        return
    if chosen.part in (None, "scale"):
        print(scale().round(1).to_string(index=False))
    if chosen.part in (None, "accuracy"):
        print(accuracy(*split(), chosen.embeddings).round(3).to_string())
    if chosen.part in (None, "speed"):
        print(speed(*split()).round(1).to_string())


if __name__ == "__main__":
    main()
