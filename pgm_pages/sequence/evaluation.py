"""How well a page classifier does on labelled pages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support

from pgm_pages.documents.labels import encode_labels, names_index, true_labels
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.labelling import label_pages, result_table
from pgm_pages.sequence.model import EngineName

CALIBRATION_BINS = 10
REVIEWED_SHARE = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Scores over the labelled pages."""

    pages: pd.DataFrame
    """`document`, `page`, `truth`, `label`, its `probability`, and the `isolated` page's label."""

    @property
    def correct(self) -> pd.Series:
        return self.pages["label"] == self.pages["truth"]

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def isolated_accuracy(self) -> float:
        """The accuracy of the same evidence without the grammar."""
        return float((self.pages["isolated"] == self.pages["truth"]).mean())

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the categories that occur, in the truth or in the labels given."""
        return float(self.categories["f1"].mean())

    @property
    def categories(self) -> pd.DataFrame:
        """A row per category. `error_reduction` is the share of `isolated` errors that are gone."""
        names, (truth, label, isolated) = self._coded()
        used = np.union1d(truth, label)
        scores = precision_recall_fscore_support(truth, label, labels=used, zero_division=0)
        precision, recall, f1, pages = scores
        alone = precision_recall_fscore_support(truth, isolated, labels=used, zero_division=0)[1]
        saved = np.divide(recall - alone, 1 - alone, np.full(len(used), np.nan), where=alone < 1)
        columns = {
            "pages": pages.astype(int),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "isolated_recall": alone,
            "error_reduction": np.where(pages > 0, saved, np.nan),
        }
        return pd.DataFrame(columns, names[used].rename("category"))

    @property
    def documents(self) -> pd.DataFrame:
        """A row per document: `pages`, `accuracy` and `isolated_accuracy`."""
        alone = self.pages["isolated"] == self.pages["truth"]
        table = self.pages.assign(correct=self.correct, alone=alone).groupby("document", sort=False)
        return table.agg(
            pages=("page", "size"),
            accuracy=("correct", "mean"),
            isolated_accuracy=("alone", "mean"),
        )

    @property
    def confusion(self) -> pd.DataFrame:
        """Pages by true category (rows) and by the label given (columns)."""
        names, (truth, label, _) = self._coded()
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (truth, label), 1)
        return pd.DataFrame(counts, names.rename("truth"), names.rename("label"))

    @property
    def reliability(self) -> pd.DataFrame:
        """`pages`, mean `probability` and `accuracy`, for each tenth of the probability scale."""
        bins = (
            (self.pages["probability"] * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
        )
        table = self.pages.assign(correct=self.correct, bin=bins / CALIBRATION_BINS).groupby("bin")
        return table.agg(
            pages=("page", "size"),
            probability=("probability", "mean"),
            accuracy=("correct", "mean"),
        )

    @property
    def calibration_error(self) -> float:
        """The expected gap between the probability printed and the chance of being right."""
        bins = self.reliability
        gaps = (bins["probability"] - bins["accuracy"]).abs()
        return float(np.average(gaps, weights=bins["pages"]))

    @property
    def errors_found(self) -> float:
        """The share of all errors that is among the least certain tenth of the pages."""
        wrong = ~self.correct.to_numpy()[
            np.argsort(self.pages["probability"].to_numpy(), stable=True)
        ]
        reviewed = int(np.ceil(REVIEWED_SHARE * len(wrong)))
        return float(wrong[:reviewed].sum() / wrong.sum()) if wrong.any() else 1.0

    def summary(self) -> dict[str, Any]:
        return {
            "pages": len(self.pages),
            "documents": int(self.pages["document"].nunique()),
            "accuracy": self.accuracy,
            "isolated_accuracy": self.isolated_accuracy,
            "macro_f1": self.macro_f1,
            "calibration_error": self.calibration_error,
            "errors_found": self.errors_found,
        }

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {round(value, 3)}" for name, value in self.summary().items())
        return f"{figures}\n\n{self.categories.round(3).to_string()}"

    def _coded(self) -> tuple[pd.Index, np.ndarray]:
        columns = self.pages[["truth", "label", "isolated"]].to_numpy(object).T
        codes, names = encode_labels(pd.Series(columns.ravel(), dtype=object))
        return names_index(names), codes.reshape(3, -1)


def evaluate(
    model: PageClassifier, pages: PageTable, engine: EngineName = "native", complete: bool = True
) -> Evaluation:
    """Score a fitted model on the pages that have a `label`."""
    documents = Documents.of(pages)
    truth, names = true_labels(documents.labels(), model.grammar_.categories)
    result = label_pages(
        model.model_, documents, None, engine, complete, path=True, marginals=True, isolated=True
    )
    table = result_table(model.model_, documents, result)[
        ["document", "page", "label", "probability"]
    ]
    table.insert(2, "truth", names_index(names).take(truth))
    table["isolated"] = names_index(names).take(result.isolated)
    # As objects, labels compare by value even where the truth has types that the model lacks.
    labels = dict.fromkeys(["truth", "label", "isolated"], object)
    return Evaluation(table[truth >= 0].astype(labels).reset_index(drop=True))


def cross_validate(
    model: PageClassifier, pages: PageTable, folds: int = 5, engine: EngineName = "native"
) -> Evaluation:
    """Score each labelled document with a copy of the model that was trained without its fold."""
    documents = Documents.of(pages)
    truth, _ = true_labels(documents.labels(), [])
    labelled = np.unique(documents.document[truth >= 0])
    if not (isinstance(folds, int) and 2 <= folds <= len(labelled)):
        raise InputError(
            f"cross-validation needs from 2 folds to one per labelled document ({len(labelled)}), "
            f"not {folds!r}"
        )
    parts = []
    for fold in range(folds):
        held_out = documents.in_table_order(np.isin(documents.document, labelled[fold::folds]))
        trained = clone(model).fit(documents.table[~held_out])
        parts.append(evaluate(trained, documents.table[held_out], engine).pages)
    return Evaluation(pd.concat(parts, ignore_index=True))
