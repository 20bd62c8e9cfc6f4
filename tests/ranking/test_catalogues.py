"""Suggestions that go back into a catalogue, come from a vocabulary, or are for whole volumes."""

import io
import re
from pathlib import Path

import networkx as nx
import pandas as pd
import pymarc
import pytest

import pgm_pages as pp
from pgm_pages.ranking.volumes import volume_text
from tests.formats.marc import marcxml, record
from tests.ranking import shelf
from tests.ranking.running import run, table

CATALOGUE = [
    record(
        "new", "245 00 $aComets and planets of São Paulo", "500 __ $81\\c$aA note", "999 __ $ax"
    ),
    record("classed", "090 __ $aSB411", "245 00 $aComets"),
    record("unknown", "245 00 $aZebra"),
    record("shelved", "040 __ $aDLC", "050 00 $aISSN RECORD", "245 00 $aPruning roses"),
]

pytestmark = pytest.mark.usefixtures("desk")


def read(name):
    if name.endswith(".xml"):
        return pymarc.parse_xml_to_array(name, strict=True)
    return list(pymarc.MARCReader(io.BytesIO(Path(name).read_bytes())))


def lines(made):
    return [str(field) for field in made.fields]


@pytest.mark.parametrize("output", ["out.mrc", "out.xml"])
@pytest.mark.parametrize("source", ["in.mrc", "in.xml", "in.mrk"])
def test_records_without_a_number_get_one_and_its_provenance(source, output):
    Path("in.mrc").write_bytes(b"".join(each.as_marc() for each in CATALOGUE))
    Path("in.xml").write_bytes(marcxml(CATALOGUE))
    Path("in.mrk").write_text("\n".join(map(str, CATALOGUE)), "utf-8")
    result = run("rank", source, "-m", "m.pgmp", "-o", output)
    assert "2 given a class number, 1 already classed, 1 with no likely class" in result.stderr
    new, classed, unknown, shelved = read(output)
    assert [lines(classed), lines(unknown)] == [lines(CATALOGUE[1]), lines(CATALOGUE[2])]
    assert [field.tag for field in new.fields] == ["001", "050", "245", "500", "883", "999"]
    assert str(new["050"]) == r"=050  \4$82\p$aQB"
    origin = re.fullmatch(r"=883  0\\\$82\\p\$apgm-pages .*model m\$c(.*)\$d\d{8}", str(new["883"]))
    chance = pp.load("m.pgmp").predict_proba(new["245"]["a"]).loc[0, "QB"]
    assert float(origin[1]) == pytest.approx(chance, abs=1e-3)
    new.remove_fields("050", "883")
    assert lines(new) == lines(CATALOGUE[0])
    assert [field["a"] for field in shelved.get_fields("050")] == ["ISSN RECORD", "SB"]

    again = f"again{Path(output).suffix}"
    run("rank", output, "-m", "m.pgmp", "-o", again)
    assert list(map(lines, read(again))) == list(map(lines, read(output)))
    with pytest.warns(pp.PgmPagesWarning, match="2 classed by a machine"):
        assert pp.read_records(output, titles=True)["record"].tolist() == ["classed"]


def test_marc_8_and_damaged_records_keep_their_bytes():
    data = record("a", "245 00 $aComets of the caf?e").as_marc().replace(b"?", b"\xe2")
    marc8, damaged = data[:9] + b" " + data[10:], b"?????" + data[5:]
    Path("in.mrc").write_bytes(marc8 + damaged)
    assert "1 damaged" in run("rank", "in.mrc", "-m", "m.pgmp", "-o", "out.mrc").stderr
    written = Path("out.mrc").read_bytes()
    assert (written[9:10], written.count(b"caf\xe2e"), written.endswith(damaged)) == (b" ", 2, True)
    assert "it is damaged" in run("rank", "in.mrc", "-m", "m.pgmp", "-o", "out.xml").stderr
    assert not Path("out.xml").exists()


def test_the_threshold_decides():
    Path("in.xml").write_bytes(marcxml([record("a", "245 00 $aThe book of zebras"), CATALOGUE[2]]))
    for threshold, classed in ("0", [True, False]), ("0.9", [False, False]):
        run("rank", "in.xml", "-m", "m.pgmp", "-o", f"{threshold}.mrc", "--threshold", threshold)
        assert ["050" in each for each in read(f"{threshold}.mrc")] == classed


def test_a_dewey_model_writes_082():
    known = [("523.6", "Comets and planets"), ("635.9", "Pruning roses")]
    made = [record(number, f"082 04 $a{number}", f"245 00 $a{title}") for number, title in known]
    Path("known.xml").write_bytes(marcxml(made))
    Path("in.xml").write_bytes(marcxml(CATALOGUE))
    run("train", "known.xml", "--target", "dewey", "-o", "dewey.pgmp")
    run("rank", "in.xml", "-m", "dewey.pgmp", "-o", "out.xml")
    assert str(read("out.xml")[1]["082"]) == r"=082  04$81\p$a520"


