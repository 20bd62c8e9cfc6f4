import gzip
import json

import pytest

from pgm_pages import InputError, PgmPagesWarning, load, read_pages
from pgm_pages.features.tokens import tokenize
from pgm_pages.formats import find_volumes, write_results
from tests.formats import samples
from tests.formats.samples import alto, cells, mets, save, save_package, save_pdf, save_zip, tei


@pytest.fixture
def read(tmp_path):
    return lambda content, name="file.dat": read_pages(save(tmp_path / name, content))


def for_labelling(path):
    return [table for volume in find_volumes(path) for table in volume.tables()]


def test_alto_halves_give_the_word_once(read):
    half = '<String CONTENT="{}" SUBS_TYPE="HypPart{}" SUBS_CONTENT="garden"/>'
    page = alto(half.format("gar", 1) + "<HYP/>", half.format("den,", 2) + '<String CONTENT="a"/>')
    assert read(page)["text"][0] == "garden,\na"


@pytest.mark.parametrize("hyphen", "-¬⸗\u00ad")
def test_line_end_hyphens_are_rejoined_and_lines_kept(read, tmp_path, hyphen):
    lines = ["HEAD  ", f"the har{hyphen}", "bour, at 1-", "2 o'clock"]
    mended = "HEAD\nthe harbour,\nat 1-\n2 o'clock"
    assert read(alto(*lines))["text"][0] == mended
    assert read("\r\n".join(lines), "p.txt")["text"][0] == mended


def test_old_spellings_are_one_word_each(read):
    words = tokenize(read(alto("uͤber ſhall ﬁll cafe\u0301"))["text"].tolist()).lists()[0]
    assert len(words) == 4
    assert words[1:] == tokenize(["shall fill café"]).lists()[0]


@pytest.mark.parametrize(
    "namespace",
    ["", "http://schema.ccs-gmbh.com/ALTO"]
    + [f"http://www.loc.gov/standards/alto/ns-v{version}#" for version in (2, 3, 4)],
)
def test_alto_under_any_namespace(read, namespace):
    assert read(alto("a b", "c", namespace=namespace))["text"].tolist() == ["a b\nc"]


def test_page_xml_takes_the_lowest_index_in_reading_order(read):
    def region(name):
        return (
            f'<TextRegion id="{name}"><TextLine><TextEquiv index="2"><Unicode>raw</Unicode>'
            f'</TextEquiv><TextEquiv index="1"><Unicode>{name}</Unicode></TextEquiv></TextLine>'
            "</TextRegion>"
        )

    order = '<RegionRefIndexed index="1" regionRef="b"/><RegionRefIndexed index="0" regionRef="c"/>'
    pages = read(
        f'<PcGts><Page type="title"><ReadingOrder><OrderedGroup>{order}</OrderedGroup>'
        f"</ReadingOrder>{''.join(map(region, 'abc'))}</Page></PcGts>"
    )
    assert pages[["text", "label"]].to_numpy().tolist() == [["c\nb\na", "title"]]


def test_hocr_headers_letters_and_loose_html(read):
    letters = "".join(f"\n <span class='ocrx_cinfo'>{letter}</span>" for letter in "é1")
    pages = read(
        "<html><body><div class='ocr_page' title='lpageno iv'><span class='ocr_header'>"
        f"<span class='ocrx_word'><em>A</em></span><span class='ocrx_word'>{letters}</span></span>"
        "<p class='ocr_par'>one&nbsp;two<br>three</div></body></html>"
    )
    assert pages[["text", "printed_page"]].to_numpy().tolist() == [["A é1\none two\nthree", "iv"]]


def test_scandata_skips_leaves_that_are_not_for_access(tmp_path):
    leaves = "".join(
        f'<page leafNum="{n}"><pageType>{"Contents" if n == 4 else "Normal"}</pageType>'
        f"<addToAccessFormats>{n not in (0, 3)}</addToAccessFormats></page>"
        for n in range(5)
    )
    save(tmp_path / "b_scandata.xml", f"<book><pageData>{leaves}</pageData></book>")
    save(tmp_path / "b_djvu.txt", "a b c")
    book = save(tmp_path / "b_djvu.xml", samples.djvu("a", "b", "c"))
    assert (
        cells(read_pages(tmp_path)) == cells(read_pages(book)) == ["Normal", "Normal", "Contents"]
    )
    with pytest.raises(InputError, match="3 leaves"):
        read_pages(save(book, samples.djvu("a", "b")))


