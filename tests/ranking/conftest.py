import pytest

import pgm_pages as pp
from tests.ranking import shelf

VARIANTS = {
    "default": pp.CategoryRanker(),
    "classic": pp.CategoryRanker.classic(),
    "no transitions": pp.CategoryRanker.classic(transitions=False),
    "literal": pp.CategoryRanker.classic(shared_vocabulary=False),
}


@pytest.fixture(scope="session", params=VARIANTS)
def ranker(request):
    return VARIANTS[request.param].fit(shelf.records())


@pytest.fixture(scope="session")
def default():
    return pp.CategoryRanker().fit(shelf.records())


@pytest.fixture
def desk(tmp_path, monkeypatch, default):
    monkeypatch.chdir(tmp_path)
    shelf.records().to_csv("records.csv", index=False)
    default.save("m.pgmp")
