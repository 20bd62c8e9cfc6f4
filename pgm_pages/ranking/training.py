"""Learning the default's weights and temperature from held-out training records."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.features.counts import Matrix
from pgm_pages.features.tokens import tokenize
from pgm_pages.ranking.calibration import HeldOutScores, Truth, calibrate
from pgm_pages.ranking.cells import Cells
from pgm_pages.ranking.embeddings import EmbeddingScore, Vectors
from pgm_pages.ranking.inputs import TITLES, Records
from pgm_pages.ranking.multipliers import Multipliers
from pgm_pages.ranking.networks import Networks
from pgm_pages.ranking.prior import Prior, prior_features
from pgm_pages.ranking.products import compact
from pgm_pages.ranking.temperature import Temperature, centred, spread
from pgm_pages.ranking.terms import KINDS, EncodedTexts, Lexicon

FOLDS = 4
MAX_HELD_OUT = 4000
"""Texts of the main source; titles are short, and may be three times as many."""
_COMMON = 60
"""A category's records beyond this many do not make it likelier."""
_PENALTY = 12.0
"""A Gaussian prior on the weights, which matters with few records."""
_ITERATIONS = 50
_SHARPNESS = 2.0
_FRAGMENT_WORDS = (3, 6, 12, 24)


class Learned(NamedTuple):
    networks: Networks
    temperature: Temperature
    embedding: EmbeddingScore | None
    prior: Prior | None


class _Fold(NamedTuple):
    multipliers: Multipliers
    training: Bools
    rows: Ints
    """The held-out rows that are scored, whose terms are `counts`."""
    counts: Matrix


def learn(
    records: Records,
    lexicon: Lexicon,
    encoded: EncodedTexts,
    embeddings: str | None,
    parents: Ints | None,
) -> Learned:
    """With `parents`, from a scheme, a prior is learned too. Without, it is uniform."""
    counts, kinds, uniform = encoded.counts(), lexicon.kinds, parents is None
    fold_of, is_held = held_out(records, encoded.known_words, None if uniform else _COMMON)
    vectors = None if embeddings is None else Vectors(embeddings, records, is_held)
    folds = []
    for fold in np.unique(fold_of[is_held]):
        multipliers = Multipliers(Cells.of(records, counts, kinds, fold_of != fold, parents))
        rows: Ints = np.flatnonzero(is_held & (fold_of == fold))
        folds.append(_Fold(multipliers, fold_of != fold, rows, _seen(counts[rows], multipliers)))
    everything = np.ones(len(records), bool)
    final = Multipliers(Cells.of(records, counts, kinds, everything, parents))
    is_long = records.source == records.main_source
    truth = Truth(records.category, _importance(records, is_held, is_long, uniform))
    sizes = None if uniform else prior_features(records.sizes())
    weights, log_odds = _learn_weights(folds, final.initial_weights, truth, is_long, sizes)
    prior = None
    if folds and not uniform:
        scored = [kind for kind in (0, 1) if (is_held & (is_long == kind)).any()]
        ends = [scored[0], scored[-1]]
        lengths = [np.median(encoded.known_words[is_held & (is_long == kind)]) for kind in ends]
        prior = Prior(centred(log_odds[ends]), np.sort(lengths))

    # A similarity is a mean over records, so beside it the prior is refitted to their number.
    log_size = centred(np.log(np.bincount(records.category))[None])[0] / 3
    wholes: list[HeldOutScores] = []
    fragments: list[HeldOutScores] = []
    while folds:
        multipliers, training, rows, held = folds.pop()
        networks, texts = multipliers.networks(weights, level=uniform), _fragments(records, rows)
        fragment = _seen(lexicon.encode(tokenize(texts)).counts(), multipliers)
        near: list[Floats] = [np.zeros((len(rows), len(records.categories), 0))] * 2
        if vectors:
            near = vectors.similarities(rows, texts, training)
        for parts, terms, similarities in (wholes, held, near[0]), (fragments, fragment, near[1]):
            known_words = terms @ (kinds == KINDS.index("stem"))
            if vectors and prior:
                similarities = _by_length(similarities, log_size, prior.shares(known_words))
            scores = centred(networks.log_mixtures(terms))
            spreads = spread(scores)
            levelled = (scores + (prior.of(known_words, spreads) if prior else 0)) / spreads
            parts.append(
                HeldOutScores(levelled, spreads, similarities, known_words, *truth.of(rows))
            )
    temperature, mix = calibrate(wholes, fragments, len(records.sources) if vectors else 0)
    if vectors and prior:
        mix, by_size = np.hsplit(mix.reshape(2, -1), [-1])
        prior = Prior(prior.log_odds + by_size * log_size, prior.lengths)
    embedding = vectors.embedding(mix, everything) if vectors else None
    return Learned(final.networks(weights, level=uniform), temperature, embedding, prior)


