import io
import json
import zipfile
from base64 import b64decode
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pypdf
import pytest

import pgm_pages as pp
from pgm_pages.formats import find_volumes, read_table
from pgm_pages.review import read_corrections
from pgm_pages.servers.explorer import app
from tests.explorer.scans import write_pdf

PIN = {"first": 5, "last": 5, "category": "story"}


def marginals(answer):
    return np.frombuffer(b64decode(answer.json["beliefs"]["marginals"]), "<u2") / 65535


def text_of(view):
    return "".join(piece if isinstance(piece, str) else piece[0] for piece in view["text"])


@pytest.fixture
def client(client_of, explorer_of, issue):
    return client_of(explorer_of(issue))


def test_a_pin_gives_the_librarys_posterior_and_is_saved(client, model, issue, saved):
    answer = client.pin(5, "story")
    expected = model.posterior(issue, {6: "story"})
    assert marginals(answer) == pytest.approx(expected.marginals.to_numpy().ravel(), abs=2e-5)
    assert model.classes_[answer.json["beliefs"]["path"]].tolist() == expected.path.tolist()
    assert issue["page"].iloc[answer.json["beliefs"]["suggested"][0]] == expected.most_informative()
    assert read_corrections(saved).column(issue).dropna().tolist() == ["story"]
    assert client.pin(5, None).json["beliefs"]["pins"] == {}
    assert len(read_corrections(saved)) == 0


def test_the_weight_is_the_librarys(client, model, issue):
    expected = model.edit(evidence_weight=0.2).predict_proba(issue).to_numpy().ravel()
    assert marginals(client.get("/api/documents/0?weight=0.2")) == pytest.approx(expected, abs=2e-5)
    assert client.get("/api/documents/0?weight=nan").status_code == 409


def test_an_impossible_pin_is_explained_and_changes_nothing(client, model, saved):
    before = client.pin(5, "story").json["beliefs"]
    written = saved.read_bytes()
    refusal = client.pin(6, "garden")
    assert refusal.status_code == 409
    assert "Page 7 cannot be garden" in refusal.json["error"]
    assert "the pin of page 6 as story rules it out" in refusal.json["error"]
    assert "no edge from 'story' to 'garden'" in refusal.json["error"]
    assert saved.read_bytes() == written
    assert client.get("/api/documents/0").json["beliefs"] == before


def test_corrections_that_do_not_fit_the_model_are_told_and_kept(
    client_of, explorer_of, model, issue, saved
):
    saved.write_text("document,page,label\n1891-08,1,story\n1891-08,2,index\n1891-08,6,Story\n")
    answer = client_of(explorer_of(issue)).pin(3, "harbour").json
    assert set(answer["beliefs"]["pins"]) == {"3", "5"}
    impossible, unknown = answer["notices"]
    assert "page 1 to story is not applied" in impossible
    assert "unknown label 'index'" in unknown
    assert len(read_corrections(saved)) == 4


def test_a_namesake_neither_takes_nor_replaces_corrections(
    client, client_of, explorer_of, model, pages, saved
):
    client.pin(5, "story")
    written = saved.read_bytes()
    namesake = pages[pages["document"] == "1891-07"].assign(document="1891-08")
    other = client_of(explorer_of(namesake))
    shown = other.get("/api/documents/0").json
    assert shown["beliefs"]["pins"] == {}
    assert "made on other pages" in shown["notices"][0]
    assert other.pin(5, "story").status_code == 409
    assert saved.read_bytes() == written


def test_two_explorers_share_one_file(client, client_of, explorer_of, model, issue):
    other = client_of(explorer_of(issue))
    client.pin(5, "story")
    other.pin(3, "harbour")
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
    answer = client.post("/api/documents/0/pins", json=PIN, headers=headers)
    assert answer.status_code == status
    assert not saved.exists()


@pytest.mark.parametrize("home", ["", "/another-secret", "/é"])
def test_only_the_printed_address_lets_a_browser_in(client, saved, home):
    for path in ("/", "/api/state", "/api/documents/0/pages/0"):
        refusal = client.plain.get(home + path)
        assert refusal.status_code == 403
        assert client.home[1:] not in refusal.text
    assert client.plain.post(f"{home}/api/documents/0/pins", json=PIN).status_code == 403
    assert not saved.exists()


