"""*The Gullwick Lantern*, an invented magazine that is small enough to read in a lecture."""

from importlib.resources import files
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier


def demo() -> pd.DataFrame:
    """Eight short issues of an invented magazine: `document`, `page`, `text`, `label`, `split`.

    >>> demo().groupby("split")["document"].nunique().to_dict()
    {'test': 3, 'train': 5}
    """
    source = files(__package__).joinpath("lantern.txt").read_text(encoding="utf-8")
    rows = []
    for issue in source.split("\n== ")[1:]:
        title, *pages = issue.split("\n-- ")
        document, split = title.split()
        for number, page in enumerate(pages, start=1):
            label, text = page.strip().split("\n", maxsplit=1)
            rows.append((document, number, text, label, split))
    return pd.DataFrame(rows, columns=["document", "page", "text", "label", "split"])


def demo_model() -> "PageClassifier":
    """The classic model, fitted on the `train` issues of `demo()`.

    So few pages have hardly a word that occurs the paper's ten times: twice is enough here.
    """
    from pgm_pages.sequence.classifier import PageClassifier

    pages = demo()
    return PageClassifier.classic(min_count=2).fit(pages[pages["split"] == "train"])
