import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages import views
from pgm_pages.sequence.evaluation import Evaluation
from tests.views.awkward import labelled, umbrella
from tests.views.measuring import root, texts, tips


@pytest.fixture(scope="module")
def evaluation():
    pages = {"truth": list("aaab"), "label": list("aabb"), "probability": [0.95, 0.95, 0.55, 0.55]}
    return Evaluation(pd.DataFrame(pages).assign(document="d", page=range(4), isolated="a"))


@pytest.fixture(scope="module")
def ranker():
    records = {
        "text": ["stars planets", "comets", "primes rings", "algebra"],
        "category": ["QB", "QB", "QA", "QA"],
        "source": ["abstracts", "headings"] * 2,
    }
    return pp.CategoryRanker.classic().fit(pd.DataFrame(records))


def test_a_model_is_its_tables_side_by_side():
    picture = views.tables(umbrella())
    assert {"Start", "Transitions", "Emissions", ".700", ".900"} <= set(texts(picture))
    assert float(root(picture).get("height")) < 120


def test_pgmpy_tables_are_titled_by_their_nodes():
    network, _ = umbrella().unroll(["wet", "dry"])
    drawn = texts(views.tables(network.get_cpds("D_1"), umbrella().posterior(["", ""]).joint(1, 2)))
    assert {"P(D_1 | C_1)", ".222", "P(C_1, C_2)", ".350"} <= set(drawn)


def test_a_tiny_probability_is_not_zero_and_a_cut_table_says_so():
    drawn = texts(views.tables(pd.Series([0, 1e-30, 0.9999]), long=pd.Series(range(500))))
    assert {"1e-30", ">.999", "The first 60 of 500 rows."} <= set(drawn)


def test_only_tables_are_tables():
    with pytest.raises(pp.InputError, match="cannot draw a str"):
        views.tables("start")


def test_confusion_has_a_column_for_each_label_and_for_recall(evaluation):
    drawn = texts(views.confusion(evaluation))
    assert drawn[4:12] == ["a", "2", "b", "1", "1", "recall", ".67", "1"]


def test_calibration_has_a_point_for_each_bin(evaluation):
    picture = views.calibration(evaluation)
    assert tips(picture) == ["2 pages", "2 pages"]
    assert "0.050" in picture.title


def test_the_em_curve_has_a_point_for_each_iteration():
    model = pp.PageClassifier.classic(min_count=1, em=True).fit(labelled(["a", "b"]))
    assert len(tips(views.em_curve(model))) == len(model.history_)
    with pytest.raises(pp.InputError, match="no EM curve"):
        views.em_curve(umbrella())


def test_the_em_curve_shows_the_parameters_that_moved():
    learner = pp.PageClassifier.classic(init=umbrella(), frozen="transitions", max_iter=1)
    with pytest.warns(pp.PgmPagesWarning):
        picture = views.em_curve(learner.fit(["wet"] * 9))
    assert picture.title.endswith("has not converged")
    assert f"P(wet | b): {learner.emissions_.loc['b', 'wet']:.3g}" in texts(picture)
    assert "Transitions" not in texts(picture)


def test_a_category_network_lists_each_sources_words(ranker):
    assert {"abstracts", "headings", "comets"} <= set(texts(views.category_network(ranker, "QB")))


def test_a_coloured_text_is_whole_and_marks_the_known_words(ranker):
    text = "The (stars), unknown-primes!"
    picture = views.coloured_text(ranker, text, "QB")
    assert text.replace(" ", "") in "".join(texts(picture))
    assert [tip.split(".")[0] for tip in tips(picture)] == ["stars: +0", "primes: −0"]
    assert not tips(views.coloured_text(ranker, "", "QB"))
