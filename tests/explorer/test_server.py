import io
import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.formats import find_volumes, read_table
from pgm_pages.review import CorrectionsFile, read_corrections
from pgm_pages.views.explorer import Shelf
from pgm_pages.views.explorer.page_view import Cause, _headings
from pgm_pages.views.explorer.server import Explorer


def pin(client, model, position, label, document=0):
    category = None if label is None else model.grammar_.categories.index(label)
    return client.post(
        f"/api/documents/{document}/pages/{position}/pin", json={"category": category}
    )


def marginals(answer):
    return np.frombuffer(b64decode(answer.json["beliefs"]["marginals"]), "<u2") / 65535


def text_of(view):
    return "".join(piece if isinstance(piece, str) else piece[0] for piece in view["text"])


@pytest.fixture
def client(client_of, explorer_of, issue):
    return client_of(explorer_of(issue))


def test_a_pin_gives_the_librarys_posterior_and_is_saved(client, model, issue, saved):
    answer = pin(client, model, 5, "story")
    expected = model.posterior(issue, {6: "story"})
    assert marginals(answer) == pytest.approx(expected.marginals.to_numpy().ravel(), abs=2e-5)
    assert model.classes_[answer.json["beliefs"]["path"]].tolist() == expected.path.tolist()
    assert issue["page"].iloc[answer.json["beliefs"]["suggested"][0]] == expected.most_informative()
    assert read_corrections(saved).column(issue).dropna().tolist() == ["story"]
    assert pin(client, model, 5, None).json["previous"] == model.classes_.get_loc("story")
    assert len(read_corrections(saved)) == 0


def test_the_weight_is_the_librarys(client, model, issue):
    expected = model.edit(evidence_weight=0.2).predict_proba(issue).to_numpy().ravel()
    assert marginals(client.get("/api/documents/0?weight=0.2")) == pytest.approx(expected, abs=2e-5)
    assert client.get("/api/documents/0?weight=nan").status_code == 409


def test_an_impossible_pin_is_explained_and_changes_nothing(client, model, saved):
    before = pin(client, model, 5, "story").json["beliefs"]
    written = saved.read_bytes()
    refusal = pin(client, model, 6, "garden")
    assert refusal.status_code == 409
    assert "Page 7 cannot be garden" in refusal.json["error"]
    assert "no edge from 'story' to 'garden'" in refusal.json["error"]
    assert saved.read_bytes() == written
    assert client.get("/api/documents/0").json["beliefs"] == before


def test_corrections_that_do_not_fit_the_model_are_told_and_kept(
    client_of, explorer_of, model, issue, saved
):
    saved.write_text("document,page,label\n1891-08,1,story\n1891-08,2,index\n1891-08,6,Story\n")
    answer = pin(client_of(explorer_of(issue)), model, 3, "harbour").json
    assert set(answer["beliefs"]["pins"]) == {"3", "5"}
    impossible, unknown = answer["notices"]
    assert "page 1 to story is not applied" in impossible
    assert "unknown label 'index'" in unknown
    assert len(read_corrections(saved)) == 4


def test_a_namesake_neither_takes_nor_replaces_corrections(
    client, client_of, explorer_of, model, pages, saved
):
    pin(client, model, 5, "story")
    written = saved.read_bytes()
    namesake = pages[pages["document"] == "1891-07"].assign(document="1891-08")
    other = client_of(explorer_of(namesake))
    shown = other.get("/api/documents/0").json
    assert shown["beliefs"]["pins"] == {}
    assert "made on other pages" in shown["notices"][0]
    assert pin(other, model, 5, "story").status_code == 409
    assert saved.read_bytes() == written


def test_two_explorers_share_one_file(client, client_of, explorer_of, model, issue):
    other = client_of(explorer_of(issue))
    pin(client, model, 5, "story")
    pin(other, model, 3, "harbour")
    assert set(client.get("/api/documents/0").json["beliefs"]["pins"]) == {"3", "5"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.org"}, 400),
        ({"Host": "localhost.example.org"}, 400),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, saved, headers, status):
    assert client.get("/", headers=headers).status_code == status
    answer = client.post("/api/documents/0/pages/5/pin", json={"category": 5}, headers=headers)
    assert answer.status_code == status
    assert not saved.exists()


def test_a_tab_from_an_earlier_run_is_refused(client, model, saved):
    client.environ_base["HTTP_X_EXPLORER_RUN"] = "earlier"
    assert "reload" in pin(client, model, 5, "story").json["error"]
    assert not saved.exists()


