"""The explorer and the report in real browsers."""

import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.review import read_corrections
from pgm_pages.views.explorer import write_report
from tests.explorer.driving import click, exploring, pins, place, press, settle

MARKUP = "</script><img src=x onerror=document.title='run'> &amp; {{7*7}}"


@pytest.fixture
def tab(visit, serve, explorer_of, pages):
    return visit(serve(explorer_of(pages)))


def test_by_mouse(tab, saved):
    assert (tab.inner_text("h1"), place(tab)) == ("1891-08", ("7", "garden"))
    assert tab.locator("#text mark").all_inner_texts() == ["onions"]
    click(tab, ".column[data-position='5']")
    click(tab, ".choice:has-text('story')")
    assert "1 other page changed label: 7 garden → story" in tab.inner_text("#status")
    assert tab.locator(".column.changed .number").all_inner_texts() == ["6", "7"]
    assert tab.get_attribute("#grammar .lit", "data-state") == "story"
    assert pins(saved) == {6: "story"}

    click(tab, "#next-page")
    click(tab, ".choice:has-text('garden')")
    assert "Page 7 cannot be garden" in tab.inner_text("#status.refused")
    assert (place(tab), pins(saved)) == (("7", "story"), {6: "story"})

    click(tab, "#documents button:has-text('1891-06')")
    click(tab, "#undo")
    assert (tab.inner_text("h1"), place(tab), pins(saved)) == ("1891-08", ("6", "garden"), {})


def test_by_keyboard_alone(tab, saved, model, issue):
    press(tab, "ArrowLeft", "5", "n", "c")
    suggested = model.posterior(issue, {6: "story"}).most_informative()
    assert list(pins(saved)) == [6, suggested]
    press(tab, "x", "g", "6", "Enter", "ArrowUp", "Enter")
    assert pins(saved) == {6: "garden"}
    press(tab, "Control+z")
    assert pins(saved) == {6: "story"}
    press(tab, "Home", "]", "]")
    assert place(tab) == ("3", "harbour")

    press(tab, "-", "-", "End", "ArrowLeft")
    weighed = model.posterior(issue).given({6: "story"}, float(tab.inner_text("#weight-value")))
    assert tab.inner_text("#weight-value") == "0.5"
    assert tab.inner_text(".chosen .share") == f"{weighed.confidence[9]:.1%}"
    press(tab, "m", "m")
    alone = weighed.isolated.loc[9, weighed.path[9]]
    assert tab.inner_text(".chosen .share") == f"{alone:.1%}"

    press(tab, "d", "Tab")
    with tab.expect_download() as download:
        press(tab, "Tab", "Shift+Tab", "Enter")
    assert pd.read_csv(download.value.path())["label"].tolist()[5] == "story"
    press(tab, "Escape", "?")
    assert tab.is_visible("#shortcuts")
    press(tab, "Escape", "j")
    assert tab.inner_text("h1") == "1891-07"


def test_every_stop_of_the_tab_key_has_a_name_and_shows_its_focus(tab):
    reached = set()
    while True:
        press(tab, "Tab")
        focused = tab.locator(":focus")
        if not focused.count() or (name := focused.aria_snapshot().split("\n")[0]) in reached:
            break
        assert '"' in name
        assert focused.evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
        reached.add(name)
    for control in ("Evidence weight", "Undo", "1891-08", "garden", "Text of the page", "Download"):
        assert any(control in name for name in reached)


def test_a_second_tab_follows_and_overwrites_nothing(tab, visit, saved):
    other = visit(tab.url)
    press(other, "5")
    tab.locator("#label", has_text="story").wait_for()
    press(tab, "Home", "c")
    assert pins(saved) == {7: "story", 1: "contents"}


def test_pins_survive_a_kill(visit, tmp_path):
    with exploring(cwd=tmp_path) as address:
        tab = visit(address)
        press(tab, "5")
    press(tab, "4")
    assert "has stopped" in tab.inner_text("#status.refused")
    with exploring(cwd=tmp_path) as address:
        tab = visit(f"{address}#document=1891-08&page=7")
        assert "story" in tab.inner_text(".choice[aria-pressed=true]")


def test_a_thousand_pages(visit, serve, explorer_of, model, saved):
    pages = pd.DataFrame(
        {"text": pp.datasets.demo()["text"].sample(1000, replace=True, random_state=0)}
    )
    tab = visit(serve(explorer_of(pages, model.edit(grammar="ergodic"))))
    box = tab.locator("#overview").bounding_box()
    tab.mouse.click(box["x"] + box["width"] * 0.75, box["y"] + 5)
    press(tab, "2")
    assert pins(saved) == {int(tab.inner_text(".current .number")): "editorial"}
    assert list(pins(saved)) == pytest.approx([750], abs=2)
    assert tab.locator(".column").first.bounding_box()["width"] >= 24
    assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_pasted_text_is_ranked_and_coloured(visit, serve, explorer_of, issue, saved):
    ranker = pp.CategoryRanker.classic().fit(["stars comets", "roses soil"], ["sky", "garden"])
    tab = visit(serve(explorer_of(issue, ranker=lambda: ranker)))
    click(tab, "#show-subjects")
    text = f"𝔄 3 comets, stars and roses {MARKUP}"
    tab.keyboard.insert_text(text)
    press(tab, "1", "Backspace")
    assert tab.locator("#ranking b").all_inner_texts() == ["sky", "garden"]
    assert tab.locator("#contributions .for").all_inner_texts() == ["comets", "stars"]
    assert tab.inner_text("#contributions") == text
    click(tab, "#ranking button:has-text('garden')")
    assert tab.locator("#contributions .for").all_inner_texts() == ["roses"]
    assert not saved.exists()
    tab.fill("#abstract", "roses " * 40_000)
    settle(tab)
    assert "the limit is" in tab.inner_text("#ranking-status.refused")
    assert tab.locator("#ranking li, #contributions mark").count() == 0


