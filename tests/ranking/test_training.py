"""What the default learns, and from which rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

import pgm_pages as pp
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking import evaluate_ranking, training
from pgm_pages.ranking.cells import Cells
from pgm_pages.ranking.inputs import Records
from pgm_pages.ranking.multipliers import Multipliers
from pgm_pages.ranking.temperature import centred
from pgm_pages.ranking.terms import Lexicon
from tests.ranking import shelf


@pytest.mark.parametrize("parents", [None, np.array([-1, 0, 0, 1])])
def test_training_scores_are_the_networks_scores(parents):
    records = Records.of(shelf.records())
    lexicon = Lexicon.learn(tokenize(records.texts), "english", stems_only=False)
    counts = lexicon.encode(tokenize(records.texts)).counts()
    everything = np.ones(len(records), bool)
    multipliers = Multipliers(Cells.of(records, counts, lexicon.kinds, everything, parents))
    weights = np.random.default_rng(0).normal(0, 0.3, multipliers.initial_weights.shape)
    expected = centred(multipliers.networks(weights, level=parents is None).log_mixtures(counts))
    assert centred(multipliers.scores(weights, counts)[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scheme", [None, "lcc"])
def test_gradients_match_finite_differences(monkeypatch, scheme):
    minimize, checked = training.minimize, []

    def checking(objective, start, **options):
        point = start + np.random.default_rng(0).normal(0, 0.05, len(start))
        ahead, behind = (approx_fprime(point, lambda x: objective(x)[0], h) for h in (1e-3, -1e-3))
        assert objective(point)[1] == pytest.approx((ahead + behind) / 2, rel=0.01, abs=5e-4)
        checked.append(True)
        return minimize(objective, start, **options)

    monkeypatch.setattr(training, "minimize", checking)
    records = shelf.records().iloc[3:].replace({"headings": "titles"})
    pp.CategoryRanker().fit(records, scheme=scheme)
    assert checked


def test_copies_and_a_records_headings_are_held_out_with_its_abstract():
    abstracts = shelf.abstracts(4, seed=0).assign(record=range(16))
    headings = abstracts.assign(text="heading", source="headings")
    copies = abstracts.assign(record=range(16, 32))
    loose = headings.assign(record=None)
    records = Records.of(pd.concat([abstracts, headings, copies, loose]))
    fold, is_scored = training.held_out(records, np.ones(64, int))
    own, of_headings, of_copies, of_loose = fold.reshape(4, 16)
    assert set(own) == set(range(training.FOLDS))
    assert own.tolist() == of_headings.tolist() == of_copies.tolist()
    assert set(of_loose) == {-1}
    assert is_scored.tolist() == [True] * 16 + [False] * 48


def test_a_title_is_scored_in_the_fold_of_its_abstract():
    abstracts = shelf.abstracts(4, seed=0).assign(record=range(16))
    titles = abstracts.assign(text=list("abcdefghijklmnop"), source="titles").iloc[::-1]
    fold, is_scored = training.held_out(Records.of(pd.concat([abstracts, titles])), np.ones(32))
    assert fold[:16].tolist() == fold[:15:-1].tolist()
    assert is_scored.all()


def test_a_thin_category_borrows_from_its_class():
    thin = pd.DataFrame({"text": ["optics"], "category": ["QC"], "source": ["headings"]})
    records = pd.concat([shelf.records(), thin, thin.assign(text="ships", category="VM")])
    alone, within = (pp.CategoryRanker().fit(records, scheme=scheme) for scheme in (None, "lcc"))
    gains = [each.log_likelihood("comets").eval("QC - VM").item() for each in (alone, within)]
    assert gains[0] == pytest.approx(0, abs=1e-6)
    assert gains[1] > 0.05
    assert (
        within.transitions_.loc["VM", "its class"] == 0 < within.transitions_.loc["QC", "its class"]
    )


def test_a_scheme_brings_a_prior_that_is_explained_and_saved(tmp_path):
    records = shelf.abstracts(20, seed=0)
    records["category"] = np.random.default_rng(0).permutation(["SB"] * 59 + ["QA", "QB", "NA"] * 7)
    pp.CategoryRanker().fit(records, scheme="lcc").save(tmp_path / "m.pgmp")
    ranker = pp.load(tmp_path / "m.pgmp")
    rows = ranker.explain("comets and roses", "SB").set_index("kind")["contribution"]
    chances = ranker.predict_proba(shelf.abstracts(20, seed=1))
    assert chances["SB"].mean() == pytest.approx(59 / 80, abs=0.1)
    assert rows["prior"] != 0
    assert rows.sum() == pytest.approx(ranker.decision_function("comets and roses").loc[0, "SB"])
    assert ranker.predict_proba("zebra").to_numpy() == pytest.approx(0.25)


def test_probabilities_are_calibrated():
    ranker = pp.CategoryRanker().fit(shelf.records(60))
    summary = evaluate_ranking(ranker, shelf.abstracts(300, seed=1)).summary
    assert summary["top_1"] > 0.85
    assert summary["calibration_error"] < 0.05


def test_labels_that_are_noise_give_no_confidence():
    noise = shelf.abstracts(40, seed=0)
    noise["category"] = np.random.default_rng(0).permutation(noise["category"])
    chances = pp.CategoryRanker().fit(noise).predict_proba(shelf.abstracts(20, seed=1))
    assert chances.max(axis=1).mean() < 0.4


@pytest.mark.parametrize("lacking", ["abstracts", "headings"])
def test_a_category_that_lacks_a_source_still_ranks_fairly(lacking):
    records = shelf.records(20).query("not (category == 'QB' and source == @lacking)")
    report = evaluate_ranking(pp.CategoryRanker().fit(records), shelf.abstracts(100, seed=1))
    assert report.by_category["top_1"].min() > 0.65


def test_many_headings_are_no_prior():
    records = shelf.records(20)
    flooded = pd.concat(
        [records, *[records.query("category == 'QB' and source == 'headings'")] * 50]
    )
    firsts = pp.CategoryRanker().fit(flooded).predict(shelf.abstracts(100, seed=1))
    assert 0.18 < (firsts == "QB").mean() < 0.32


def test_the_default_beats_the_paper_on_held_out_training_abstracts(shared_data):
    records = pp.read_records(shared_data / "lcc" / "records.jsonl.gz")
    records = records[(records["split"] == "train") & records["category"].str.startswith("Q")]
    later = records["order"] >= 10
    default, classic = (
        evaluate_ranking(ranker.fit(records[~later]), records[later]).summary
        for ranker in (pp.CategoryRanker(), pp.CategoryRanker.classic())
    )
    assert default["mean_rank"] < classic["mean_rank"]
    assert default["calibration_error"] < classic["calibration_error"] / 2
