"""The embedding source, on a tiny model that knows a synonym which the records never use."""

import copy
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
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


@pytest.fixture(scope="module", params=[None, "lcc"])
def embedded(folder, request):
    records = shelf.records().query("not (category == 'NA' and source == 'headings')")
    return pp.CategoryRanker(embeddings=folder).fit(records, scheme=request.param)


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


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A hub whose one model is `Xenova/tiny`, at the commit `abc`. Lists what was asked for."""
    snapshot, asked = tmp_path / "abc", []
    shutil.copytree(folder, snapshot / "onnx")

    def download(repository, file, revision=None, local_files_only=False):
        asked.append((repository, revision))
        if repository != "Xenova/tiny" or revision not in (None, "abc"):
            raise FileNotFoundError(repository)
        return str(snapshot / "onnx" / Path(file).name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return asked


def test_a_saved_model_asks_for_the_revision_that_it_was_trained_with(hub, tmp_path):
    pp.CategoryRanker(embeddings="Xenova/tiny").fit(shelf.records()).save(tmp_path / "m.pgmp")
    hub.clear()
    assert pp.load(tmp_path / "m.pgmp").predict("quasar quasar book").tolist() == ["QB"]
    assert set(hub) == {("Xenova/tiny", "abc")}


def test_no_other_publishers_model_is_taken(hub):
    with pytest.raises(pp.SettingError, match="sentence-transformers/tiny is not a folder"):
        pp.CategoryRanker(embeddings="sentence-transformers/tiny").fit(shelf.records())
    assert set(hub) == {("sentence-transformers/tiny", None)}


def test_a_format_1_model_finds_its_encoder_and_gives_its_old_answers(hub, tmp_path):
    saved = Path(__file__).parent / "saved" / "format-1"
    expected = pd.read_json(saved / "embeddings.json", orient="split")
    pp.load(saved / "embeddings.pgmp").save(tmp_path / "again.pgmp")
    for path in (saved / "embeddings.pgmp", tmp_path / "again.pgmp"):
        with pytest.warns(pp.PgmPagesWarning, match="Xenova/tiny stands in"):
            found = pp.load(path).predict_proba(expected.index.tolist())
        assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)


def test_a_fitted_ranker_can_be_copied(embedded):
    expected = embedded.rank("quasar book")
    assert copy.deepcopy(embedded).rank("quasar book").equals(expected)
