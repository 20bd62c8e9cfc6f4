"""How quickly the explorer starts, answers and learns, and how long a report takes.

Needs Chromium and the corpora.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import pandas as pd

import pgm_pages as pp
from pgm_pages.review.learning import train
from pgm_pages.views.explorer import write_report
from tests.benchmarks.tasks import magazine
from tests.corpora import DATA
from tests.explorer.driving import chromium, exploring, press, settle
from tests.explorer.scans import write_pdf

PAGES = 1000
PINS = 30
CORPORA = {"books": "tcp-books", "missionary": "american-missionary"}

# From a key press until the frame that shows its result has been painted.
_STOPWATCH = """() => {
  window.times = { c: [], n: [] };
  let pressed;
  addEventListener("keydown", (event) => (pressed = event), true);
  for (const [key, id] of [["c", "status"], ["n", "image"]]) {
    new MutationObserver(() => {
      if (pressed?.key !== key) return;
      const { timeStamp } = pressed;
      pressed = null;
      requestAnimationFrame(() => setTimeout(() => times[key].push(performance.now() - timeStamp)));
    }).observe(document.getElementById(id), { childList: true });
  }
}"""


def pin_to_paint():
    """Pins on the pages offered in one long PDF, with `books`; then while it is being retrained."""
    rows = []
    with TemporaryDirectory() as folder, chromium() as browser:
        write_pdf(
            _long_document("books")["text"].str.replace(r"[^ -~\n]", "", regex=True),
            Path(folder, "volume.pdf"),
            70,
            42,
        )
        for options, state in [([], ""), (["--new", "-m", "books"], ", while training")]:
            with exploring("volume.pdf", "-o", f"{len(rows)}.csv", *options, cwd=folder) as address:
                tab = _opened(browser, address)
                tab.evaluate(_STOPWATCH)
                for key in "cn" * PINS:
                    press(tab, key)
                    tab.wait_for_timeout(300)
                times = tab.evaluate("() => times")
            for key, action in [("c", "a pin"), ("n", "the next page, with its image")]:
                median, slow = np.percentile(times[key], [50, 95]).round().tolist()
                rows.append({"action": action + state, "median_ms": median, "p95_ms": slow})
    return rows


def training_and_report():
    """Seconds of processor time."""

    def seconds(work, *arguments):
        started = process_time()
        work(*arguments)
        return round(process_time() - started, 2)

    books, columns = pp.load("books"), ["document", "page", "text", "label"]
    scans = pd.read_parquet(DATA / "volumes" / "scans.parquet", columns=columns).head(5 * PAGES)
    issues = pd.concat([magazine("train"), magazine("test")], ignore_index=True)
    issues, volumes = (
        t.head(PAGES).assign(label=lambda t: t["label"][::10]) for t in (issues, scans)
    )
    books.classify(volumes), train(issues.head(100), None)  # loads the compiled code
    with TemporaryDirectory() as folder:
        times = {
            "retraining on 1,000 pages, 100 labelled": seconds(train, issues, None),
            "the same, from `books`": seconds(train, volumes, books),
            "`classify` on 5,000 pages": seconds(books.classify, scans),
            "their report": seconds(write_report, books, scans, Path(folder, "report.html")),
        }
    return [{"work": work, "seconds": taken} for work, taken in times.items()]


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
