import os
import signal
from pathlib import Path

import pytest

from pgm_pages.collection.checkpoint import Checkpoint, checkpoint_for
from pgm_pages.formats import Volume
from tests.cli.running import error, files_in, run, run_process
from tests.collection.checks import CLASSIFY, assert_labels
from tests.collection.volumes import write_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

SMALL_BATCHES = "import pgm_pages.collection.run as run; run.MAX_BATCH_ITEMS = 8"
KILLED_IN_THIRD_BATCH = f"""{SMALL_BATCHES}
import json, os, signal, types
from pgm_pages.collection import checkpoint
calls = []
def dying(value):
    calls.append(value)
    if len(calls) == 2 * 9 + 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return json.dumps(value)
checkpoint.json = types.SimpleNamespace(dumps=dying)
"""


@pytest.fixture
def interrupt(monkeypatch):
    """Runs a command, and presses Ctrl-C once two batches are done."""

    def interrupted(*arguments):
        record, batches = Checkpoint.record, []

        def counting(*values):
            if len(batches) == 2:
                raise KeyboardInterrupt
            batches.append(record(*values))

        with monkeypatch.context() as patch:
            patch.setattr("pgm_pages.collection.run.MAX_BATCH_ITEMS", 8)
            patch.setattr(Checkpoint, "record", counting)
            assert "resumes" in run(*arguments, status=130).stderr
        assert not Path("labels.csv").exists()

    return interrupted


@pytest.fixture
def volumes_read(monkeypatch):
    names, tables = [], Volume.tables
    monkeypatch.setattr(Volume, "tables", lambda v, **kw: names.append(v.name) or tables(v, **kw))
    return names


@posix_only
def test_a_kill_in_the_middle_of_a_record(expected, volumes_read):
    assert run_process(*CLASSIFY, before=KILLED_IN_THIRD_BATCH).returncode == -signal.SIGKILL
    assert not Path("labels.csv").exists()
    run(*CLASSIFY)
    assert volumes_read == expected["document"].unique()[16:].tolist()
    assert_labels(expected)
    assert files_in(".") == ["labels.csv", "m.pgmp", "shelf"]


@posix_only
def test_a_full_disk(expected, volumes_read):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))"
    result = run_process(*CLASSIFY, before=f"{SMALL_BATCHES}; {limit}")
    assert result.returncode == 1
    assert result.stderr.startswith("error: cannot write labels.csv")
    assert not Path("labels.csv").exists()
    run(*CLASSIFY)
    assert 0 < len(volumes_read) < 40
    assert_labels(expected)


def test_a_disk_that_fills_while_the_output_is_written(expected, monkeypatch, volumes_read):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in error(*CLASSIFY)
    assert files_in(".") == [".labels.csv.resume", "m.pgmp", "shelf"]
    run(*CLASSIFY)
    assert len(volumes_read) == 40
    assert_labels(expected)


def test_a_draft_left_by_a_kill_is_cleared_away():
    Path(".labels.csv.0123abcd.part").write_text("half")
    run(*CLASSIFY)
    assert files_in(".") == ["labels.csv", "m.pgmp", "shelf"]


@pytest.mark.usefixtures("small_chunks")
def test_a_large_table_resumes_between_chunks(interrupt, pages, expected):
    pages.to_csv("all.csv", index=False)
    command = "classify", "all.csv", *CLASSIFY[2:]
    interrupt(*command)
    assert "came from an earlier run" in run(*command).stderr
    assert_labels(expected)


def test_a_changed_model_is_not_mixed_in(interrupt, model, pages):
    interrupt(*CLASSIFY)
    changed = model.edit(evidence_weight=0.1)
    changed.save("m.pgmp")
    run(*CLASSIFY)
    assert_labels(changed.classify(pages))


def test_a_changed_option_is_not_mixed_in(interrupt, model, pages):
    interrupt(*CLASSIFY)
    run(*CLASSIFY, "--excerpt")
    assert_labels(model.classify(pages, complete=False))


def test_changed_corrections_are_not_mixed_in(interrupt, model, pages):
    Path("fixes.csv").write_text("document,page,label\nv0-1891-01,5,garden\n")
    interrupt(*CLASSIFY, "--labels", "fixes.csv")
    Path("fixes.csv").write_text("document,page,label\nv0-1891-01,5,story\n")
    run(*CLASSIFY, "--labels", "fixes.csv")
    assert_labels(model.classify(pages, ["story" if row == 4 else None for row in pages.index]))


def test_only_changed_volumes_are_redone(interrupt, shelf, model, pages, volumes_read):
    interrupt(*CLASSIFY)
    names, pages = pages["document"].unique().tolist(), pages.copy()
    (shelf / f"{names[1]}.txt").unlink()
    # The same size and modification time, as `rsync` can leave them.
    first = shelf / f"{names[0]}.txt"
    before = first.stat()
    pages.loc[[3, 6], "text"] = pages.loc[[6, 3], "text"].to_numpy()
    write_text(first, pages["text"][:10])
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    volumes_read.clear()
    run(*CLASSIFY)
    assert volumes_read == [names[0], *names[16:]]
    assert_labels(model.classify(pages[pages["document"] != names[1]]))


def test_a_second_run_on_the_same_output_is_refused():
    with checkpoint_for(Path("labels.csv")):
        assert "another run is writing labels.csv" in error(*CLASSIFY)
        assert Path(".labels.csv.resume").exists()


def test_a_damaged_checkpoint_is_named():
    Path(".labels.csv.resume").write_text("not a database" * 100)
    assert ".labels.csv.resume is damaged" in error(*CLASSIFY)
