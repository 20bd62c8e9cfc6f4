"""EM's controls and record, against hmmlearn and on the dishonest casino."""

import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm
from sklearn.base import clone

import pgm_pages as pp

classic, from_tables = pp.PageClassifier.classic, pp.PageClassifier.from_tables
pytestmark = pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")

START, STEPS = np.array([0.6, 0.4]), np.array([[0.7, 0.3], [0.4, 0.6]])
DICE = np.array([[0.2, 0.2, 0.2, 0.2, 0.1, 0.1], [0.1, 0.1, 0.1, 0.2, 0.2, 0.3]])
EXACT = {"pseudo_count": 0, "prune": None, "tol": 0}


def casino():
    return from_tables(
        [0.5, 0.5],
        [[0.95, 0.05], [0.1, 0.9]],
        [[1 / 6] * 6, [0.1] * 5 + [0.5]],
        states=["fair", "loaded"],
        symbols=range(1, 7),
    )


def guess():
    return from_tables(START, STEPS, DICE, symbols=range(1, 7))


@pytest.fixture(scope="module")
def rolls():
    return casino().sample(4, 1, random_state=0, pages=150).drop(columns="label")


def test_em_finds_the_loaded_die():
    found = 0
    for seed in range(10):
        rolls = casino().sample(1, 1, random_state=seed, pages=4000).drop(columns="label")
        model = classic(grammar="ergodic", n_categories=2, language=None, random_state=seed)
        fair, loaded = sorted(model.fit(rolls).emissions_["6"])
        found += model.converged_ and abs(fair - 1 / 6) < 0.05 and abs(loaded - 0.5) < 0.1
    assert found >= 9


@pytest.mark.parametrize(
    ("frozen", "learned"), [([], "ste"), (["emissions"], "st"), (["start", "transitions"], "e")]
)
def test_each_iteration_equals_hmmlearns(rolls, frozen, learned):
    model = classic(init=guess(), max_iter=6, frozen=frozen, **EXACT).fit(rolls)
    peer = hmm.CategoricalHMM(2, n_iter=1, params=learned, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = START, STEPS, DICE
    faces = rolls[["text"]].to_numpy(int) - 1
    assert len(model.history_) == 7
    for iteration, ours in model.parameter_history_.iterrows():
        assert model.history_[iteration] == pytest.approx(peer.score(faces, [150] * 4), abs=1e-9)
        theirs = [*peer.startprob_, *peer.transmat_.flat, *peer.emissionprob_.flat]
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
        peer.fit(faces, [150] * 4)
    np.testing.assert_array_equal(model.emissions_, ours["emissions"].unstack())


def test_gaussian_iterations_equal_hmmlearns():
    values = from_tables(START, STEPS, means=[0, 3], variances=[1, 2]).sample(1, 0, 0, 300)["value"]
    first = from_tables(START, STEPS, means=[1, 2], variances=[4, 4])
    ours = classic(init=first, max_iter=5, **EXACT).fit(values).parameter_history_.iloc[-1]
    peer = hmm.GaussianHMM(2, n_iter=5, tol=0, init_params="", covars_prior=0)
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = (
        START,
        STEPS,
        [[1], [2]],
        [[4], [4]],
    )
    peer.fit(values.to_numpy()[:, None])
    np.testing.assert_allclose(ours["means"], peer.means_.ravel(), atol=1e-9)
    np.testing.assert_allclose(ours["variances"], peer.covars_.ravel(), atol=1e-9)
    assert (np.diff(classic(init=first, pseudo_count=5).fit(values).history_) > 0).all()


def test_a_run_that_does_not_converge_says_so(rolls, recwarn):
    with pytest.warns(pp.PgmPagesWarning, match="did not converge in 2 iterations"):
        short = classic(init=guess(), max_iter=2).fit(rolls)
    assert (short.n_iter_, short.converged_) == (2, False)
    recwarn.clear()
    assert classic(init=guess(), tol=0.01).fit(rolls).converged_
    assert not recwarn.list


def test_frozen_tables_are_not_even_pruned(rolls):
    rare = guess().edit(transitions={(0, 1): 1e-5, (pp.START, 1): 1e-5})
    model = classic(init=rare, frozen=["transitions", "start"]).fit(rolls)
    assert model.transitions_.equals(rare.transitions_)
    assert model.start_.equals(rare.start_)
    assert not model.emissions_.equals(rare.emissions_)


def test_more_starts_keep_the_best(demo_train):
    pages = demo_train.drop(columns="label")
    runs = [classic(n_categories=5, min_count=2, n_init=n).fit(pages) for n in (1, 3, 8)]
    assert runs[0].history_[-1] <= runs[1].history_[-1] <= runs[2].history_[-1]
    assert runs[0].history_[-1] < runs[2].history_[-1]


@pytest.mark.parametrize("em", [False, True])
def test_the_pseudo_count_is_added_to_every_word(em):
    pages = pd.DataFrame({"text": ["x x y", "y"], "label": ["a", "b"]})
    model = classic(language=None, min_count=1, em=em, pseudo_count=0.5).fit(pages)
    np.testing.assert_allclose(model.emissions_, [[2.5 / 4, 1.5 / 4], [0.5 / 2, 1.5 / 2]])


def test_init_supplies_all_but_the_pages(demo_train, tmp_path):
    first = classic(min_count=2, language="french", tied=False).fit(demo_train)
    partly = demo_train.assign(label=demo_train["label"].str.upper().where(demo_train["page"] < 3))
    model = clone(classic(init=first, frozen="start")).fit(partly)
    assert model.grammar_.states == first.grammar_.states
    assert model.emissions_.index.equals(first.emissions_.index)
    assert model.emissions_.columns.equals(first.emissions_.columns)
    assert (np.diff(model.history_) > -1e-9).all()
    assert classic(init=first, max_iter=0).fit(partly).emissions_.equals(first.emissions_)
    model.save(tmp_path / "m.pgmp")
    assert clone(pp.load(tmp_path / "m.pgmp")).fit(partly).history_ == model.history_


def test_isolated_pages_stay_isolated(demo_train):
    first = classic(min_count=2, grammar="none").fit(demo_train)
    steps = classic(init=first).fit(demo_train.drop(columns="label")).transitions_.to_numpy()
    assert (steps == steps[0]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"frozen": ["words"]}, "frozen is a list"),
        ({"max_iter": -1}, "max_iter"),
        ({"n_init": 0}, "n_init"),
        ({"pseudo_count": -1}, "pseudo_count"),
        ({"em": False}, "where EM starts"),
        ({"init": classic()}, "not fitted"),
        ({"init": guess().edit(emissions={(0, 6): 0, (1, 6): 0})}, "rules out its data"),
    ],
)
def test_bad_settings_are_explained(rolls, settings, message):
    with pytest.raises(pp.PgmPagesError, match=message):
        classic(**{"init": guess()} | settings).fit(rolls)


def test_em_cannot_start_from_a_default_model(default_model, demo_train):
    with pytest.raises(pp.SettingError, match="generative `init`"):
        classic(init=default_model).fit(demo_train)
