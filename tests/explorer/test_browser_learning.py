"""From unlabelled scans to a model, in a real browser."""

import threading

import pytest

import pgm_pages as pp
from pgm_pages.review import learner
from tests.explorer.driving import click, pins, press, settle
from tests.explorer.scans import write_pdf
from tests.review.test_images import METS

LOGICAL = """<structMap TYPE="LOGICAL"><div ID="l0" TYPE="monograph">
<div ID="l1" TYPE="chapter" LABEL="Their chapter"/></div></structMap>
<structLink><smLink xlink:from="l1" xlink:to="p1"/></structLink>"""


@pytest.fixture
def scan(issue, tmp_path):
    write_pdf(issue["text"], tmp_path / "scan.pdf")
    return tmp_path / "scan.pdf"


def add(tab, name):
    press(tab, "a", *name, "Enter")


def test_from_nothing_to_a_saved_model(visit, serve, explorer_of, scan, saved, tmp_path):
    tab = visit(serve(explorer_of(scan, None, learning=True)))
    assert tab.inner_text("#label") == "unlabelled"
    press(tab, "Home")
    add(tab, "contents")
    press(tab, "v", "End", "Shift+ArrowLeft")
    add(tab, "ads")
    click(tab, "#tile-4")
    tab.click("#tile-6", modifiers=["Shift"])
    add(tab, "garden")
    assert list(pins(saved).values()) == ["contents", "ads", "ads", *["garden"] * 3]
    assert list(pins(saved)) == [1, 9, 10, 5, 6, 7]

    press(tab, "a")
    tab.select_option("#renamed", "ads")
    tab.fill("#new-name", "adverts")
    press(tab, "Enter")
    assert tab.get_attribute("#tile-9", "aria-label") == "Page 10, adverts, pinned"
    tab.locator("#learning", has_text="Learned from 6 pages").wait_for()
    with tab.expect_download() as download:
        tab.click("#save-model")
    download.value.save_as(tmp_path / "saved.pgmp")
    assert list(pp.load(tmp_path / "saved.pgmp").classes_) == ["adverts", "contents", "garden"]

    press(tab, "a")
    tab.select_option("#merged", "garden")
    tab.select_option("#merged-into", "contents")
    click(tab, "#merge-category button")
    assert tab.locator(".choice .what").all_inner_texts() == ["contents", "adverts"]
    press(tab, "u")
    assert pins(saved)[5] == "garden"


def test_no_key_waits_for_the_training(visit, serve, explorer_of, issue, saved, monkeypatch):
    release, train = threading.Event(), learner.train
    monkeypatch.setattr(learner, "train", lambda *given: release.wait() and train(*given))
    saved.write_text("document,page,label\n1891-08,1,a\n1891-08,9,b\n")
    tab = visit(serve(explorer_of(issue, None, learning=True)))
    try:
        press(tab, "End", "2", "ArrowLeft", "ArrowLeft")
        assert (pins(saved)[10], tab.inner_text("#learning")) == ("b", "Learning…")
    finally:
        release.set()
    tab.locator("#learning", has_text="Learned from 3 pages").wait_for()
    tab.locator("#why table").wait_for()


def test_the_image_is_the_pages_and_zooms(visit, serve, explorer_of, scan):
    tab = visit(serve(explorer_of(scan)))
    press(tab, "Home", "ArrowRight")
    image = tab.get_by_alt_text("Page 2")
    assert image.evaluate("image => image.naturalHeight") == 1200
    fitted = image.bounding_box()
    assert fitted["y"] + fitted["height"] <= 650
    press(tab, "z")
    assert image.evaluate("image => image.naturalHeight") == 2800
    assert image.bounding_box()["width"] > 1.9 * fitted["width"]
    scan.unlink()
    press(tab, "End")
    assert "changed or moved" in tab.inner_text("#image")


def test_thumbnails_load_as_they_come_into_view(visit, serve, explorer_of, model, tmp_path):
    write_pdf(["word"] * 80, tmp_path / "long.pdf")
    tab = visit(serve(explorer_of(tmp_path / "long.pdf", model.edit(grammar="ergodic"))))
    press(tab, "Home", "v")
    tab.locator("#tile-7 img").wait_for()
    assert tab.locator("#tile-79 img").count() == 0
    press(tab, "End")
    tab.locator("#tile-79 img").wait_for()
    tab.drag_and_drop("#tile-77", "#tile-79")
    settle(tab)
    assert tab.inner_text("#choices-title") == "Pin pages 78–80 as"


def test_the_outline_is_edited_by_keyboard(visit, serve, explorer_of, issue, saved):
    def rows():
        items = tab.get_by_role("treeitem").all()
        return [
            (item.get_attribute("aria-level"), *item.inner_text().split("\n")) for item in items
        ]

    tab = visit(serve(explorer_of(issue)))
    before = rows()
    assert before[2:4] == [("1", "Harbour", "3"), ("1", "Garden", "5")]
    press(tab, "g", "3", "Enter", "Shift+S", "ArrowRight", ">", "r", *"Tides 1", "Enter")
    assert rows()[2:4] == [("1", "Harbour", "3"), ("2", "Tides 1", "4")]
    press(tab, "ArrowRight", "w", "End", "ArrowLeft", "ArrowLeft", "b")
    assert [row[2] for row in rows() if row[0] == "1"] == ["1", "8"]
    assert "5" not in [row[2] for row in rows()]
    tab.focus("#outline")
    press(tab, "ArrowUp")
    assert tab.input_value("#page") == "4"
    press(tab, *"uuuuu")
    assert (rows(), pins(saved)) == (before, {})


def test_a_mets_download_says_what_viewers_will_show(visit, serve, explorer_of, model, tmp_path):
    for name, content in {"mets.xml": METS, "txt/1.txt": "roses", "txt/2.txt": "sale"}.items():
        (tmp_path / "v" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "v" / name).write_text(content.replace("</mets>", f"{LOGICAL}</mets>"))
    tab = visit(serve(explorer_of(tmp_path / "v", model.edit(grammar="none"))))
    press(tab, "d")
    for said, kept in [("viewers go on showing that one", True), ("only yours", False)]:
        tab.get_by_label("Replace the structure").set_checked(not kept)
        assert said in tab.inner_text("#offers")
        with tab.expect_download() as download:
            tab.get_by_role("button", name="METS").click()
        assert ("Their chapter" in download.value.path().read_text()) == kept
