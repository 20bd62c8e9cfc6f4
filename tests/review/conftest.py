import pytest

import pgm_pages as pp
from pgm_pages.review import CorrectionsFile, Workspace
from pgm_pages.review.session import Session


@pytest.fixture(scope="session")
def model():
    return pp.datasets.demo_model()


@pytest.fixture
def pages():
    demo = pp.datasets.demo()
    return demo[demo["split"] == "test"]


@pytest.fixture
def issue(pages):
    """The least certain of the demo's issues. Pages 6 and 7 may be `garden` or `story`."""
    return pages[pages["document"] == "1891-08"]


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "corrections.csv"


@pytest.fixture
def session_of(model, saved):
    """A session on a page table, or on a path."""

    def build(pages, model=model, learning=False):
        workspace = Workspace(model)
        session = Session(workspace, CorrectionsFile(saved), learning)
        if hasattr(pages, "is_dir"):
            added = workspace.add_volumes(pp.formats.find_volumes(pages))
        else:
            added = workspace.add_pages(pages)
        for index in added:
            session.summarise(index)
        return session

    return build
