import pypdf
import pytest
from pypdf.annotations import Link
from pypdf.generic import DecodedStreamObject

from pgm_pages import InputError, OutputError, read_pages
from pgm_pages.documents.sections import Section, from_outline
from pgm_pages.formats.files import File
from pgm_pages.formats.structured.pdf_copy import put
from pgm_pages.formats.structured.pdf_parts import parts_of, write_parts
from tests.formats.samples import CASES, OUTLINE, bookmarks, cells, save, save_pdf

HALVES = [Section("a", 1, 2), Section("b", 3, 4)]


@pytest.fixture
def cut(tmp_path):
    def cut(source, sections, pages, level=1):
        (folder := tmp_path / "parts").mkdir(exist_ok=True)
        write_parts(File(str(source)), parts_of(sections, pages, level), folder)
        return sorted(folder.iterdir())

    return cut


def test_every_page_lands_in_one_part_with_its_sections(tmp_path, cut):
    parts = cut(save_pdf(tmp_path / "b.pdf", "abcdefg"), from_outline(OUTLINE, 7), 7)
    assert [part.name for part in parts] == ["01-To-you-yours.pdf", "02-Part-Ⅰ.pdf"]
    assert [cells(read_pages(part), "text") for part in parts] == [["a"], list("bcdefg")]
    assert bookmarks(parts[1]) == [(1, "Part Ⅰ", 1), (2, "Tides", 1), (2, "Winds", 3)]


def test_a_deeper_level_cuts_at_chapters():
    parts = parts_of(from_outline(OUTLINE, 7), 7, level=2)
    assert list(parts)[1:] == ["02-Tides.pdf", "03-Winds.pdf"]
    assert [(part.first_page, part.last_page) for part in parts.values()] == [
        (1, 1),
        (2, 3),
        (4, 7),
    ]


def test_names_are_safe_and_sort_in_order():
    titles = ["../../etc", "CON", "a\0b\n*?", "…", "हिन्दी", "𠀀" * 300, *["same"] * 94]
    names = list(parts_of([Section(None, n, n, t) for n, t in enumerate(titles, 1)], 100))
    assert names[:5] == ["001-etc.pdf", "002-CON.pdf", "003-a-b.pdf", "004.pdf", "005-हिन्दी.pdf"]
    assert names == sorted(names)
    assert max(len(name.encode()) for name in names) <= 255


def test_parts_keep_the_pdfs_own_bookmarks_and_page_labels(cut):
    first, second = cut(CASES / "pdf-rerun" / "in.pdf", HALVES, 4)
    assert bookmarks(first) == [(1, "Front", 1), (2, "Vorwort é", 2)]
    assert bookmarks(second) == [(1, "Main", 1), (2, "Idx", 2)]
    assert cells(read_pages(second), "printed_page") == ["A-1", "A-2"]


def test_a_part_holds_nothing_of_the_other_pages(tmp_path, cut):
    writer = pypdf.PdfWriter(clone_from=save_pdf(tmp_path / "b.pdf", ["a", "b", "c", "private"]))
    pictures = {}
    for number, page in enumerate(writer.pages):
        picture = DecodedStreamObject()
        picture.set_data(b"scan%d" % number)
        pictures[f"/I{number}"] = writer._add_object(picture)
        content = page.get_contents()
        content.set_data(content.get_data() + b" /I%d Do" % number)
        page.replace_contents(content)
    put(writer.pages[0]["/Resources"], {"/XObject": pictures})
    shared = writer._add_object(writer.pages[0]["/Resources"])
    for page in writer.pages:
        put(page, {"/Resources": shared})
    writer.add_annotation(page_number=0, annotation=Link(rect=(0, 0, 9, 9), target_page_index=3))
    writer.write(tmp_path / "shared.pdf")
    first = cut(tmp_path / "shared.pdf", HALVES, 4)[0].read_bytes()
    assert [b"scan%d" % number in first for number in range(4)] == [True, True, False, False]
    assert b"private" not in first


def test_nothing_is_overwritten_or_left_out(tmp_path, cut):
    source = save_pdf(tmp_path / "b.pdf", "abcde")
    with pytest.raises(InputError, match="not the 5 pages"):
        cut(source, HALVES, 4)
    mine = save(tmp_path / "parts" / "02-B.pdf", "mine")
    with pytest.raises(OutputError, match="not overwritten"):
        cut(source, HALVES, 5)
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]
