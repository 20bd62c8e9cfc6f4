"""What the classic model's accuracy on the magazine depends on, one change at a time."""

import warnings
from collections import Counter
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import pgm_pages as pp
from examples.page_sequences import classic, with_labels
from pgm_pages.documents.labels import encode_labels
from pgm_pages.documents.table import Documents
from pgm_pages.features.stop_words import stop_words
from pgm_pages.features.tokens import tokenize
from pgm_pages.sequence.training import generative, structure, terms
from tests.corpora import DATA

DRAWS = 20
PREPARATIONS = {
    "as shipped": {},
    "single letters kept": {"shortest": 1},
    "no stop list": {"stops": ()},
    "scikit-learn's stop list": {"stops": ENGLISH_STOP_WORDS},
    "Porter's stemmer": {"stemmer": "porter"},
    "no stemmer": {"stemmer": None},
}


def prepared(pages, stops=None, shortest=2, stemmer="english"):
    """The pages as counts of terms, for a model that takes words as written."""
    stops = set(stop_words("english") if stops is None else stops)
    stem = Stemmer.Stemmer(stemmer).stemWord if stemmer else str

    def count(words):
        kept = (word for word in words if len(word) >= shortest and word not in stops)
        return Counter(stem(word) for word in kept if not word.isdigit())

    counts = [dict(count(words)) for words in tokenize(pages["text"].tolist()).lists()]
    return pages.drop(columns="text").assign(counts=counts)


def halves(pages):
    return (pages[pages["split"] == split] for split in ("train", "test"))


def compare_preparations(pages):
    print("isolated, sequential: on the test issues; leaving out one training issue at a time")
    for name, changes in PREPARATIONS.items():
        report(name, classic(language=None), *halves(prepared(pages, **changes)))


def with_layout(pages):
    """How long a page is, how long its lines, and how much of it is digits and capitals."""
    text = pages["text"].fillna("")
    length = text.str.len() + 1
    return pages.assign(
        length=np.log(length),
        line_length=np.log(length / (text.str.count(r"\S[^\n]*") + 1)),
        digits=np.sqrt(text.str.count(r"\d") / length),
        capitals=np.sqrt(text.str.count("[A-Z]") / length),
    )


def compare_models(pages):
    """The paper's EM after merging, and the layout emissions that it leaves to future work."""
    train, test = halves(with_layout(pages))
    words = pp.sources.NaiveBayes()
    layout = pp.sources.Gaussian(["length", "line_length", "digits", "capitals"])
    models = {
        "merged": classic(),
        "merged, then EM": classic(em=True),
        "and with a pseudo-count of 1": classic(em=True, pseudo_count=1),
        "layout alone": classic(sources=[layout]),
        "words and layout": classic(sources=[words, layout]),
    }
    print("\nthe same four figures")
    for name, model in models.items():
        report(name, model, train, test)


def report(name, model, train, test):
    runs = pp.evaluate(model.fit(train), test), pp.cross_validate(model, train, folds=10)
    print(f"{name:34}", *(f"{r.isolated_accuracy:7.1%}{r.accuracy:7.1%}" for r in runs))


def compare_grammars(pages):
    """The two edges were found by reading the test errors: a diagnosis, not a fair score."""
    train, test = halves(pages)
    model = classic().fit(train)
    no_adverts = model.edit(transitions={("receipts#1", pp.END): 0.1})
    models = {
        "merged": model,
        "and receipts to the end": no_adverts,
        "and woman's work to receipts": no_adverts.edit(
            transitions={("womans_work#1", "receipts#1"): 0.1}
        ),
    }
    print("\nthe same words: accuracy; recall of indians, chinese; true labellings rejected")
    for name, edited in models.items():
        scores = pp.evaluate(edited, test)
        figures = scores.accuracy, *scores.categories.loc[["indians", "chinese"], "recall"]
        rejected = sum(rejects(edited, issue) for _, issue in test.groupby("document"))
        print(f"{name:34}", *(f"{figure:6.1%}" for figure in figures), rejected)


def rejects(model, issue):
    try:
        model.posterior(issue, evidence="label")
    except pp.ImpossibleEvidenceError:
        return True
    return False


def with_labelled_issues(pages, percent, seed):
    issues = np.random.default_rng(seed).permutation(pages["document"].unique())
    kept = pages["document"].isin(issues[: len(issues) * percent // 100])
    return pages.assign(label=pages["label"].where(kept))


def compare_training(pages):
    train, test = halves(pages)
    names = Documents.of(train).labels()
    truth, _ = encode_labels(names)

    def measure(name, change=None, hide=with_labels, **settings):
        with change or nullcontext(), warnings.catch_warnings(action="ignore"):
            model = classic(grammar="ergodic", **settings)
            scores = [model.fit(hide(train, 50, seed)).score(test) for seed in range(DRAWS)]
        figures = np.mean(scores), np.std(scores, ddof=1), min(scores), max(scores)
        print(f"{name:34}", *(f"{figure:6.1%}" for figure in figures), flush=True)

    all_labels = patch.object(
        generative,
        "count_terms",
        lambda read, _, settings: terms.count_terms(read, truth, settings),
    )

    def true_words(labels, categories, offsets, ergodic=structure.ergodic):
        membership = names.to_numpy(object)[:, None] == np.array(categories, object)
        return ergodic(labels, categories, offsets)._replace(membership=membership.astype(float))

    print(f"\nhalf the labels, {DRAWS} draws: mean, standard deviation, lowest, highest")
    measure("as shipped")
    measure("one iteration", max_iter=1)
    measure("started from all the labels' words", patch.object(structure, "ergodic", true_words))
    measure("words chosen with all the labels", all_labels)
    measure("pseudo-count 1", pseudo_count=1)
    measure("both of those", all_labels, pseudo_count=1)
    measure("em=False", em=False)
    measure("whole issues hidden", hide=with_labelled_issues)


if __name__ == "__main__":
    magazine = pp.datasets.load_missionary(DATA)
    compare_preparations(magazine)
    compare_models(magazine)
    compare_grammars(magazine)
    compare_training(magazine)
