"""The embedding source, on a tiny model that knows a synonym which the records never use."""

import json

import numpy as np
import pytest

import pgm_pages as pp
from pgm_pages.network.categories import log_probability
from pgm_pages.ranking.encoder import Encoder
from tests.ranking import shelf

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
pytest.importorskip("tokenizers")

TOPIC = {word: t for t, words in enumerate(shelf.TOPICS.values()) for word in words.split()}
TOPIC["quasar"] = TOPIC["stars"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", *TOPIC]
    vectors = np.eye(6, dtype=np.float32)[[4, 5, *TOPIC.values()]]
    make = onnx.helper
    graph = make.make_graph(
        [make.make_node("Gather", ["vectors", "input_ids"], ["tokens"])],
        "tiny",
        [make.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["texts", "length"])],
        [make.make_tensor_value_info("tokens", onnx.TensorProto.FLOAT, ["texts", "length", 6])],
        [onnx.numpy_helper.from_array(vectors, "vectors")],
    )
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 13)])
    onnx.save(model, folder / "model.onnx")
    numbers = {word: number for number, word in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": numbers, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture(scope="module")
def embedded(folder):
    records = shelf.records().query("not (category == 'NA' and source == 'headings')")
    return pp.CategoryRanker(embeddings=folder).fit(records)


def test_vectors_are_mean_pooled_without_the_padding(folder):
    vectors = Encoder(str(folder)).encode(["stars roses stars roses", "algebra"])
    half = np.sqrt(0.5)
    assert vectors == pytest.approx(np.array([[0, half, half, 0, 0, 0], [1, 0, 0, 0, 0, 0]]))


def test_it_finds_what_the_words_miss(embedded):
    assert embedded.predict(["quasar quasar book", "domes book"]).tolist() == ["QB", "NA"]


def test_it_is_an_observed_node_that_explain_shows(embedded):
    text = "quasar book roses"
    for category in embedded.classes_:
        network, observed = embedded.unroll(text, category)
        assert "E" in observed
        assert network.check_model()
        expected = embedded.log_likelihood(text).loc[0, category]
        assert log_probability(network, observed) == pytest.approx(expected)
        rows = embedded.explain(text, category)
        assert (rows["kind"] == "embedding").sum() == 1
        assert rows["contribution"].sum() == pytest.approx(
            embedded.decision_function(text).loc[0, category]
        )


def test_no_known_word_is_still_the_prior(embedded):
    assert embedded.predict_proba(["quasar", ""]).to_numpy() == pytest.approx(0.25)


def test_it_is_saved(embedded, tmp_path):
    embedded.save(tmp_path / "m.pgmp")
    assert pp.load(tmp_path / "m.pgmp").rank("quasar book").equals(embedded.rank("quasar book"))


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(pp.SettingError, match=r"needs tokenizer\.json"):
        pp.CategoryRanker(embeddings=tmp_path).fit(shelf.records())
