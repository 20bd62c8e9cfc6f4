"""The manual's examples run, page by page, and its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from pgm_pages.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("pgm_pages/*/*.md")),
]
pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def exit_status(arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", arguments)
    try:
        return main()
    except SystemExit as stop:
        return stop.code


def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, code in re.findall(r"(?ms)^```(python|console)\n(.*?)^```", page.read_text("utf-8")):
        if kind == "python":
            exec(compile(code, str(page), "exec"), names)
        for command in re.findall(r"(?m)^\$ (pgm-pages.*)", code.replace("\\\n", " ")):
            assert not exit_status(shlex.split(command, comments=True), monkeypatch), command


def test_links_resolve(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)(?:#([^)]*))?\)", page.read_text("utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
