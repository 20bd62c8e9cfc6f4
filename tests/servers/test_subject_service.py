"""The subject service, through Annif's own client and over plain HTTP."""

import http.client
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import networkx as nx
import pytest
import requests
from typer.testing import CliRunner

import pgm_pages as pp
from pgm_pages.cli import app
from pgm_pages.servers.subjects import MAX_REQUEST_BYTES, Project, listen
from tests.ranking import shelf

AnnifClient = pytest.importorskip("annif_client").AnnifClient


@pytest.fixture(scope="module")
def ranker():
    return pp.CategoryRanker().fit(shelf.records(), captions={"QB": "Astronomy"})


@pytest.fixture(scope="module")
def projects(ranker):
    vocabulary = nx.DiGraph()
    vocabulary.add_node("urn:a", labels={"fi": "Tähdet", "en": "Stars"}, notation="52")
    vocabulary.add_node("urn:b", labels={"fi": "Ruusut", "en": "Roses"})
    own = pp.CategoryRanker().fit(["comets", "roses"], ["urn:a", "urn:b"], scheme=vocabulary)
    return [Project("shelf", ranker.model_), Project("own", own.model_)]


@pytest.fixture(scope="module")
def address(projects):
    server, socket, address = listen(projects, "127.0.0.1", 0)
    thread = threading.Thread(target=server.run, args=[[socket]], daemon=True)
    thread.start()
    yield address
    server.should_exit = True
    thread.join()


def test_the_stock_client(address, ranker):
    annif = AnnifClient(address)
    assert annif.api_info["title"] == "Annif REST API"
    assert [project["project_id"] for project in annif.projects] == ["shelf", "own"]
    assert annif.get_project("shelf")["language"] == "en"
    with pytest.raises(ValueError, match="Project 'absent' not found"):
        annif.suggest("absent", "comets")
    chance = ranker.predict_proba("comets").loc[0, "QB"]
    best = {"uri": "urn:pgm-pages:QB", "label": "Astronomy", "notation": "QB", "score": chance}
    assert annif.suggest("shelf", "comets", limit=1) == [best]
    assert annif.suggest("shelf", "comets", threshold=0.5) == [best]
    assert len(annif.suggest("shelf", "comets")) == 4
    assert annif.suggest("shelf", "comets", limit=0) == annif.suggest("shelf", "zebra") == []
    assert annif.suggest_batch("shelf", []) == []
    documents = [{"text": "comets", "document_id": "1"}, {"text": ""}]
    assert annif.suggest_batch("shelf", documents, limit=1) == [
        {"results": [best], "document_id": "1"},
        {"results": [], "document_id": None},
    ]


def test_thirty_two_clients_each_get_their_own_answer(address, ranker):
    texts = shelf.abstracts(32, seed=1)["text"].tolist()
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda text: AnnifClient(address).suggest("shelf", text), texts))
    results = [result for answer in answers for result in answer]
    expected = ranker.rank(texts)
    assert [result["notation"] for result in results] == expected["category"].tolist()
    assert [result["score"] for result in results] == pytest.approx(
        expected["probability"].tolist()
    )


def test_an_oversized_request_is_refused_before_its_body_is_sent(address):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.putrequest("POST", "/v1/projects/shelf/suggest")
    connection.putheader("Content-Length", str(MAX_REQUEST_BYTES + 1))
    connection.endheaders()
    assert connection.getresponse().status == 413
    connection.close()


def test_labels_come_in_the_language_that_is_asked_for(address):
    for asked, label in ({}, "Stars"), ({"language": "fi"}, "Tähdet"):
        answer = requests.post(f"{address}projects/own/suggest", data={"text": "comets"} | asked)
        best = answer.json()["results"][0]
        assert (best["uri"], best["label"], best["notation"]) == ("urn:a", label, "52")


@pytest.mark.parametrize(
    ("method", "sent", "status"),
    [
        ("suggest", {"data": {"limit": 1}}, 400),
        ("suggest", {"data": {"text": "a", "limit": -1}}, 400),
        ("suggest", {"data": {"text": "a", "limit": 1.5}}, 400),
        ("suggest", {"data": {"text": "a", "threshold": "nan"}}, 400),
        ("suggest", {"data": {"text": "a", "language": "sv"}}, 400),
        ("suggest", {"json": {"text": "a"}}, 415),
        ("suggest", {"data": iter([b"a" * 2**20] * 20)}, 413),
        ("suggest", {"data": {"text": "a"}, "headers": {"Host": "example.org"}}, 403),
        ("suggest-batch", {"json": {"documents": [{"text": "a"}] * 33}}, 400),
        ("suggest-batch", {"json": {"documents": [{"text": 1}]}}, 400),
        ("suggest-batch", {"json": {"documents": [{"text": "\ud800"}]}}, 400),
        ("suggest-batch", {"json": []}, 400),
        ("suggest-batch", {"data": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ("suggest-batch?threshold=2", {"json": {"documents": []}}, 400),
        ("learn", {"json": []}, 403),
        ("absent", {}, 404),
    ],
)
def test_errors_are_problems(address, method, sent, status):
    answer = requests.post(f"{address}projects/shelf/{method}", **sent)
    assert (answer.status_code, answer.headers["Content-Type"]) == (
        status,
        "application/problem+json",
    )
    assert answer.json().keys() == {"type", "title", "detail", "status"}


def test_the_command_explains_what_it_cannot_serve(address, ranker, tmp_path):
    ranker.save(tmp_path / "lcc.pgmp")
    for arguments, message in [
        (["lcc", str(tmp_path / "lcc.pgmp")], "two models are named 'lcc'"),
        (["missionary"], "labels pages"),
        ([str(tmp_path / "lcc.pgmp"), "--port", str(urlsplit(address).port)], "cannot listen"),
    ]:
        result = CliRunner().invoke(app, ["serve", *arguments])
        assert (result.exit_code, message in result.stderr) == (1, True)
