import pytest

import pgm_pages as pp


@pytest.fixture(scope="session")
def model():
    return pp.datasets.demo_model()


@pytest.fixture
def pages():
    return pp.datasets.demo()


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, pages, model):
    """The current folder, with the demo's pages and model in it."""
    monkeypatch.chdir(tmp_path)
    pages.to_csv("pages.csv", index=False)
    model.save("m.pgmp")
    return tmp_path
