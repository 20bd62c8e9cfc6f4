from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pygraphviz
import pytest

import pgm_pages as pp
from pgm_pages import views
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.graph import all_steps
from tests.views.awkward import HOSTILE, NAMES, fitted, umbrella
from tests.views.measuring import groups, root, texts, tips


def blank_pages(*documents):
    rows = [(number, "", label) for number, labels in enumerate(documents) for label in labels]
    return pd.DataFrame(rows, columns=["document", "text", "label"])


def steps(picture, kind="step"):
    """Each arrow's label, by its two ends."""
    return {group[0].text.split(":")[0]: " ".join(texts(group)) for group in groups(picture, kind)}


@pytest.fixture(scope="module")
def returning():
    """The category a has two states."""
    return pp.PageClassifier.classic().fit(blank_pages("aabca", "abca"))


def test_edges_carry_probabilities_and_counts():
    model = pp.PageClassifier.classic().fit(blank_pages("aab", "ab"))
    expected = {"START → a": "1 (2)", "a → a": ".33 (1)", "a → b": ".67 (2)", "b → END": "1 (2)"}
    assert steps(views.grammar(model)) == expected


def test_a_textbook_model_has_no_counts_and_no_end():
    picture = views.grammar(umbrella())
    assert steps(picture)["b → a"] == ".30"
    assert "END" not in texts(picture)


def test_collapsing_weighs_states_by_their_visits(returning):
    picture = views.grammar(returning, collapse=True)
    drawn = steps(picture)
    assert [drawn[f"a → {to}"] for to in ("a", "b", "END")] == [".20 (1)", ".40 (2)", ".40 (2)"]
    assert groups(picture, "state-0")[0].get("id") == groups(picture, "state-1")[0].get("id")


def test_each_state_can_be_found_in_the_svg(returning):
    picture = views.grammar(returning)
    for index, state in enumerate(returning.grammar_.states):
        (node,) = groups(picture, f"state-{index}")
        assert (node.get("id"), texts(node)) == (f"state-{index}", [state])


def test_a_path_may_be_a_posterior_states_or_categories(returning):
    posterior = returning.posterior(blank_pages("aabca"))
    picture = views.grammar(returning, posterior)
    assert len(steps(picture, "taken")) == 6
    assert texts(groups(picture, "state-0")[0]) == ["a#1", "p. 1–2"]
    for path in (posterior.state_path, posterior.path, list("aabca")):
        assert views.grammar(returning, path).svg() == picture.svg()


def test_a_rejected_path_shows_the_missing_step(returning):
    assert steps(views.grammar(returning, list("aca")), "taken")["a → c"] == "0 (0)"
    with pytest.raises(pp.InputError, match="page 2 of the path is 'z'"):
        views.grammar(returning, list("az"))


def test_a_smoothed_grammar_draws_only_what_training_saw():
    counts = np.roll(np.eye(7), 1, axis=1) * 20
    smoothed = Grammar.from_counts(list("abcdef"), np.arange(6), counts, 0.01 * all_steps(6))
    picture = views.grammar(smoothed)
    assert len(steps(picture)) == 7
    assert "41 steps unseen" in " ".join(texts(picture))


def test_isolated_pages_need_only_the_steps_from_the_start():
    model = pp.PageClassifier.classic(grammar="none").fit(blank_pages("aabc"))
    assert set(steps(views.grammar(model))) == {"START → a", "START → b", "START → c"}


def test_the_orientation_is_the_one_that_fits():
    short, long = (root(views.grammar(fitted(range(size))[0])) for size in (4, 20))
    assert float(short.get("width")) > float(short.get("height"))
    assert float(long.get("width")) < float(long.get("height"))


