"""Copies are written with pypdf, so they are checked with PDFium."""

import pypdf
import pytest

from pgm_pages import InputError, read_pages
from pgm_pages.formats import write_results
from pgm_pages.formats.results import is_copy_of, original_in
from tests.formats.samples import CASES, OUTLINE, bookmarks, cells, results, save, save_pdf, starts

OWN = [(1, "Front", 1), (2, "Vorwort é", 2), (1, "Main", 3), (2, "Idx", 4)]
LINES = "PREFACE.\nThe reader will find\nwhat follows"


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy.pdf"


def test_a_rotated_page_reads_from_its_top():
    assert read_pages(CASES / "pdf-rotated")["text"][1].startswith("PREFACE.\nThe reader")


@pytest.mark.parametrize("shown", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn", [0, 90, 180, 270])
def test_lines_keep_their_order_at_any_rotation(tmp_path, copy, shown, drawn):
    writer = pypdf.PdfWriter(clone_from=save_pdf(tmp_path / "b.pdf", [LINES]))
    turn = pypdf.Transformation().translate(-100, -100).rotate(drawn).translate(100, 100)
    writer.pages[0].rotate(shown).add_transformation(turn)
    writer.write(copy)
    assert cells(read_pages(copy), "text") == [LINES]


def test_bookmarks_give_the_outline(tmp_path, copy):
    writer = pypdf.PdfWriter(clone_from=save_pdf(tmp_path / "b.pdf", "abcd"))
    part = writer.add_outline_item(title="Part", page_number=None)
    for title, index in (("Tides", 1), ("Nowhere", None), ("Winds", 3)):
        writer.add_outline_item(title=title, page_number=index, parent=part)
    writer.write(copy)
    pages = read_pages(copy)
    assert cells(pages, "start") == [False, True, False, True]
    assert starts(pages) == [(2, 1, "Part"), (4, 2, "Winds")]
    assert "start" not in read_pages(tmp_path / "b.pdf")


def test_an_outline_becomes_bookmarks_and_numbers_become_page_labels(tmp_path, copy):
    numbers = ["iv", None, "9", "10", "07", "A-1"]
    table = results("abcdef").assign(printed_page=numbers)
    write_results(table, copy, into=save_pdf(tmp_path / "b.pdf", "abcdef"), outline=OUTLINE)
    assert bookmarks(copy) == list(OUTLINE[["level", "title", "first_page"]].itertuples(False))
    assert cells(read_pages(copy), "printed_page") == numbers


@pytest.mark.parametrize("damage", [b"/Last", b"/Lost"])
def test_a_rerun_replaces_only_what_was_added(tmp_path, copy, damage):
    content = (CASES / "pdf-rerun" / "in.pdf").read_bytes().replace(b"/Last", damage)
    source, again = save(tmp_path / "in.pdf", content), tmp_path / "again.pdf"
    write_results(results(["wrong"] * 4), copy, into=source)
    write_results(results("aabb").assign(printed_page="9"), again, into=copy)
    assert bookmarks(again) == [*OWN, (1, "Page labels", 1), (2, "A", 1), (2, "B", 3)]
    assert starts(read_pages(again)) == starts(read_pages(source))
    assert b"Wrong" not in again.read_bytes()
    assert cells(read_pages(again), "printed_page") == ["i", "ii", "A-1", "A-2"]
    assert list(pypdf.PdfReader(again, strict=True).attachments) == ["n.txt"]


def test_a_rerun_leaves_no_earlier_bookmarks_in_front(tmp_path, copy):
    write_results(results("ab"), copy, into=save_pdf(tmp_path / "b.pdf", "ab"))
    write_results(results("cc"), tmp_path / "again.pdf", into=copy)
    assert bookmarks(tmp_path / "again.pdf") == [(1, "C", 1)]


def test_a_copy_is_known_by_its_mark(tmp_path, copy):
    source, other = save_pdf(tmp_path / "a.pdf", "ab"), save_pdf(tmp_path / "b.pdf", "cd")
    write_results(results("ab"), copy, into=source)
    assert is_copy_of(copy, original_in(source))
    assert not is_copy_of(copy, original_in(other))
    assert not is_copy_of(other, original_in(source))


@pytest.mark.parametrize(
    ("source", "pages", "message"),
    [
        ("pdf-signature/in.pdf", 4, "is signed"),
        ("pdf-message/in.pdf", 4, "is encrypted"),
        ("into-fewer-pages/book.pdf", 3, "has 4 pages, but the labels are for 3"),
    ],
)
def test_copies_that_would_be_wrong_are_refused(copy, source, pages, message):
    with pytest.raises(InputError, match=message):
        write_results(results("a" * pages), copy, into=CASES / source)
    assert not copy.exists()


def test_a_password_is_named(tmp_path, copy):
    writer = pypdf.PdfWriter(clone_from=save_pdf(tmp_path / "b.pdf", "a"))
    writer.encrypt(user_password="secret", algorithm="RC4-128")
    writer.write(copy)
    with pytest.raises(InputError, match="needs a password"):
        read_pages(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"first_page": 7}, "on page 7"), ({"document": "other"}, "'other'"), ({"level": 0}, "level")],
)
def test_an_outline_that_does_not_fit_is_refused(tmp_path, copy, change, message):
    source = save_pdf(tmp_path / "b.pdf", "abcdef")
    with pytest.raises(InputError, match=message):
        write_results(results("abcdef"), copy, into=source, outline=OUTLINE.assign(**change))
