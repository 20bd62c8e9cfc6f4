"""The command line as whole processes.

Each measure returns rows. The pages are those of tcp-books, repeated under new names. `scaling`
needs about 3 GB in the temporary folder, and `jobs` two idle cores.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

import pgm_pages as pp
from pgm_pages.formats import write_table
from tests.collection.volumes import write_mets, write_pdf, write_text
from tests.corpora import DATA

BOOK_PAGES = 300

# A child's peak memory starts at its parent's, so a small process stands between.
_STOPWATCH = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, megabytes]))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def start_up(model="books", repeats=7):
    """The best of some runs, taking turns with the peer."""
    with TemporaryDirectory() as folder:
        write_text(Path(folder, "book.txt"), _book(0))
        races = [
            ("--help", ["--help"], "import pandas"),
            (
                f"classify, one book of {BOOK_PAGES} pages",
                ["classify", "book.txt", "-m", model, "-o", "labels.csv"],
                "import pgmpy.inference",
            ),
        ]
        rows = []
        for work, arguments, peer in races:
            runs = [
                (_command(arguments, folder), _python(["-c", peer], folder)) for _ in range(repeats)
            ]
            ours, theirs = (min(costs) for costs in zip(*runs, strict=True))
            rows.append(
                {
                    "work": work,
                    "seconds": ours.seconds,
                    "peer": f'python -c "{peer}"',
                    "peer_seconds": theirs.seconds,
                    "times_faster": theirs.seconds / ours.seconds,
                    "times_less_cpu": theirs.cpu_seconds / ours.cpu_seconds,
                }
            )
    return rows


def first_run(model="books"):
    """One book with no compiled kernels, and again, from a fresh copy of the package."""
    rows = []
    for install in ("writable", "read-only", "read-only, and no home folder"):
        with TemporaryDirectory() as name:
            folder = Path(name)
            write_text(folder / "book.txt", _book(0))
            package = folder / "pgm_pages"
            shutil.copytree(Path(pp.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
            # A file where a folder should be stops even root, which permissions do not.
            for part in [] if install == "writable" else package.rglob("__init__.py"):
                part.with_name("__pycache__").touch()
            home = folder / ("book.txt" if "no home" in install else "home")
            environment = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache"), "TMPDIR": name}
            arguments = ["classify", "book.txt", "-m", model]
            first, second = (_command(arguments, folder, environment) for _ in range(2))
        rows.append(
            {"install": install, "first_seconds": first.seconds, "next_seconds": second.seconds}
        )
    return rows


def scaling(model="books", sizes=(100_000, 1_000_000)):
    """How time and memory grow with ten times the pages."""
    rows = []
    inputs = {
        "a folder of books": lambda path, pages: _shelf(path, "text", pages),
        "a folder of 10-page pamphlets": lambda path, pages: _shelf(path, "text", pages, 10),
        "one CSV table": _table,
    }
    for name, make in inputs.items():
        costs = []
        for pages in sizes:
            with TemporaryDirectory() as folder:
                costs.append(_classify(make(Path(folder), pages), model, 1))
        small, large = costs
        rows.append(
            {
                "input": name,
                "pages": f"{sizes[0]:,} to {sizes[1]:,}",
                "seconds": large.seconds,
                "time_growth": large.seconds / small.seconds,
                "cpu_growth": large.cpu_seconds / small.cpu_seconds,
                "megabytes": large.megabytes,
                "memory_growth": large.megabytes / small.megabytes,
            }
        )
    return rows


def cores():
    """What two processes gain here on work that shares nothing, to set beside `jobs`."""
    loop = [sys.executable, "-c", "sum(len(str(n)) for n in range(20_000_000))"]
    times = []
    for processes in (1, 2):
        start = time.perf_counter()
        for running in [subprocess.Popen(loop) for _ in range(processes)]:
            running.wait()
        times.append(time.perf_counter() - start)
    return [{"work": "a plain Python loop", "times_faster_on_two_cores": 2 * times[0] / times[1]}]


def jobs(model="books", pages=(("text", 600_000), ("ALTO", 90_000), ("PDF", 60_000))):
    """`--jobs 2` against one process, and the cost per page."""
    rows = []
    for kind, size in pages:
        with TemporaryDirectory() as folder:
            shelf = _shelf(Path(folder), kind, size)
            one, two = (_classify(shelf, model, processes) for processes in (1, 2))
        rows.append(
            {
                "input": kind,
                "pages": size,
                "seconds": one.seconds,
                "seconds_with_2_jobs": two.seconds,
                "times_faster": one.seconds / two.seconds,
                "cpu_minutes_per_million_pages": one.cpu_seconds / size * 1e6 / 60,
            }
        )
    return rows


@cache
def _texts():
    return pp.read_pages(DATA / "tcp-books" / "pages.jsonl.gz")["text"]


def _book(number, pages=BOOK_PAGES):
    start = number * pages % (len(_texts()) - pages)
    return _texts()[start : start + pages].tolist()


def _shelf(folder, kind, pages, length=BOOK_PAGES):
    """Volumes of `length` pages. All but the first few are hard links, to spare the disk."""
    write, suffix = {
        "text": (write_text, ".txt"),
        "ALTO": (write_mets, ""),
        "PDF": (write_pdf, ".pdf"),
    }[kind]
    shelf, distinct = folder / "shelf", 6000 // length
    shelf.mkdir()
    for number in range(pages // length):
        volume, original = (shelf / f"volume-{n}{suffix}" for n in (number, number % distinct))
        if number < distinct:
            write(volume, _book(number, length))
        elif original.is_dir():
            shutil.copytree(original, volume, copy_function=os.link)
        else:
            os.link(original, volume)
    return shelf


def _table(folder, pages):
    books = (
        pd.DataFrame(
            {"document": f"volume-{n}", "page": range(1, BOOK_PAGES + 1), "text": _book(n)}
        )
        for n in range(pages // BOOK_PAGES)
    )
    write_table(books, folder / "pages.csv")
    return folder / "pages.csv"


def _classify(path, model, processes):
    return _command(
        ["classify", path, "-m", model, "-o", "labels.csv", "--jobs", processes], path.parent
    )


def _command(arguments, folder, environment=None):
    return _python(["-m", "pgm_pages", *arguments], folder, environment)


def _python(arguments, folder, environment=None):
    command = [sys.executable, "-c", _STOPWATCH, sys.executable, *map(str, arguments)]
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    result = subprocess.run(
        command, cwd=folder, env=inherited | (environment or {}), capture_output=True, text=True
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    return Cost(*json.loads(result.stdout))
