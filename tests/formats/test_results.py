import json

import pandas as pd
import pypdf
import pytest
from lxml import etree

from pgm_pages import InputError, OutputError, PgmPagesWarning, read_pages
from pgm_pages.formats import read_table, sections_of, write_results
from tests.formats.samples import cells, results, save, save_package, save_pdf

LABELS = ["title_page", "body", "body", None]
XLINK = "{http://www.w3.org/1999/xlink}"


def test_sections_have_ranges_and_confidence(tmp_path):
    table = results(LABELS).assign(probability=[1, 0.5, 1, 0], printed_page=["i", None, "2", "3"])
    table = pd.concat([table[::-1], table[1:2].assign(document="other")])
    write_results(table, tmp_path / "s.csv", sections=True)
    sections = read_table(tmp_path / "s.csv")
    assert sections.iloc[:, :7].to_numpy().tolist() == [
        ["book", "title_page", 1, 1, 1, 1, 1],
        ["book", "body", 2, 3, 2, 0.75, 0.5],
        ["other", "body", 2, 2, 1, 0.5, 0.5],
    ]
    assert cells(sections, "last_printed_page") == ["i", "2", None]
    assert sections_of(results([None, None])).empty


def test_mets_links_ascend_and_nothing_else_changes(tmp_path):
    source, copy = save_package(tmp_path), tmp_path / "copy.xml"
    write_results(results(LABELS), copy, into=source)
    tree = etree.parse(copy, etree.XMLParser(remove_blank_text=True))
    assert [link.get(f"{XLINK}to") for link in tree.iter("{*}smLink")] == ["P", "P1", "P2", "P3"]
    logical = tree.find("{*}structMap[@TYPE='LOGICAL']")
    assert [div.get("TYPE") for div in logical[0]] == ["title_page", "text"]
    for added in (logical, tree.find("{*}structLink"), tree.find("{*}metsHdr")):
        tree.getroot().remove(added)
    etree.strip_attributes(tree, f"{XLINK}label")
    assert etree.tostring(tree) == source.read_bytes()


@pytest.mark.parametrize("labels", [LABELS, [1, 2, 2, 1], ["a b", "<é>", "_x000041_", "volume"]])
def test_mets_reads_back_to_the_same_labels(tmp_path, labels):
    write_results(results(labels), tmp_path / "copy.xml", into=save_package(tmp_path))
    assert cells(read_pages(tmp_path / "copy.xml")) == labels


def test_a_logical_map_survives_unless_replaced(tmp_path):
    source = save_package(tmp_path, logical='<div ID="A" TYPE="map"/>', links=[("A", "P4")])
    copy = tmp_path / "copy.xml"
    with pytest.warns(PgmPagesWarning, match="already has a logical structure"):
        write_results(results(LABELS), copy, into=source)
    assert copy.read_text().count('"A"') == 2
    assert cells(read_pages(copy)) == LABELS
    write_results(results(LABELS), copy, into=source, replace=True)
    assert '"A"' not in copy.read_text()
    assert cells(read_pages(copy)) == LABELS


@pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")
@pytest.mark.parametrize("replace", [False, True])
def test_real_mets_files_read_back(shared_data, tmp_path, replace):
    formats = shared_data / "formats"
    for source in [*formats.glob("mets/*/*.xml"), *formats.glob("[hp]*/**/*mets.xml")]:
        pages = read_pages(source)
        labels = ["title_page", *["body"] * (len(pages) - 2), "errata"]
        write_results(pages.assign(label=labels), tmp_path / "m.xml", into=source, replace=replace)
        assert cells(read_pages(tmp_path / "m.xml")) == labels
        ids = etree.parse(tmp_path / "m.xml").xpath("//*[local-name()='div']/@ID")
        assert len(ids) == len(set(ids))


def test_inputs_are_never_overwritten(tmp_path):
    source = save_package(tmp_path)
    for target in (source, tmp_path / "alto" / "1.xml"):
        with pytest.raises(OutputError, match="never overwritten"):
            write_results(results(LABELS), target, into=source)
    with pytest.raises(InputError, match="another volume"):
        write_results(results(list("abcde")), tmp_path / "copy.xml", into=source)
    assert not (tmp_path / "copy.xml").exists()


@pytest.mark.parametrize("version", [2, 3])
def test_iiif_ranges_use_the_manifests_canvases(tmp_path, version):
    names = [f"https://example.org/c/{name}" for name in "wxyz"]
    manifest = {"structures": [{"id": "own"}], "id": "https://example.org/manifest"}
    if version == 2:
        manifest["sequences"] = [{"canvases": [{"@id": name} for name in names]}]
    else:
        manifest["items"] = [{"id": name, "type": "Canvas"} for name in names]
    manifest["@context"] = f"http://iiif.io/api/presentation/{version}/context.json"
    source = save(tmp_path / "m.json", json.dumps(manifest).replace("/", "\\/"))
    write_results(results(LABELS), tmp_path / "copy.json", into=source)
    copy = json.loads((tmp_path / "copy.json").read_text())
    own, top, *ranges = copy["structures"]
    assert copy | {"structures": [own]} == manifest
    if version == 2:
        group, *ranges = ranges
        assert top["ranges"] == ["own", group["@id"]]
        assert group["ranges"] == [found["@id"] for found in ranges]
        assert [found["canvases"] for found in ranges] == [names[:1], names[1:3]]
    else:
        assert [[c["id"] for c in r["items"]] for r in top["items"]] == [names[:1], names[1:3]]
    with pytest.raises(InputError, match="has 4 pages"):
        write_results(results(LABELS)[:3], tmp_path / "copy.json", into=source)


def test_bookmarks_join_those_of_the_pdf(tmp_path):
    source, copy = save_pdf(tmp_path / "b.pdf", "abcd", bookmark="Own"), tmp_path / "copy.pdf"
    before = source.read_bytes()
    write_results(results(LABELS), copy, into=source)
    reader = pypdf.PdfReader(copy)
    own, _, added = reader.outline
    marks = [(mark.title, reader.get_destination_page_number(mark)) for mark in [own, *added]]
    assert marks == [("Own", 0), ("Title page", 0), ("Body", 1)]
    assert read_pages(copy)["text"].tolist() == list("abcd")
    assert source.read_bytes() == before
    write_results(results(LABELS), copy, into=source, replace=True)
    assert [mark.title for mark in pypdf.PdfReader(copy).outline] == ["Title page", "Body"]
