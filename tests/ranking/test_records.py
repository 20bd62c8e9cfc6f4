"""Reading records: MARC in its three forms, tables and Annif's corpus."""

import gzip

import pymarc
import pytest

import pgm_pages as pp
from pgm_pages.formats.catalogues.marc import Entry
from pgm_pages.formats.catalogues.records import read_texts
from pgm_pages.formats.files import File

pytestmark = pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")


def record(name, *fields):
    """Fields are typed as '650 _0 $aComets$xOrbits'."""
    made = pymarc.Record(force_utf8=True)
    made.add_field(pymarc.Field("001", data=name))
    for field in fields:
        subfields = [pymarc.Subfield(part[0], part[1:]) for part in field.split("$")[1:]]
        indicators = pymarc.Indicators(*field[4:6].replace("_", " "))
        made.add_field(pymarc.Field(field[:3], indicators, subfields))
    return made


CATALOGUE = [
    record(
        "comets",
        "050 00 $aISSN RECORD",
        "090 __ $aQB721.4$b.H3",
        "520 __ $aOn come\u0300tes.",
        "520 __ $aAnd tails.--Provided by publisher.",
        "520 4_ $aMild peril.",
        "650 _0 $aComets$xOrbits.$0http://example.org/1",
        "650 _7 $aKometen$2gnd",
        "650 _0 $aAstronomy.",
    ),
    record("both", "050 00 $aQA76$aQC20", "650 _0 $aMathematical physics."),
    record("unclassed", "245 10 $aRoses /$cby a gardener.", "520 __ $aPruning."),
    record("bare", "050 00 $aSB411"),
]
BINARY = [each.as_marc() for each in CATALOGUE]
XML = b"<collection>" + b"".join(pymarc.record_to_xml(r, namespace=True) for r in CATALOGUE)
FORMS = {
    "binary": b"".join(BINARY),
    "a line each": b"\r\n".join(BINARY) + b"\r\n\x1a",
    "gzip": gzip.compress(b"".join(BINARY)),
    "xml": XML + b"</collection>",
    "utf-16 xml": (XML + b"</collection>").decode().encode("utf-16"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="records"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", FORMS)
def test_marc(saved, form):
    with pytest.warns(pp.PgmPagesWarning, match="skipped 3 of the records"):
        records = pp.read_records(saved(FORMS[form]))
    assert records.values.tolist() == [
        ["On comètes. And tails.", "QB", "abstracts", "comets"],
        ["Comets -- Orbits; Astronomy", "QB", "headings", "comets"],
    ]
    assert records.attrs["skipped"] == {
        "whose class numbers disagree": 1,
        "without a class number in 050 or 090": 1,
        "without a summary (520) or LCSH heading (650)": 1,
    }


def test_depth(saved):
    path = saved(FORMS["binary"])
    assert pp.read_records(path, "class")["category"].tolist() == ["Q", "Q", "Q"]
    assert set(pp.read_records(path, "number")["category"]) == {"QB721"}
    with pytest.raises(pp.SettingError, match="subclass"):
        pp.read_records(path, 2)


@pytest.mark.parametrize(
    "mark",
    ["ISSN RECORD", "MLCS 2002/123", "MLC 83/1", "DVD 12", "LAW", "W1 AB", "510.2", "IN PROCESS"],
)
def test_shelf_marks_are_not_classes(mark):
    assert not Entry("", [mark], "", "", "").classes("subclass")


def test_a_damaged_record_is_counted_and_the_rest_are_read(saved):
    records = pp.read_records(saved(BINARY[1][:60] + BINARY[1][70:] + BINARY[0]))
    assert records.attrs["skipped"] == {"damaged": 1}
    assert set(records["record"]) == {"comets"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["binary"][:-9], "cut short"),
        (XML, "not well-formed"),
        ("<?xml version='1.0'?><html/>", "no MARC records"),
        (BINARY[2], "no usable records: 1 without a class"),
        ("", "empty"),
        ("text,label\nstars,QB\n", "no column 'category'"),
        ("stars\t<urn:a>\nroses\tgardens\n", "records:2"),
    ],
)
def test_bad_files_are_explained(saved, content, message):
    with pytest.raises(pp.InputError, match=message):
        pp.read_records(saved(content))


def test_an_entity_does_not_read_another_file(saved):
    other = saved("private words", "other.txt")
    declaration = f'<?xml version="1.0"?><!DOCTYPE collection [<!ENTITY e SYSTEM "{other}">]>'
    content = declaration.encode() + FORMS["xml"].replace(b"And tails", b"&e;")
    assert not pp.read_records(saved(content))["text"].str.contains("private").any()


def test_a_table_as_a_spreadsheet_saves_it(saved):
    path = saved(
        "\ufeffMy list\r\nCategory;Text\r\nNA;arches\r\n;\r\n007;spies\r\n;lost\r\nQB;\r\n"
    )
    records = pp.read_records(path)
    assert records.values.tolist() == [["arches", "NA", "abstracts"], ["spies", "007", "abstracts"]]
    assert records.attrs["skipped"] == {"without text": 1, "without a category": 1}


def test_letter_case_merges_sources_and_is_pointed_out_in_categories(saved):
    path = saved("text,category,source\nstars,QB,headings\ncomets,qb,Headings\n")
    with pytest.warns(pp.PgmPagesWarning, match="differ only in case: 'QB', 'qb'"):
        assert pp.read_records(path)["source"].tolist() == ["headings", "headings"]


def test_an_annif_corpus(saved):
    records = pp.read_records(
        saved('"Stars\t<urn:a> <urn:b>\n\nroses\t\ntext\thttp://example.org/c\n')
    )
    assert records[["text", "category"]].values.tolist() == [
        ['"Stars', "urn:a"],
        ['"Stars', "urn:b"],
        ["text", "http://example.org/c"],
    ]
    assert records.attrs["skipped"] == {"without a category": 1}


def test_every_marc_record_can_be_ranked(saved):
    (texts,) = read_texts(File(str(saved(FORMS["xml"]))))
    assert texts.index.tolist() == ["comets", "both", "unclassed", "bare"]
    assert texts.loc["unclassed", "text"].split() == ["Roses", "/", "Pruning."]


def test_real_catalogues(shared_data):
    folder = shared_data / "formats" / "marc"
    marc8, utf8 = (pp.read_records(folder / f"gpo_nist_{form}.mrc") for form in ("marc8", "utf8"))
    assert marc8.drop(columns="text").equals(utf8.drop(columns="text"))
    assert (marc8["text"] == utf8["text"]).mean() > 0.95
    for name, size in (("gpo_databases_utf8.mrc", 190), ("gpo_legal.xml", 35)):
        records = pp.read_records(folder / name)
        assert records["record"].nunique() + sum(records.attrs["skipped"].values()) == size
        assert not records["text"].str.contains("id.loc.gov").any()


def test_a_real_catalogue_can_be_learned(shared_data):
    records = pp.read_records(shared_data / "formats" / "marc" / "gpo_databases_utf8.mrc")
    assert pp.CategoryRanker().fit(records).score(records) > 0.8
