"""Learning the default's weights and temperature from held-out training records."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from pgm_pages.arrays import Floats, Ints
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.calibration import Temperature, centred, probabilities, spread
from pgm_pages.ranking.inputs import Records
from pgm_pages.ranking.lifts import PRIOR, Lifts
from pgm_pages.ranking.meaning import Meaning, Vectors
from pgm_pages.ranking.networks import Networks
from pgm_pages.ranking.products import compact
from pgm_pages.ranking.terms import Reading

FOLDS = 4
MAX_HELD_OUT = 4000
_ITERATIONS = 40
# Gaussian priors, as the weight of a squared distance against one held-out text's log loss.
_PENALTY = 2.0
_SHARPNESS = 2.0
_TEMPERATURE = np.array([-0.5, 0.8, 0.0])
_MEANING_WEIGHT = 3.0


class Learned(NamedTuple):
    networks: Networks
    temperature: Temperature
    meaning: Meaning | None


class _Fold(NamedTuple):
    lifts: Lifts
    """From all the records that are not in this fold."""
    rows: Ints
    counts: Matrix


def learn(records: Records, reading: Reading, kinds: Ints, embeddings: str | None) -> Learned:
    counts = reading.counts()
    fold_of, is_held = held_out(records, reading.known_words)
    vectors = None if embeddings is None else Vectors(embeddings, records, is_held)
    folds = []
    for fold in np.unique(fold_of[is_held]):
        lifts = Lifts(records, counts, kinds, fold_of != fold)
        rows = np.flatnonzero(is_held & (fold_of == fold))
        held = counts[rows]
        held.data *= lifts.general[held.indices] > 0
        folds.append(_Fold(lifts, rows, compact(held)))
    # Every category weighs the same, whatever its number of records: the prior is uniform.
    sizes = np.bincount(records.category, is_held)
    importance = is_held * is_held.sum() / max(np.count_nonzero(sizes), 1)
    importance = importance / sizes.clip(1)[records.category]
    weights = _learn_weights(folds, records, importance)

    temperature = Temperature(*_TEMPERATURE.tolist())
    mix = np.full(len(records.sources) if vectors else 0, _MEANING_WEIGHT / len(records.sources))
    if folds:
        rows = np.concatenate([fold.rows for fold in folds])
        scores = np.vstack([f.lifts.networks(weights).log_mixtures(f.counts) for f in folds])
        similarities = np.zeros((*scores.shape, 0))
        if vectors:
            parts = [vectors.similarities(f.rows, fold_of != fold_of[f.rows[0]]) for f in folds]
            similarities = np.concatenate(parts)
        truth = _Truth(records.category[rows], importance[rows])
        temperature, mix = _calibrate(scores, similarities, mix, reading.known_words[rows], truth)
    folds.clear()
    networks = Lifts(records, counts, kinds, np.ones(len(records), bool)).networks(weights)
    return Learned(networks, temperature, vectors.meaning(mix) if vectors else None)


def held_out(records: Records, known_words: Ints) -> tuple[Ints, np.ndarray]:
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


class _Truth(NamedTuple):
    category: Ints
    importance: Floats

    def log_loss(self, scores: Floats) -> tuple[float, Floats]:
        """The weighted loss of the softmax of the scores, and its slope in each."""
        slopes = probabilities(scores)
        cells = np.arange(len(scores)), self.category
        loss = -self.importance @ np.log(slopes[cells].clip(1e-300))
        slopes[cells] -= 1
        return float(loss), slopes * self.importance[:, None]


def _learn_weights(folds: list[_Fold], records: Records, importance: Floats) -> Floats:
    """Maximise the held-out probability of the true categories, at equal spread of the scores."""
    prior = np.tile(list(PRIOR.values()), (len(records.sources), 1))
    if not folds:
        return prior
    # A category that is never the answer here must not teach the weights to suppress its like.
    rivals = np.unique(records.category[importance > 0])
    start = np.append(prior, np.log(_SHARPNESS))

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = _PENALTY * np.sum((point - start) ** 2), 2 * _PENALTY * (point - start)
        sharpness = np.exp(point[-1])
        for lifts, rows, counts in folds:
            scores, to_weights = lifts.scores(point[:-1].reshape(prior.shape), counts)
            levelled = centred(scores[:, rivals])
            spreads = spread(levelled)
            levelled /= spreads
            truth = _Truth(np.searchsorted(rivals, records.category[rows]), importance[rows])
            part, slopes = truth.log_loss(sharpness * levelled)
            outward = np.vecdot(slopes, levelled)[:, None]
            slopes -= outward * np.maximum(levelled, 0) ** 3 / len(rivals)
            by_score = np.zeros_like(scores)
            by_score[:, rivals] = centred(slopes * sharpness / spreads)
            loss += part
            gradient += np.append(to_weights(by_score), sharpness * outward.sum())
        return loss / importance.sum(), gradient / importance.sum()

    options = {"maxiter": _ITERATIONS}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    return np.asarray(best.x[:-1].reshape(prior.shape))


def _calibrate(
    scores: Floats, similarities: Floats, mix: Floats, known_words: Ints, truth: _Truth
) -> tuple[Temperature, Floats]:
    """The temperature, and the weight of each source's embeddings, with the least log loss."""
    scores = centred(scores)
    spreads = spread(scores)
    logs = np.column_stack([np.ones(len(scores)), np.log(spreads), np.log(known_words)])
    start = np.append(_TEMPERATURE, mix)
    penalty = _PENALTY / np.append(np.ones(len(_TEMPERATURE)), mix**2)

    def objective(point: Floats) -> tuple[float, Floats]:
        powers, weights = np.split(point, [len(_TEMPERATURE)])
        temperatures = Temperature(*powers).of(spreads, known_words)
        tempered = (scores + spreads * (similarities @ weights)) / temperatures
        loss, slopes = truth.log_loss(tempered)
        gradient = np.append(
            -np.vecdot(slopes, tempered) @ logs,
            np.tensordot(slopes * spreads / temperatures, similarities),
        )
        return loss + penalty @ (point - start) ** 2, gradient + 2 * penalty * (point - start)

    bounds = [(-10, 10), (0, 1), (-1, 1)] + [(0, np.inf)] * len(mix)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Temperature(*best[: len(_TEMPERATURE)].tolist()), best[len(_TEMPERATURE) :]
