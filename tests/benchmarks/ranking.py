"""The category ranker beside its peers: `python -m tests.benchmarks.ranking [--help]`.

All 72 subclasses are learned from 20 abstracts each, with headings and captions, and the test
abstracts are ranked. Times are CPU seconds.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pgm_pages as pp
from pgm_pages.ranking import evaluate_ranking
from tests.corpora import DATA

RECORDS = DATA / "lcc" / "records.jsonl.gz"

# Run by the Python of Annif's own environment, in a folder that holds its project.
ANNIF_SUGGEST = """
import json, time
import annif.registry
from annif.corpus import Document
project = annif.registry.AnnifRegistry("projects.cfg", "data", False).get_project("svc")
texts = [Document(text) for text in json.load(open("texts.json"))]
project.suggest(texts[:32])
start = time.process_time()
for first in range(0, len(texts), 32):
    project.suggest(texts[first : first + 32])
print(len(texts) / (time.process_time() - start))
"""
ANNIF_PROJECT = "[svc]\nlanguage=en\nbackend=svc\nanalyzer=snowball(english)\nvocab=lcc\nlimit=72\n"


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def split():
    records = pp.read_records(RECORDS)
    train = records[(records["split"] == "train") & ~(records["order"] >= 20)]
    return train, records[records["split"] == "test"]


def linear_svc(train):
    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    model = make_pipeline(vectorizer, LinearSVC(class_weight="balanced"))
    return model.fit(train["text"], train["category"])


def accuracy(train, test, embeddings):
    rankers = {"classic": pp.CategoryRanker.classic(), "default": pp.CategoryRanker()}
    if embeddings:
        rankers["default with embeddings"] = pp.CategoryRanker(embeddings=embeddings)
    rows = {}
    for name, ranker in rankers.items():
        fit = seconds(ranker.fit, train)
        rows[name] = evaluate_ranking(ranker, test).summary | {"fit seconds": fit}
    rows["bundled lcc"] = evaluate_ranking(pp.load("lcc"), test).summary
    peer = linear_svc(train)
    scores = pd.DataFrame(peer.decision_function(test["text"])).rank(axis=1, ascending=False)
    ranks = scores.to_numpy()[np.arange(len(test)), peer.classes_.searchsorted(test["category"])]
    rows["TF-IDF + LinearSVC"] = {"mean_rank": ranks.mean(), "top_1": (ranks == 1).mean()}
    return pd.DataFrame(rows).T


def speed(train, test, annif=None):
    """Texts a second, from strings to scores: the best of five alternating runs."""
    ranker, peer = pp.CategoryRanker().fit(train), linear_svc(train)
    records = pp.read_records(RECORDS)
    every = records.loc[records["source"] == "abstracts", "text"].tolist()
    held = test["text"].tolist()
    rows = {}
    for texts in (held[:1], held[:32], held, every):
        work = {"default": ranker.predict_proba, "TF-IDF + LinearSVC": peer.decision_function}
        runs = [{name: seconds(call, texts) for name, call in work.items()} for _ in range(5)]
        rows[len(texts)] = len(texts) / pd.DataFrame(runs).min()
    table = pd.DataFrame(rows).T.rename_axis("texts a call")
    table["ratio"] = table["default"] / table["TF-IDF + LinearSVC"]
    if annif:
        table.loc[len(held), "Annif svc"] = annif_speed(Path(annif).absolute(), train, test)
    return table


def annif_speed(environment, train, test):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(program, *arguments):
            command = [environment / "bin" / program, *arguments]
            return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

        uris = "<urn:lcc:" + train["category"] + ">"
        corpus = train["text"].str.replace(r"\s+", " ", regex=True) + "\t" + uris
        (folder / "train.tsv").write_text("\n".join(corpus), "utf-8")
        (folder / "lcc.tsv").write_text("\n".join((uris + "\t" + train["category"]).unique()))
        (folder / "projects.cfg").write_text(ANNIF_PROJECT)
        test["text"].to_json(folder / "texts.json", orient="values")
        run("annif", "load-vocab", "lcc", "lcc.tsv", "--language", "en")
        run("annif", "train", "svc", "train.tsv")
        return float(run("python", "-c", ANNIF_SUGGEST).split()[-1])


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
    parser.add_argument("--annif", metavar="FOLDER", help="a virtual environment that has Annif")
    chosen = parser.parse_args()
    if chosen.part in (None, "scale"):
        print(scale().round(1).to_string(index=False))
    if chosen.part != "scale" and not RECORDS.is_file():
        sys.exit(f"skipped: {RECORDS} is missing; set PGM_PAGES_DATA to the corpora's folder")
    if chosen.part in (None, "accuracy"):
        print(accuracy(*split(), chosen.embeddings).round(3).to_string())
    if chosen.part in (None, "speed"):
        print(speed(*split(), chosen.annif).round(1).to_string())


if __name__ == "__main__":
    main()
