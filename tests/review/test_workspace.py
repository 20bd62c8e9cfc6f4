import pandas as pd

from pgm_pages.formats import find_volumes
from pgm_pages.review import Failure, Workspace, read_corrections
from pgm_pages.review import workspace as module
from tests.explorer.scans import write_pdf

TEXT = "<TEI><text><body><pb/><p>roses</p><pb/><p>for sale</p></body></text></TEI>"


def test_results_are_classifys_though_pages_are_read_again(model, pages, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_KEPT_PAGES", 1)
    for name, issue in pages.groupby("document"):
        (tmp_path / f"{name}.txt").write_text("\f".join(issue["text"]))
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    said = read_corrections(pd.DataFrame({"document": ["1891-08"], "page": 6, "label": "story"}))
    workspace = Workspace(model, said)
    assert list(workspace.add_volumes(find_volumes(tmp_path))) == [0, 1, 2, 3]
    *results, failure = workspace.results()
    expected = model.classify(pages, said.column(pages)).reset_index(drop=True)
    found = pd.concat([result.table() for result in results], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected)
    assert (type(failure), failure.document) == (Failure, "broken")


def test_a_readers_notices_are_data(tmp_path, recwarn):
    write_pdf(["word", "", ""], tmp_path / "scan.pdf")
    workspace = Workspace()
    (index,) = workspace.add_volumes(find_volumes(tmp_path))
    assert "2 of 3 pages have no text" in workspace.result(index).notices[0]
    assert not recwarn


def test_a_file_of_several_documents(tmp_path):
    corpus = f'<teiCorpus xmlns="http://www.tei-c.org/ns/1.0">{TEXT * 2}</teiCorpus>'
    (tmp_path / "corpus.xml").write_text(corpus)
    workspace = Workspace()
    list(workspace.add_volumes(find_volumes(tmp_path)))
    assert [len(result.pages) for result in workspace.results()] == [2, 2]
