"""`Learner`: keeps a session's model up with its labels, and chooses the page to label next."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import takewhile
from threading import Thread

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints, offsets_of
from pgm_pages.documents.annotations import STRUCTURE
from pgm_pages.documents.labels import Category
from pgm_pages.errors import PgmPagesError
from pgm_pages.review.content import page_text
from pgm_pages.review.learning import Estimate, cross_validate, train
from pgm_pages.review.results import OpenDocument
from pgm_pages.review.session import Session
from pgm_pages.review.suggestions import Coverage, Place, most_informative

_Labels = dict[int, dict[int, Category]]
"""By document, and then by position."""

_EXPLORING_ANEW, _EXPLORING_FROM_A_MODEL = (15, 5), (0, 10)
"""How many of the first pages offered are chosen for novelty; then one in how many is novel, and
one random."""
_LARGEST_SAMPLE = 5000
_RESCORED_BETWEEN_TRAININGS = 3000
"""In pages, so that a quick reviewer does not keep the other documents on an old model."""


class Learner:
    """Its work is done in steps, which hold the session's lock only to start and to finish."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.in_view = 0
        """The document to have ready before a new model takes over."""
        self.trainings = 0
        self.estimate: Estimate | None = None
        self.problem: str | None = None
        self._learned: _Labels = {}
        self._estimated: _Labels = {}
        self._estimating: Iterator[Estimate | None] | None = None
        self._stale: list[int] = []
        self._owed = 0
        self._thread: Thread | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None

    @property
    def behind(self) -> bool:
        """Whether there are labels that the model has not learned from."""
        return self.session.learning and self._labels() != self._learned

    @property
    def pages_learned(self) -> int:
        return sum(map(len, self._learned.values()))

    def wake(self) -> None:
        """Do in the background whatever is left to do. Call it with the session's lock."""
        if self._thread is None and self.behind:
            self._thread = Thread(target=self._work, daemon=True)
            self._thread.start()

    def catch_up(self) -> None:
        """Train on the labels, and score every document with the result."""
        while self.behind or self._stale:
            self._step()

    def cross_validation(self) -> Iterator[Estimate | None]:
        """Of the labels that the model has learned from."""
        labels, table = self._learned, self._table(self._learned)
        fair = set(takewhile(lambda place: place[1] in labels.get(place[0], ()), self._shuffled))
        places = zip(table["document"], table.groupby("document").cumcount(), strict=True)
        sample = np.array([place in fair for place in places])
        return cross_validate(table, self.session.base, self.session.workspace.complete, sample)

    def next_page(self, skip: Collection[Place] = (), within: int | None = None) -> Place | None:
        """The page whose label would teach the most, in one document or in any.

        While the session is learning, some are chosen for being of a kind not yet seen, and some
        at random, to estimate accuracy from.
        """
        summaries = self.session.summaries
        if within is not None:
            return most_informative({within: summaries[within]}, skip)
        turn = len({*skip, *((index, t) for index, s in summaries.items() for t in s.pins)})
        first, every = _EXPLORING_ANEW if self.session.base is None else _EXPLORING_FROM_A_MODEL
        is_due = self.session.learning and (turn < first or turn % every == every - 1)
        if self.session.workspace.model is None or is_due:
            chosen = self._coverage.most_novel(summaries, skip)
        elif self.session.learning and turn % every == 1:
            open_pages = (p for p in self._shuffled if p[1] not in summaries[p[0]].pins)
            chosen = next((place for place in open_pages if place not in skip), None)
        else:
            chosen = None
        return chosen or most_informative(summaries, skip)

    @cached_property
    def _coverage(self) -> Coverage:
        pages = self.session.workspace.pages
        return Coverage(self._sizes.tolist(), lambda place: page_text(pages(place[0]), place[1]))

    @cached_property
    def _shuffled(self) -> list[Place]:
        """Pages in a fixed random order: those labelled from its start are a fair sample."""
        offsets = offsets_of(self._sizes)
        drawn = np.random.default_rng(0).permutation(offsets[-1])[:_LARGEST_SAMPLE]
        document = np.searchsorted(offsets, drawn, "right") - 1
        return list(zip(document.tolist(), (drawn - offsets[document]).tolist(), strict=True))

    @property
    def _sizes(self) -> Ints:
        summaries = self.session.summaries
        return np.array([len(summaries[index].information) for index in range(len(summaries))])

    def _work(self) -> None:
        while True:
            with self.session.lock:
                estimated = self._estimated is self._learned and self._estimating is None
                if estimated and not (self.behind or self._stale):
                    self._thread = None
                    return
            try:
                self._step()
            except Exception as error:  # reviewing goes on, with the last model
                known = isinstance(error, PgmPagesError)
                self.problem = str(error) if known else f"unexpected {error!r}"

    def _step(self) -> None:
        with self.session.lock:
            labels = self._labels()
        if labels != self._learned and not (self._stale and self._owed > 0):
            self._train(labels)
        elif self._stale:
            self._rescore(self._stale.pop(0))
        else:
            self._estimate()

    def _train(self, labels: _Labels) -> None:
        session, workspace = self.session, self.session.workspace
        model, self.problem = workspace.model, None
        try:
            model = train(self._table(labels), session.base) if labels else session.base
            if model is not None:
                workspace.open(self.in_view, model)
        finally:
            with session.lock:
                self._learned = labels
                if model is not workspace.model:
                    workspace.model, self.trainings = model, self.trainings + 1
                    session.summarise(self.in_view)
                    others = [index for index in session.summaries if index != self.in_view]
                    self._stale = sorted(others, key=session.revised.__getitem__)
                    self._owed = _RESCORED_BETWEEN_TRAININGS

    def _rescore(self, index: int) -> None:
        workspace = self.session.workspace
        self._owed -= workspace.documents[index].size
        try:
            opened = OpenDocument(workspace.model, workspace.pages(index), workspace.complete)
        except PgmPagesError:
            opened = None
        with self.session.lock:
            self.session.summarise(index, opened)

    def _estimate(self) -> None:
        """One fold. The last estimate stands until the next is ready."""
        folds, self._estimating = self._estimating, None
        if folds is None:
            self._estimated, folds = self._learned, iter(())
            if self._learned:
                folds = self.cross_validation()
        for estimate in folds:
            if estimate is None:
                self._estimating = folds
            else:
                self.estimate = estimate
            return
        self.estimate = None

    def _labels(self) -> _Labels:
        return {index: s.pins for index, s in self.session.summaries.items() if s.pins}

    def _table(self, labels: _Labels) -> pd.DataFrame:
        """The labelled documents, with none of the input's own labels."""
        tables = []
        for index, pins in labels.items():
            pages = self.session.workspace.pages(index)
            table = pages.table.take(pages.rows).drop(columns=list(STRUCTURE), errors="ignore")
            column = pd.Series(map(pins.get, range(len(pages))), table.index, object)
            tables.append(table.assign(document=index, page=pages.numbers, label=column))
        return pd.concat(tables, ignore_index=True)
