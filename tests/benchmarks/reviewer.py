"""A simulated reviewer, who gives each page offered its true label.

`python -m tests.benchmarks.reviewer` prints the figures of docs/review.md.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import pgm_pages as pp
from pgm_pages.review import CorrectionsFile, Workspace
from pgm_pages.review.learner import Learner
from pgm_pages.review.session import Session
from tests.benchmarks.tasks import magazine
from tests.corpora import DATA

GOAL = 0.99
ANSWERS, SCORED_EVERY = 100, 50
ANSWERS_PER_TRAINING = 10


class Reviewer:
    def __init__(self, session, pages, seed):
        """With a seed, pages are taken in random order instead of as they are offered."""
        self.session, self.learner = session, Learner(session)
        for index in session.workspace.add_pages(pages):
            session.summarise(index)
        self.truth = [
            session.workspace.pages(i).labels().to_numpy(object) for i in session.summaries
        ]
        places = [(index, t) for index, own in enumerate(self.truth) for t in range(len(own))]
        order = (places[i] for i in np.random.default_rng(seed).permutation(len(places)))
        self.next_page = self.learner.next_page if seed is None else order.__next__

    def answer(self):
        """Label one page, and give its document's position."""
        index, t = self.next_page()
        session, label = self.session, self.truth[index][t]
        if label not in session.workspace.categories:
            session.add_category(label)
        session.pin(index, [int(session.workspace.pages(index).numbers[t])], label)
        return index

    def errors(self, index):
        given = self.session.workspace.result(index).table()["label"].to_numpy(object)
        return int((given != self.truth[index]).sum())


@contextmanager
def reviewing(model, pages, seed=None, learning=False):
    with TemporaryDirectory() as folder:
        file = CorrectionsFile(Path(folder, "corrections.csv"))
        yield Reviewer(Session(Workspace(model), file, learning), pages, seed)


def from_nothing(pool, test, seed=None, answers=ANSWERS):
    """Accuracy on `test` by the number of answers, and the explorer's last estimate of it."""
    accuracy = {}
    with reviewing(None, pool, seed, learning=True) as reviewer:
        for done in range(1, answers + 1):
            reviewer.answer()
            if done % (ANSWERS_PER_TRAINING if seed is None else SCORED_EVERY) == 0:
                reviewer.learner.catch_up()
            if done % SCORED_EVERY == 0:
                accuracy[done] = round(reviewer.session.workspace.model.score(test), 3)
        *_, estimate = reviewer.learner.cross_validation()
    return accuracy, estimate


def to_the_goal(model, pages, learning=False):
    """The accuracy at first, and the share of pages to review until it is `GOAL`."""
    with reviewing(model, pages, learning=learning) as reviewer:
        errors = np.array([reviewer.errors(index) for index in reviewer.session.summaries])
        first, answers = 1 - errors.sum() / len(pages), 0
        while errors.sum() > (1 - GOAL) * len(pages):
            index, answers = reviewer.answer(), answers + 1
            errors[index] = reviewer.errors(index)
            if learning and answers % ANSWERS_PER_TRAINING == 0:
                reviewer.learner.catch_up()
                errors[:] = [reviewer.errors(index) for index in reviewer.session.summaries]
    return f"{first:.1%} at first; {GOAL:.0%} after {answers / len(pages):.1%} of the pages"


def main():
    if not DATA.is_dir():
        sys.exit(f"skipped: the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")
    train, test = magazine("train"), magazine("test")
    scans = pd.read_parquet(DATA / "volumes" / "scans.parquet").query("split == 'test'")
    scans = scans[["document", "page", "text", "label"]]
    model = pp.PageClassifier().fit(train)
    for order, seed in [("as offered", None), ("at random", 0)]:
        print(f"{order}, magazine from nothing:", *from_nothing(train, test, seed), flush=True)
    print("magazine:", to_the_goal(model, test), flush=True)
    print("magazine, learning:", to_the_goal(model, test, learning=True), flush=True)
    print("scans:", to_the_goal(pp.load("books"), scans))


if __name__ == "__main__":
    main()
