"""Every picture, on easy and on hard cases, measured as a reader would see it."""

import shutil

import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages import views
from tests.views.awkward import HOSTILE, LONG, NAMES, fitted, labelled, umbrella, with_headings
from tests.views.measuring import SVG, root

MEASURE = """() => [...document.querySelectorAll("svg")].map(svg => {
    const frame = svg.getBoundingClientRect(), faults = [];
    const boxes = [...svg.querySelectorAll("text")].map(text => {
        const box = text.getBoundingClientRect(), scale = text.getScreenCTM();
        const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
        if (size < 10.99) faults.push(`small: ${text.textContent}`);
        if (box.left < frame.left || box.right > frame.right
            || box.top < frame.top || box.bottom > frame.bottom)
            faults.push(`cut off: ${text.textContent}`);
        return [box, text.textContent];
    });
    boxes.forEach(([a, name], index) => boxes.slice(0, index).forEach(([b, other]) => {
        if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3)
            faults.push(`overlap: ${name} | ${other}`);
    }));
    return faults;
})"""


def pictures_of(model, document):
    posterior = model.posterior(document)
    page = posterior.most_informative()
    told = with_headings(posterior.given({page: posterior.path[page]}))
    evaluation = pp.evaluate(model, document)
    return {
        "grammar": views.grammar(model),
        "states": views.grammar(model, posterior, collapse=False),
        "map": views.posterior_map(posterior, "label"),
        "comparison": views.comparison(posterior, told),
        "unrolled": views.unrolled(told),
        "trellis": views.trellis(told),
        "messages": views.messages(told, step=9),
        "junction tree": views.junction_tree(told),
        "structure": views.structure(model),
        "trails": views.structure(model, ("C_1", "C_3"), "X_2"),
        "front matter": views.posterior_map(posterior, "label", range(1, 3)),
        "explanation": views.explanation(posterior, page),
        "merging": views.merging(document),
        "confusion": views.confusion(evaluation),
        "calibration": views.calibration(evaluation),
        "tables": views.tables(model, posterior.marginals),
    }


def ranker_pictures(sources):
    records = pd.DataFrame(
        [
            (f"{words} {'x' * 300}", category, source)
            for source in sources
            for words, category in [("stars and planets", "<QB>"), ("prime numbers", "QA")]
        ],
        columns=["text", "category", "source"],
    )
    ranker = pp.CategoryRanker.classic().fit(records, captions={"<QB>": LONG[0]})
    text = f"<b>Stars</b>, $x$ prime-numbers {'x' * 300} {'stars,' * 60}"
    return {
        "network": views.category_network(ranker, "<QB>"),
        "structure": views.structure(ranker),
        "text": views.coloured_text(ranker, text, "<QB>"),
    }


@pytest.fixture(scope="module")
def gallery():
    cases = {name: pictures_of(*fitted(categories)) for name, categories in NAMES.items()}
    cases["fifty categories"] = pictures_of(*fitted([f"kind {number}" for number in range(50)]))
    demo = pp.datasets.demo()
    cases["demo"] = pictures_of(pp.datasets.demo_model(), demo[demo["document"] == "1891-06"])
    default = pp.PageClassifier().fit(demo[demo["split"] == "train"])
    cases["default"] = pictures_of(default, demo[demo["document"] == "1891-06"])
    missionary = pp.load("missionary")
    cases["missionary"] = pictures_of(missionary, missionary.sample(random_state=0))
    for number in (1, 2, 3, 5, 11):
        cases[f"{number} sources"] = ranker_pictures([*LONG, *HOSTILE][:number])
    weather = np.random.default_rng(0).choice(["wet", "dry"], 20_000).tolist()
    cases["lengths"] = {
        pages: views.posterior_map(umbrella().posterior(weather[:pages]))
        for pages in (1, 8, 40, 1000, 20_000)
    }
    partly = labelled(["a", "b"]).assign(label=lambda pages: pages["label"].shift())
    trained = pp.PageClassifier.classic(min_count=1).fit(partly)
    numbered = pd.DataFrame({"text": weather[:70], "page": 10**9 + 7 * np.arange(70)})
    far = umbrella().posterior(numbered)
    cases["others"] = {
        "odd cells": views.tables(pd.DataFrame({"x": [1e300, -np.inf], "y": [None, LONG[0]]})),
        "em": views.em_curve(trained),
        "far pages": views.posterior_map(far),
        "long network": views.unrolled(with_headings(far), far.pages[:12]),
        "long messages": views.messages(far, far.pages[5:30]),
        "long tree": views.junction_tree(far, far.pages[5:15]),
        "long trellis": views.trellis(far, far.pages[5:30]),
    }
    return {f"{case}: {name}": one for case, some in cases.items() for name, one in some.items()}


def test_no_text_is_under_11_pixels_at_900_wide(gallery):
    for name, picture in gallery.items():
        svg = root(picture)
        width = float(svg.get("viewBox").split()[2])
        smallest = min(float(text.get("font-size")) for text in svg.iter(f"{SVG}text"))
        assert width <= 900, name
        assert smallest >= 11, name


def test_users_text_never_becomes_markup(gallery):
    allowed = {SVG + tag for tag in ("svg", "g", "title", "rect", "path", "text")}
    for name, picture in gallery.items():
        assert {element.tag for element in root(picture).iter()} <= allowed, name


def test_in_a_browser_no_text_is_small_cut_off_or_overlapping(gallery):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.set_content(
            "".join(f'<div style="width:900px">{one.svg()}</div>' for one in gallery.values())
        )
        faults = dict(zip(gallery, page.evaluate(MEASURE), strict=True))
        browser.close()
    assert {name: found[:3] for name, found in faults.items() if found} == {}
