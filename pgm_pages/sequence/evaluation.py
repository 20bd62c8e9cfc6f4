"""How well a page classifier does on labelled pages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support

from pgm_pages.documents.known import page_starts
from pgm_pages.documents.labels import encode_labels, names_index, true_labels
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, warn_of
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.labelling import label_pages, result_table
from pgm_pages.sequence.model import EngineName
from pgm_pages.sequence.outline_scores import outline_scores
from pgm_pages.sequence.outlining import outline

CALIBRATION_BINS = 10
REVIEWED_SHARE = 0.1
_COLUMNS = ["document", "page", "truth", "label", "probability", "isolated"]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Scores over the labelled pages."""

    pages: pd.DataFrame
    """`document`, `page`, `truth`, `label`, its `probability`, and the `isolated` page's label."""
    outlines: pd.DataFrame | None = None
    """Where the table has `start`, for each document: `starts`, `start_f1`, `title_f1` (of starts
    with the right title) and `level_accuracy` (among the right starts)."""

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
        figures: dict[str, Any] = {}
        if len(self.pages):
            figures = {
                "pages": len(self.pages),
                "documents": int(self.pages["document"].nunique()),
                "accuracy": self.accuracy,
                "isolated_accuracy": self.isolated_accuracy,
                "macro_f1": self.macro_f1,
                "calibration_error": self.calibration_error,
                "errors_found": self.errors_found,
            }
        if self.outlines is not None:
            means = self.outlines.drop(columns="starts").mean().dropna()
            figures |= {str(name): float(mean) for name, mean in means.items()}
        return figures

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {round(value, 3)}" for name, value in self.summary().items())
        table = self.categories if len(self.pages) or self.outlines is None else self.outlines
        return f"{figures}\n\n{table.round(3).to_string()}"

    def _coded(self) -> tuple[pd.Index, np.ndarray]:
        columns = self.pages[["truth", "label", "isolated"]].to_numpy(object).T
        codes, names = encode_labels(pd.Series(columns.ravel(), dtype=object))
        return names_index(names), codes.reshape(3, -1)


def evaluate(
    model: PageClassifier, pages: PageTable, engine: EngineName = "native", complete: bool = True
) -> Evaluation:
    """Score a fitted model on the pages that have a `label`, and its outlines against `start`."""
    documents, outlines = Documents.of(pages), None
    if ((starts := page_starts(documents)) == 1).any():
        found = outline(model.model_, documents.table, None, engine, complete)
        outlines = outline_scores(found, documents, starts)
        if documents.labels().isna().all():
            return Evaluation(pd.DataFrame(columns=_COLUMNS), outlines)
    truth, names = true_labels(documents.labels(), model.grammar_.categories)
    result = label_pages(
        model.model_, documents, None, engine, complete, path=True, marginals=True, isolated=True
    )
    warn_of(result.notices)
    table = result_table(model.model_, documents, result).assign(
        truth=names_index(names).take(truth), isolated=names_index(names).take(result.isolated)
    )[_COLUMNS]
    # As objects, labels compare by value even where the truth has types that the model lacks.
    labels = dict.fromkeys(["truth", "label", "isolated"], object)
    return Evaluation(table[truth >= 0].astype(labels).reset_index(drop=True), outlines)


def cross_validate(
    model: PageClassifier, pages: PageTable, folds: int = 5, engine: EngineName = "native"
) -> Evaluation:
    """Score each labelled document with a copy of the model that was trained without its fold."""
    documents = Documents.of(pages)
    known = page_starts(documents) == 1
    if not known.any() or documents.labels().notna().any():
        known = true_labels(documents.labels(), [])[0] >= 0
    labelled = sorted(np.unique(documents.document[known]), key=lambda d: repr(documents.names[d]))
    if not (isinstance(folds, int) and 2 <= folds <= len(labelled)):
        raise InputError(
            f"cross-validation needs from 2 folds to one per labelled document ({len(labelled)}), "
            f"not {folds!r}"
        )
    parts = []
    for fold in range(folds):
        held_out = documents.in_table_order(np.isin(documents.document, labelled[fold::folds]))
        trained = clone(model).fit(documents.table[~held_out])
        parts.append(evaluate(trained, documents.table[held_out], engine))
    outlines = [part.outlines for part in parts if part.outlines is not None]
    labels = pd.concat([part.pages for part in parts], ignore_index=True)
    return Evaluation(labels, pd.concat(outlines) if outlines else None)