def held_out(records: Records, known_words: Ints, most: int | None = None) -> tuple[Ints, Bools]:
    """Each row's fold (-1: always trained on), and whether it is scored there.

    Texts of the main source and titles are scored, at `most` so many of each in a category. Their
    copies, and the rest of the same catalogue record, leave the training rows with them, or they
    would give the answer away.
    """
    text = records.texts.dictionary_encode().indices.to_numpy()
    table = pd.DataFrame({"text": text, "category": records.category, "work": records.work})
    fold, is_scored = pd.Series(np.nan, table.index), np.zeros(len(table), bool)
    titles = {at: 3 * MAX_HELD_OUT for at, name in enumerate(records.sources) if name == TITLES}
    for source, limit in ({records.main_source: MAX_HELD_OUT} | titles).items():
        rows = table[(records.source == source) & (known_words > 0)]
        rows = rows.drop_duplicates("text").sample(frac=1, random_state=0)
        rows = rows[rows.groupby("category")["text"].transform("size") > 1]
        turn = rows.groupby("category").cumcount().sort_values(kind="stable").head(limit)
        turn = turn[turn < (most or limit)]
        chosen = rows.loc[turn.index]
        if chosen["category"].nunique() < 2:
            continue
        folds = fold[turn.index].fillna((turn + chosen["category"]) % FOLDS)
        fold = fold.fillna(table["text"].map(folds.set_axis(pd.Index(chosen["text"]))))
        fold = fold.fillna(fold[records.work >= 0].groupby(table["work"]).transform("first"))
        is_scored[chosen.index] = True
    return np.asarray(fold.fillna(-1), int), is_scored


def _importance(records: Records, is_held: Bools, is_long: Bools, uniform: bool) -> Floats:
    """Each scored row's weight. Sources weigh the same, as do categories under a uniform prior."""
    weights = is_held.astype(float)
    if uniform:
        weights /= np.bincount(records.cell, weights).clip(1)[records.cell]
    weights /= np.bincount(is_long, weights, 2).clip(1e-9)[is_long.astype(int)]
    return np.asarray(weights * is_held.sum() / max(weights.sum(), 1e-9))


def _learn_weights(
    folds: list[_Fold], initial: Floats, truth: Truth, is_long: Bools, sizes: Matrix | None
) -> tuple[Floats, Floats]:
    """Maximise the held-out probability of the true categories, at equal spread of the scores.

    Short and long texts each have a sharpness and, given the categories' `sizes`, a log prior
    that is linear in those, which is returned with the weights.
    """
    if not folds:
        return initial, np.empty(0)
    if sizes is None:
        # A category that is never the answer here must not teach the weights to suppress its like.
        rivals = np.unique(truth.category[truth.importance > 0])
        sizes = sparse.csr_array((len(rivals), 0))
    else:
        rivals = np.arange(sizes.shape[0])
    truth = truth._replace(category=np.searchsorted(rivals, truth.category))
    start = np.concatenate(
        [initial.ravel(), [np.log(_SHARPNESS)] * 2, np.zeros(2 * sizes.shape[1])]
    )

    def unpacked(point: Floats) -> tuple[Floats, Floats, Floats]:
        weights, sharpness, by_size = np.split(point, [initial.size, initial.size + 2])
        return weights.reshape(initial.shape), np.exp(sharpness), by_size.reshape(2, -1) @ sizes.T

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = _PENALTY * np.sum((point - start) ** 2), 2 * _PENALTY * (point - start)
        weights, sharpnesses, priors = unpacked(point)
        for multipliers, _, rows, counts in folds:
            kind = np.eye(2)[is_long[rows].astype(int)]
            sharpness = kind @ sharpnesses[:, None]
            scores, to_weights = multipliers.scores(weights, counts)
            levelled = centred(scores.take(rivals, axis=1))
            spreads = spread(levelled)
            levelled /= spreads
            part, slopes = truth.of(rows).log_loss(sharpness * levelled + kind @ priors)
            by_size = kind.T @ slopes @ sizes
            outward = np.vecdot(slopes, levelled)[:, None]
            above = np.maximum(levelled, 0)
            slopes -= outward * above * above * above / len(rivals)
            by_score = np.zeros_like(scores)
            by_score[:, rivals] = centred(slopes * sharpness / spreads)
            loss += part
            parts = to_weights(by_score), kind.T @ (sharpness * outward), by_size
            gradient += np.concatenate([part.ravel() for part in parts])
        return loss / truth.importance.sum(), gradient / truth.importance.sum()

    options = {"maxiter": _ITERATIONS, "maxcor": 30}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    weights, sharpnesses, priors = unpacked(best.x)
    return weights, priors / sharpnesses[:, None]


def _by_length(similarities: Floats, log_size: Floats, shares: Floats) -> Floats:
    """Texts x categories x features: all of them for short texts, then for long ones."""
    features = np.dstack([similarities, np.broadcast_to(log_size, similarities.shape[:2])])
    return np.dstack([features * share[:, None, None] for share in shares.T])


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