def test_the_secret_is_not_on_the_browsers_command_line(tmp_path, monkeypatch):
    seen = []

    def browse(address):
        (page,) = tmp_path.iterdir()
        seen.append((address == page.as_uri(), page.stat().st_mode & 0o077, page.read_text()))

    monkeypatch.setattr(app.webbrowser, "open", browse)
    monkeypatch.setattr(app, "_BROWSER_SECONDS", 0)
    app.open_browser("http://127.0.0.1:1/secret/", tmp_path)
    assert seen[0][:2] == (True, 0)
    assert "/secret/" in seen[0][2]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path",
    [
        "/corrections.csv",
        "/static/explorer.html",
        "/api/documents/1",
        "/api/documents/0/pages/10",
        "/api/documents/0/pages/0/page.jpg",
        "/api/downloads/mets?document=0",
        "/api/downloads/pages?document=-1",
    ],
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        PIN | {"first": -1},
        PIN | {"last": True},
        PIN | {"category": 5},
        PIN | {"category": "index"},
    ],
)
def test_a_malformed_pin_changes_nothing(client, saved, body):
    assert client.post("/api/documents/0/pins", json=body).status_code in (400, 404, 409)
    assert not saved.exists()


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
    assert view["words"]["wet"] > 0
    assert client.pin(1, "2").json["beliefs"]["path"] == [0, 1, 1, 1]
    assert model.predict(pages, read_corrections(saved).column(pages)).tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_download_is_what_classify_gives(
    client_of, explorer_of, model, pages, saved, tmp_path, format
):
    client = client_of(explorer_of(pages))
    client.pin(5, "story", document=2)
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


@pytest.fixture
def folder(issue, tmp_path):
    folder = tmp_path / "volumes"
    folder.mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text("\f".join(issue["text"]))
    write_pdf(issue["text"], folder / "scan.pdf")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    return folder


def listing(client):
    return {line["name"]: line for line in client.get("/api/state").json["documents"]}


def test_a_download_of_all_names_what_it_lacks(client_of, explorer_of, folder):
    client = client_of(explorer_of(folder))
    broken = client.get(f"/api/documents/{listing(client)['broken']['index']}")
    assert "broken.pdf" in broken.json["notices"][0]
    (folder / "b.txt").unlink()
    answer = client.get("/api/downloads/pages")
    assert set(pd.read_csv(io.BytesIO(answer.data))["document"]) == {"a", "scan"}
    notices = json.loads(unquote(answer.headers["X-Download"]))["notices"]
    assert sorted(notice.split(":")[0] for notice in notices) == ["Left out b", "Left out broken"]


def test_a_replaced_pdf_is_neither_copied_nor_shown(client_of, explorer_of, folder, issue):
    client = client_of(explorer_of(folder))
    index = listing(client)["scan"]["index"]
    paths = [f"/api/downloads/pdf?document={index}", f"/api/documents/{index}/pages/0/page.jpg"]
    assert [client.get(path).data[:3] for path in paths] == [b"%PD", b"\xff\xd8\xff"]
    write_pdf(issue["text"].str.upper(), folder / "scan.pdf")
    for path in paths:
        assert "has been changed or moved" in client.get(path).json["error"]


def test_the_list_follows_the_file(client_of, explorer_of, pages, saved):
    client = client_of(explorer_of(pages))
    before = client.get("/api/state").json
    saved.write_text("document,page,label\n1891-08,6,story\n")
    (line,) = client.get(f"/api/state?since={before['revision']}").json["documents"]
    assert (line["name"], line["pins"]) == ("1891-08", 1)
    assert line["errors"] < before["documents"][2]["errors"]


def test_the_edited_outline_is_in_every_download(client_of, explorer_of, issue, tmp_path):
    write_pdf(issue["text"], tmp_path / "scan.pdf")
    client = client_of(explorer_of(tmp_path / "scan.pdf"))
    client.post(
        "/api/documents/0/pages/3/start", json={"start": True, "title": "=Tides", "level": 2}
    )
    client.post("/api/documents/0/pages/1/start", json={"start": False})

    def download(kind):
        return io.BytesIO(client.get(f"/api/downloads/{kind}?document=0").data)

    (tmp_path / "outline.csv").write_bytes(download("outline").read())
    outline = read_table(tmp_path / "outline.csv")
    assert outline["first_page"].tolist() == [1, 3, 4, 5, 8, 9]
    assert outline.loc[2, ["level", "title"]].tolist() == [2, "=Tides"]
    assert pypdf.PdfReader(download("pdf")).outline[2][0].title == "=Tides"
    with zipfile.ZipFile(download("pdf-parts")) as parts:
        sizes = [len(pypdf.PdfReader(io.BytesIO(parts.read(n))).pages) for n in parts.namelist()]
    assert sizes == [2, 2, 3, 1, 2]


@pytest.mark.parametrize(
    "body", [{}, {"start": 1}, {"start": True, "level": 0}, {"start": True, "title": 3}]
)
def test_a_malformed_outline_edit_changes_nothing(client, saved, body):
    assert client.post("/api/documents/0/pages/3/start", json=body).status_code in (400, 409)
    assert not saved.exists()
