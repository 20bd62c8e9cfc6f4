"""How well a ranker orders the true categories of some records."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, softmax
from pgm_pages.documents.labels import names_index
from pgm_pages.errors import InputError, listing
from pgm_pages.ranking.inputs import Records, Texts
from pgm_pages.ranking.model import RankingModel

TOP = (1, 3, 5, 10)
_BINS = 10


class Ranker(Protocol):
    @property
    def model_(self) -> RankingModel: ...


@dataclass(frozen=True, eq=False)
class RankingReport:
    summary: dict[str, float]
    """`mean_rank`, `reciprocal_rank`, `top_1` to `top_10`, `ndcg` and `calibration_error`."""
    by_category: pd.DataFrame
    """For each true category: `texts`, `mean_rank` and `top_1`."""
    source: Any
    """The source whose texts were ranked."""
    texts: int
    without_known_words: int
    unknown_categories: dict[Any, int]
    """True categories that the model lacks, with their numbers of rows, which are left out."""

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in self.summary.items())
        return f"RankingReport({self.texts} texts: {figures})"


def evaluate_ranking(ranker: Ranker, records: Texts, y: Any = None) -> RankingReport:
    """Rank the texts of the records' main source, the one whose texts are longest.

    Rows with the same text are one text with several true categories. Its rank is the best of
    theirs, and NDCG counts them all. Tied categories share the mean of their ranks, so a text with
    no known word is as good as a guess.
    """
    model, table = ranker.model_, Records.of(records, y)
    main = table.source == table.main_source
    found = map(model.matcher.find, table.categories)
    true = np.array([-1 if position is None else position for position in found])[table.category]
    rows = np.flatnonzero(main & (true >= 0))
    if not rows.size:
        raise InputError(
            f"the model has none of the records' categories, {listing(table.categories, 5)}; "
            f"its own are {listing(model.categories, 5)}"
        )
    distinct = table.texts.take(rows).dictionary_encode()
    text, true_category = np.unique([distinct.indices.to_numpy(), true[rows]], axis=1)
    ranks, confidence, known = [], [], []
    done = 0
    for batch in model.batches(distinct.dictionary):
        scores = batch.tempered
        here = slice(*np.searchsorted(text, [done, done + len(scores)]))
        rivals = scores[text[here] - done]
        own = np.take_along_axis(rivals, true_category[here, None], axis=1)
        ranks.append((rivals > own).sum(axis=1) + ((rivals == own).sum(axis=1) + 1) / 2)
        confidence.append(softmax(scores).max(axis=1))
        known.append(batch.known_words)
        done += len(scores)
    truths = pd.DataFrame({"text": text, "category": true_category, "rank": np.concatenate(ranks)})
    by_category = truths.assign(first=truths["rank"] == 1).groupby("category")
    per_category = by_category.agg(
        texts=("rank", "size"), mean_rank=("rank", "mean"), top_1=("first", "mean")
    )
    per_category.index = names_index(model.categories, "category")[per_category.index]
    lacking = pd.Series(table.category[main & (true < 0)]).value_counts()
    return RankingReport(
        _summary(truths, np.concatenate(confidence)),
        per_category,
        table.sources[table.main_source],
        done,
        int((np.concatenate(known) == 0).sum()),
        {table.categories[c]: n for c, n in zip(lacking.index, lacking.tolist(), strict=True)},
    )


def calibration_error(confidence: Floats, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence.

    >>> round(calibration_error(np.array([.9, .9, .25, .25]), np.array([1, 0, 0, 1])), 3)
    0.325
    """
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(confidence))


def _summary(truths: pd.DataFrame, confidence: Floats) -> dict[str, float]:
    by_text = truths.groupby("text")
    best = by_text["rank"].min().to_numpy()
    gain = np.bincount(truths["text"], 1 / np.log2(1 + truths["rank"]))
    ideal = np.bincount(truths["text"], 1 / np.log2(2 + by_text.cumcount()))
    return {
        "mean_rank": float(best.mean()),
        "reciprocal_rank": float((1 / best).mean()),
        **{f"top_{k}": float((best <= k).mean()) for k in TOP},
        "ndcg": float((gain / ideal).mean()),
        "calibration_error": calibration_error(confidence, best == 1),
    }
