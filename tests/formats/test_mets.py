import shutil

import pytest
from lxml import etree

from pgm_pages import InputError, PgmPagesWarning, __version__, read_pages
from pgm_pages.formats import write_results
from pgm_pages.formats.structured.mets_copy import dfg_type
from tests.formats.samples import (
    CASES,
    OUTLINE,
    alto,
    cells,
    mets,
    results,
    save,
    save_package,
    save_zip,
    starts,
)

XLINK = "{http://www.w3.org/1999/xlink}"
SECTIONS = ["metsHdr", "dmdSec", "amdSec", "fileSec", "structMap", "structLink", "behaviorSec"]
LABELS = ["preface", "body", "blank", "body", None, "body"]

pytestmark = pytest.mark.filterwarnings("ignore:.*already has a logical structure")


def assert_fits_the_dfg_profile(path):
    """The rules of the DFG-Viewer's METS profile on the structure, and the schema's order."""
    root = next(etree.parse(path).iter("{*}mets"))
    order = [SECTIONS.index(etree.QName(part).localname) for part in root.iterchildren("{*}*")]
    assert order == sorted(order)
    (logical,) = root.findall("{*}structMap[@TYPE='LOGICAL']")
    (physical,) = root.findall("{*}structMap[@TYPE='PHYSICAL']")
    (sequence,) = physical.findall("{*}div[@TYPE='physSequence']")
    assert {page.get("TYPE") for page in sequence.findall("{*}div")} == {"page"}
    ids = [div.get("ID") for div in root.iter("{*}div")]
    assert all(ids)
    assert len(ids) == len(set(ids))
    assert set(root.xpath("//@FILEID")) <= {file.get("ID") for file in root.iter("{*}file")}
    position = {div.get("ID"): int(div.get("ORDER", 0)) for div in physical.iter("{*}div")}
    linked = {div.get("ID"): [] for div in logical.iter("{*}div")}
    for link in root.iter("{*}smLink"):
        assert link.get(f"{XLINK}from") in linked
        linked[link.get(f"{XLINK}from")].append(position[link.get(f"{XLINK}to")])
    for div in logical.iter("{*}div"):
        assert div.get("TYPE")
        if div.get(f"{XLINK}label", "").startswith("pgm-pages."):
            pages, above = linked[div.get("ID")], linked[div.getparent().get("ID")]
            assert dfg_type(div.get("TYPE")) == div.get("TYPE")
            assert pages == sorted(set(pages)) != []
            assert 0 in above or set(pages) <= set(above)


@pytest.fixture
def case(tmp_path):
    return lambda name: shutil.copytree(CASES / name / "v", tmp_path / "v") / "mets.xml"


@pytest.mark.parametrize(
    "name", ["mets-wrong-text", "mets-other-group", "mets-no-extension", "mets2"]
)
def test_the_ocr_is_read(name):
    assert cells(read_pages(CASES / name), "text") == ["leaf one", "leaf two"]


def test_a_translation_never_stands_in_for_the_ocr(case):
    source = case("mets-wrong-text")
    shutil.rmtree(source.with_name("alto"))
    for use in ("TRANSLATION", "GERMAN"):
        save(source, source.read_text().replace('USE="TRANSLATION"', f'USE="{use}"'))
        with pytest.warns(PgmPagesWarning, match=r"alto/1\.xml"):
            assert cells(read_pages(source), "text") == ["", ""]


def test_two_groups_of_plain_text_are_not_guessed_between(case):
    source = case("mets-wrong-text")
    shutil.copytree(source.with_name("translation"), source.with_name("en"))
    text = source.read_text().replace("alto/", "en/").replace(".xml", ".txt")
    save(source, text.replace('"FULLTEXT"', '"EN"').replace('"TRANSLATION"', '"DE"'))
    with pytest.raises(InputError, match="'DE', 'EN'"):
        read_pages(source)


def test_pages_that_share_an_order_stay_in_file_order():
    assert cells(read_pages(CASES / "mets-order"), "page_id") == [f"PHYS_{n}" for n in "1234"]


def test_the_volume_is_found_below_its_set(case, tmp_path):
    source, copy = case("mets-series"), tmp_path / "v" / "copy.xml"
    assert cells(read_pages(source)) == ["title_page", "chapter", "chapter"]
    write_results(results(LABELS[:3]), copy, into=source, replace=True)
    assert_fits_the_dfg_profile(copy)
    volume = etree.parse(copy).find(".//{*}div[@ID='L1']")
    assert [div.get("TYPE") for div in volume] == ["preface", "text", "section"]


@pytest.mark.parametrize("replace", [False, True])
def test_links_by_label_are_read_and_survive_a_copy(case, replace):
    source = case("mets-smlink-label")
    assert cells(read_pages(source)) == ["preface", "chapter", "chapter"]
    copy = source.with_name("copy.xml")
    write_results(results(list("abc")), copy, into=source, replace=replace)
    assert cells(read_pages(copy)) == list("abc")
    targets = [link.get(f"{XLINK}to") for link in etree.parse(copy).iter("{*}smLink")]
    assert targets == ["PHYS_0"] * replace + ["PHYS_1", "PHYS_2", "PHYS_3"]


