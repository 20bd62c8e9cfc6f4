import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgm_pages import InputError, OutputError, read_pages
from pgm_pages.formats import find_volumes, read_table, write_table
from pgm_pages.formats.tables import columns
from tests.formats.samples import cells, save

SUFFIXES = ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz", "jsonl.gz"]
CLEAN = "document,page,text,label\n007,1,one,NA\n7,1,two,\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("labels", [["NA", "a,b", None], [1, 2, None], [1, "2a", "007"]])
def test_a_table_reads_back_the_same(tmp_path, suffix, labels):
    table = pd.DataFrame(
        {
            "document": ["007", "7", "1881-01-01"],
            "page": [1, 2, 3],
            "text": ['=1+1\n"a",\tb', "", "'@ _x0041_ \f"],
            "label": pd.Series(labels, dtype=object),
            "lines": [1.5, np.nan, -2],
        }
    )
    write_table(table, tmp_path / f"t.{suffix}")
    back = read_pages((tmp_path / f"t.{suffix}").rename(tmp_path / f"renamed.{suffix}"))
    pd.testing.assert_frame_equal(back.drop(columns="label"), table.drop(columns="label"))
    assert [(type(x), x) for x in cells(back)] == [(type(x), x) for x in labels]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_counts_stay_a_map(tmp_path, suffix):
    write_table(pd.DataFrame({"page": [1, 2], "counts": [{"a": 2}, {}]}), tmp_path / f"t.{suffix}")
    counts = read_pages(tmp_path / f"t.{suffix}")["counts"]
    assert isinstance(counts.dtype, pd.ArrowDtype)
    assert counts.tolist() == [[("a", 2)], []]


@settings(max_examples=60)
@given(st.lists(st.text("a\"',;\t\n=- é"), min_size=1, max_size=6), st.sampled_from(SUFFIXES[:3]))
def test_any_text_survives_blocks_of_any_size(tmp_path_factory, texts, suffix):
    path = tmp_path_factory.mktemp("any") / f"t.{suffix}"
    write_table(pd.DataFrame({"page": range(len(texts)), "text": texts}), path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "BATCH_ROWS", 1)
        assert read_table(path)["text"].tolist() == texts


def test_names_are_written_back_as_typed(tmp_path):
    stream = io.StringIO()
    write_table(read_pages(save(tmp_path / "t.csv", CLEAN)), stream)
    assert stream.getvalue() == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        'Pages, "as read\n\n' + CLEAN.replace("document,page", " Document ,PAGE"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n7", "\n,,,\n\n  \n7").replace("two,", "two"),
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_as_people_save_it(tmp_path, content):
    clean = read_pages(save(tmp_path / "a.csv", CLEAN))
    pd.testing.assert_frame_equal(read_pages(save(tmp_path / "b.csv", content)), clean)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("page,text\n", "no pages"),
        ("page,words\n1,a\n", "`text` or a `counts`"),
        ("text,Text\na,b\n", "two columns"),
        ("page,text\n1,a\n2,b,c\n", "line 3: 3 cells"),
        ('page,text\n1,"a\n2,b\n', "line 2: a quotation mark"),
        ('page\ttext\n1\t"a\n2\t"b\n3\tc\n', "quotation mark"),
        ("page,text\n1,café\n".encode("cp1252"), "UTF-8"),
        ('{"text": "a"}\n{"text": \n', "line 2"),
        ("page,counts\n1,many\n", "map words to numbers"),
        ("document,text\na,b\n,c\n", "row 2"),
        ("document,page,text\na,1,b\nTotal,,\n", "'Total' has no `page`"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"bad.csv.*{cause}"):
        read_pages(save(tmp_path / "bad.csv", content))


def test_labels_that_differ_only_in_case_are_one_category(tmp_path):
    pages = read_pages(save(tmp_path / "t.csv", "text,label\na,Body\nb,body\nc,\nd,body\n"))
    assert pages["label"].fillna("").tolist() == ["body", "body", "", "body"]


def test_text_never_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"label": ["=SUM(A1)", "@x", "-3"]})
    write_table(table, tmp_path / "t.csv")
    write_table(table, tmp_path / "t.xlsx")
    assert (tmp_path / "t.csv").read_text().split() == ["label", "'=SUM(A1)", "'@x", "-3"]
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_many_tables_are_written_whole_or_not_at_all(tmp_path, suffix):
    def tables(fail):
        yield pd.DataFrame({"page": [1], "label": [1], "page_id": [None]})
        yield pd.DataFrame({"page": [2], "label": pd.Series(["a"], dtype=object), "page_id": ["x"]})
        if fail:
            raise InputError("stopped")

    with pytest.raises(InputError):
        write_table(tables(True), tmp_path / f"t.{suffix}")
    assert not list(tmp_path.iterdir())
    write_table(tables(False), tmp_path / f"t.{suffix}")
    assert cells(read_table(tmp_path / f"t.{suffix}")) == [1, "a"]


def test_a_cell_too_long_for_excel_is_refused(tmp_path):
    with pytest.raises(OutputError, match="32,767"):
        write_table(pd.DataFrame({"text": ["a" * 40_000]}), tmp_path / "t.xlsx")


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES[:4])
def test_chunks_hold_whole_documents(tmp_path, monkeypatch, suffix, shuffled):
    monkeypatch.setattr(columns, "BATCH_ROWS", 30)
    rows = np.random.default_rng(0).permutation(5000) if shuffled else np.arange(5000)
    table = pd.DataFrame({"document": [f"d{r // 70}" for r in rows], "text": rows.astype(str)})
    write_table(table, tmp_path / f"t.{suffix}")
    (volume,) = find_volumes(tmp_path / f"t.{suffix}")
    chunks = list(volume.tables(chunk_pages=500))
    assert max(map(len, chunks)) < 570
    assert sum(chunk["document"].nunique() for chunk in chunks) == 72
    whole = read_pages(tmp_path / f"t.{suffix}")
    assert sorted(pd.concat(chunks).to_numpy().tolist()) == sorted(whole.to_numpy().tolist())


def test_parquet_keeps_the_type_of_a_column_that_starts_empty(tmp_path):
    counts = pd.ArrowDtype(pa.map_(pa.string(), pa.float64()))
    parts = [pd.DataFrame({"counts": pd.Series([c], dtype=counts)}) for c in (None, [("a", 2)])]
    write_table(parts, tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["counts"].iloc[1] == [("a", 2)]
