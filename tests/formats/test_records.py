"""Reading records: MARC in its three forms, tables and Annif's corpus."""

import gzip
import json

import pymarc
import pytest

import pgm_pages as pp
from pgm_pages.formats.catalogues.texts import read_texts
from pgm_pages.formats.files import File
from tests.formats.marc import marcxml, record

pytestmark = pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")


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
    "MARCMaker": "\r\n".join(str(each).replace("\n", "\r\n") for each in CATALOGUE),
    "UTF-8 under a MARC-8 leader": b"".join(data[:9] + b" " + data[10:] for data in BINARY),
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
def test_shelf_marks_are_not_classes(saved, mark):
    with pytest.raises(pp.InputError, match="1 without a class number"):
        pp.read_records(saved(record("a", f"050 00 $a{mark}", "520 __ $aStars").as_marc()))


def test_a_damaged_record_is_counted_and_the_rest_are_read(saved):
    records = pp.read_records(saved(BINARY[1][:60] + BINARY[1][70:] + BINARY[0]))
    assert records.attrs["skipped"] == {"damaged": 1}
    assert set(records["record"]) == {"comets"}


def test_a_damaged_first_leader_does_not_hide_the_format(saved):
    (texts,) = read_texts(File(str(saved(b"?????" + FORMS["binary"][5:]))))
    assert texts.index.tolist() == ["both", "unclassed", "bare"]


def test_one_bad_record_in_marcxml_costs_only_itself(saved):
    content = marcxml([CATALOGUE[0]] * 3).replace(b"4500</leader>", b"450</leader>", 1)
    records = pp.read_records(saved(content))
    assert (len(records), records.attrs["skipped"]) == (4, {"damaged": 1})


def harvest(*records):
    """An OAI-PMH response, of which the second record is deleted."""
    live = (
        "<record><header><identifier>oai:{}</identifier></header><metadata>{}</metadata></record>"
    )
    parts = [live.format(*each) for each in enumerate(records)]
    parts[1] = parts[1].replace("<header>", '<header status="deleted">')
    parts.append('<record><header status="deleted"/></record>')
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{"".join(parts)}</OAI-PMH>'


def test_only_live_records_of_a_harvest_are_read(saved):
    withdrawn = record("withdrawn")
    withdrawn.leader[5] = "d"
    records = [pymarc.record_to_xml(r, namespace=True).decode() for r in [*CATALOGUE, withdrawn]]
    (texts,) = read_texts(File(str(saved(harvest(*records)))))
    assert texts.index.tolist() == ["comets", "unclassed", "bare"]


def test_dublin_core(saved):
    one = (
        '<o:dc xmlns:o="urn:o" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Roses'
        "</dc:title><dc:creator>Starr</dc:creator><dc:description>Pruning</dc:description>"
        "<dc:identifier>isbn</dc:identifier></o:dc>"
    )
    for content, names in (harvest(one, one, one), ["oai:0", "oai:2"]), (one, ["isbn"]):
        (texts,) = read_texts(File(str(saved(content))))
        assert texts.index.tolist() == names
        assert texts["text"].iloc[-1].split() == ["Roses", "Pruning"]


def test_titles_are_a_source_on_request(saved):
    path = saved(record("a", "050 00 $aSB411", "245 10 $aRoses").as_marc())
    assert pp.read_records(path, titles=True).values.tolist() == [["Roses", "SB", "titles", "a"]]


@pytest.mark.parametrize(
    ("depth", "expected"),
    [("class", ["500", "000"]), ("subclass", ["520", "000"]), ("number", ["523", "005"])],
)
def test_dewey(saved, depth, expected):
    numbers = ["082 04 $a523.6/4$223", "092 __ $aj005.1", "082 00 $a[Fic]", "050 00 $aQB4"]
    path = saved(marcxml(record("a", number, "520 __ $aText") for number in numbers))
    records = pp.read_records(path, depth, target="dewey")
    assert records["category"].tolist() == expected
    assert records.attrs["skipped"] == {"without a class number in 082 or 092": 2}


def test_a_number_that_an_883_marks_as_a_machines_is_not_learned(saved):
    guessed = "050 _4 $82.1\\p$aQA", "883 0_ $82\\p$aa program", "520 __ $aStars"
    heading_guessed = "050 00 $aSB4", "650 _0 $81\\p$aRoses", "883 0_ $81\\p$aa program"
    made = (
        record("a", *guessed),
        record("b", *guessed, "090 __ $aQB4"),
        record("c", *heading_guessed),
    )
    records = pp.read_records(saved(marcxml(made)))
    assert records[["record", "category"]].values.tolist() == [["b", "QB"], ["c", "SB"]]
    assert records.attrs["skipped"] == {"classed by a machine (883)": 1}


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
    with pytest.raises(pp.InputError, match="Entity 'e' not defined"):
        pp.read_records(saved(content))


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


DOCUMENTS = [
    {"text": "stars", "subjects": [{"uri": "urn:a"}, {"uri": "urn:b", "label": "B"}]},
    {"metadata": {"title": "roses"}, "subjects": [{"uri": "urn:c"}], "document_id": "7"},
    {"text": "unindexed"},
]
CORPORA = {
    "csv": {"c.csv": "text,subject_uris,year\nstars,<urn:a> urn:b,1\nroses,urn:c,2\nunindexed,,\n"},
    "jsonl": {"c.jsonl": "\n".join(map(json.dumps, DOCUMENTS))},
    "json files": {f"{n}.json": json.dumps(each, indent=1) for n, each in enumerate(DOCUMENTS)},
    "text files": {
        "1.txt": "stars",
        "1.tsv": "<urn:a>\tA\r\n<urn:b>\tB\r\n",
        "2.txt": "roses",
        "2.key": "<urn:c>\n",
        "3.txt": "unindexed",
    },
}


@pytest.mark.parametrize("form", CORPORA)
def test_annifs_other_corpora(saved, tmp_path, form):
    for name, content in CORPORA[form].items():
        saved(content, name)
    records = pp.read_records(tmp_path)
    expected = [["stars", "urn:a"], ["stars", "urn:b"], ["roses", "urn:c"]]
    assert records[["text", "category"]].values.tolist() == expected
    assert records.attrs["skipped"] == {"without a category": 1}


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ('A title\n"<urn:a>"\t"A ""B"""\t"007"\n"<urn:b>"\t\n', {"": 'A "B"'}),
        ('<urn:a>\t"Stars\t007\r\n<urn:b>\tRoses\r\n', {"": '"Stars'}),
        ("uri,notation,label_en,label_fi\nurn:a,007,Stars,\nurn:b,,,\n", {"en": "Stars", "fi": ""}),
    ],
)
def test_annifs_vocabularies(saved, content, labels):
    scheme = pp.read_vocabulary(saved(content))
    assert list(scheme) == ["urn:a", "urn:b"]
    assert scheme.nodes["urn:a"] == {"labels": labels, "notation": "007"}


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
