"""What all commands have in common."""

import json
import os
import shlex
import subprocess
import warnings
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest
import typer

import pgm_pages as pp
from pgm_pages.cli import app, console, display
from tests.cli.running import COMMAND, error, files_in, read_csv, run, run_process, table

GROUP = typer.main.get_command(app)
CLASSIFY = ("classify", "pages.csv", "-m", "m.pgmp")


def test_help_imports_nothing_heavy():
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run_process("--help", before=report)
    assert "classify" in result.stdout
    assert not {"numpy", "pandas", "pyarrow", "rich"} & set(result.stderr.split())


@pytest.mark.parametrize("name", [name for name in GROUP.commands if name != "subjects"])
def test_every_example_in_the_help_can_be_parsed(name):
    lines = run(name, "--help").stdout.split("Examples:")[1].strip().splitlines()
    for _, command, *arguments in (shlex.split(line) for line in lines if "curl" not in line):
        GROUP.commands[command].make_context(command, [*takewhile(">".__ne__, arguments)])


def test_labelling_imports_nothing_that_only_training_needs():
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run_process("classify", "pages.csv", "--outline", before=report)
    assert result.returncode == 0
    assert not {"sklearn", "networkx", "pgmpy", "scipy.special"} & set(result.stderr.split())


def test_version():
    assert run("--version").stdout == f"pgm-pages {pp.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["classify", "absent.csv", "-m", "m.pgmp"], "absent.csv"),
        (["classify", "pages.csv", "-m", "absent"], "no model file absent"),
        (["classify", "pages.csv", "-m", "pages.csv"], "not a pgm-pages model"),
        (["classify", "-", "-m", "m.pgmp"], "is a pipe"),
        ([*CLASSIFY, "-o", os.devnull, "-f", "csv"], "is not a file"),
        (["grammar", "m.pgmp"], "give it as -m m.pgmp"),
        ([*CLASSIFY, "-o", "absent/labels.csv"], "no folder absent"),
        ([*CLASSIFY, "-o", "labels.doc"], "cannot tell how to write"),
        ([*CLASSIFY, "-o", "labels.csv", "-f", "xlsx"], "contradicts"),
        ([*CLASSIFY, "--where", "split"], "cannot read the condition"),
        ([*CLASSIFY, "--where", "split=tset"], "holds 'train', 'test'"),
        ([*CLASSIFY, "--where", "part=test"], "no column `part`"),
        ([*CLASSIFY, "--labels", "absent.csv"], "absent.csv"),
        ([*CLASSIFY, "--jobs", "0"], "from 1 up"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_behind(arguments, cause, desk):
    assert cause in error(*arguments)
    assert files_in(desk) == ["m.pgmp", "pages.csv"]


@pytest.mark.parametrize("command", ["classify", "evaluate", "query", "grammar", "network"])
@pytest.mark.parametrize("target", ["pages.csv", "m.pgmp", "link.csv"])
def test_no_input_is_overwritten(command, target):
    os.link("pages.csv", "link.csv")
    before = Path(target).read_bytes()
    assert "is an input" in error(command, "pages.csv", "-m", "m.pgmp", "-o", target, "-f", "csv")
    assert Path(target).read_bytes() == before


@pytest.mark.parametrize("command", ["classify", "evaluate", "pages", "train"])
def test_no_input_inside_a_folder_is_overwritten(command):
    model = ["-m", "m.pgmp"] if command in ("classify", "evaluate") else []
    assert "is an input" in error(command, ".", *model, "-o", "pages.csv")


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["Split = Test"], "split == 'test'"),
        (["label=story,garden"], "label in ['story', 'garden']"),
        (["label!=story", "page=..3"], "label != 'story' and page <= 3"),
        (["page=2,9..10"], "page in [2, 9, 10]"),
    ],
)
def test_where(where, query, pages):
    found = table("pages", "pages.csv", *(f"--where={condition}" for condition in where))
    assert found["text"].tolist() == pages.query(query)["text"].tolist()


def test_json_is_one_array():
    rows = json.loads(run(*CLASSIFY, "--format", "json").stdout)
    pd.testing.assert_frame_equal(pd.DataFrame(rows), table(*CLASSIFY))


