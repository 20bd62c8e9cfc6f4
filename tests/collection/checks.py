from pandas.testing import assert_frame_equal

from tests.cli.running import read_csv

CLASSIFY = ("classify", "shelf", "-m", "m.pgmp", "-o", "labels.csv")


def assert_labels(expected, in_order=True):
    found = read_csv("labels.csv")
    if not in_order:
        found = found.sort_values(["document", "page"], ignore_index=True)
    assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False, atol=1e-12)
