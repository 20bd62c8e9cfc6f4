import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import pgm_pages as pp
from pgm_pages.review import learner as learner_module
from pgm_pages.review import learning
from pgm_pages.review.learner import Learner
from pgm_pages.review.learning import cross_validate, post_stratified
from pgm_pages.views.explorer.page_view import page_view


class Recall:
    """A model that is right on the pages that it was trained on, and on no others."""

    def __init__(self, table):
        self.labels = table["label"].fillna("unseen")

    def classify(self, pages, complete):
        return pd.DataFrame({"label": self.labels[pages.index], "probability": 1.0})


def answer(session, place, pages):
    """Give a page its true label."""
    name = session.workspace.documents[place[0]].name
    page = pages[pages["document"] == name].iloc[place[1]]
    if page["label"] not in session.workspace.categories:
        session.add_category(page["label"])
    session.pin(place[0], [int(page["page"])], page["label"])


def test_from_nothing_to_a_model_of_only_the_pins(session_of):
    pages = pp.datasets.demo()
    session = session_of(pages, None, learning=True)
    learner = Learner(session)
    for _ in range(20):
        answer(session, learner.next_page(), pages)
    learner.catch_up()
    pinned = pages.assign(label=session.file.read().column(pages))
    expected = pp.PageClassifier().fit(pinned).predict_proba(pages)
    pd.testing.assert_frame_equal(session.workspace.model.predict_proba(pages), expected)
    assert set(expected.columns) == set(pages["label"])
    assert all(summary.errors is not None for summary in session.summaries.values())


def test_a_kind_of_page_not_yet_seen_is_offered(session_of):
    kinds = ["tide harbour boats nets"] * 8 + ["roses onions soil"] * 8 + [""] * 4
    pages = pd.DataFrame({"document": "a", "page": range(1, 21), "text": kinds, "label": kinds})
    pages["label"] = pages["label"].replace("", "blank")
    session = session_of(pages, None, learning=True)
    learner = Learner(session)
    for _ in range(3):
        answer(session, learner.next_page(), pages)
        learner.catch_up()
    assert len(session.workspace.categories) == 3


def test_without_learning_the_next_page_has_the_most_bits_of_all(session_of, model, pages):
    learner = Learner(session_of(pages))
    bits = pd.concat(
        {
            index: model.posterior(document).information.reset_index(drop=True)
            for index, (_, document) in enumerate(pages.groupby("document"))
        }
    )
    offered = []
    for _ in range(6):
        offered.append(learner.next_page(offered))
    assert offered == bits.nlargest(6).index.tolist()
    assert learner.next_page(within=0) == (0, bits[0].idxmax())


def test_a_new_category_is_shown_before_it_is_learned(session_of, model, issue):
    session = session_of(issue)
    session.pin(0, [3], session.add_category("poem"))
    result = session.workspace.result(0)
    assert (result.table()["label"][2], result.confidence[2], result.notices) == ("poem", 1, [])
    assert result.table()["label"].drop(2).tolist() == np.delete(model.predict(issue), 2).tolist()


@pytest.mark.parametrize("name", ["books", "the demo's"])
def test_a_model_is_adapted_and_keeps_its_categories(session_of, model, issue, name):
    base = pp.load(name) if name == "books" else model
    session = session_of(issue, base)
    session.pin(0, [5, 6, 7], session.add_category("column"))
    Learner(session).catch_up()
    adapted = session.workspace.model
    assert set(adapted.classes_) == {*base.classes_, "column"}
    assert adapted.predict(issue).tolist()[4:7] == ["column"] * 3
    assert page_view(session.workspace.result(0), 4)["words"]
    with pytest.raises(pp.InputError, match="belongs to the model"):
        session.rename_category("contents", "table")


def test_the_background_work_ends_with_an_estimate(session_of, pages):
    session = session_of(pages, None, learning=True)
    learner = Learner(session)
    with session.lock:
        for place in [(index, t) for index in range(3) for t in (0, 2, 7)]:
            answer(session, place, pages)
        learner.wake()
        thread = learner._thread
    thread.join()
    assert (learner.problem, learner.behind, learner.estimate.pages) == (None, False, 9)


def test_some_pages_are_offered_at_random_and_only_they_are_scored(session_of):
    pages = pp.datasets.demo()
    session = session_of(pages, None, learning=True)
    learner = Learner(session)
    for turn in range(50):
        answer(session, learner.next_page(), pages)
        if turn == 10:
            learner.catch_up()
    learner.catch_up()
    *_, estimate = learner.cross_validation()
    pinned = [t in session.summaries[index].pins for index, t in learner._shuffled]
    assert (estimate.random, estimate.pages) == (True, pinned.index(False))


def test_a_failed_training_is_told_and_loses_nothing(session_of, model, issue, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(learner_module, "train", fail)
    session = session_of(issue, learning=True)
    learner = Learner(session)
    with session.lock:
        session.pin(0, [6], "story")
        learner.wake()
        thread = learner._thread
    thread.join()
    assert ("MemoryError" in learner.problem, learner.busy) == (True, False)
    assert (session.workspace.model, session.workspace.result(0).pins) == (model, {6: "story"})


@pytest.mark.parametrize("documents", [1, 8])
def test_each_label_is_scored_by_a_model_that_has_not_seen_it(monkeypatch, documents):
    pages, seen = pp.datasets.demo(), []
    monkeypatch.setattr(
        learning, "train", lambda table, _: seen.append(table["label"]) or Recall(table)
    )
    pages = pages.assign(page=range(len(pages)))
    pages = pages if documents > 1 else pages.assign(document="one")
    *_, estimate = cross_validate(pages, None, True)
    assert (estimate.accuracy, estimate.pages) == (0, len(pages))
    assert (pd.concat(seen, axis=1).isna().sum(axis=1) == 1).all()


def test_with_every_page_labelled_the_interval_is_wilsons():
    right = np.arange(30) % 5 > 0
    estimate = post_stratified(np.arange(30.0), np.ones(30, bool), right, 30)
    expected = binomtest(24, 30).proportion_ci(method="wilson")
    assert estimate == pytest.approx((0.8, expected.low, expected.high, 30, False))
