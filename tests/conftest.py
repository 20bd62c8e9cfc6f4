import pytest
from hypothesis import settings

import pgm_pages as pp
from tests.corpora import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip(f"the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def magazine(shared_data):
    """The training and test issues of The American Missionary."""
    pages = pp.datasets.load_missionary(shared_data)
    return pages[pages["split"] == "train"], pages[pages["split"] == "test"]


@pytest.fixture(scope="session")
def demo_train():
    return pp.datasets.demo().query("split == 'train'")


@pytest.fixture(scope="session")
def demo_issue():
    pages = pp.datasets.demo().query("split == 'test'")
    return pages[pages["document"] == pages["document"].iloc[0]]


@pytest.fixture(scope="session")
def default_model(demo_train):
    return pp.PageClassifier().fit(demo_train)


@pytest.fixture(scope="session", params=["classic", "untied", "default"])
def any_model(request, demo_train):
    """Each kind of page model, fitted to the demo."""
    if request.param == "default":
        return request.getfixturevalue("default_model")
    return pp.PageClassifier.classic(min_count=2, tied=request.param == "classic").fit(demo_train)
