"""How quickly the explorer starts, and how quickly it answers a pin on 1,000 pages.

Needs Chromium and the corpora.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

import pgm_pages as pp
from tests.corpora import DATA
from tests.explorer.driving import chromium, exploring, press, settle

PAGES = 1000
PINS = 40
CORPORA = {"books": "tcp-books", "missionary": "american-missionary"}

# From the key press until the frame that shows its result has been painted.
_STOPWATCH = """() => {
  window.times = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => {
    times.push(performance.now() - pressed);
  }))).observe(document.getElementById("status"), { childList: true });
}"""


def pin_to_paint(models=tuple(CORPORA)):
    """A row for each bundled model: pins on the suggested pages of one long document."""
    rows = []
    for model in models:
        with TemporaryDirectory() as folder, chromium() as browser:
            _long_document(model).to_parquet(Path(folder, "volume.parquet"))
            with exploring("volume.parquet", "-m", model, cwd=folder) as address:
                tab = _opened(browser, address)
                tab.evaluate(_STOPWATCH)
                for done in range(1, PINS + 1):
                    press(tab, "n")
                    press(tab, "c")
                    tab.wait_for_function(f"() => times.length >= {done}")
                times = tab.evaluate("() => times")
            assert len(pd.read_csv(Path(folder, "corrections.csv"))) == PINS
        median, slow = np.percentile(times, [50, 95]).round(1).tolist()
        rows.append(
            {"model": model, "pages": PAGES, "median_ms": median, "p95_ms": slow, "target_ms": 100}
        )
    return rows


def start_up(models=tuple(CORPORA)):
    """Seconds from the command to the first drawn page, with the browser already running."""
    rows = []
    with TemporaryDirectory() as folder, chromium() as browser:
        cases = {"the demo": []}
        for model in models:
            _long_document(model).to_parquet(Path(folder, f"{model}.parquet"))
            cases[f"{PAGES:,} pages, {model}"] = [f"{model}.parquet", "-m", model]
        for name, arguments in cases.items():
            started = perf_counter()
            with exploring(*arguments, cwd=folder) as address:
                _opened(browser, address)
                rows.append({"input": name, "seconds": round(perf_counter() - started, 2)})
    return rows


def _long_document(model):
    """Documents that the model was not trained on, bound into one."""
    pages = pp.read_pages(DATA / CORPORA[model] / "pages.jsonl.gz")
    texts = pages.loc[pages["split"] != "train", "text"].head(PAGES).array
    return pd.DataFrame({"document": "volume", "page": range(1, PAGES + 1), "text": texts})


def _opened(browser, address):
    tab = browser.new_page(viewport={"width": 1440, "height": 900})
    tab.goto(address)
    settle(tab)
    return tab
