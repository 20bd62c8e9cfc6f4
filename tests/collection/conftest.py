import pandas as pd
import pytest

import pgm_pages as pp
from tests.collection.volumes import write_text


@pytest.fixture(scope="session")
def model():
    return pp.datasets.demo_model()


@pytest.fixture(scope="session")
def pages():
    """Forty volumes."""
    demo = pp.datasets.demo()
    copies = (demo.assign(document=f"v{copy}-" + demo["document"]) for copy in range(5))
    return pd.concat(copies, ignore_index=True)


@pytest.fixture(scope="session")
def expected(model, pages):
    return model.classify(pages)


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch, pages, model):
    """A folder of the volumes, in the current folder, beside their model."""
    monkeypatch.chdir(tmp_path)
    model.save("m.pgmp")
    (tmp_path / "shelf").mkdir()
    for name, volume in pages.groupby("document"):
        write_text(tmp_path / "shelf" / f"{name}.txt", volume["text"])
    return tmp_path / "shelf"


@pytest.fixture
def small_chunks(monkeypatch):
    """Every table counts as large, and comes in chunks of about 50 pages."""
    from pgm_pages.formats import Volume

    monkeypatch.setattr("pgm_pages.collection.items.LARGE_TABLE", 0)
    monkeypatch.setattr("pgm_pages.formats.tables.columns.BATCH_ROWS", 10)
    monkeypatch.setitem(Volume.tables.__kwdefaults__, "chunk_pages", 50)
