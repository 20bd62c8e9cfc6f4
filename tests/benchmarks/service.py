"""`pgm-pages serve` beside Annif's own server, each one process, asked one text at a time."""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import psutil

CLIENTS = 32
BACKENDS = ("tfidf", "svc")
PROJECT = "[{0}]\nlanguage=en\nbackend={0}\nanalyzer=snowball(english)\nvocab=lcc\n"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def train_annif(environment, folder, train):
    uris = "<urn:lcc:" + train["category"] + ">"
    corpus = train["text"].str.replace(r"\s+", " ", regex=True) + "\t" + uris
    subjects = uris + "\t" + train["category"] + "\t" + train["category"]
    (folder / "train.tsv").write_text("\n".join(corpus), "utf-8")
    (folder / "lcc.tsv").write_text("\n".join(subjects.unique()))
    (folder / "projects.cfg").write_text("".join(map(PROJECT.format, BACKENDS)))
    steps = [["train", backend, "train.tsv"] for backend in BACKENDS]
    for step in ["load-vocab", "lcc", "lcc.tsv", "--language", "en"], *steps:
        subprocess.run([environment / "bin" / "annif", *step], cwd=folder, check=True)


@contextmanager
def serving(command, folder):
    """The process and its port, once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen([*command, "--port", str(port)], cwd=folder)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.2)
        yield server, port
    finally:
        server.terminate()
        server.wait()


def ask(port, project, texts):
    """The five best notations for each text, over one connection."""
    answers = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts:
            body = urlencode({"text": text}).encode()
            connection.request("POST", f"/v1/projects/{project}/suggest", body, FORM)
            results = json.load(connection.getresponse())["results"]
            answers.append([result["notation"] for result in results[:5]])
    return answers


def measure(server, port, project, records):
    shares = np.array_split(records["text"].to_numpy(), CLIENTS)
    ask(port, project, shares[0][:5])
    used, start = sum(server.cpu_times()[:2]), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = [each for part in pool.map(partial(ask, port, project), shares) for each in part]
    pairs = list(zip(records["category"], answers, strict=True))
    return {
        "requests a second": len(pairs) / (time.perf_counter() - start),
        "requests a CPU second": len(pairs) / (sum(server.cpu_times()[:2]) - used),
        **{f"top_{k}": np.mean([true in best[:k] for true, best in pairs]) for k in (1, 5)},
    }


def race(environment, folder, test):
    annif = [environment / "bin" / "uvicorn", "--factory", "annif:create_app", "--no-access-log"]
    rows = {}
    for command, projects in (
        ([sys.executable, "-m", "pgm_pages", "serve"], ["lcc"]),
        (annif, BACKENDS),
    ):
        with serving(command, folder) as (server, port):
            for project in projects:
                for source, records in test.groupby("source"):
                    rows[source, project] = measure(server, port, project, records)
    return pd.DataFrame(rows).T.sort_index()


def beside_annif(environment, train, test):
    with tempfile.TemporaryDirectory() as folder:
        train_annif(environment, Path(folder), train)
        return race(environment, Path(folder), test)