def test_tei_notes_glyphs_and_quoted_texts(read):
    pages = read(
        tei(
            '<front><div type="preface"><pb n="i"/><head>To you</head><p>a har'
            '<g ref="char:EOLhyphen"/>bour<note place="foot">first <pb n="ii"/>second</note> more'
            '<gap><desc>lost</desc></gap><pb n="ii"/>on <choice><corr>right</corr><sic>rihgt</sic>'
            '</choice></p></div></front><body><div type="book"><pb n="1"/><floatingText><front>'
            '<div type="dedication"><l>x</l><l>y<lb/>y<lb break="no"/>z</l></div></front>'
            "</floatingText><figure><figDesc>a cow</figDesc></figure></div></body><back>"
            '<div type="notes"><pb/><note>b<pb n="3"/>c</note><note>d</note></div></back>'
        )
    )
    texts = ["To you\na harbour more\nfirst", "on rihgt\nsecond", "x\ny\nyz", "b", "c\nd"]
    assert pages["text"].tolist() == texts
    assert cells(pages) == ["preface", "preface", "book", "notes", "notes"]
    assert cells(pages, "printed_page") == ["i", "ii", "1", None, "3"]


def test_extracted_features_sum_their_sections(read):
    page = {"seq": "01", "header": {"tokenPosCount": {"a": {"X": 1}}}, "footer": None}
    page["body"] = {"tokenPosCount": {"a": {"X": 1, "Y": 2}, "-LRB-": {"-LRB-": 1}}}
    pages = read(gzip.compress(json.dumps({"features": {"pages": [page]}}).encode()))
    assert pages["counts"].tolist() == [[("a", 4), ("(", 1)]]


def test_form_feeds_keep_blank_pages(read):
    assert read("\fa\f\fb\f\n", "b.txt")["text"].tolist() == ["", "a", "", "b"]


def test_a_lone_empty_text_is_refused_for_labelling(tmp_path):
    with pytest.raises(InputError, match="has no text"):
        for_labelling(save(tmp_path / "book.txt", " \n"))


def assert_refused_for_labelling(path, cause):
    with pytest.raises(InputError, match=cause):
        for_labelling(path)
    with pytest.warns(PgmPagesWarning, match=cause):
        pages = read_pages(path)
    for use in (load("books").predict, load("missionary").posterior):
        with pytest.raises(InputError, match=cause):
            use(pages)


def test_a_volume_without_page_breaks_is_refused_for_labelling(tmp_path):
    book = save(tmp_path / "book.txt", "word " * 30_000)
    for path in (book, tmp_path):
        assert_refused_for_labelling(path, "no page breaks")


def test_pdf_text_layers(tmp_path):
    pdf = tmp_path / "b.pdf"
    assert read_pages(save_pdf(pdf, ["a har-\nbour is\nhere"]))["text"][0] == "a harbour\nis\nhere"
    assert_refused_for_labelling(save_pdf(pdf, [""]), "OCR")
    with pytest.warns(PgmPagesWarning, match="5 of 6 pages have no text"):
        assert len(for_labelling(save_pdf(pdf, ["", "", "", "a", "", ""]))[0]) == 6


def test_mets_order_numbers_and_labels(tmp_path):
    logical = '<div ID="A" TYPE="preface"/><div ID="B" TYPE="part"><div ID="C" TYPE="verse"/></div>'
    links = [("L", "P"), ("A", "P3"), ("A", "P4"), ("B", "P4"), ("C", "P5")]
    pages = read_pages(save_package(tmp_path / "book", first=3, logical=logical, links=links))
    assert pages.iloc[2, :6].tolist() == ["book", 5, "word3", "part", "iii", "P5"]
    assert cells(pages) == ["preface", "part", "part", None]


