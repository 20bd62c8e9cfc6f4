"""Every speed benchmark: `python -m tests.benchmarks [TABLE...]`.

Each table is printed, and replaces its predecessor in docs/benchmarks.md if it has one.
"""

import re
import sys
import warnings
from pathlib import Path

import pandas as pd

from pgm_pages._base.atomic import writing
from tests.benchmarks import commands, explorer, library, ranking, reading
from tests.corpora import DATA

DOC = Path(__file__).parents[2] / "docs" / "benchmarks.md"
TABLES = {
    "peers": library.beside_peers,
    "features": library.features,
    "memory": library.memory,
    "scale": library.scale,
    "ranking": lambda: ranking.speed(*ranking.split()).reset_index(),
    "reading": reading.ratios,
    "start-up": commands.start_up,
    "first-run": commands.first_run,
    "collections": commands.scaling,
    "cores": commands.cores,
    "jobs": commands.jobs,
    "explorer": explorer.pin_to_paint,
    "explorer-work": explorer.training_and_report,
    "explorer-start-up": explorer.start_up,
}


def cell(value):
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(rows):
    table = pd.DataFrame(rows)
    numeric = map(pd.api.types.is_numeric_dtype, table.dtypes)
    lines = [
        [name.replace("_", " ") for name in table.columns],
        ["--:" if right else "---" for right in numeric],
        *(map(cell, row) for row in table.itertuples(index=False)),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main(names):
    if not set(names) <= TABLES.keys():
        sys.exit(f"{__doc__}\nThe tables are: {', '.join(TABLES)}")
    if not DATA.is_dir():
        sys.exit(f"skipped: the corpora are not at {DATA}; set PGM_PAGES_DATA to their folder")
    warnings.simplefilter("ignore")
    for name in names or TABLES:
        table = markdown(TABLES[name]())
        print(table, flush=True)
        parts = re.split(rf"(?<=<!-- {name} -->\n)(?:\|.*\n)*", DOC.read_text("utf-8"))
        with writing(DOC) as draft:
            draft.write_text(table.join(parts), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