@pytest.mark.parametrize("kind", ["explorer", "report"])
def test_names_labels_and_text_stay_text(visit, serve, explorer_of, tmp_path, kind):
    pages = pd.DataFrame({"document": MARKUP, "text": [MARKUP, "dry"], "label": [MARKUP, "<b>"]})
    model = pp.PageClassifier.classic(min_count=1).fit(pages)
    if kind == "report":
        write_report(model, pages, tmp_path / "report.html", title=MARKUP)
        tab = visit((tmp_path / "report.html").as_uri())
    else:
        tab = visit(serve(explorer_of(pages, model)))
    press(tab, "Home")
    assert [tab.text_content(part) for part in ("h1", "#text", "#label")] == [MARKUP] * 3
    assert tab.locator("img, b").count() == 0


def test_the_report_stands_alone_and_is_read_only(visit, model, pages, saved, tmp_path):
    saved.write_text("document,page,label\n1891-08,6,story\n")
    write_report(model, pages, tmp_path / "report.html", corrections=read_corrections(saved))
    tab = visit(f"{(tmp_path / 'report.html').as_uri()}#document=1891-08&page=6")
    press(tab, "ArrowRight", "4", "x")
    assert place(tab) == ("7", "story")
    assert "onions" in tab.inner_text("#why")
    assert tab.inner_text("#outline [aria-selected=true]").split() == ["Story", "6"]
    assert tab.locator("#undo, #weight, button.choice").count() == 0
    click(tab, "#documents button:has-text('1891-06')")
    click(tab, ".column[data-position='0']")
    assert tab.text_content("#text") == pages["text"].iloc[0]
    assert tab.evaluate("() => performance.getEntriesByType('resource')") == []


def test_only_whole_words_are_marked(visit, serve, explorer_of):
    texts = ["The Har-\nbour of Straße, the harbour’s tion 1802; re- harbour", "dry"] * 2
    pages = pd.DataFrame({"text": texts, "label": ["a", "b"] * 2})
    tab = visit(
        serve(explorer_of(pages, pp.PageClassifier.classic(min_count=1, language=None).fit(pages)))
    )
    press(tab, "Home")
    assert tab.locator("#text mark").all_text_contents() == ["Har-\nbour", "Straße", "harbour"]
    assert tab.text_content("#text") == texts[0]


def test_light_and_dark(tab):
    def brightness():
        colour = tab.evaluate("() => getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].split(",")[0])

    assert brightness() > 200
    tab.emulate_media(color_scheme="dark")
    assert brightness() < 50
    press(tab, "t")
    assert brightness() > 200
    tab.reload()
    settle(tab)
    assert brightness() > 200


def test_n_starts_with_the_best_page_of_a_chosen_document(tab, model, pages):
    click(tab, "#documents button:has-text('1891-06')")
    press(tab, "n")
    best = model.posterior(pages[pages["document"] == "1891-06"]).most_informative()
    assert (tab.inner_text("h1"), place(tab)[0]) == ("1891-06", str(best))
    press(tab, "n")
    assert (tab.inner_text("h1"), place(tab)[0]) == ("1891-08", "7")


def test_the_boxes_and_the_address(visit, serve, explorer_of, issue):
    tab = visit(serve(explorer_of(pd.concat(issue.assign(document=f"v{n}") for n in range(12)))))
    tab.fill("#filter", "V11")
    press(tab, "Enter", "Home")
    assert (tab.inner_text("h1"), place(tab)[0]) == ("v11", "1")
    tab.focus("#rival")
    press(tab, "Escape", "ArrowRight")
    assert place(tab)[0] == "2"
    tab.evaluate("() => { location.hash = 'document=v3&page=9' }")
    tab.locator("h1", has_text="v3").wait_for()
    assert place(tab)[0] == "9"
    tab.set_viewport_size({"width": 390, "height": 750})
    tab.fill("#page", "4")
    click(tab, "#go")
    assert tab.inner_text(".current .number") == "4"
    assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def test_arabic_runs_from_the_right_and_all_fits_a_small_laptop(visit, serve, explorer_of):
    tab = visit(serve(explorer_of(pd.DataFrame({"text": ["كتاب الحيوان"] * 9}), pp.load("books"))))
    assert (
        tab.evaluate("() => getComputedStyle(document.getElementById('text')).direction") == "rtl"
    )
    for part in ("#text", "#why", "#status"):
        box = tab.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 650
    assert tab.locator("#text").bounding_box()["height"] > 300
