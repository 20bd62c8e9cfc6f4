import pytest

from pgm_pages import InputError, read_pages
from tests.formats.samples import CASES, cells, save, starts, tei


@pytest.fixture
def read(tmp_path):
    return lambda text: read_pages(save(tmp_path / "t.xml", tei(text)))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("tei-break-no", ["Ships lay in the harbour\nall winter"]),
        ("tei-glued-words", ["Almanac\nBestiary"]),
        ("tei-edref", ["one two three", "four five", "six"]),
        (
            "tei-sourcedoc",
            [f"first line of leaf {n}\nsecond line" for n in ("one", "two", "three")],
        ),
    ],
)
def test_cases(case, expected):
    assert cells(read_pages(CASES / case), "text") == expected


def test_a_corpus_holds_documents():
    pages = read_pages(CASES / "tei-corpus" / "c.xml")
    assert cells(pages, "document") == ["c/1", "c/1", "c/2", "c/2"]
    assert cells(pages, "page") == [1, 2, 1, 2]
    assert cells(pages, "text")[2] == "title south"


def test_any_namespace_will_do(tmp_path):
    text = tei("<pb/>a<pb/>b").replace("ns/1.0", "ns/1.0/?a&amp;b")
    assert cells(read_pages(save(tmp_path / "t.xml", text)), "text") == ["a", "b"]


def test_an_include_is_named():
    with pytest.raises(InputError, match=r"includes ch1\.inc"):
        read_pages(CASES / "tei-xinclude" / "t.xml")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('har-\n <lb break="no"/> bour wall', "harbour\nwall"),
        ('Mac<cb break="no"/>\n<lb break="no"/>Leod', "MacLeod"),
        ("<w>a</w><w>tide</w><pc>,</pc> <hi>T</hi><hi>he</hi>", "a tide, The"),
        ("<persName><forename>Ann</forename><surname>Lee</surname></persName>'s", "Ann Lee's"),
        ("<row><cell>a</cell><cell>b</cell></row>", "a b"),
    ],
)
def test_words_end_where_they_do_in_print(read, markup, expected):
    assert cells(read(f"<pb/><p>{markup}</p>"), "text") == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        '<pb/>a <pb ed="x"/>b <pb ed="x"/>c <pb ed="x"/><pb/>d',
        '<pb ed="x y"/>a <pb ed="y"/>b c <pb ed="x"/>d',
        '<milestone unit="page"/>a b <milestone unit="line"/>c <milestone unit="page"/>d',
    ],
)
def test_pages_are_those_of_one_edition(read, markup):
    assert cells(read(markup), "text") == ["a b c", "d"]


@pytest.mark.parametrize("between", ["", '<fw>COAST</fw>\n<lb break="no"/>'])
def test_a_word_broken_over_pages_stands_on_the_first(read, between):
    pages = read(f'<pb/><p>the har- <pb break="no"/>{between}bour wall</p>')
    assert cells(pages, "text") == ["the harbour", "COAST\nwall" if between else "wall"]


def test_divisions_give_the_outline(read):
    pages = read(
        '<front><div type="preface"><pb/><head>To the<lb/>Rea<lb break="no"/>der<note>1</note>'
        '</head>a</div></front><body><div type="part"><pb/><pb/><div><head>I.</head>'
        "<head><hi>Tides</hi></head>b<pb/>c</div><div><head>Winds</head>d<pb/>"
        "<floatingText><body><div><head>A letter</head></div></body></floatingText></div>"
        "<div><pb/><head>Ice</head></div></div></body>"
    )
    assert cells(pages, "start") == [True, False, True, True, False, True]
    assert starts(pages) == [(1, 1, "To the Reader"), (3, 1, None), (4, 2, "Winds"), (6, 2, "Ice")]
    assert "start" not in read("<body><pb/>a</body>")
