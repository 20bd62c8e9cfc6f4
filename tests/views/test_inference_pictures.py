"""Messages, junction trees and page ranges show the numbers that inference found."""

import pytest

import pgm_pages as pp
from pgm_pages import views
from tests.views.awkward import umbrella
from tests.views.measuring import groups, texts, tips


def figures(picture):
    return [text for text in texts(picture) if text.startswith(".")]


def test_messages_are_the_textbooks():
    picture = views.messages(umbrella().posterior(["wet", "wet"]))
    forward, backward = [".82", ".18", ".88", ".12"], [".63", ".37", ".50", ".50"]
    assert figures(picture) == [*forward, *backward, *[".88", ".12"] * 2]
    assert "91% of the sum" in tips(picture)  # .315 of .345


def test_each_step_sends_one_more_message():
    post = umbrella().posterior(["wet", "wet", "dry"])
    filled = [len(figures(views.messages(post, step=step))) for step in range(8)]
    assert filled == [0, 2, 4, 6, 10, 14, 18, 18]


def test_cliques_hold_pgmpys_joint_posteriors():
    post = umbrella().posterior(["wet", "dry", "wet"])
    nodes = {
        node.get("data-node"): texts(node) for node in groups(views.junction_tree(post), "node")
    }
    assert list(nodes) == ["X_1, X_2", "X_2, X_3", "X_2"]
    shown = dict(zip(nodes["X_2, X_3"][2::2], map(float, nodes["X_2, X_3"][3::2]), strict=True))
    joint = post.joint(2, 3)
    expected = {f"{a} → {b}": joint.get_value(C_2=a, C_3=b) for a in "ab" for b in "ab"}
    assert shown == pytest.approx(expected, abs=0.005)
    assert len(groups(views.junction_tree(post, [2]), "node")) == 1


def test_a_map_shows_and_scores_only_its_pages():
    post = umbrella().posterior(["wet"] * 300)
    shown = texts(views.posterior_map(post, ["a"] * 300, pages=range(101, 106)))
    assert "In context: 5 of 5 right" in shown
    assert {text for text in shown if text.isdigit()} == {"101", "102", "103", "104", "105"}
    assert "299" in texts(views.comparison(post, post.given({299: "b"}), pages=299))


@pytest.mark.parametrize(
    "name", ["unrolled", "trellis", "messages", "junction_tree", "posterior_map", "confusion"]
)
def test_a_model_in_place_of_its_answer_is_explained(name):
    with pytest.raises(pp.InputError, match=rf"`{name}` takes .*\(.*type PageClassifier"):
        getattr(views, name)(umbrella())


@pytest.mark.parametrize("name", ["grammar", "structure", "em_curve"])
def test_an_answer_in_place_of_its_model_is_explained(name):
    with pytest.raises(pp.InputError, match=r"takes a fitted or loaded model.*type Posterior"):
        getattr(views, name)(umbrella().posterior(["wet"]))
