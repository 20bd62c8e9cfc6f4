"""A simulated reviewer who gives true labels: `python -m tests.benchmarks.reviewer`.

Prints how many pages each order of review needs to reach 99%, and draws docs/images/reviewer.png.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pgm_pages import PageClassifier
from pgm_pages._base.atomic import writing
from tests.benchmarks.tasks import SEEDS, task
from tests.corpora import DATA

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "reviewer.png"
GOAL = 0.99
BUDGETS = {"magazine": 0.10, "tcp-books": 0.03}
"""The share of the pages within which the goal should be reached."""
STYLES = {
    "suggested page": {"color": "#0072b2", "linewidth": 2.2},
    "least certain first, no propagation": {"color": "#d55e00", "linestyle": "--"},
    "random order": {"color": "#555555", "linestyle": "-."},
}


class Volume:
    """One document under review."""

    def __init__(self, posterior, truth):
        self.posterior, self.truth, self.pins = posterior, truth, {}

    def pin(self, page):
        self.pins[page] = self.truth[page]
        self.posterior = self.posterior.given(self.pins)

    def wrong(self):
        return self.posterior.path.to_numpy(object) != self.truth.to_numpy(object)


def suggested(volumes):
    """Over all the volumes, always the page whose label would tell the most."""
    bits = np.array([volume.posterior.information.max() for volume in volumes])
    while True:
        best = bits.argmax()
        yield best, volumes[best].posterior.most_informative()
        bits[best] = volumes[best].posterior.information.max()


def shuffled(volumes, seed):
    pages = [(number, page) for number, volume in enumerate(volumes) for page in volume.truth.index]
    return (pages[i] for i in np.random.default_rng(seed).permutation(len(pages)))


def errors_left(volumes, order, answers):
    """Before any answer, and after each. Every answer decodes its volume again."""
    errors = np.array([volume.wrong().sum() for volume in volumes])
    left = [errors.sum()]
    for _, (number, page) in zip(range(answers), order, strict=False):
        volumes[number].pin(page)
        errors[number] = volumes[number].wrong().sum()
        left.append(errors.sum())
    return np.array(left)


def errors_left_without_propagation(volumes, answers):
    wrong = np.concatenate([volume.wrong() for volume in volumes])
    confidence = np.concatenate([volume.posterior.confidence for volume in volumes])
    return wrong.sum() - np.append(0, wrong[confidence.argsort(stable=True)][:answers].cumsum())


def curves(model, pages, answers):
    """For each order of review, the accuracy over all the pages against the number of answers."""
    books = [book for _, book in pages.groupby("document")]
    starts = [(model.posterior(book), book.set_index("page")["label"]) for book in books]

    def fresh():
        return [Volume(*start) for start in starts]

    def reviewed(order, *settings):
        volumes = fresh()
        return errors_left(volumes, order(volumes, *settings), answers)

    errors = [
        reviewed(suggested),
        errors_left_without_propagation(fresh(), answers),
        np.mean([reviewed(shuffled, seed) for seed in range(SEEDS)], axis=0),
    ]
    return {name: 1 - left / len(pages) for name, left in zip(STYLES, errors, strict=True)}


def main():
    if not DATA.is_dir():
        sys.exit(f"skipped: the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (name, budget) in zip(figure.subplots(1, 2), BUDGETS.items(), strict=True):
        train, test = task(name).split(0)
        allowed = int(budget * len(test))
        for order, accuracy in curves(PageClassifier().fit(train), test, 3 * allowed).items():
            shares = np.arange(len(accuracy)) / len(test)
            axes.plot(shares, accuracy, label=order, **STYLES[order])
            reached = np.flatnonzero(accuracy >= GOAL)
            needed = f"{reached[0]} pages ({shares[reached[0]]:.1%})" if len(reached) else "more"
            print(
                f"{name}, {order}: {accuracy[allowed]:.1%} after {budget:.0%}; 99% takes {needed}"
            )
        axes.axhline(GOAL, color="#bbbbbb", linewidth=0.8, zorder=0)
        axes.set(title=f"{name}, {len(test):,} pages", xlabel="pages reviewed", ylabel="accuracy")
        axes.set_xlim(0, 3 * budget)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(axes.lines[:3], STYLES, loc="outside lower center", ncols=3, frameon=False)
    with writing(PICTURE) as draft:
        figure.savefig(draft, format="png", dpi=130)


if __name__ == "__main__":
    main()
