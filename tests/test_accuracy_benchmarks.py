"""The accuracy benchmarks' own arithmetic, and their reach into the model, on the demo."""

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from tests.benchmarks import ablations, reviewer
from tests.benchmarks.tasks import Task, garbled, half_hidden


def test_accuracy_weighs_pages_by_words_and_folds_labels_into_genres():
    test = pd.DataFrame(
        {"document": list("aab"), "page": [1, 2, 1], "label": list("xyz"), "words": [1, 2, 5]}
    )
    task = Task("toy", 1, None, genres={"y": "x"})
    figures = task.accuracies(task.outcome(test, pd.DataFrame({"label": list("xxx")})))
    assert figures[0] == 37.5
    assert set(figures[1:]) == {0, 37.5, 100}


def test_the_shares_hidden_and_garbled(demo_train):
    assert half_hidden(demo_train, 0)["label"].isna().sum() == len(demo_train) // 2
    before, after = (np.array([*"".join(p["text"])]) for p in (demo_train, garbled(demo_train)))
    assert (before != after).mean() == pytest.approx(0.05, abs=0.005)


def test_the_other_sources_are_stacked_again_without_one(demo_train):
    sources = [pp.sources.Logistic(), pp.sources.Opening()]
    variants = dict(ablations.variants(pp.PageClassifier(sources=sources), demo_train))
    whole, without = variants[ablations.WHOLE], variants["without opening"]
    assert [source.name for source in without.sources] == ["logistic"]
    assert not np.allclose(whole.stack.weights[:, :, :1], without.stack.weights)


def test_reviewing_every_page_leaves_no_error(default_model, demo_issue):
    weakened = default_model.edit(evidence_weight=0)
    with reviewer.reviewing(weakened, demo_issue) as simulated:
        assert simulated.errors(0) == round((1 - weakened.score(demo_issue)) * len(demo_issue)) > 0
        for _ in range(len(demo_issue)):
            simulated.answer()
        assert simulated.errors(0) == 0
