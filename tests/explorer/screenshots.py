"""Follow docs/tutorial.md, and take its screenshots: `python -m tests.explorer.screenshots`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import pgm_pages as pp
from tests.explorer.driving import PATIENCE_MS, chromium, exploring, press, settle
from tests.explorer.scans import write_pdf

IMAGES = Path(__file__).parents[2] / "docs" / "images"
ANSWERS = 24


def main():
    with TemporaryDirectory() as folder, chromium() as browser:
        tab = browser.new_page(viewport={"width": 1366, "height": 680})
        tab.set_default_timeout(PATIENCE_MS)
        with exploring(cwd=folder) as address:
            tab.goto(address)
            settle(tab)
            press(tab, "4", "ArrowLeft", "ArrowLeft")
            take(tab, "explorer")
        pages = pp.datasets.demo()
        Path(folder, "scans").mkdir()
        for name, issue in pages.groupby("document"):
            write_pdf(issue["text"], Path(folder, "scans", f"{name}.pdf"), 24, 14)
        with exploring("scans", "--new", cwd=folder) as address:
            tab.goto(f"{address}#document=1891-08&page=1")
            settle(tab)
            follow_tutorial(tab, pages.set_index(["document", "page"])["label"])


def follow_tutorial(tab, truth):
    def answer():
        label = truth[tab.inner_text("h1"), int(tab.input_value("#page"))]
        names = tab.locator(".choice .what").all_inner_texts()
        press(tab, *([str(names.index(label) + 1)] if label in names else ["a", *label, "Enter"]))

    def wait_for_the_model(pages):
        tab.locator("#learning", has_text=f"Learned from {pages} pages").wait_for()

    press(tab, "v")
    for keys in [[], ["ArrowRight"], ["ArrowRight", "Shift+ArrowRight"]]:
        press(tab, *keys)
        answer()
    wait_for_the_model(4)
    press(tab, "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight")
    tab.locator("#tile-9 img").wait_for()
    take(tab, "explorer-contact-sheet")
    answer()
    press(tab, "v")
    for done in range(1, ANSWERS + 1):
        press(tab, "n")
        answer()
        if done % 6 == 0:
            wait_for_the_model(7 + done)
    tab.locator("#estimate", has_text=re.compile(f"random| {7 + ANSWERS} ")).wait_for()
    tab.click("#documents button:has-text('1891-08')")
    settle(tab)
    press(tab, "g", "6", "Enter", "s", ">", "r", *"Wasps", "Enter", "ArrowLeft")
    take(tab, "explorer-outline")


def take(tab, name):
    settle(tab)
    tab.screenshot(path=IMAGES / f"{name}.png")
    Image.open(IMAGES / f"{name}.png").quantize(256, Image.Quantize.FASTOCTREE).save(
        IMAGES / f"{name}.png", optimize=True
    )


if __name__ == "__main__":
    main()