def test_the_alto_beside_a_catalogue_record_is_read(tmp_path):
    record = '<mets xmlns="http://www.loc.gov/METS/"><dmdSec ID="D"/></mets>'
    members = {f"ALTO/037_{n}.xml": alto(f"leaf{n}") for n in (10, 9, 11)}
    pages = read_pages(save_zip(tmp_path / "037.zip", {"037_metadata.xml": record, **members}))
    assert cells(pages, "text") == ["leaf9", "leaf10", "leaf11"]


def test_page_tags_give_labels_and_starts(tmp_path):
    source = save_package(tmp_path)
    text = source.read_text()
    for page, tags in enumerate(["RIGHT, TITLE", "LEFT", "RIGHT,CHAPTER_START", "INDEX"], 1):
        text = text.replace(f'"P{page}"', f'"P{page}" LABEL="{tags}"')
    pages = read_pages(save(source, text))
    assert cells(pages) == ["title_page", None, None, "index"]
    assert cells(pages, "start") == [None, None, True, None]


def test_divisions_give_the_outline(tmp_path):
    logical = (
        '<div ID="A" TYPE="part" LABEL="Sea"><div ID="B" TYPE="chapter" LABEL="Tides"/>'
        '<div ID="C" TYPE="illustration"/><div ID="D" TYPE="chapter" LABEL="Winds"/></div>'
    )
    links = [("B", "P2"), ("C", "P3"), ("D", "P4")]
    pages = read_pages(save_package(tmp_path, logical=logical, links=links))
    assert cells(pages, "start") == [False, True, False, True]
    assert starts(pages) == [(2, 1, "Sea"), (4, 2, "Winds")]


@pytest.mark.parametrize("logical", ["", '<div ID="A" TYPE="map"/>'])
def test_an_outline_reads_back_and_a_rerun_replaces_it(tmp_path, logical):
    links = [("L", "P"), ("A", "P4")] if logical else []
    source = save_package(tmp_path, 6, logical=logical, links=links)
    first, second = tmp_path / "first.xml", tmp_path / "second.xml"
    write_results(results(list("uvwxyz")), first, into=source, model="old")
    table = results(LABELS).assign(printed_page=["v", None, "1", "2", "3", "4"])
    write_results(table, second, into=first, outline=OUTLINE, model=tmp_path / "mine.pgmp")
    assert_fits_the_dfg_profile(second)
    pages = read_pages(second)
    assert cells(pages) == LABELS
    assert starts(pages) == [(1, 1, "To <you> & yours"), (2, 1, "Part Ⅰ"), (4, 2, "Winds")]
    assert cells(pages, "printed_page") == ["v", None, "i", "ii", "iii", "iiii"]
    tree = etree.parse(second)
    assert tree.xpath("//*[@LABEL]/@TYPE") == ["preface", *["chapter"] * 3]
    assert ('"A"' in second.read_text()) == bool(logical)
    (agent,) = tree.iter("{*}agent")
    assert [part.text for part in agent][:2] == [f"pgm-pages {__version__}", "model: mine.pgmp"]


@pytest.mark.parametrize("replace", [False, True])
def test_every_link_starts_in_the_logical_map(case, replace):
    source = case("mets-dfg-links")
    write_results(results(LABELS[:3]), source.with_name("copy.xml"), into=source, replace=replace)
    assert_fits_the_dfg_profile(source.with_name("copy.xml"))


@pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")
@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("name", ["vls_halle_1712", "goobi_goettingen_1898", "kitodo_dresden_1801"])
def test_copies_of_real_files_fit_the_profile(shared_data, tmp_path, name, replace):
    folder, copy = shared_data / "formats" / "mets" / name, tmp_path / "copy.xml"
    pages = read_pages(folder).assign(document="book", label="body")
    write_results(pages, copy, into=folder, outline=OUTLINE, replace=replace)
    assert_fits_the_dfg_profile(copy)
    assert [page for page, _, _ in starts(read_pages(copy))] == [1, 2, 4]


def test_an_outline_counts_pages_as_the_results_do(tmp_path):
    source, copy = save_package(tmp_path, 6, first=3), tmp_path / "copy.xml"
    outline = OUTLINE.assign(first_page=OUTLINE.first_page + 2, last_page=OUTLINE.last_page + 2)
    write_results(read_pages(source).assign(document="book"), copy, into=source, outline=outline)
    assert [page for page, _, _ in starts(read_pages(copy))] == [3, 4, 6]


def test_what_cannot_be_linked_is_refused(case, tmp_path):
    with pytest.raises(InputError, match="METS 2"):
        write_results(results(["a", "b"]), tmp_path / "copy.xml", into=case("mets2"))
    with pytest.raises(InputError, match="has 4 pages, but the labels are for 3"):
        write_results(
            results("abc"), tmp_path / "c.xml", into=save(tmp_path / "m.xml", mets("abcd"))
        )
