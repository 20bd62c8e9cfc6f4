import hashlib
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.datasets import fetch_missionary, load_missionary, missionary
from pgm_pages.datasets.editions import plain_text
from pgm_pages.models.recipes.missionary import align, derive

EDITION = """<html><head><title>Not a page</title></head><body><!-- <p>a note</p> -->
<h2>THE CAFÉ</h2><p>Fish &amp; chips by the har<span class="pagenum">[2]</span>bour.[A]</p>
<pre>one
two</pre><table><tr><td>Tea</td><td>5.00</td></tr></table><p>[A] At low tide.</p></body></html>"""
TEXTS = ["THE CAFÉ\nFish & chips by the harbour.[A]\n[A] At low tide.", "one\ntwo\nTea 5.00"]
ADDRESS = "owner/repository/commit/issue.htm"


@pytest.fixture(autouse=True)
def no_live_host(monkeypatch, tmp_path):
    monkeypatch.setenv("PGM_PAGES_MIRROR", str(tmp_path / "no mirror"))
    monkeypatch.setenv("PGM_PAGES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """A folder with one small edition, which stands in for the shipped tables' 51."""
    content = EDITION.encode("latin-1")
    (tmp_path / "copies" / ADDRESS).parent.mkdir(parents=True)
    (tmp_path / "copies" / ADDRESS).write_bytes(content)
    checksum = hashlib.sha256(content).hexdigest()
    spans = list(align(plain_text(EDITION), TEXTS))
    tables = {
        "SOURCES": {"split": ["test"], "address": ADDRESS, "sha256": checksum, "encoding": "l1"},
        "CUTS": {"page": [1, 2], "label": ["a", "b"], "spans": spans},
    }
    for name, columns in tables.items():
        table = pd.DataFrame({"document": "1900-01", **columns})
        table.to_csv(tmp_path / name, sep="\t", index=False)
        monkeypatch.setattr(missionary, name, tmp_path / name)
    return tmp_path / "copies"


@pytest.fixture
def server(tmp_path):
    """Serves the folder `copies`, and lists the `requests` that it got."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            self.server.requests.append(self.path)

    handler = partial(Handler, directory=tmp_path / "copies")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_pages_are_cut_from_a_download_which_is_then_cached(copies, server, tmp_path):
    for _ in range(2):
        pages = fetch_missionary(server.url, tmp_path / "chosen")
        assert pages.to_dict("list") == {
            "document": ["1900-01", "1900-01"],
            "page": [1, 2],
            "text": TEXTS,
            "label": ["a", "b"],
            "split": ["test", "test"],
        }
    assert server.requests == [f"/{ADDRESS}"]
    assert (tmp_path / "chosen" / ADDRESS).is_file()


def test_a_damaged_cache_is_downloaded_again(copies, server, tmp_path):
    fetch_missionary(f"{server.url}/")
    (tmp_path / "cache" / ADDRESS).write_text("cut short")
    assert fetch_missionary(server.url)["text"].tolist() == TEXTS


def test_a_folder_or_a_zip_of_copies_serves_instead(copies, tmp_path):
    archive = shutil.make_archive(tmp_path / "editions", "zip", copies)
    for source in copies, str(copies), archive:
        assert fetch_missionary(source)["text"].tolist() == TEXTS


@pytest.mark.parametrize("served", [True, False])
def test_a_changed_or_missing_edition_is_named_and_never_cached(copies, server, tmp_path, served):
    source = server.url if served else copies
    (copies / ADDRESS).write_text("another edition")
    with pytest.raises(pp.InputError, match=f"{ADDRESS}.*SHA-?256"):
        fetch_missionary(source)
    (copies / ADDRESS).unlink()
    with pytest.raises(pp.InputError, match=ADDRESS):
        fetch_missionary(source)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_file_that_is_no_zip_is_named(copies):
    with pytest.raises(pp.InputError, match="not a zip"):
        fetch_missionary(copies / ADDRESS)


def test_loading_prefers_the_corpus_and_otherwise_fetches(copies, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PGM_PAGES_MIRROR", server.url)
    monkeypatch.setenv("PGM_PAGES_DATA", str(tmp_path))
    fetched = load_missionary()
    assert fetched["text"].tolist() == TEXTS
    (tmp_path / "american-missionary").mkdir()
    local = fetched.assign(text="from the corpus")
    local.to_json(tmp_path / "american-missionary/pages.jsonl.gz", orient="records", lines=True)
    assert load_missionary().to_dict() == local.to_dict()


def test_the_real_editions_give_the_corpus_word_for_word(shared_data, server, tmp_path):
    with zipfile.ZipFile(shared_data / "american-missionary/editions.zip") as editions:
        editions.extractall(tmp_path / "copies")
    fetched, corpus = fetch_missionary(server.url), load_missionary(shared_data)
    assert len(server.requests) == 51
    pd.testing.assert_frame_equal(fetched.drop(columns="text"), corpus.drop(columns="text"))
    assert fetched["text"].str.split().tolist() == corpus["text"].str.split().tolist()


def test_the_shipped_tables_are_what_the_rebuild_gives(shared_data):
    for path, table in derive(shared_data).items():
        assert pd.read_csv(path, sep="\t").to_dict("list") == table.to_dict("list")


def test_the_bundled_model_is_the_classic_one_fitted_on_the_train_split(shared_data):
    pages = load_missionary(shared_data)
    fitted = pp.PageClassifier.classic().fit(pages[pages["split"] == "train"])
    bundled = pp.load("missionary")
    pd.testing.assert_frame_equal(bundled.transitions_, fitted.transitions_)
    pd.testing.assert_frame_equal(bundled.emissions_, fitted.emissions_)


def test_the_bundled_model_needs_no_corpus_and_context_rescues_its_short_pages():
    model = pp.load("missionary")
    assert (len(model.grammar_.states), *model.emissions_.shape) == (21, 10, 297)
    scores = pp.evaluate(model, model.sample(documents=100, words_per_page=5, random_state=0))
    assert np.allclose([scores.isolated_accuracy, scores.accuracy], [0.71, 0.95], atol=0.03)
