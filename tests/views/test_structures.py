import networkx as nx
import numpy as np
import pytest

import pgm_pages as pp
from pgm_pages import views
from pgm_pages.network.trails import trails
from tests.views.awkward import umbrella
from tests.views.measuring import groups, texts


def nodes(picture, kind="node"):
    return {node.get("data-node") for node in groups(picture, kind)}


def test_the_template_has_a_plate_of_words():
    picture = views.structure(umbrella())
    assert nodes(picture) == {"X_1", "X_2", "C_1", "C_2", "W_1", "W_2"}
    assert nodes(picture, "observed") == {"W_1", "W_2"}
    assert (len(groups(picture, "arc")), texts(picture).count("each word")) == (5, 2)


def test_the_rankers_template_has_the_arcs_of_its_network():
    ranker = pp.load("lcc")
    network, _ = ranker.unroll("stars orbit", "QB")
    picture = views.structure(ranker)
    assert nodes(picture) >= {"S_1", "S_2", "W_1", "W_2"} <= set(network)
    assert len(groups(picture, "arc")) == len(network.subgraph(nodes(picture)).edges)


def test_networks_draw_themselves(any_model, demo_issue):
    assert any_model.to_dbn()._repr_svg_() == views.structure(any_model).svg()
    network, observed = unrolled = any_model.unroll(demo_issue[:2], complete=False)
    assert unrolled._repr_svg_() == network._repr_svg_() == views.structure(network).svg()
    shaded = groups(views.structure(network), "observed")
    assert sum(len(texts(node)) for node in shaded) == len(observed)


def test_a_long_network_shows_its_first_slices_and_counts_its_words():
    network, _ = umbrella().unroll(["wet dry wet"] * 40, words=True)
    picture = views.structure(network)
    assert picture.title.endswith("of 40 slices")
    assert "3 words" in texts(picture)


def test_trails_agree_with_networkx():
    random = np.random.default_rng(0)
    for _ in range(300):
        network = nx.DiGraph(np.triu(random.random((8, 8)) < 0.3, 1))
        a, b, *given = random.permutation(8)[: random.integers(2, 6)].tolist()
        found = trails(network, a, b, given, most=1)
        separated = all(trail.blocked_at is not None for trail in found)
        assert separated == nx.is_d_separator(network, a, b, set(given))


def test_a_question_shows_its_trails():
    blocked = views.structure(umbrella(), ("C_1", "C_3"), given=["X_2"])
    assert "Blocked at X_2, which is given: C_1 ← X_1 → X_2 → X_3 → C_3" in texts(blocked)
    assert (len(groups(blocked, "blocked")), nodes(blocked, "observed")) == (4, {"X_2"})
    active = views.structure(umbrella(), ("C_1", "C_3"), given=["C_2"])
    assert (active.title, len(groups(active, "active"))) == (
        "C_1 and C_3 are d-connected given C_2",
        4,
    )


@pytest.mark.parametrize(
    ("between", "message"),
    [("C_1", "two nodes"), (("C_1", "Q_2"), "no node 'Q_2'"), (("C_1", "C_90"), "do not fit")],
)
def test_bad_questions_are_explained(between, message):
    with pytest.raises(pp.InputError, match=message):
        views.structure(umbrella(), between)
