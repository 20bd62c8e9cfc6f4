"""The labelling tasks of the accuracy benchmarks, and how their results are scored."""

from dataclasses import dataclass, field
from functools import cache
from string import ascii_letters, digits

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from pgm_pages.datasets import load_missionary
from pgm_pages.models.recipes.books import corpus
from tests.corpora import DATA

NAMES = ["magazine", "half-labels", "tcp-books", "hathi-genre"]
SEEDS, RESAMPLES = 5, 2000

_GENRES = {"front": "paratext", "back": "paratext", "ads": "paratext", "biography": "nonfiction"}


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    runs: int
    split: object
    """From the number of a run, which is a seed or a fold, to its training and test pages."""
    measures: list | None = None
    genres: dict = field(default_factory=dict)
    """Labels that are scored as another."""

    def outcome(self, test, result):
        """A row for each test page: its truth, the label given and its weight in the accuracy."""
        columns = {
            "document": test["document"].to_numpy(object),
            "page": test["page"].to_numpy(int),
            "truth": test["label"].to_numpy(object),
            "weight": test["words"].to_numpy(float) if "words" in test else 1.0,
        }
        return pd.DataFrame(columns, test.index).join(result.filter(["label", "probability"]))

    def correct(self, outcome):
        return outcome["truth"].replace(self.genres) == outcome["label"].replace(self.genres)

    def macro_f1(self, outcome):
        """The mean over seeds; folds, which test different pages, are pooled."""
        repeats = outcome.groupby(outcome.groupby(level=0).cumcount().to_numpy())
        pairs = (part[["truth", "label"]].replace(self.genres) for _, part in repeats)
        return np.mean([f1_score(p["truth"], p["label"], average="macro") for p in pairs])

    def accuracies(self, outcome):
        """The accuracy in percent, then the same for each resampling of the documents.

        Outcomes on the same documents get the same resamplings, so differences are paired.
        """
        sums = outcome.assign(right=self.correct(outcome) * outcome["weight"]).groupby("document")
        right, weight = sums[["right", "weight"]].sum().to_numpy().T
        draws = np.random.default_rng(0).integers(len(right), size=(RESAMPLES, len(right)))
        draws = np.vstack([np.arange(len(right)), draws])
        return 100 * right[draws].sum(axis=1) / weight[draws].sum(axis=1)


def with_interval(figures, form=".1f"):
    low, high = np.percentile(figures[1:], [2.5, 97.5])
    return f"{figures[0]:{form}} ({low:{form}}, {high:{form}})"


def magazine(split):
    return load_missionary(DATA).query("split == @split")


def half_hidden(pages, seed):
    hidden = np.random.default_rng(seed).permutation(len(pages)) < len(pages) // 2
    return pages.assign(label=pages["label"].mask(hidden))


def garbled(pages, share=0.05):
    """Each character, line breaks included, is replaced with this probability."""
    random, substitutes = np.random.default_rng(0), np.array([*ascii_letters, *digits, *" .,;'-"])

    def garble(text):
        characters = np.array(list(text), "U1")
        hit = random.random(len(text)) < share
        characters[hit] = random.choice(substitutes, hit.sum())
        return "".join(characters)

    return pages.assign(text=pages["text"].map(garble))


@cache
def task(name):
    if name == "tcp-books":
        pages = corpus(DATA, name).drop(columns="corpus")
        splits = [pages[pages["split"] == s].reset_index(drop=True) for s in ("train", "test")]
        return Task(name, 1, lambda _: splits)
    if name == "hathi-genre":
        pages = pd.read_parquet(DATA / name / "pages.parquet", dtype_backend="pyarrow")
        measures = list(pages.loc[:0, "lines":"exclamationpoints"])
        fold, pages = pages["fold"], pages.drop(columns=["fine_label", "genre", "fold"])
        return Task(name, 5, lambda n: (pages[fold != n], pages[fold == n]), measures, _GENRES)
    train, test = magazine("train"), magazine("test")
    if name == "half-labels":
        return Task(name, SEEDS, lambda seed: (half_hidden(train, seed), test))
    return Task(name, 1, lambda _: (train, test))
