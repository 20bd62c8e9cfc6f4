from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgm_pages as pp
from pgm_pages import END, START
from pgm_pages._base.arrays import offsets_of
from pgm_pages.grammar.editing import pruned
from pgm_pages.grammar.merging import merge_states, merged_states, path_graph
from tests.models import labelled

classic = pp.PageClassifier.classic


def slow_merging(labels, offsets):
    """The paper's two rules, tried on every pair of states until none applies."""
    graph, group = path_graph(labels, offsets), np.arange(len(labels))
    while True:
        for a, b in combinations(np.unique(group).tolist(), 2):
            shared = set(graph.pred[a]) & set(graph.pred[b]) or set(graph[a]) & set(graph[b])
            if labels[a] == labels[b] and (shared or a in graph[b] or b in graph[a]):
                graph = nx.relabel_nodes(graph, {b: a})
                group[group == b] = a
                break
        else:
            return group


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=8), min_size=1, max_size=4))
def test_merging_reaches_the_fixed_point(documents):
    labels, offsets = np.concatenate(documents), offsets_of(np.array([*map(len, documents)]))
    expected = slow_merging(labels, offsets)
    states, category = merged_states(labels, offsets)
    assert ((states[:, None] == states) == (expected[:, None] == expected)).all()
    assert (category[states] == labels).all()
    graph = path_graph(labels, offsets)
    assert len(list(merge_states(graph))) == len(labels) - len(category)
    assert graph.size("count") == len(labels) + len(documents)


def test_a_category_in_two_places_gets_two_states():
    graph = classic().fit(labelled("abbca", "abca")).grammar_.graph
    assert nx.is_frozen(graph)
    assert dict(graph.nodes(data="category")) == {
        START: None, "a#1": "a", "a#2": "a", "b": "b", "c": "c", END: None,
    }  # fmt: skip
    assert graph.edges["b", "c"] == {"count": 2, "probability": pytest.approx(2 / 3)}
    assert list(graph.pred[END]) == ["a#2"]


def test_state_names_never_collide_with_categories():
    assert len(set(classic().fit(labelled(["a", "a#1", "b", "a"])).grammar_.states)) == 4


def test_an_experts_edges_get_one_pseudo_count_and_the_rest_are_forbidden():
    graph = nx.DiGraph([(START, "a"), ("a", "a"), ("a", "b"), ("a", "c"), ("b", END), ("c", END)])
    for model in (classic(grammar=graph), pp.PageClassifier(grammar=graph)):
        model.fit(labelled("aab", "ab"))
        np.testing.assert_allclose(model.transitions_.loc["a"], [2 / 6, 3 / 6, 1 / 6])
        assert set(model.grammar_.graph.edges) == set(graph.edges)
        with pytest.raises(pp.ImpossibleEvidenceError):
            model.predict(["", "", ""], evidence={2: "b"})


def test_an_experts_hidden_states_are_counted_by_where_they_fit():
    graph = nx.DiGraph([(START, "x"), ("x", "b"), ("b", "y"), ("y", "y"), ("y", END)])
    nx.set_node_attributes(graph, {"x": "a", "y": "a"}, "category")
    edges = classic(grammar=graph).fit(labelled("abaaa")).grammar_.graph.edges
    assert edges["y", "y"] == pytest.approx({"count": 2, "probability": 3 / 5})


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(START, "a"), ("a", END)], "no state for 'b'"),
        ([(START, "a"), ("a", "b"), ("a", END)], "leaves 'b'"),
        ([(START, "b"), ("b", "a"), ("a", END)], "page 1.*from START to 'a'"),
        ([("a", START), ("a", "b")], "enter START"),
    ],
)
def test_an_unusable_expert_grammar_is_explained(edges, message):
    with pytest.raises(pp.PgmPagesError, match=message):
        classic(grammar=nx.DiGraph(edges)).fit(labelled("ab"))


def test_a_file_of_edges(tmp_path):
    path = tmp_path / "book.txt"
    lines = [
        "# comment",
        "",
        "START -> title page -> body#1",
        'body#1->body#1, "a,b", 7',
        '"a,b", 7 → END',
    ]
    path.write_text("\r\n".join(lines), "utf-8-sig")
    graph = pp.read_grammar(path)
    assert set(graph["body#1"]) == {"body#1", "a,b", 7}
    assert graph.nodes["body#1"]["category"] == "body"
    assert list(graph[START]) == ["title page"]
    path.write_text("START -> a\na b\n")
    with pytest.raises(pp.InputError, match="line 2"):
        pp.read_grammar(path)


def test_pruning_keeps_every_route_to_the_end():
    tiny = 1e-5
    grammar = pp.PageClassifier.from_tables(
        start={"a": 1},
        transitions={"a": {"a": 1 - tiny, "b": tiny}, "b": {"b": 1 - 2 * tiny, "a": tiny}},
        end={"b": tiny},
        emissions={"a": {}, "b": {}},
    ).grammar_
    kept = pruned(grammar, 1e-3, np.zeros((3, 3), bool)).graph
    assert set(grammar.graph.edges) - set(kept.edges) == {("b", "a")}


def test_the_magazine_merges_to_21_states(magazine):
    assert len(classic().fit(magazine[0]).grammar_.states) == 21
