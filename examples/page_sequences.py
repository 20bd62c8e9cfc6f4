"""Rerun the experiments of Frasconi, Soda and Vullo (2001) on The American Missionary.

Prints a table for each experiment and saves its plot. The pages come from PGM_PAGES_DATA, or are
downloaded. docs/paper.md discusses the results.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

import pgm_pages as pp

classic = pp.PageClassifier.classic

# The paper's Table 2, Figure 5 and Table 3: accuracy in percent.
PAPER_CATEGORIES = pd.DataFrame.from_dict(
    {
        "contents": (100, 100),
        "editorial": (63.11, 80.9),
        "south": (71.84, 90.81),
        "indians": (44.3, 61.07),
        "chinese": (60.78, 69.93),
        "womans_work": (66.3, 74.73),
        "children": (45.65, 78.26),
        "communications": (92.47, 93.55),
        "receipts": (98.31, 98.31),
        "advertisements": (62.79, 90.7),
        "all": (72.57, 85.28),
    },
    orient="index",
    columns=["paper isolated", "paper sequential"],
)
PAPER_VOCABULARY = pd.Series({25: 53.16, 297: 72.57, 15635: 65.07})
PAPER_LABELS = pd.DataFrame(
    [
        (0, 100, 100, 100, 100, 100),
        (20.76, 21.12, 59.67, 58.6, 67.62, 71.41),
        (1.51, 83.58, 69.73, 84.94, 84.34, 84.19),
        (10.07, 0, 55.03, 51.68, 50.34, 58.39),
        (0, 27.45, 83.66, 76.47, 75.82, 75.16),
        (0, 43.22, 63.74, 63, 64.84, 65.93),
        (4.35, 78.26, 73.91, 58.7, 78.27, 76.09),
        (0, 91.4, 91.4, 93.55, 93.55, 93.55),
        (0, 89.27, 98.68, 97.36, 98.31, 98.31),
        (81.4, 69.77, 93.02, 90.7, 90.7, 90.7),
        (8.23, 55.66, 73.54, 75.66, 78.7, 80.24),
    ],
    index=PAPER_CATEGORIES.index,
    columns=[0, 30, 50, 70, 90, 100],
)

VOCABULARY_SIZES = [25, 50, 100, 200, 297, 500, 1000, None]
COLOURS = {"isolated": "#e69f00", "sequential": "#0072b2", "counted": "#009e73", "paper": "#5b6470"}
STYLE = {
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "pgm-pages",
}


def by_vocabulary(train, test):
    """The most informative of the words seen ten times and, last, every word."""
    settings = [{"max_words": size} for size in VOCABULARY_SIZES]
    rows = {}
    for setting in [*settings, {"max_words": None, "min_count": 1}]:
        model = classic(**setting).fit(train)
        scores = pp.evaluate(model, test)
        rows[model.emissions_.shape[1]] = scores.isolated_accuracy, scores.accuracy
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["isolated", "sequential"])
    return 100 * table.rename_axis("words")


def by_category(scores):
    table = scores.categories[["pages", "isolated_recall", "recall"]]
    table = table.set_axis(["pages", "isolated", "sequential"], axis=1)
    table.loc["all"] = len(scores.pages), scores.isolated_accuracy, scores.accuracy
    table[["isolated", "sequential"]] *= 100
    errors = 100 - table["isolated"]
    table["error reduction"] = 100 * (table["sequential"] - table["isolated"]) / errors[errors > 0]
    return table.astype({"pages": int}).reindex(PAPER_CATEGORIES.index).join(PAPER_CATEGORIES)


def by_issue(scores):
    table = scores.documents[["isolated_accuracy", "accuracy"]]
    return 100 * table.set_axis(["isolated", "sequential"], axis=1)


def with_labels(pages, percent, seed):
    """The pages, of which a random `percent` keep their labels."""
    kept = np.random.default_rng(seed).permutation(len(pages)) < percent / 100 * len(pages)
    return pages.assign(label=pages["label"].where(kept))


def clustered(train, test, seed):
    """With no labels nothing ties a cluster to a category: the n-th stands for the n-th."""
    categories = sorted(train["label"].unique())
    model = classic(grammar="ergodic", n_categories=len(categories), random_state=seed)
    with warnings.catch_warnings(action="ignore", category=pp.PgmPagesWarning):
        model.fit(train.drop(columns="label"))
    return model.predict(test).map(dict(zip(model.classes_, categories, strict=True)))


def by_share_of_labels(train, test, draws):
    """An ergodic model trained by EM, and one whose words are counted on labelled pages only."""
    runs = []
    for percent in PAPER_LABELS:
        for seed in range(draws if percent < 100 else 1):
            if percent:
                pages = with_labels(train, percent, seed)
                labels = classic(grammar="ergodic", em=True).fit(pages).predict(test)
                counted = classic(grammar="ergodic", em=False).fit(pages).score(test)
            else:
                labels, counted = clustered(train, test, seed), np.nan
            right = labels == test["label"]
            scores = {**right.groupby(test["label"]).mean(), "all": right.mean()}
            runs.append({"% labelled": percent, "counted": counted, **scores})
    runs = (100 * pd.DataFrame(runs).set_index("% labelled")).groupby(level=0)
    table = runs.agg(EM=("all", "mean"), sd=("all", "std"), counted=("counted", "mean"))
    return table.assign(paper=PAPER_LABELS.loc["all"]), runs.mean().T.loc[PAPER_LABELS.index]


def plot_vocabulary(axes, table):
    for name in "sequential", "isolated":
        axes.plot(table[name], "o-", color=COLOURS[name], label=name)
    axes.plot(PAPER_VOCABULARY, "D", color=COLOURS["paper"], label="paper, isolated")
    ticks = [25, 100, 297, 1000, 3000, 10000]
    axes.set(xscale="log", xlabel="words in the vocabulary", ylabel="accuracy (%)")
    axes.set_xticks(ticks, map(str, ticks))


def plot_categories(axes, table):
    rows = np.arange(len(table))
    for name, shift in ("isolated", -0.2), ("sequential", 0.2):
        axes.barh(rows + shift, table[name], 0.4, color=COLOURS[name], label=name)
    paper = table[["paper isolated", "paper sequential"]].to_numpy()
    places = rows[:, None] + [-0.2, 0.2]
    axes.plot(paper.ravel(), places.ravel(), "D", ms=4, color="black", label="paper")
    axes.set_yticks(rows, table.index)
    axes.set(xlabel="pages labelled correctly (%)", ylim=(len(table) - 0.4, -0.6))


def plot_issues(axes, table):
    axes.vlines(table.index, table["isolated"], table["sequential"], color="#b4bac2")
    axes.plot(table["sequential"], "o", ms=8, color=COLOURS["sequential"], label="sequential")
    axes.plot(table["isolated"], "s", ms=5, color=COLOURS["isolated"], label="isolated")
    axes.tick_params("x", rotation=90)
    axes.set(ylabel="accuracy (%)")


def plot_labels(axes, table):
    style = {"fmt": "o-", "color": COLOURS["sequential"], "capsize": 3}
    axes.errorbar(table.index, table["EM"], table["sd"], label="EM, ± 1 sd", **style)
    axes.plot(table["counted"], "s-", color=COLOURS["counted"], label="counted (em=False)")
    axes.plot(table["paper"], "D--", color=COLOURS["paper"], label="paper, EM")
    axes.set(xticks=table.index, xlabel="training pages with a label (%)", ylabel="accuracy (%)")


def report(title, table, plot, path):
    print(f"\n{title}\n{table.round(1).to_string(na_rep='')}", flush=True)
    with rc_context(STYLE):
        figure = Figure(figsize=(8, 4.4), layout="constrained")
        plot(figure.add_subplot(title=title), table)
        figure.legend(loc="outside lower center", ncols=3)
        figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default="build", help="folder for the plots")
    parser.add_argument("--draws", type=int, default=20, help="random draws of the labels to hide")
    options = parser.parse_args()
    if options.draws < 1:
        parser.error("--draws must be 1 or more")
    options.output.mkdir(parents=True, exist_ok=True)

    pages = pp.datasets.load_missionary()
    train, test = (pages[pages["split"] == split] for split in ("train", "test"))
    scores = pp.evaluate(classic().fit(train), test)

    def path(name):
        return options.output / f"paper-{name}.png"

    table = by_vocabulary(train, test)
    report("Accuracy by vocabulary size", table, plot_vocabulary, path("vocabulary"))
    report("Accuracy by category", by_category(scores), plot_categories, path("categories"))
    report("Accuracy by issue", by_issue(scores), plot_issues, path("issues"))
    table, categories = by_share_of_labels(train, test, options.draws)
    report("Accuracy by share of labels", table, plot_labels, path("labels"))
    both = categories.map("{:.0f}".format) + PAPER_LABELS.map(" ({:.0f})".format)
    print(f"\nEM by category and share of labels (and in the paper)\n{both.to_string()}")
    print(f"\nThe plots are in {options.output}")


if __name__ == "__main__":
    try:
        main()
    except (pp.PgmPagesError, OSError) as error:
        sys.exit(f"error: {error}")
