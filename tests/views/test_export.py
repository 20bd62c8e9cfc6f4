import json

import numpy as np
import pyagrum
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader, XDSLReader

import pgm_pages as pp
from pgm_pages.network.cpds import binary, network_of, table
from pgm_pages.network.export import d_separated, export, markov_blanket, node_table, write_network
from tests.views.awkward import NAMES, fitted, magazine, umbrella, with_headings

formats = pytest.mark.parametrize("suffix", [".xdsl", ".bif"])


def assert_readers_agree(posterior, exported, positions=None):
    beside = json.loads(exported.evidence.read_text(encoding="utf-8"))
    reader = XDSLReader if exported.network.suffix == ".xdsl" else BIFReader
    elimination = VariableElimination(reader(str(exported.network)).get_model())
    network = pyagrum.loadBN(str(exported.network))
    propagation = pyagrum.LazyPropagation(network)
    propagation.setEvidence(beside["evidence"])
    for t in positions or range(len(posterior.pages)):
        node, expected = f"C_{t + 1}", posterior.marginals.iloc[t]
        factor = elimination.query([node], beside["evidence"], show_progress=False)
        for states in (factor.state_names[node], network.variable(node).labels()):
            assert [beside["names"][node][state] for state in states] == list(expected.index)
        np.testing.assert_allclose(factor.values, expected, atol=1e-7)
        np.testing.assert_allclose(propagation.posterior(node).toarray(), expected, atol=1e-5)


@formats
@pytest.mark.parametrize("names", sorted(NAMES.keys() - {"single"}))
def test_awkward_names_stay_distinct_and_give_the_same_posteriors(names, suffix, tmp_path):
    model, document = fitted(NAMES[names])
    posterior = model.posterior(document[:3], complete=False)
    exported = export(posterior, tmp_path / f"net{suffix}")
    assert not exported.conditioned
    assert_readers_agree(posterior, exported, [0, 1])


@formats
@pytest.mark.parametrize("options", [{}, {"conditioned": True}, {"words": True}])
def test_every_kind_of_evidence_is_exported(options, suffix, tmp_path):
    pages = ["wet", "wet dry", "dry", "", "wet"]
    posterior = with_headings(umbrella().posterior(pages, {2: {"a": 3, "b": 1}, 4: "b"}))
    assert_readers_agree(posterior, export(posterior, tmp_path / f"net{suffix}", **options))


@pytest.mark.parametrize(
    ("suffix", "words", "conditioned"),
    [(".xdsl", 100, False), (".bif", 10, False), (".bif", 100, True), (".xdsl", 1000, True)],
)
def test_evidence_too_small_for_a_reader_is_folded_in(suffix, words, conditioned, tmp_path):
    # Neither state can be left, so the two pages' strong and opposite evidence must cancel.
    model = pp.PageClassifier.from_tables(
        start={"a": 0.3, "b": 0.7},
        transitions={"a": {"a": 1}, "b": {"b": 1}},
        emissions={"a": {"wet": 0.9, "dry": 0.1}, "b": {"wet": 0.1, "dry": 0.9}},
    )
    posterior, path = model.posterior(["wet " * words, "dry " * words]), tmp_path / f"n{suffix}"
    exported = export(posterior, path)
    assert exported.conditioned == conditioned
    assert_readers_agree(posterior, exported)
    if conditioned:
        with pytest.raises(pp.InputError, match="would underflow"):
            export(posterior, path, conditioned=False)


@formats
def test_the_default_model(suffix, tmp_path):
    pages = pp.datasets.demo()
    model = pp.PageClassifier().fit(pages[pages["split"] == "train"])
    posterior = model.posterior(pages[pages["document"] == "1891-06"][:5], complete=False)
    exported = export(posterior, tmp_path / f"net{suffix}", conditioned=False)
    assert_readers_agree(posterior, exported, [3])


@formats
def test_a_real_issue(shared_data, suffix, tmp_path):
    model, pages = magazine(shared_data)
    posterior = model.posterior(pages[pages["document"] == "1885-10"])
    exported = export(posterior, tmp_path / f"net{suffix}")
    assert_readers_agree(posterior, exported, [0, int(posterior.information.argmax())])


def test_nothing_is_written_over_an_input_or_under_an_unknown_suffix(tmp_path):
    posterior, source = umbrella().posterior(["wet"]), tmp_path / "net.bif"
    source.write_text("mine")
    with pytest.raises(pp.OutputError, match="is an input"):
        export(posterior, source, inputs=[source])
    with pytest.raises(pp.OutputError, match=r"\.xdsl or \.bif"):
        export(posterior, tmp_path / "net.uai")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_single_category_needs_xdsl(tmp_path):
    model, document = fitted(NAMES["single"])
    posterior = model.posterior(document)
    with pytest.raises(pp.OutputError, match=r"use \.xdsl"):
        export(posterior, tmp_path / "net.bif")
    assert not list(tmp_path.iterdir())
    assert_readers_agree(posterior, export(posterior, tmp_path / "net.xdsl"))


def test_structure_questions():
    network, _ = umbrella().unroll(["wet", "dry", "wet"])
    assert node_table(network, "X_2").loc["a"].to_dict() == {"a": 0.7, "b": 0.3}
    assert node_table(network, "X_1").to_numpy().tolist() == [[0.5, 0.5]]
    assert markov_blanket(network, "X_2") == ["X_1", "C_2", "X_3"]
    assert d_separated(network, "C_1", "C_3", ["X_2"])
    assert not d_separated(network, "C_1", "C_3", ["D_2"])
    with pytest.raises(pp.InputError, match="no node 'X_9'"):
        markov_blanket(network, "X_9")


def test_a_table_with_two_parents(tmp_path):
    parents = {"C_1": ["b", 1], "C_2": ["y", "x"]}
    roots = [table(node, states, np.array([0.5, 0.5])) for node, states in parents.items()]
    network = network_of([*roots, binary("H_2", np.array([[0.1, 0.2], [0.3, 0.4]]), parents)])
    with pytest.raises(pp.OutputError, match="order of the parents of H_2"):
        write_network(network, tmp_path / "net.xdsl")
    assert node_table(network, "H_2")[1].to_dict() == {
        ("b", "y"): 0.1,
        ("b", "x"): 0.2,
        (1, "y"): 0.3,
        (1, "x"): 0.4,
    }