@pytest.mark.parametrize(
    "path",
    [
        "/corrections.csv",
        "/static/explorer.html",
        "/api/documents/1",
        "/api/documents/0/pages/10",
        "/api/documents/0/pages/0?rival=6",
        "/api/downloads/METS?document=0",
        "/api/downloads/pages?document=-1",
    ],
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize("body", [{}, [], {"category": -1}, {"category": "5"}, {"category": True}])
def test_a_malformed_pin_changes_nothing(client, saved, body):
    assert client.post("/api/documents/0/pages/5/pin", json=body).status_code in (400, 404)
    assert not saved.exists()


@pytest.mark.parametrize("kind", ["classic", "default"])
def test_every_page_is_shown_whole_and_its_causes_add_up(
    client_of, explorer_of, model, issue, kind
):
    if kind == "default":
        model = pp.PageClassifier().fit(pp.datasets.demo().query("split == 'train'"))
    client, posterior = client_of(explorer_of(issue, model)), model.posterior(issue)
    for position, text in enumerate(issue["text"]):
        view = client.get(f"/api/documents/0/pages/{position}").json
        assert text_of(view) == text
        a, b = posterior.marginals.iloc[position, [view["a"], view["b"]]]
        assert float(view["total"]) == pytest.approx(np.log(a / b) if b else np.inf, abs=1e-3)
        causes = sum(float(cause["log_odds"]) for cause in view["causes"])
        assert causes == pytest.approx(float(view["total"]), abs=0.02)


def test_a_heading_is_marked_only_as_a_line():
    text = "for THE SOUTH.\n THE  SOUTH.\nLetters"
    (mark,) = _headings(text, [Cause("heading", "THE SOUTH. (next page)", 2.0)])
    assert text[mark.start : mark.end] == "THE  SOUTH."


def test_the_models_warnings_are_shown(client_of, explorer_of):
    model = pp.PageClassifier().fit(pp.datasets.demo())
    client = client_of(explorer_of(pd.DataFrame({"counts": [{"roses": 2}]}), model))
    assert "word counts" in client.get("/api/documents/0").json["notices"][0]
    assert text_of(client.get("/api/documents/0/pages/0").json) == "roses\u00a0×2"


def test_counts_and_integer_labels(client_of, explorer_of, saved):
    counts = [{"wet": 3, "cold": 1}, {"wet": 1}, {"dry": 2}, {}]
    pages = pd.DataFrame({"document": 7, "counts": counts, "label": [1, 1, 2, 2]})
    model = pp.PageClassifier.classic(min_count=1).fit(pages)
    client = client_of(explorer_of(pages, model))
    view = client.get("/api/documents/0/pages/0").json
    assert text_of(view).split() == ["wet", "×3", "cold"]
    assert view["text"][0][0] == "wet"
    assert pin(client, model, 1, 2).json["beliefs"]["path"] == [0, 1, 1, 1]
    assert model.predict(pages, read_corrections(saved).column(pages)).tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_download_is_what_classify_gives(
    client_of, explorer_of, model, pages, saved, tmp_path, format
):
    client = client_of(explorer_of(pages))
    pin(client, model, 5, "story", document=2)
    path = tmp_path / f"labels.{format}"
    path.write_bytes(client.get(f"/api/downloads/pages?format={format}").data)
    expected = model.classify(pages, read_corrections(saved).column(pages))
    pd.testing.assert_frame_equal(read_table(path), expected.reset_index(drop=True))


def test_sections_and_a_manifest_download(client_of, explorer_of, model, issue, tmp_path):
    canvases = [{"id": f"https://example.org/{page}", "type": "Canvas"} for page in issue["page"]]
    manifest = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "id": "https://example.org/manifest",
        "type": "Manifest",
        "items": canvases,
    }
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    client = client_of(explorer_of(issue, into=next(find_volumes(tmp_path / "manifest.json"))))
    sections = pd.read_csv(io.BytesIO(client.get("/api/downloads/sections?document=0").data))
    assert sections["label"].tolist() == model.predict(issue).unique().tolist()
    (kind,) = client.get("/api/documents/0").json["copies"]
    copy = json.loads(client.get(f"/api/downloads/{kind}?document=0").data)
    assert copy["items"] == canvases
    assert "Harbour" in json.dumps(copy["structures"])


def test_a_folder_of_volumes_is_listed_least_certain_first(client_of, model, issue, saved):
    folder = saved.parent / "volumes"
    folder.mkdir()
    for number in range(12):
        texts = issue["text"].where(issue["page"] != number, "")
        (folder / f"volume{number}.txt").write_text("\f".join(texts))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    shelf = Shelf(model)
    for volume in find_volumes(folder):
        shelf.add_volume(volume, lambda table: table)
    *listed, broken = shelf.listing()
    errors = [summary["errors"] for summary in listed]
    assert errors == sorted(errors, reverse=True)
    client = client_of(Explorer(shelf, CorrectionsFile(saved), "a folder"))
    assert "broken.pdf" in client.get(f"/api/documents/{broken['index']}").json["notices"][0]
    for summary in listed:
        assert client.get(f"/api/documents/{summary['index']}").json["summary"] == summary
