import pytest
from hypothesis import settings

from tests.corpora import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip(f"the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")
    return DATA
