"""Where the tests and benchmarks find the corpora, which are not part of the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("PGM_PAGES_DATA", Path(__file__).parents[2] / "shared" / "data"))
