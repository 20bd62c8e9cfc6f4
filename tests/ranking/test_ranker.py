"""`CategoryRanker` as its users call it."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

import pgm_pages as pp
from pgm_pages.models import locate
from pgm_pages.network.categories import log_probability
from pgm_pages.ranking import evaluate_ranking, model
from tests.ranking import shelf


def test_rank_keeps_the_index_and_agrees_with_the_probabilities(ranker):
    texts = pd.Series(["comets and stars", "pruning roses"], ["b", "a"])
    ranked, chances = ranker.rank(texts, top=2), ranker.predict_proba(texts)
    assert list(ranked) == ["item", "rank", "category", "probability", "known_words"]
    firsts = ranked.query("rank == 1")
    assert firsts[["item", "category", "known_words"]].values.tolist() == [
        ["b", "QB", 2],
        ["a", "SB", 2],
    ]
    assert ranked["probability"].tolist() == [
        chances.loc[r.item, r.category] for r in ranked.itertuples()
    ]
    assert len(ranker.rank(texts, top=None)) == len(ranker.rank(texts, top=99)) == 8
    assert ranker.rank([]).empty


@pytest.mark.parametrize("text", ["", "zebra", "the of 1802", None, np.nan])
def test_a_text_with_no_known_word_gets_the_prior(ranker, text):
    ranked = ranker.rank([text])
    assert ranked["probability"].tolist() == [0.25] * 4
    assert not ranked["known_words"].any()
    assert ranker.predict([text, "comets"]).isna().tolist() == [True, False]


def test_an_unknown_compound_is_read_as_its_known_part_but_never_alone(default):
    texts = ["book cometshower", "book minicomets", "book comets", "cometshower", "book"]
    assert default.rank(texts, top=1)["known_words"].tolist() == [2, 2, 2, 0, 1]
    assert default.predict(texts[:2]).tolist() == ["QB", "QB"]
    assert default.explain(texts[1], "QB")["word"].iloc[0] == "minicomets"


def test_batches_change_nothing(ranker, monkeypatch):
    records = shelf.abstracts(70, seed=1)
    whole, summary = ranker.rank(records), evaluate_ranking(ranker, records).summary
    monkeypatch.setattr(model, "_BATCH_CELLS", 1)
    pd.testing.assert_frame_equal(ranker.rank(records), whole)
    assert evaluate_ranking(ranker, records).summary == pytest.approx(summary)


@pytest.mark.parametrize(
    "check",
    [
        "do_not_raise_errors_in_init_or_set_params",
        "estimator_cloneable",
        "estimator_repr",
        "estimator_tags_renamed",
        "get_params_invariance",
        "mixin_order",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "set_params",
        "valid_tag_types",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, f"check_{check}")("CategoryRanker", pp.CategoryRanker())


def test_a_category_is_found_however_it_is_typed():
    ranker = pp.CategoryRanker().fit(["comets", "roses"], ["night_sky", 7], {"Night sky": "Stars"})
    assert ranker.captions_["night_sky"] == "Stars"
    assert ranker.explain("comets", "Night sky").equals(ranker.explain("comets", "night_sky"))
    assert ranker.rank_documents("roses", "7")["category"].tolist() == [7]
    assert ranker.score(["comets", "roses"], ["NIGHT-SKY", "7"]) == 1
    assert "Stars" in pp.views.coloured_text(ranker, "comets", "Night sky").svg()


def test_it_is_a_scikit_learn_estimator():
    assert clone(pp.CategoryRanker.classic(transitions=False)).get_params() == {
        "conditional": False,
        "embeddings": None,
        "language": "english",
        "transitions": False,
        "shared_vocabulary": True,
    }
    records = shelf.abstracts(10, seed=0)
    scores = cross_val_score(pp.CategoryRanker(), records["text"], records["category"], cv=2)
    assert scores.min() > 0.6


@pytest.mark.parametrize(
    "names", [["a,b", "a-b", "café", "NA"], [1, 2, 10, 7], [1, "1", "start", "end"]]
)
def test_saving_keeps_names_types_and_scores(ranker, names, tmp_path):
    records = shelf.records()
    renamed = dict(zip(shelf.TOPICS, names, strict=True))
    fitted = clone(ranker).fit(
        records, [renamed[c] for c in records["category"]], {names[0]: "Sums"}
    )
    fitted.save(tmp_path / "m.pgmp")
    loaded = pp.load(tmp_path / "m.pgmp")
    assert set(loaded.classes_) == set(names)
    assert loaded.captions_.to_dict()[names[0]] == "Sums"
    assert loaded.get_params() == ranker.get_params()
    pd.testing.assert_frame_equal(loaded.rank(records), fitted.rank(records), check_exact=True)


@pytest.mark.parametrize(
    ("part", "field"),
    [
        ("networks", "multiplier_cells"),
        ("networks", "multiplier_counts"),
        ("networks", "transitions"),
        ("lexicon", "spelling_stem"),
        ("lexicon", "stem_prefix"),
        ("lexicon", "bigrams"),
    ],
)
def test_a_model_with_numbers_out_of_range_is_refused(part, field, tmp_path):
    ranker = pp.CategoryRanker().fit(shelf.records(2))
    damaged = getattr(ranker.model_, part)
    object.__setattr__(damaged, field, getattr(damaged, field) + 10**6)
    ranker.save(tmp_path / "m.pgmp")
    with pytest.raises(pp.ModelFileError, match="damaged"):
        pp.load(tmp_path / "m.pgmp")


def test_parts_of_different_models_do_not_fit_together(default):
    other = pp.CategoryRanker.classic().fit(shelf.records()).model_
    with pytest.raises(ValueError, match="inconsistent terms"):
        dataclasses.replace(default.model_, networks=other.networks)


@pytest.mark.parametrize("make", [pp.CategoryRanker, pp.CategoryRanker.classic])
def test_the_thinnest_training_sets_work(make):
    rows = [("comets", "QB", "x"), ("roses", "SB", None), ("of the", "Z", "y"), ("lost", None, "x")]
    ranker = make().fit(pd.DataFrame(rows, columns=["text", "category", "source"]))
    assert ranker.predict(["comet", "rose"]).tolist() == ["QB", "SB"]
    with pytest.warns(pp.PgmPagesWarning, match="nothing to rank"):
        alone = make().fit(["comets", "stars"], ["QB", "QB"])
    assert alone.rank_documents("comets", "QB")["probability"].tolist() == [1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.rank("stars", top=0), "`top` must be"),
        (lambda r: r.rank([1, 2]), "must be a string"),
        (lambda r: r.rank(b"stars"), "not bytes"),
        (lambda r: r.explain("stars", "ZZ"), "unknown label 'ZZ'"),
        (lambda r: r.explain(["stars"], "QB"), "one text"),
        (lambda r: clone(r).rank("stars"), "not fitted"),
        (lambda r: clone(r).fit("catalogue.mrc"), "read_records"),
        (lambda r: clone(r).fit(["a", "b"], ["QA"]), "1 categories for 2 texts"),
        (lambda r: clone(r).fit(["the", "of"], ["QA", "QB"]), "no words"),
        (lambda r: clone(r).fit(shelf.records().assign(source="word")), "cannot be named"),
        (lambda r: clone(r).set_params(transitions=False).fit(shelf.records()), "classic"),
    ],
)
def test_mistakes_are_explained(default, call, message):
    with pytest.raises(pp.PgmPagesError, match=message):
        call(default)


def test_evaluation_by_hand():
    texts = ["red red red", "red green green", "red blue blue"]
    ranker = pp.CategoryRanker.classic().fit(texts, ["a", "b", "c"])
    # Ranks: 1; 2 and 3 for one text with two true categories; a three-way tie; and one left out.
    report = evaluate_ranking(
        ranker,
        ["red", "green green red red", "green green red red", "zebra", "blue"],
        ["a", "a", "c", "a", "unheard of"],
    )
    second = 1 / np.log2(3)
    assert report.summary["mean_rank"] == pytest.approx(5 / 3)
    assert report.summary["reciprocal_rank"] == pytest.approx(2 / 3)
    assert report.summary["top_1"] == pytest.approx(1 / 3)
    assert report.summary["ndcg"] == pytest.approx((1 + (second + 0.5) / (1 + second) + second) / 3)
    assert (report.without_known_words, report.unknown_categories) == (1, {"unheard of": 1})
    assert report.by_category["texts"].to_dict() == {"a": 3, "c": 1}


def test_the_bundled_model():
    ranker = pp.load("lcc")
    assert locate("lcc").stat().st_size < 20_000_000
    assert ranker.captions_.str.len().all()
    texts = [
        "The orbits of comets",
        "A guide to pruning fruit trees",
        "Gothic cathedrals of France",
        "The life of Richard Wagner",
    ]
    assert ranker.predict(texts).tolist() == ["QB", "SB", "NA", "ML"]
    assert (len(ranker.classes_), len(ranker.scheme_["(all)"])) == (220, 21)
    assert all(caption for node, caption in ranker.scheme_.nodes(data="caption") if node != "(all)")
    assert ranker.rank("An introduction")["likely"].iloc[0] == "nothing"
    network, observed = ranker.unroll(texts[1], "SB")
    expected = ranker.log_likelihood(texts[1]).loc[0, "SB"]
    assert log_probability(network, observed) == pytest.approx(expected, abs=1e-9)