def test_mets_link_groups_are_read_and_replaced(tmp_path):
    logical = '<div ID="A" TYPE="preface"/><div ID="B" TYPE="index"/>'
    path = save_package(tmp_path / "book", logical=logical, links=[("L", "P")])
    ends = {"A": "a", "P1": "front", "P2": "front", "B": "b", "P4": "back"}
    group = "".join(
        f'<smLocatorLink xlink:href="#{k}" xlink:label="{v}"/>' for k, v in ends.items()
    )
    group += (
        '<smArcLink xlink:from="a" xlink:to="front"/><smArcLink xlink:from="b" xlink:to="back"/>'
    )
    save(
        path,
        path.read_text().replace("</structLink>", f"<smLinkGrp>{group}</smLinkGrp></structLink>"),
    )
    pages = read_pages(path)
    assert cells(pages) == ["preface", "preface", None, "index"]
    copy = path.with_name("copy.xml")
    write_results(pages.assign(label="body"), copy, into=path, replace=True)
    assert "smLinkGrp" not in copy.read_text()
    assert cells(read_pages(copy)) == ["body"] * 4


def test_mets_with_a_missing_file_is_an_error(tmp_path):
    save_package(tmp_path)
    (tmp_path / "alto" / "2.xml").rename(save(tmp_path / "other" / "2.xml", ""))
    with pytest.raises(InputError, match=r"alto/2\.xml is missing"):
        read_pages(tmp_path)


def test_hathitrust_mets_beside_its_zip(tmp_path):
    archive = save_zip(tmp_path / "39.zip", {"39/01.txt": "a", "39/02.txt": "b"})
    record = save(
        tmp_path / "39.mets.xml", mets(["01.txt", "02.txt"]).replace('"P1"', '"P1" LABEL="TITLE"')
    )
    for path in (tmp_path, record, archive):
        pages = read_pages(path)
        assert (pages["text"].tolist(), cells(pages)) == (["a", "b"], ["title_page", None])


def test_links_stay_inside_the_folder(tmp_path):
    outside = save(tmp_path / "outside.xml", alto("private"))
    record = save_package(tmp_path / "book")
    for href in ("../outside.xml", outside.as_uri(), "alto/../../outside.xml"):
        with pytest.raises(InputError, match=r"outside\.xml"):
            read_pages(save(record, mets(["alto/1.xml", href])))
    (tmp_path / "book" / "alto" / "link.xml").symlink_to(outside)
    with pytest.raises(InputError, match="outside its folder"):
        read_pages(save(record, mets(["alto/link.xml"])))


@pytest.mark.parametrize("kind", ["entity", "dtd", "parameter"])
def test_entities_open_no_file(read, tmp_path, kind):
    text = save(tmp_path / "outside.txt", "private").as_uri()
    dtd = save(tmp_path / "outside.dtd", '<!ENTITY x "private">').as_uri()
    doctype = {
        "entity": f'[<!ENTITY x SYSTEM "{text}">]',
        "dtd": f'SYSTEM "{dtd}"',
        "parameter": f'[<!ENTITY % p SYSTEM "{dtd}"> %p;]',
    }[kind]
    with pytest.raises(InputError, match="not well-formed"):
        read(f"<!DOCTYPE TEI {doctype}>" + tei("<pb/>&x;"))


def test_older_tei_entities_need_no_dtd(read):
    pages = read('<!DOCTYPE TEI.2 SYSTEM "tei2.dtd"><TEI.2><text><pb/>caf&eacute;</text></TEI.2>')
    assert pages["text"].tolist() == ["café"]


def test_limits(read, tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(InputError, match="not well-formed"):
        read(f'<!DOCTYPE TEI [<!ENTITY e0 "ha">{entities}]>' + tei("&e9;"))
    with pytest.raises(InputError, match="depth"):
        read(tei("<div>" * 300 + "</div>" * 300))
    with pytest.raises(InputError, match="expands"):
        read_pages(save_zip(tmp_path / "big.zip", {"1.txt": b" " * (2**26 + 1)}))
    content = "page"
    for name in ("1.txt", "a.zip", "b.zip", "c.zip"):
        content = save_zip(tmp_path / "deep.zip", {name: content}).read_bytes()
    with pytest.raises(InputError, match="nested"):
        read_pages(tmp_path / "deep.zip")
