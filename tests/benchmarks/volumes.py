"""The bundled `books` model on the test volumes: `python -m tests.benchmarks.volumes [MODEL]`."""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import pgm_pages as pp
from pgm_pages.models.recipes.books import VOLUMES, corpus
from pgm_pages.sequence.evaluation import Evaluation
from tests.corpora import DATA

OTHER = dict.fromkeys(["other_front", "other_back", "subscribers"], "other")
NOT_IN_TCP = dict.fromkeys(["cover", "imprint", "abstract", "plate", "bibliography"], "other_front")
STACKED = 5


def held_out(name):
    return corpus(DATA, name).query("split == 'test'").reset_index(drop=True)


def label_scores(pages, same=OTHER):
    """Macro-F1 is over the labels with ten pages or more."""
    pages = pages.assign(truth=pages["truth"].replace(same), label=pages["label"].replace(same))
    counts, scores = pages["truth"].value_counts(), Evaluation(pages)
    common = counts.index[counts >= 10]
    return {
        "pages": len(pages),
        "accuracy": 100 * scores.accuracy,
        "macro-F1": f1_score(pages["truth"], pages["label"], labels=common, average="macro"),
        "right at .9": 100 * scores.correct[pages["probability"] >= 0.9].mean(),
        "calibration": scores.calibration_error,
        "of rare labels": Evaluation(
            pages[~pages["label"].isin(["body", "blank"])]
        ).calibration_error,
    }


def cut_scores(model, pages):
    """F1 of the cuts in stacks of whole volumes: on the very page, and within eight."""
    volume = pd.factorize(pages["document"])[0]
    stacks = pd.DataFrame({"document": volume // STACKED, "text": pages["text"]})
    rows = model.outline(stacks, stack=True).query("level == 1 and first_page > 1")
    firsts = stacks.index[stacks["document"].diff() != 0]
    found = (firsts[rows["document"]] + rows["first_page"] - 1).to_numpy()
    true = np.setdiff1d(np.flatnonzero(np.diff(volume)) + 1, firsts)
    gaps = np.abs(true[:, None] - found).min(axis=1, initial=len(pages))
    return [2 * (gaps <= slack).sum() / (len(true) + len(found)) for slack in (0, 8)]


def figures(model, name):
    """The corpus's scores, and its labelled pages with the `kind` and `language` of each."""
    pages = held_out(name)
    result = pp.evaluate(
        model, pages.filter(["document", "page", "text", "label", "start", "title", "level"])
    )
    row = {}
    if len(result.pages):
        row = label_scores(result.pages)
    if result.outlines is not None:
        row |= result.outlines.drop(columns="starts").mean().to_dict()
    if name in ("scans", "modern"):
        known = pages["printed"].notna()
        found = pp.printed_pages(pages[["document", "page", "text"]])
        row["printed"] = 100 * (found[known] == pages["printed"][known].str.lower()).mean()
        row["cuts"], row["cuts within 8"] = cut_scores(model, pages)
    about = pages.groupby("document").first().filter(["kind", "language"])
    return row, result.pages.join(about, on="document")


def main():
    warnings.simplefilter("ignore", pp.PgmPagesWarning)
    model = pp.load(sys.argv[1] if len(sys.argv) > 1 else "books")
    rows, parts = zip(*(figures(model, name) for name in (*VOLUMES, "tcp-books")), strict=True)
    print(pd.DataFrame(rows, [*VOLUMES, "tcp-books"]).round(3).T.to_string(), end="\n\n")
    tcp = parts[-1].replace({"label": NOT_IN_TCP | {"other_back": "other_front"}})
    print("tcp-books by its own categories:", label_scores(tcp, {}), end="\n\n")
    pages = pd.concat(parts[:-1])
    for column in ("kind", "language"):
        table = {name: label_scores(own) for name, own in pages.groupby(column)}
        print(pd.DataFrame(table).T.iloc[:, :3].round(2).to_string(), end="\n\n")
    issues = pp.datasets.load_missionary(DATA).query("split == 'test'")
    found = model.predict(issues)[issues["label"] == "advertisements"] == "advertisement"
    print(f"advertisements found in the magazine: {found.sum()} of {len(found)}")


if __name__ == "__main__":
    main()
