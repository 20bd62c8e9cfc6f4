"""ALTO, PAGE, hOCR and plain text, as their producers write them."""

import pytest

from pgm_pages import InputError, read_pages
from tests.formats.samples import CASES, alto, cells, hocr, save

LEAVES = ["leaf one", "leaf two", "leaf three"]


@pytest.fixture
def texts(tmp_path):
    return lambda content, name="b.dat": cells(read_pages(save(tmp_path / name, content)), "text")


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("alto-order", ["PREFACE\nthe reader will find\nand so on"]),
        ("alto-hyphen-flow/v", ["the harbour", "12 THE COAST\nwall"]),
        ("hocr-choices", ["Index of"]),
        ("hocr-joined-files", LEAVES),
        ("page-dropcap", ["PREFACE\nThe reader\nA2"]),
        ("sidecar-skipped-pages", ["A TREATISE on the tides", "", "", "", "INDEX\nAnchors, 12"]),
    ],
)
def test_cases(case, expected):
    assert cells(read_pages(CASES / case), "text") == expected


def half(number, text, whole="harbour"):
    content = f'SUBS_CONTENT="{whole}"' if whole else ""
    return f'<String CONTENT="{text}" SUBS_TYPE="HypPart{number}" {content}/>'


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([half(1, "har"), "THE COAST", half(2, "bour,")], "harbour,\nTHE COAST"),
        ([half(1, "har", ""), "the coast", half(2, "bour", "")], "harbour\nthe coast"),
        ([half(1, "har"), "bour wall"], "harbour\nwall"),
        ([half(1, "har"), "a wall"], "harbour\na wall"),
        (["har-", half(2, "bour")], "harbour"),
        ([half(1, "har"), half(1, "ti", "tide"), half(2, "de.", "tide")], "harbour\ntide."),
    ],
)
def test_alto_gives_a_broken_word_once(texts, lines, expected):
    assert texts(alto(*lines)) == [expected]


def block(name, following=None):
    link = f'IDNEXT="{following}"' if following else ""
    return (
        f'<TextBlock ID="{name}" {link}><TextLine><String CONTENT="{name}"/></TextLine></TextBlock>'
    )


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (block("a") + block("c") + block("b", "c") + block("d", "elsewhere"), "abcd"),
        (block("a", "b") + block("b", "a"), "ab"),
        (f'<ComposedBlock ID="X">{block("b")}{block("c")}</ComposedBlock>{block("a", "X")}', "abc"),
        (block("b") + block("a", "X") + '<Illustration ID="X" IDNEXT="b"/>', "ab"),
    ],
)
def test_alto_chains_lose_no_block(texts, blocks, expected):
    page = f"<alto><Layout><Page><PrintSpace>{blocks}</PrintSpace></Page></Layout></alto>"
    assert texts(page) == ["\n".join(expected)]


def test_a_drop_capital_joins_the_paragraph_beside_it(texts):
    def region(text, top, kind="paragraph"):
        return (
            f'<TextRegion type="{kind}"><Coords points="5,{top} 90,{top + 20}"/>'
            f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextRegion>"
        )

    regions = region("T", 101, "drop-capital") + region("so ends", 0) + region("he sea", 100)
    assert texts(f"<PcGts><Page>{regions}</Page></PcGts>") == ["so ends\nThe sea"]


def test_corrected_lines_keep_the_order_of_their_region(texts):
    def equiv(text):
        return f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"

    lines = "".join(f"<TextLine>{equiv(text)}</TextLine>" for text in ("c", "a", "right"))
    region = "<TextRegion>" + lines + equiv("a\nwrong\nc") + "</TextRegion>"
    assert texts(f"<PcGts><Page>{region}</Page></PcGts>") == ["a\nright\nc"]


def test_hocr_letters_win_over_choices(texts):
    def spans(*contents):
        return "".join(f"<span class='ocrx_cinfo'>{content}</span>" for content in contents)

    choices = spans(spans("0", "o"), spans("f", "t"))
    words = [spans("o", "f") + choices, choices, "M<sup>r</sup>."]
    line = " ".join(f"<span class='ocrx_word'>{word}</span>" for word in words)
    assert texts(hocr(line)) == ["of 0f Mr."]


def test_hocr_pages_that_are_not_closed_stay_apart(texts):
    assert texts(hocr(*LEAVES).replace("</div>", "")) == LEAVES
    with pytest.raises(InputError, match="cut short"):
        texts(hocr("a") + hocr("b")[:-20])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_hathitrust_markers_start_pages(tmp_path, encoding):
    marked = [("", "A TITLE"), ("", ""), ("iv", "Preface"), ("1", "It began")]
    text = "Title: Tides\r\nRights: Public Domain\r\n" + "".join(
        f"\r\n## p. {printed} (#{scan}) {'#' * 40}\r\n\r\n{words}\r\n"
        for scan, (printed, words) in enumerate(marked, 1)
    )
    for name in ("v1.txt", "v2.txt"):
        save(tmp_path / name, text.encode(encoding))
    pages = read_pages(tmp_path)
    assert cells(pages, "document") == ["v1"] * 4 + ["v2"] * 4
    assert cells(pages, "text")[:4] == [words for _, words in marked]
    assert cells(pages, "printed_page")[:4] == [None, None, "iv", "1"]


def test_pages_that_ocr_skipped_keep_their_places(texts):
    sidecar = "[OCR skipped on page(s) 1]\fa\f[skipped page]\f[OCR skipped on page(s) 4-5]"
    assert texts(sidecar, "b.txt") == ["", "a", "", "", ""]
    with pytest.raises(InputError, match="100,000"):
        texts("a\f[OCR skipped on page(s) 2-999999999]", "b.txt")
