"""A pool of processes and a real Dask cluster give what one process gives."""

import socket
from pathlib import Path

import pytest

from pgm_pages.collection.workers import start_workers
from pgm_pages.errors import PgmPagesError
from tests.cli.running import error, run
from tests.collection import faults
from tests.collection.checks import CLASSIFY, assert_labels


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as local:
        yield local


@pytest.fixture(params=["jobs", "scheduler"])
def parallel(request, monkeypatch):
    monkeypatch.setattr("pgm_pages.collection.run.MAX_BATCH_ITEMS", 4)
    if request.param == "jobs":
        return "--jobs", 2
    return "--scheduler", request.getfixturevalue("cluster").scheduler_address


@pytest.mark.usefixtures("small_chunks")
def test_the_same_labels_in_the_same_order(parallel, shelf, pages):
    pages.assign(document="t" + pages["document"]).to_csv(shelf / "table.csv", index=False)
    (shelf / "broken.pdf").write_text("%PDF-1.4 and no more")
    Path("fixes.csv").write_text("document,page,label\nv3-1891-08,7,story\n")
    run(*CLASSIFY[:-1], "alone.csv", "--labels", "fixes.csv", status=1)
    assert "broken.pdf" in run(*CLASSIFY, "--labels", "fixes.csv", *parallel, status=1).stderr
    assert Path("labels.csv").read_text() == Path("alone.csv").read_text()


@pytest.mark.parametrize("kind", [["--classic"], []])
def test_the_same_model(parallel, kind, pages, monkeypatch):
    monkeypatch.setattr("pgm_pages.sequence.training.terms.BATCH_PAGES", 100)
    pages.to_csv("all.csv", columns=["document", "page", "label"], index=False)
    train = "train", "shelf", "--labels", "all.csv", *kind
    run(*train, "-o", "alone.pgmp")
    run(*train, "-o", "together.pgmp", *parallel)
    assert Path("together.pgmp").read_bytes() == Path("alone.pgmp").read_bytes()


def test_a_cluster_gives_the_same_outlines(cluster):
    run(*CLASSIFY, "--outline")
    alone = Path(CLASSIFY[-1]).read_bytes()
    run(*CLASSIFY, "--outline", "--scheduler", cluster.scheduler_address)
    assert Path(CLASSIFY[-1]).read_bytes() == alone


def test_training_sends_its_counting_to_the_cluster(cluster, pages):
    pages.to_csv("all.csv", index=False)
    run("train", "all.csv", "--classic", "-o", "new.pgmp", "--scheduler", cluster.scheduler_address)
    assert any(name.startswith("batch_of") for name in cluster.scheduler.task_prefixes)


def test_a_cluster_survives_a_worker_that_dies(cluster, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("pgm_pages.collection.run.MAX_BATCH_ITEMS", 4)
    with cluster.get_client() as client:
        client.run(faults.die_once_on, "v3-1891-04", tmp_path / "died")
    run(*CLASSIFY, "--scheduler", cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    assert_labels(expected)


def test_an_item_that_kills_every_worker_is_singled_out():
    batches = [list(range(start, start + 4)) for start in range(0, 32, 4)]
    with start_workers(jobs=2) as workers:
        results = list(workers.map(faults.total_unless_13, batches))
    assert sorted(number for batch, _ in results for number in batch) == list(range(32))
    assert [batch for batch, total in results if total != sum(batch)] == [[13]]


def test_workers_that_cannot_work_at_all_end_the_run():
    with start_workers(jobs=2) as workers, pytest.raises(PgmPagesError, match="nothing to do"):
        list(workers.map(faults.die, [[1, 2], [3]]))


def test_a_scheduler_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("pgm_pages.collection.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"scheduler at {address}" in error(*CLASSIFY, "--scheduler", address)