def test_orientation_and_size_are_as_asked():
    model = pp.load("missionary")
    wide, tall = (root(views.grammar(model, orientation=way)) for way in ("horizontal", "vertical"))
    assert float(wide.get("width")) > float(wide.get("height"))
    assert float(tall.get("width")) < float(tall.get("height"))
    slide = root(views.grammar(model, size=(1920, 1080)))
    assert max(float(slide.get("width")) / 1920, float(slide.get("height")) / 1080) == 1


def test_a_threshold_spares_the_path(returning):
    assert set(steps(views.grammar(returning, threshold=0.5))) > {"START → a#1"}
    assert "a#1 → a#1" not in steps(views.grammar(returning, threshold=0.5))
    assert "a#1 → a#1" in steps(views.grammar(returning, list("aabca"), threshold=0.5))


@pytest.mark.parametrize("style", [{"orientation": "up"}, {"size": 5}, {"threshold": "low"}])
def test_a_bad_style_is_named(style):
    with pytest.raises(pp.SettingError, match=next(iter(style))):
        views.grammar(umbrella(), **style)


def test_the_magazine_keeps_its_states_and_all_its_steps():
    model = pp.load("missionary")
    picture = views.grammar(model)
    assert len(groups(picture, "state")) == 21
    assert len(steps(picture)) == len(model.grammar_.edges())


def test_interruptions_fold_into_their_parts_which_stand_in_a_books_order():
    book = ["title", *["preface"] * 4, "blank", *["preface"] * 4, *(["body"] * 9 + ["blank"]) * 4]
    pages = blank_pages(*[[*book, *["index"] * 5]] * 3)
    model = pp.PageClassifier(sources=[pp.sources.BaseRate()]).fit(pages)
    picture = views.grammar(model)
    nodes = sorted(
        groups(picture, "state"), key=lambda g: float(g.get("transform").split()[1][:-1])
    )
    assert [node.get("data-category") for node in nodes] == ["title", "preface", "body", "index"]
    assert [node.get("data-category") for node in nodes if "+ blank" in texts(node)] == [
        "preface",
        "body",
    ]
    for state in range(len(model.grammar_.states)):
        assert len(groups(picture, f"state-{state}")) == 1


def test_a_large_grammar_collapses_unless_told_not_to():
    model = pp.PageClassifier.classic().fit(blank_pages("abc" * 20))
    assert len(groups(views.grammar(model), "state")) == 3
    assert len(groups(views.grammar(model, collapse=False), "state")) == 60


@pytest.mark.parametrize("names", NAMES)
def test_awkward_names_stay_distinct(names):
    picture = views.grammar(fitted(NAMES[names])[0])
    assert len({texts(node)[0] for node in groups(picture, "state")}) == len(NAMES[names])


def test_graphviz_reads_the_dot_as_it_was_meant():
    picture = views.grammar(fitted(HOSTILE)[0])
    drawn = fromstring(pygraphviz.AGraph(string=picture.dot).draw(format="svg", prog="dot"))
    labels = {texts(node)[0] for node in drawn.iterfind(".//*[@class='node']")}
    assert set(HOSTILE[:5]) <= labels
    assert len(labels) == len(HOSTILE) + 2
    assert len(drawn.findall(".//*[@class='edge']")) == len(steps(picture))


def test_merging_names_each_rule_as_it_fires():
    captions = [text for text in texts(views.merging(blank_pages("aab", "ab"))) if ": " in text]
    assert captions == [
        "1. Neighbours: a follows a",
        "2. Shared predecessor: a twice after START",
        "3. Shared successor: b twice before END",
        "No rule applies: 2 states",
    ]


def test_merging_ends_at_the_grammar_that_training_finds():
    pages = pp.datasets.demo()
    states = len(pp.PageClassifier.classic().fit(pages).grammar_.states)
    picture = views.merging(pages, documents=8)
    assert any(text.endswith(f"rule applies: {states} states") for text in texts(picture))
    assert set(tips(picture)) == set(pages["label"])


def test_merging_needs_labels():
    with pytest.raises(pp.InputError, match="`label` on every page"):
        views.merging(blank_pages(["a", None]))
