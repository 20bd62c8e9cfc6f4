import os
import pickle
import subprocess
import sys
from contextlib import nullcontext

import openpyxl
import pandas as pd
import pytest

from pgm_pages import InputError, PgmPagesWarning, SettingError, read_pages
from pgm_pages.formats import find_volumes
from tests.formats.samples import alto, cells, hocr, save, save_package, save_pdf, save_zip


def test_pages_come_in_natural_order(tmp_path):
    files = {f"p{n}.txt": f"text {n}" for n in (7, 10, 1, 12, 2, 9, 3, 11, 4, 8, 5, 6)}
    files |= {"README.txt": "About", "._p1.txt": "\0", "p1.jpg": "\0"}
    for name, text in files.items():
        save(tmp_path / "book" / name, text)
    for path in (tmp_path / "book", save_zip(tmp_path / "book.zip", files)):
        rows = read_pages(path)[["document", "page", "text", "page_id"]].to_numpy().tolist()
        assert rows == [["book", n, f"text {n}", f"p{n}"] for n in range(1, 13)]


def test_pages_listed_by_a_shell_are_one_volume(tmp_path):
    for book in "ab":
        for number in range(1, 12):
            save(tmp_path / book / f"p{number}.txt", f"text {number}")
    pages = read_pages(sorted(tmp_path.glob("*/*.txt")))
    pd.testing.assert_frame_equal(pages, read_pages(tmp_path))
    whole = [save(tmp_path / f"book{number}.txt", "one\ftwo") for number in (1, 2)]
    assert [volume.name for volume in find_volumes(whole)] == ["book1", "book2"]


def test_a_note_among_numbered_pages_shifts_none(tmp_path):
    for name in ("info", "p1", "p2"):
        save(tmp_path / f"{name}.txt", name)
    with pytest.warns(PgmPagesWarning, match="'info.txt' left out"):
        assert cells(read_pages(tmp_path), "text") == ["p1", "p2"]


@pytest.mark.parametrize(
    "names",
    ["v1_p1 v1_p2 v2_p1", "p1 p2 p2_(1) p3", "p1 p01", "p1 p2 p2-copy", "Emma Persuasion"],
)
def test_files_that_are_not_one_series_are_refused(tmp_path, names):
    for name in names.split():
        save(tmp_path / f"{name}.txt", "text")
    with pytest.raises(InputError, match="not the next of one series"):
        read_pages(tmp_path)
    assert len(read_pages(tmp_path, format="text")) == len(names.split())


def test_a_format_can_be_chosen(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"book/{number}.xml", alto("from ALTO"))
        save(tmp_path / f"book/{number}.txt", "from text")
        save(tmp_path / f"odd/{number}.ocr", "from text")
    assert set(read_pages(tmp_path / "book")["text"]) == {"from ALTO"}
    assert cells(read_pages(tmp_path, format="text"), "text") == ["from text"] * 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        "1r 1v 2r",
        "p1_300dpi p2_300dpi",
        "p1 p11",
        "1_title 2_preface",
        "i ii iv v ix x 1 2",
        "p_i p_ii p_1 p_2",
        "p1 p2 p2a",
    ],
)
def test_ordinary_series_pass_in_silence(tmp_path, names):
    for name in names.split():
        save(tmp_path / f"{name}.txt", name)
    assert cells(read_pages(tmp_path), "text") == names.split()


def test_a_skipped_number_is_reported(tmp_path):
    for number in (1, 2, 4, 5):
        save(tmp_path / f"p{number}.txt", "text")
    with pytest.warns(PgmPagesWarning, match="p2.txt is followed by p4.txt"):
        read_pages(tmp_path)


@pytest.mark.parametrize("column", ["Volume", "book_id", "Page No.", "filename", "leaf"])
def test_a_column_under_another_name_is_asked_about(tmp_path, column):
    with pytest.raises(InputError, match=f"Is '{column}' meant"):
        read_pages(save(tmp_path / "t.csv", f"{column},text\n2,a\n1,b\n"))


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("title", "title,text/a,x/a,y/b,z/b,w"),
        ("id", "id,text/7,x/7,y/8,z"),
        ("source", "source,page,text/a,1,x/a,2,y/b,3,z"),
        ("image", "document,image,text/a,0003.tif,x/a,0001.tif,y"),
        (None, "id,image,text/1,0001.tif,x/2,0002.tif,y"),
    ],
)
def test_a_column_that_would_regroup_the_pages_is_asked_about(tmp_path, column, rows):
    with pytest.raises(InputError, match=f"Is '{column}' meant") if column else nullcontext():
        assert len(read_pages(save(tmp_path / "t.csv", rows.replace("/", "\n")))) == 2


