import re

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages import views
from pgm_pages.views.palette import tint
from tests.views.awkward import fitted, labelled, umbrella, with_headings
from tests.views.measuring import SVG, groups, paints, root, texts, tips

WEATHER = ["wet", "wet", "dry", "wet", "wet"]


@pytest.fixture(scope="module")
def posterior():
    return umbrella().posterior(WEATHER)


def nodes(picture):
    return {node.get("data-node"): texts(node)[2:] for node in groups(picture, "node")}


def skylines(picture, category):
    """The corners of each run of bars in a category's colour."""
    colour = views.colours("ab")[category]
    shades = (colour, tint(colour, 0.5))
    routes = [p.get("d") for p in root(picture).iter(f"{SVG}path") if p.get("fill") in shades]
    return [np.array(re.findall(r"([\d.]+),([\d.]+)", route), float) for route in routes]


def test_the_heights_of_the_map_are_the_probabilities(posterior):
    alone, in_context = skylines(views.posterior_map(posterior), "a")
    for corners, table in ((alone, posterior.isolated), (in_context, posterior.marginals)):
        np.testing.assert_allclose(1 - corners[2:-1:4, 1] / corners[0, 1], table["a"], atol=0.01)


@pytest.mark.parametrize("pages", [1000, 20_000])
def test_one_odd_page_shows_in_a_long_document(pages):
    document = ["wet " * 20] * pages
    document[701] = "dry " * 20
    rows = skylines(views.posterior_map(umbrella().posterior(document)), "b")
    assert len(rows) == 2
    for corners in rows:
        assert np.ptp(corners[corners[:, 1] == 0, 0]) >= 1


def test_every_label_has_a_row():
    model, document = fitted([f"kind {number}" for number in range(30)])
    assert set(model.classes_) <= set(texts(views.posterior_map(model.posterior(document))))


def test_the_truth_may_come_in_any_form():
    pages = pd.DataFrame({"page": [30, 20, 10], "text": WEATHER[:3], "label": ["a", None, "new"]})
    posterior = umbrella().posterior(pages)
    picture = views.posterior_map(posterior, "label")
    assert {"In context: 1 of 2 right", "new"} <= set(texts(picture))
    by_page = pages.set_index("page")["label"]
    for truth in (pages["label"], pages["label"].tolist(), {10: "new", 30: "a"}, by_page):
        assert views.posterior_map(posterior, truth).svg() == picture.svg()


def test_a_comparison_counts_what_changed(posterior):
    picture = views.comparison(posterior, posterior.given({3: "a"}))
    assert picture.title.startswith("5 pages moved, and 1 label changed")
    assert {".31", ".95"} <= set(texts(picture))


def test_the_unrolled_network_has_the_nodes_of_unroll():
    model = pp.datasets.demo_model()
    document = pp.datasets.demo().query("document == '1891-06'")
    network, observed = model.unroll(document, evidence={1: "contents"})
    picture = views.unrolled(model.posterior(document, {1: "contents"}), document["page"])
    assert {*nodes(picture), "End"} == set(network)
    assert {*(n.get("data-node") for n in groups(picture, "observed")), "End"} == set(observed)
    assert "End" in texts(picture)


def test_nodes_hold_posteriors_and_likelihoods(posterior):
    drawn = nodes(views.unrolled(posterior))
    assert drawn["C_3"] == ["b", ".69", "a", ".31"]
    assert drawn["D_2"] == ["a", "1", "b", ".22"]


def test_every_step_of_a_long_window_has_its_evidence():
    picture = views.unrolled(with_headings(umbrella().posterior(WEATHER * 3)), range(1, 13))
    assert {name for name in nodes(picture) if "H" in name} == {f"H_{t}" for t in range(2, 13)}


def test_a_window_is_centred_kept_inside_or_refused():
    posterior = umbrella().posterior(WEATHER * 20)
    assert views.unrolled(posterior, 50).title.endswith("pages 48 to 52")
    assert views.unrolled(posterior, 100).title.endswith("pages 96 to 100")
    for pages, cause in [
        (range(200, 203), "no page 200"),
        (range(100), "too many"),
        ([], "number"),
    ]:
        with pytest.raises(pp.InputError, match=cause):
            views.trellis(posterior, pages)


def test_the_trellis_draws_the_back_pointers(posterior):
    posterior = with_headings(posterior)
    picture = views.trellis(posterior)
    drawn = {g.get("data-from"): g.get("data-to") for g in groups(picture, "pointer")}
    assert drawn == {
        f"{t} {'ab'.index(state)}": f"{t - 1} {'ab'.index(source)}"
        for t in range(1, 5)
        for state, source in posterior.back_pointers(t + 1).items()
    }
    assert f"a: log δ = {np.log(0.45):.6g}" in tips(picture)


def test_the_bars_of_an_explanation_add_up():
    document = pp.datasets.demo().query("document == '1891-06'")
    posterior = pp.datasets.demo_model().posterior(document)
    rows = [tip.rsplit(": ", 1) for tip in tips(views.explanation(posterior, 5, top=3))]
    words, *terms, before, after, total = (float(value.replace("−", "-")) for _, value in rows)
    assert len(terms) == 4
    assert sum(terms) == pytest.approx(words, abs=1e-3)
    assert words + before + after == pytest.approx(total, abs=1e-3)
    assert total == pytest.approx(posterior.explain(5)["log_odds"].sum(), abs=1e-3)


def test_infinite_odds_name_the_missing_edge():
    pages = labelled(["a", "b"], [2])
    picture = views.explanation(pp.PageClassifier.classic().fit(pages).posterior(pages), 1)
    assert "+∞" in texts(picture)
    assert "no edge from START to 'b'" in " ".join(texts(picture))


def test_a_category_has_one_colour_everywhere():
    pages, model = pp.datasets.demo(), pp.datasets.demo_model()
    posterior = model.posterior(pages.query("document == '1891-06'"))
    colour = views.colours(model.classes_)[posterior.path[4]]
    for picture in (
        views.grammar(model, posterior),
        views.posterior_map(posterior),
        views.unrolled(posterior, 4),
        views.trellis(posterior, 4),
        views.explanation(posterior, 4),
        views.merging(pages),
    ):
        assert colour in paints(picture)