def test_users_text_cannot_steer_a_terminal():
    name = "[red]a\x1b]0;title\x07\x9b"
    pd.DataFrame({"document": name, "text": ["\x1b[2Jwet"]}).to_json("odd.jsonl", orient="records")
    Path("\x1b[2J.csv").write_text("no,pages\n1,2\n")
    result = run("pages", "odd.jsonl", "\x1b[2J.csv", "-f", "table", status=1)
    assert r"[red]a\x1b]0;title\x07\x9b" in result.stdout
    assert r"\x1b[2J.csv" in result.stderr
    assert all(line.isprintable() for line in result.output.split("\n"))


def test_a_table_too_wide_for_the_terminal_continues_below(monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    wide = pd.DataFrame({"page": [1]} | {f"category {n}": [n / 10] for n in range(6)})
    text = "".join(display.rendered([wide]))
    assert max(map(len, text.splitlines())) <= 40
    assert all(f"category {n}" in text and f"0.{n}00" in text for n in range(6))


def test_warnings_are_plain_distinct_and_few(monkeypatch):
    def words(model, top):
        for number in [0, 0, *range(25)]:
            warnings.warn(f"volume 'v {number}' is odd", pp.PgmPagesWarning, stacklevel=1)
        warnings.warn("another kind", pp.PgmPagesWarning, stacklevel=1)
        warnings.warn("for programmers", FutureWarning, stacklevel=1)
        return pd.DataFrame({"word": ["wet"]})

    monkeypatch.setattr(pp.PageClassifier, "telling_words", words)
    command = "grammar", "-m", "m.pgmp", "--words", 1
    assert run(*command).stderr.splitlines() == [
        *(f"warning: volume 'v {number}' is odd" for number in range(3)),
        "warning: another kind",
        "warning: 22 more; `pgm-pages --all-warnings COMMAND` shows them",
    ]
    assert len(run("--all-warnings", *command).stderr.splitlines()) == 26


def test_a_log_gets_lines_of_progress(monkeypatch, capsys):
    monkeypatch.setattr(console, "LOG_INTERVAL", -1)
    with console.progress("Reading", 2000, "pages") as advance:
        advance(1500)
    assert capsys.readouterr().err == "Reading: 1,500 of 2,000 pages\n"


def test_a_closed_pipe_is_no_error_to_report():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "pages", "pages.csv"], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_a_terminal_gets_a_table():
    terminal, device = pytest.importorskip("pty").openpty()
    command = [*COMMAND, "pages", "pages.csv", "--where", "page=1"]
    subprocess.run(command, stdout=device, stderr=device, check=True)
    shown = os.read(terminal, 1 << 16).decode()
    os.close(device)
    os.close(terminal)
    assert "document  page  label" in shown


def test_the_demo_tells_its_story_and_spares_a_users_file(desk):
    Path("pgm-pages-demo.html").write_text("mine")
    story = run("demo", "--save-pages", "lantern.csv").stdout
    assert all(word in story for word in ("invented", "alone", "in context", "fixed", "breaks"))
    assert Path("pgm-pages-demo.html").read_text() == "mine"
    assert "Gullwick" in Path("pgm-pages-demo-2.html").read_text("utf-8")
    assert pp.read_pages("lantern.csv")["text"].tolist() == pp.datasets.demo()["text"].tolist()


@pytest.mark.parametrize("command", [["train", "--classic"], ["subjects", "train"]])
def test_a_model_never_replaces_another_kind_of_file(command, desk):
    (desk / "notes.csv").write_text("a,b\n")
    assert "not overwritten" in error(*command, "-o", "notes.csv", "pages.csv")
    assert (desk / "notes.csv").read_text() == "a,b\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["-f", "csv", "-o", "-"], "names a file"), (["-f", "pdf", "-o", "a/b"], "no folder a")],
)
def test_an_output_that_cannot_be_is_named(options, cause):
    assert cause in error(*CLASSIFY, *options)


def test_a_report_says_which_corrections_it_could_not_apply(desk):
    (desk / "fixes.csv").write_text("document,first_page,last_page,label\n1891-08,7,7,stroy\n")
    options = "--where", "document=1891-08", "--labels", "fixes.csv"
    assert "'stroy'" in run("report", *CLASSIFY[1:], *options, status=1).stderr


def test_a_sheet_repeats_a_range_of_labels_page_by_page(desk):
    (desk / "fixes.csv").write_text("document,first_page,last_page,label\n1891-08,7,8,Story\n")
    run("sheet", *CLASSIFY[1:], "--labels", "fixes.csv", "--rows", "1", "-o", "sheet.csv")
    assert read_csv("sheet.csv")[["page", "label"]][1:].to_numpy().tolist() == [
        [7, "story"],
        [8, "story"],
    ]