def test_images_are_a_failed_book_unless_they_belong_to_a_text(tmp_path):
    save(tmp_path / "a.txt", "one\ftwo")
    for folder in ("a", "a_jpg", "images", "b_jp2", "c/scans"):
        for number in (1, 2):
            save(tmp_path / folder / f"{number}.jpg", "")
    save(tmp_path / "d.csv", "page,body\n1,It was a dark and stormy night\n")
    assert [volume.name for volume in find_volumes(tmp_path)] == ["a", "d", "b_jp2", "c"]


def test_a_collection_with_one_bad_volume(tmp_path):
    save_package(tmp_path / "a" / "book")
    save(tmp_path / "b" / "book" / "1.xml", alto("one"))
    save(tmp_path / "bad.pdf", "%PDF-1.4 cut")
    save_pdf(tmp_path / "good.pdf", ["a", "b"])
    save(tmp_path / "labels.csv", "document,page,label\ngood,1,a\n")
    save(tmp_path / "v1.hocr", hocr("a", "b"))
    save(tmp_path / "v2.hocr", hocr("a", "b", "c"))
    save_zip(tmp_path / "z.zip", {"z/1.txt": "a"})
    found = {}
    for volume in pickle.loads(pickle.dumps(list(find_volumes(tmp_path)))):
        try:
            found[volume.name] = len(next(volume.tables())), len(volume.files)
        except InputError as error:
            found[volume.name] = "bad.pdf" in str(error)
    assert found == {
        "a/book": (4, 5),
        "b/book": (1, 1),
        "bad": True,
        "good": (2, 1),
        "v1": (2, 1),
        "v2": (3, 1),
        "z": (1, 1),
    }


def test_a_package_claims_only_its_own_files(tmp_path):
    save_package(tmp_path).rename(tmp_path / "book.xml")
    save_pdf(tmp_path / "book.pdf", ["a"])
    save_pdf(tmp_path / "book_two.pdf", ["a"])
    save(tmp_path / "diary" / "1.txt", "a")
    assert [volume.name for volume in find_volumes(tmp_path)] == ["book", "book_two", "diary"]


def test_namesakes_are_not_merged(tmp_path):
    paths = [save(tmp_path / folder / "book.txt", "a\fb") for folder in "ab"]
    assert read_pages(paths)["document"].unique().tolist() == ["a/book", "b/book"]
    assert read_pages([tmp_path / "a", tmp_path / "b"])["document"].nunique() == 2
    tables = [save(tmp_path / f"{name}.csv", "document,text\nd,a\n") for name in "ab"]
    with pytest.raises(InputError, match=r"a\.csv and in .*b\.csv"):
        read_pages(tables)


@pytest.mark.parametrize("broken", ["", "<html>Not found</html>", alto("two")[:-9]])
def test_a_broken_page_never_shifts_the_others(tmp_path, broken):
    for number, content in enumerate([alto("one"), broken, alto("three")], 1):
        save(tmp_path / f"{number}.xml", content)
    with pytest.raises(InputError, match=r"2\.xml"):
        read_pages(tmp_path)


def test_a_long_page_stays_a_page_and_a_short_book_a_book(tmp_path):
    for number in range(1, 6):
        save(tmp_path / f"p{number}.txt", "word " * (30_000 if number == 2 else 1))
    save(tmp_path / "pamphlet.txt", "word " * 5000)
    assert [len(volume.files) for volume in find_volumes(tmp_path)] == [5, 1]


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no pages"):
        read_pages(tmp_path)
    with pytest.raises(InputError, match=r"absent\.pdf: No such file"):
        read_pages(tmp_path / "absent.pdf")


def test_text_and_counts_in_one_table(tmp_path):
    save(tmp_path / "a.txt", "a\fb")
    save(tmp_path / "b.jsonl", '{"counts": {"a": 1}}')
    assert read_pages(tmp_path)["counts"].isna().tolist() == [True, True, False]


@pytest.fixture
def books(tmp_path):
    return save(tmp_path / "t.csv", "document,text,label\n007,a,x\n007,b,y\n007,c,\n7,d,x\n")