def test_what_cannot_go_into_a_catalogue_is_refused():
    Path("in.xml").write_bytes(marcxml(CATALOGUE))
    pp.CategoryRanker().fit(["comets", "roses"], ["sky", "garden"]).save("own.pgmp")
    for arguments, message in [
        (["in.xml", "-m", "own.pgmp", "-o", "out.mrc"], "Library of Congress or Dewey"),
        (["in.xml", "-m", "m.pgmp", "-o", "in.xml"], "never overwritten"),
        (["comets", "-m", "m.pgmp", "-o", "out.mrc"], "whole MARC files"),
        (["records.csv", "-m", "m.pgmp", "-o", "out.mrc"], "no MARC records"),
    ]:
        assert message in run("rank", *arguments).stderr
    assert not Path("out.mrc").exists()


def test_only_an_earlier_copy_of_the_same_catalogue_is_replaced():
    Path("in.xml").write_bytes(marcxml(CATALOGUE))
    Path("twin.xml").write_bytes(marcxml(CATALOGUE))
    Path("other.xml").write_bytes(marcxml(CATALOGUE[:3]))
    pairs = ("in", "out"), ("in", "out"), ("other", "out"), ("in", "twin")
    runs = (run("rank", f"{a}.xml", "-m", "m.pgmp", "-o", f"{b}.xml") for a, b in pairs)
    assert [each.exit_code for each in runs] == [0, 0, 1, 1]


def test_a_real_catalogue_keeps_every_field(shared_data):
    source = str(shared_data / "formats" / "marc" / "gpo_databases_utf8.mrc")
    run("rank", source, "-o", "out.mrc")
    pairs = [
        (lines(old), lines(new)) for old, new in zip(read(source), read("out.mrc"), strict=True)
    ]
    assert all([line for line in new if line in old] == old for old, new in pairs)
    assert {len(new) - len(old) for old, new in pairs} == {0, 2}


def test_an_annif_vocabulary_gives_uri_label_and_notation():
    Path("corpus").mkdir()
    for name, subject in ("comets", "<urn:a>\tStars"), ("planets", "Stars"), ("roses", "<urn:b>"):
        Path(f"corpus/{name}.txt").write_text(name)
        Path(f"corpus/{name}.key").write_text(subject)
    Path("v.csv").write_text("uri,notation,label_fi,label_en\nurn:a,52,Tahdet,Stars\nurn:b,,,Roses")
    run("train", "corpus", "--vocabulary", "v.csv", "-o", "new.pgmp")
    ranked = table("rank", "planets", "-m", "new.pgmp")
    expected = [["urn:a", "Stars", "52"], ["urn:b", "Roses", ""]]
    assert ranked[["uri", "label", "notation"]].values.tolist() == expected
    assert len(table("rank", "corpus", "-m", "new.pgmp", "-k", "1")) == 3


def test_likely_is_the_category_or_its_class_or_nothing():
    ranker = pp.CategoryRanker.classic().fit(
        ["theorem science book", "comets science book", "roses garden book", "domes tower book"],
        ["QA", "QB", "SB", "NA"],
        {"class Q": "Science"},
        scheme="lcc",
    )
    texts = ["comets comets", "science", "book", "zebra"]
    likely = ranker.rank(texts, top=1, threshold=0.55)["likely"]
    assert likely.tolist() == ["QB", "class Q", "nothing", "nothing"]
    assert ranker.rank("zebra", threshold=0.1)["likely"].iloc[0] == "nothing"
    assert nx.is_arborescence(ranker.scheme_)
    assert list(ranker.scheme_["class Q"]) == ["QA", "QB"]
    ranker.save("new.pgmp")
    shown = run("rank", *texts, "-m", "new.pgmp", "--threshold", "0.55", "-f", "table").stdout
    assert shown.count("only class Q is likely: Science") == 1
    assert shown.count("nothing is likely") == 2


def test_nothing_is_suggested_for_a_text_with_no_known_word():
    ranked = table("rank", "zebra crossing", "-m", "m.pgmp")
    assert ranked[["category", "probability", "known_words"]].values.tolist() == [["", "", 0]]


@pytest.mark.parametrize("scheme", ["udc", "dewey", nx.DiGraph([("a", "QA"), ("b", "QA")])])
def test_a_scheme_that_does_not_fit_is_refused(scheme):
    with pytest.raises(pp.SettingError, match=r"scheme|no dewey"):
        pp.CategoryRanker().fit(shelf.records(), scheme=scheme)


def test_a_volume_stands_for_its_title_contents_and_body():
    labels = ["title_page", "contents", *["body"] * 500, "advertisement"]
    pages = pd.DataFrame({"text": [f"{label} " * 100 for label in labels]})
    counts = pd.Series(volume_text(pages, labels).split()).value_counts().to_dict()
    assert counts == {"body": 1200, "title_page": 180, "contents": 100}


def test_volumes_are_ranked_whole_and_one_that_fails_is_named():
    Path("in").mkdir()
    for name in "QB", "SB":
        Path(f"in/{name}.txt").write_text("\f".join([f"{shelf.TOPICS[name]}\n" * 20] * 9))
    ranked = table("rank", "in", "-m", "m.pgmp", "-k", "1")
    assert ranked[["item", "category"]].values.tolist() == [["QB", "QB"], ["SB", "SB"]]
    Path("in/broken.pdf").write_text("Please sign in")
    result = run("rank", "in", "-m", "m.pgmp", "-k", "1")
    assert (result.exit_code, result.stdout.count("\n")) == (1, 3)
    assert "broken.pdf" in result.stderr
