"""Learning the default's weights and temperature from held-out training records."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.features.counts import Matrix
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking.calibration import PENALTY, HeldOutScores, Truth, calibrate
from pgm_pages.ranking.embeddings import EmbeddingScore, Vectors
from pgm_pages.ranking.inputs import Records
from pgm_pages.ranking.multipliers import PRIOR, Multipliers
from pgm_pages.ranking.networks import Networks
from pgm_pages.ranking.products import compact
from pgm_pages.ranking.temperature import Temperature, centred, spread
from pgm_pages.ranking.terms import KINDS, EncodedTexts, Lexicon

FOLDS = 4
MAX_HELD_OUT = 4000
_ITERATIONS = 40
_SHARPNESS = 2.0
_FRAGMENT_WORDS = (3, 6, 12, 24)


class Learned(NamedTuple):
    networks: Networks
    temperature: Temperature
    embedding: EmbeddingScore | None


class _Fold(NamedTuple):
    multipliers: Multipliers
    training: Bools
    rows: Ints
    """The held-out rows that are scored, whose terms are `counts`."""
    counts: Matrix


def learn(
    records: Records, lexicon: Lexicon, encoded: EncodedTexts, embeddings: str | None
) -> Learned:
    counts, kinds = encoded.counts(), lexicon.kinds
    fold_of, is_held = held_out(records, encoded.known_words)
    vectors = None if embeddings is None else Vectors(embeddings, records, is_held)
    folds = []
    for fold in np.unique(fold_of[is_held]):
        multipliers = Multipliers(records, counts, kinds, fold_of != fold)
        rows: Ints = np.flatnonzero(is_held & (fold_of == fold))
        folds.append(_Fold(multipliers, fold_of != fold, rows, _seen(counts[rows], multipliers)))
    # Every category weighs the same, whatever its number of records: the prior is uniform.
    sizes = np.bincount(records.category, is_held)
    importance = is_held * is_held.sum() / max(np.count_nonzero(sizes), 1)
    truth = Truth(records.category, importance / sizes.clip(1)[records.category])
    weights = _learn_weights(folds, len(records.sources), truth)

    wholes: list[HeldOutScores] = []
    fragments: list[HeldOutScores] = []
    while folds:
        multipliers, training, rows, held = folds.pop()
        networks, texts = multipliers.networks(weights), _fragments(records, rows)
        fragment = _seen(lexicon.encode(tokenize(texts)).counts(), multipliers)
        near: list[Floats] = [np.zeros((len(rows), len(records.categories), 0))] * 2
        if vectors:
            near = vectors.similarities(rows, texts, training)
        for parts, terms, similarities in (wholes, held, near[0]), (fragments, fragment, near[1]):
            known_words = terms @ (kinds == KINDS.index("stem"))
            parts.append(
                HeldOutScores(
                    networks.log_mixtures(terms), similarities, known_words, *truth.of(rows)
                )
            )
    temperature, mix = calibrate(wholes, fragments, len(records.sources) if vectors else 0)
    everything = np.ones(len(records), bool)
    networks = Multipliers(records, counts, kinds, everything).networks(weights)
    return Learned(networks, temperature, vectors.embedding(mix, everything) if vectors else None)


def held_out(records: Records, known_words: Ints) -> tuple[Ints, Bools]:
    """Each row's fold (-1: always trained on), and whether it is scored there.

    Texts of the main source are scored. Their copies, and the headings of the same catalogue
    record, leave the training rows with them, or they would give the answer away.
    """
    text = records.texts.dictionary_encode().indices.to_numpy()
    table = pd.DataFrame({"text": text, "category": records.category, "work": records.work})
    main = table[(records.source == records.main_source) & (known_words > 0)]
    main = main.drop_duplicates("text").sample(frac=1, random_state=0)
    main = main[main.groupby("category")["text"].transform("size") > 1]
    turn = main.groupby("category").cumcount().sort_values(kind="stable").head(MAX_HELD_OUT)
    chosen = main.loc[turn.index].assign(fold=(turn + main["category"]) % FOLDS)
    if chosen["category"].nunique() < 2:
        chosen = chosen.head(0)
    fold = table["text"].map(chosen.set_index("text")["fold"])
    by_work = fold[records.work >= 0].groupby(table["work"]).transform("first")
    fold_of = fold.fillna(by_work).fillna(-1).to_numpy(int)
    return fold_of, table.index.isin(chosen.index)


def _learn_weights(folds: list[_Fold], sources: int, truth: Truth) -> Floats:
    """Maximise the held-out probability of the true categories, at equal spread of the scores."""
    prior = np.tile(list(PRIOR.values()), (sources, 1))
    if not folds:
        return prior
    # A category that is never the answer here must not teach the weights to suppress its like.
    rivals = np.unique(truth.category[truth.importance > 0])
    truth = truth._replace(category=np.searchsorted(rivals, truth.category))
    start = np.append(prior, np.log(_SHARPNESS))

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = PENALTY * np.sum((point - start) ** 2), 2 * PENALTY * (point - start)
        sharpness = np.exp(point[-1])
        for multipliers, _, rows, counts in folds:
            scores, to_weights = multipliers.scores(point[:-1].reshape(prior.shape), counts)
            levelled = centred(scores[:, rivals])
            spreads = spread(levelled)
            levelled /= spreads
            part, slopes = truth.of(rows).log_loss(sharpness * levelled)
            outward = np.vecdot(slopes, levelled)[:, None]
            slopes -= outward * np.maximum(levelled, 0) ** 3 / len(rivals)
            by_score = np.zeros_like(scores)
            by_score[:, rivals] = centred(slopes * sharpness / spreads)
            loss += part
            gradient += np.append(to_weights(by_score), sharpness * outward.sum())
        return loss / truth.importance.sum(), gradient / truth.importance.sum()

    options = {"maxiter": _ITERATIONS}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    return np.asarray(best.x[:-1].reshape(prior.shape))


def _seen(counts: Matrix, multipliers: Multipliers) -> Matrix:
    """Without the terms that only the held-out records have, which a model would not know."""
    counts.data *= multipliers.general[counts.indices] > 0
    return compact(counts)


def _fragments(records: Records, rows: Ints) -> list[str]:
    """The first few words of each text. They stand in for titles and queries."""
    texts = records.texts.take(rows).to_pylist()
    return [
        " ".join(text.split(maxsplit=length)[:length])
        for text, length in zip(texts, cycle(_FRAGMENT_WORDS))
    ]
