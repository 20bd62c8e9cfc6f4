"""Edits of the corrections file: what they change, what they leave, and undoing them."""

import codecs
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pgm_pages as pp
from pgm_pages.documents.table import Documents
from pgm_pages.review import CorrectionsFile, read_corrections


@pytest.fixture
def free():
    """A model that allows any labels."""
    return pp.PageClassifier.classic(grammar="none", min_count=1).fit(pp.datasets.demo())


def on_disk(path, issue):
    return read_corrections(path).labels(Documents.of(issue))


@pytest.mark.parametrize("first", ["first_page", "page"])
@pytest.mark.parametrize(
    ("page", "label", "rows"),
    [
        (7, None, ["5,6,garden"]),
        (6, None, ["5,5,garden", "7,7,garden"]),
        (7, "story", ["5,6,garden", "7,{},story"]),
    ],
)
def test_a_range_is_split(session_of, issue, saved, first, page, label, rows):
    typed = f"document,{first},last_page,label\n1891-08,5,7,garden\n"
    saved.write_text(typed)
    session = session_of(issue)
    step = session.pin(0, [page], label)
    last = 7 if first == "first_page" else ""
    assert saved.read_text().splitlines()[1:] == [f"1891-08,{row.format(last)}" for row in rows]
    assert session.workspace.result(0).pins == on_disk(saved, issue)
    session.undo(step)
    assert saved.read_text() == typed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_that_was_not_changed_is_kept_as_typed(session_of, issue, saved, encoding):
    top = 'Checked by Zoë, in "May"\r\n\r\nDocument;Page; Label;Note\r\n'
    rows = ['"1891-08";1; Contents ;1,50\r\n', "\r\n", '1891-08;7;storry;"a\nb"\r\n', "007;2;index"]
    saved.write_bytes((top + "".join(rows)).encode(encoding))
    session = session_of(issue)
    assert "unknown label 'storry'" in session.workspace.result(0).notices[0]
    assert session.pin(0, [7], None) is None
    session.pin(0, [6], "story")
    rows[-1] += "\r\n1891-08;6;story;\r\n"
    assert saved.read_bytes() == (top + "".join(rows)).encode(encoding)
    step = session.pin(0, [7], "story")
    assert saved.read_bytes().decode(encoding) == top + "".join(rows).replace("storry", "story")
    session.undo(step)
    assert saved.read_bytes() == (top + "".join(rows)).encode(encoding)


def test_a_row_with_a_note_outlives_its_pin(session_of, issue, saved):
    saved.write_text("document,page,label,note\n1891-08,6,story,torn\n1891-08,7,story,\n")
    session_of(issue).pin(0, [6, 7], None)
    assert saved.read_text() == "document,page,label,note\n1891-08,6,,torn\n"


@pytest.mark.parametrize("content", [b"", codecs.BOM_UTF8, b"\n"])
@pytest.mark.parametrize("name", ["pins.csv", "pins.tsv", "pins.jsonl"])
def test_every_format_is_read_back_by_classify(session_of, issue, tmp_path, name, content):
    session = session_of(issue := issue.assign(document="=007"), None, learning=True)
    (tmp_path / name).write_bytes(content)
    session.file = CorrectionsFile(tmp_path / name)
    labels = [session.add_category(typed) for typed in ("=1+1", 'a,"b"', "7")]
    for page, label in enumerate(labels, 1):
        session.pin(0, [page], label)
    assert on_disk(tmp_path / name, issue) == {1: "=1+1", 2: 'a,"b"', 3: 7}
    assert read_corrections(tmp_path / name) == session.workspace.annotations


def test_any_edits_do_what_they_say_and_can_all_be_undone(session_of, free, issue, saved):
    typed = "document,first_page,last_page,label\n1891-08,2,9,garden\n1891-08,4,5,story\n"
    saved.write_text(typed)
    session, random = session_of(issue, free), np.random.default_rng(0)
    expected, steps = on_disk(saved, issue), []
    for _ in range(40):
        first, last = np.sort(random.integers(1, 11, 2)).tolist()
        pages = range(first, min(last, first + 2) + 1)
        label = [None, "garden", "story"][random.integers(3)]
        steps.append(session.pin(0, pages, label))
        expected = {p: c for p, c in (expected | dict.fromkeys(pages, label)).items() if c}
        assert on_disk(saved, issue) == session.workspace.result(0).pins == expected
    for step in filter(None, reversed(steps)):
        session.undo(step)
    assert saved.read_text() == typed


@pytest.mark.parametrize(("mine", "theirs"), [("story", "garden"), (None, "garden")])
def test_an_undo_never_overwrites_a_later_edit(session_of, free, issue, saved, mine, theirs):
    saved.write_text("document,page,label\n1891-08,6,harbour\n")
    session, other = session_of(issue, free), session_of(issue, free)
    earlier, later = session.pin(0, [1], "contents"), session.pin(0, [6], mine)
    other.pin(0, [6], theirs)
    with pytest.raises(pp.InputError, match="changed elsewhere"):
        session.undo(later)
    session.undo(earlier)
    assert on_disk(saved, issue) == {6: theirs}


def test_writers_at_the_same_time_lose_nothing(session_of, free, pages, saved):
    def correct(index):
        session = session_of(pages, free)
        for page in range(1, 9):
            session.pin(index, [page], "story")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(correct, range(3)))
    assert len(set(read_corrections(saved).entries)) == 24


def test_a_read_only_file_is_applied_and_not_replaced(session_of, issue, saved):
    saved.write_text(typed := "document,page,label\n1891-08,6,story\n")
    saved.chmod(0o444)
    session = session_of(issue)
    with pytest.raises(pp.OutputError, match="read-only"):
        session.pin(0, [1], "contents")
    assert (session.workspace.result(0).pins, saved.read_text()) == ({6: "story"}, typed)


def test_a_table_of_pages_is_never_taken_for_corrections(issue, saved):
    issue.to_csv(saved, index=False)
    with pytest.raises(pp.OutputError, match="holds pages"):
        CorrectionsFile(saved)


def test_categories_are_renamed_and_merged_in_every_row(session_of, issue, saved):
    saved.write_text(typed := "document,page,label\n1891-08,1,ads\n1891-08,2,b\nother,1,Ads\n")
    session = session_of(issue, None, learning=True)
    with pytest.raises(pp.InputError, match="already a category ads"):
        session.add_category(" ADS ")
    steps = [session.rename_category("ads", "adverts")]
    assert session.workspace.categories == ["adverts", "b"]
    steps.append(session.rename_category("adverts", "B"))
    assert [said.label for said in read_corrections(saved).entries] == ["b"] * 3
    assert session.workspace.categories == ["b"]
    for step in reversed(steps):
        session.undo(step)
    assert (saved.read_text(), session.workspace.categories) == (typed, ["ads", "b"])
