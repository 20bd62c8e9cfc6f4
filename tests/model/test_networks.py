import numpy as np
import pytest

import pgm_pages as pp
from pgm_pages.network.cpds import table
from tests.models import labelled, stock_marginals, umbrella


@pytest.mark.parametrize("complete", [True, False])
def test_stock_pgmpy_matches_on_the_unrolled_network(any_model, demo_issue, complete):
    evidence = {3: dict.fromkeys(any_model.classes_, 1.0) | {any_model.classes_[0]: 0.1}}
    network, observed = any_model.unroll(demo_issue, evidence=evidence, complete=complete)
    assert network.check_model()
    expected = any_model.predict_proba(demo_issue, evidence, complete=complete)
    np.testing.assert_allclose(
        stock_marginals(network, observed, len(expected)), expected, atol=1e-9
    )
    by_pgmpy = any_model.predict_proba(demo_issue, evidence, "pgmpy", complete)
    np.testing.assert_allclose(by_pgmpy, expected, atol=1e-9)


@pytest.mark.parametrize("tied", [True, False])
def test_word_nodes(tied):
    pages = labelled("aba", "aabba").assign(text=["x x", "y", "z", "x", "", "y x", "y", "z z"])
    model = pp.PageClassifier.classic(language=None, min_count=1, tied=tied).fit(pages)
    document = ["x y", "", "y unknown", "y z", "z"]
    network, observed = model.unroll(document, words=True)
    assert network.check_model()
    assert observed["W_4_2"] == "z"
    np.testing.assert_allclose(stock_marginals(network, observed, 5), model.predict_proba(document))
    with pytest.raises(pp.InputError, match="small cases"):
        model.unroll(["x " * 3000] * 3, words=True)


@pytest.mark.parametrize("pages", [1, 3])
def test_short_networks_are_valid(pages):
    assert umbrella().unroll(["wet"] * pages)[0].check_model()


def test_the_dynamic_network(any_model):
    network = any_model.to_dbn()
    assert network.check_model()
    children = ["W"] if any_model.generative else [source.name for source in any_model.sources_]
    assert {node[0] for node in network} == {"X", "C", *children}
    steps = network.get_cpds(("X", 1))
    assert steps.state_names["X", 1][-1] is pp.END
    np.testing.assert_allclose(steps.values.T[:-1, :-1], any_model.transitions_)
    assert steps.values[-1, -1] == 1


def test_unroll_refuses_where_underflow_would_change_the_answer():
    model = umbrella().edit(transitions={("a", "b"): 0, ("b", "a"): 0})
    document = ["wet " * 600, "dry " * 1000]
    with pytest.raises(pp.InputError, match="to_pgmpy"):
        model.unroll(document)
    stock = stock_marginals(model.posterior(document).to_pgmpy(), {}, 2)
    np.testing.assert_allclose(stock, model.predict_proba(document))
    with pytest.warns(pp.PgmPagesWarning, match="NaN"):
        model.unroll(["wet " * 200, "dry " * 150] * 4)


def replace_table(network, node, change):
    cpd = network.get_cpds(node)
    rows = cpd.get_values().T.copy()
    change(rows)
    parents = {parent: cpd.state_names[parent] for parent in cpd.variables[1:]}
    network.add_cpds(table(node, cpd.state_names[node], rows, parents))


@pytest.fixture
def model():
    return pp.PageClassifier.classic().fit(labelled("aab", "abb"))


def set_first_row(*values):
    return lambda rows: rows.__setitem__(0, values)


def test_tables_are_read_back_from_pgmpy(model):
    unrolled, _ = model.unroll([""] * 3)
    dynamic = model.to_dbn()
    for node in ("X_2", "X_3"):
        replace_table(unrolled, node, set_first_row(0.1, 0.6, 0.3))
    dynamic.get_cpds(("X", 1)).values[:, 0] = 0.1, 0.6, 0.3
    for network in (unrolled, dynamic):
        edited = model.edit(network=network)
        assert edited.transitions_.loc["a"].tolist() == pytest.approx([0.1, 0.6])
        assert edited.end_["a"] == pytest.approx(0.3)
    assert model.end_["a"] == 0


def test_start_and_end_tables_are_read_back(model):
    network, _ = model.unroll([""] * 2)
    replace_table(network, "X_1", set_first_row(0.25, 0.75, 0))
    replace_table(network, "End", set_first_row(0.5, 0.5))
    edited = model.edit(network=network)
    assert edited.start_.tolist() == [0.25, 0.75]
    assert [*edited.transitions_.loc["a"], edited.end_["a"]] == pytest.approx([1 / 6, 1 / 3, 1 / 2])


def test_an_unchanged_network_changes_nothing(any_model, demo_issue):
    edited = any_model.edit(network=any_model.unroll(demo_issue)[0])
    np.testing.assert_allclose(edited.grammar_.probabilities, any_model.grammar_.probabilities)


@pytest.mark.parametrize("node", ["X_2", "X_4"])
def test_untied_slices_are_named(model, node):
    network, _ = model.unroll([""] * 5)
    replace_table(network, node, set_first_row(0.5, 0.5, 0))
    with pytest.raises(pp.InputError, match=f"table of {node} differs"):
        model.edit(network=network)


def test_changed_arcs_are_named(model):
    network, _ = model.unroll([""] * 3)
    network.add_edge("X_1", "X_3")
    with pytest.raises(pp.InputError, match="arcs into X_3"):
        model.edit(network=network)