@pytest.mark.parametrize(
    "labels",
    [
        "Document;Page;Label\n007;1;\n007;2;z\n007;3;z\n",
        "document,first page,last page,label\n007,2,3,z\n",
        "document,page,last page,label\n007,2,3,z\n",
    ],
)
def test_labels_supply_and_override(books, tmp_path, labels):
    assert cells(read_pages(books, labels=save(tmp_path / "l.csv", labels))) == list("xzzx")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("document,page,label\n7,2,z\n", "'7' has no page 2"),
        ("document,page,label\n7,1,z\n7,1,y\n", "two labels"),
        ("document,page,label\n7,ii,z\n", "whole number, not 'ii'"),
        ("document,page,last_page,label\n007,2,66,z\n", "'007' has no page 66"),
        ("document,page,end_page,label\n007,2,3,z\n", "rename it `last_page`"),
        ("document,page,label\n007,2,z\n7.pdf,1,z\n", "labels '7.pdf', but the input has"),
        ("page,label\n1,z\n", "`document`"),
    ],
)
def test_labels_that_do_not_fit(books, tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause):
        read_pages(books, labels=save(tmp_path / "l.csv", labels))


def test_labels_are_respelt_and_may_cover_more_documents(books):
    labels = pd.DataFrame({"document": [7, "other"], "page": 1, "label": " Y"})
    with pytest.warns(PgmPagesWarning, match="not in the input: 'other'"):
        assert cells(read_pages(books, labels=labels)) == ["x", "y", None, "y"]
    with pytest.raises(InputError, match="not in the input: 'other'"):
        read_pages(books, labels=labels[1:])


def test_each_row_of_labels_names_its_pages_in_its_own_way(tmp_path):
    book = save(tmp_path / "b.csv", "text,printed_page,page_id\na,i,p1\nb,1,p2\nc,2,p3\nd,2,p4\n")
    header = "page,printed page,page id,label\n"
    labels = save(tmp_path / "l.csv", header + "1,,,x\n,1,,y\n,,p4,z\n")
    assert cells(read_pages(book, labels=labels)) == ["x", "y", None, "z"]
    with pytest.raises(InputError, match="several pages have the printed_page '2'"):
        read_pages(book, labels=save(labels, header + ",2,,x\n"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused(books, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="is a pipe"):
        read_pages(pipe)
    with pytest.raises(InputError, match="is a pipe"):
        read_pages(books, labels=pipe)


def test_label_maps(books, tmp_path):
    files = (
        save(tmp_path / "m.csv", "From,To\nx,y\ny,\n"),
        save(tmp_path / "m.json", '{"x": "y", "y": null}'),
    )
    for label_map in ({"x": "y", "y": None}, "x=y, y=", "X=y,Y=", "x=y,*=", *files):
        assert cells(read_pages(books, label_map=label_map)) == ["y", None, None, "y"]


def test_a_label_map_that_matches_nothing(books):
    with pytest.raises(SettingError, match="renames 'q', which no page has"):
        read_pages(books, label_map={"q": "y"})
    with pytest.warns(PgmPagesWarning, match="renames 'q'"):
        read_pages(books, label_map={"q": "y", "x": "y"})


def test_a_workbook_of_labels_loses_none(books, tmp_path):
    book = openpyxl.Workbook()
    for row in (["document", "page", "label"], ["007", 1, "z"], [None, 2], [None, 3]):
        book.active.append(row)
    for cells_merged in ("A2:A4", "C2:C4"):
        book.active.merge_cells(cells_merged)
    book.save(path := tmp_path / "labels.xlsx")
    assert cells(read_pages(books, labels=path)) == list("zzzx")
    book.create_sheet("more").append(["page_id", "label"])
    book.save(path)
    with pytest.raises(InputError, match="and on 'more'"):
        read_pages(books, labels=path)


def test_quotation_marks_never_swallow_pages(tmp_path):
    rows = ["page\ttext", "1\ta", '2\t"b', "3\tc", '4\td"', "5\te"]
    with pytest.raises(InputError, match="line 3: a quotation mark"):
        read_pages(save(tmp_path / "t.tsv", "\n".join(rows)))


def test_a_table_loads_no_pdf_or_workbook_library(books):
    code = (
        f"import sys, pgm_pages; pgm_pages.read_pages({str(books)!r}); "
        "assert not {'pypdf', 'pypdfium2', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
