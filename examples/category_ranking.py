"""Rerun the comparison of "A text categorization model based on Hidden Markov models".

    python examples/category_ranking.py DATA/lcc/records.jsonl.gz

Twenty-five Library of Congress subclasses are learned from 10 or 20 abstracts each and from subject
headings. The tables give the mean rank of the true subclass, where guessing would give 13.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.naive_bayes import MultinomialNB

import pgm_pages as pp
from pgm_pages.features.counts import Bags
from pgm_pages.features.tokens import tokenize
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.ranking.classic import okapi_weights

# The paper's classes N, Q and S as far as the data has them, and eight of their neighbours.
SUBCLASSES = [
    *("N", "NA", "NK", "NX", "Q", "QA", "QB", "QC", "QD", "QE", "QH", "QK", "QP", "QR"),
    *("S", "SB", "SF", "GB", "GE", "R", "RC", "TA", "TD", "TP", "TR"),
]


def naive_bayes(train, test):
    """The scores of the paper's baseline, and those of an ordinary Naive Bayes."""
    bags = Bags(tokenize(train["text"].tolist()))
    vocabulary = Vocabulary.learn(bags, "english")
    counts = vocabulary.count(bags)
    unseen = vocabulary.count(Bags(tokenize(test["text"].tolist())))
    ordinary = MultinomialNB(fit_prior=False).fit(counts, train["category"])
    # The paper puts Okapi TF/IDF in the place of P(w | c). A word that a category lacks then has
    # no logarithm, and the paper does not say what it did: here such a word is passed over.
    by_category = ordinary.feature_count_
    weights = okapi_weights(type(counts)(by_category))
    weights.data = np.log(weights.data)
    return {
        "TF/IDF NB": pd.DataFrame((unseen @ weights.T).toarray(), test.index, ordinary.classes_),
        "ordinary NB": pd.DataFrame(
            ordinary.predict_joint_log_proba(unseen), test.index, ordinary.classes_
        ),
    }


def compare(records, abstracts):
    """The mean rank of each true subclass, under each model."""
    records = records[records["category"].isin(SUBCLASSES) & (records["source"] != "captions")]
    test = records[records["split"] == "test"]
    train = records[(records["split"] == "train") & ~(records["order"] >= abstracts)]
    rankers = {
        "HMM": pp.CategoryRanker.classic(),
        "no transitions": pp.CategoryRanker.classic(transitions=False),
        "literal (4)": pp.CategoryRanker.classic(shared_vocabulary=False),
        "default": pp.CategoryRanker(),
    }
    scores = {name: ranker.fit(train).decision_function(test) for name, ranker in rankers.items()}
    ranks = {}
    for name, table in (scores | naive_bayes(train, test)).items():
        true = np.arange(len(test)), table.columns.get_indexer(test["category"])
        ranks[name] = table.rank(axis=1, ascending=False).to_numpy()[true]
    by_text = pd.DataFrame(ranks, test["category"])
    return pd.concat([by_text.groupby("category").mean(), by_text.mean().to_frame("all").T])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    all_records = pp.read_records(sys.argv[1])
    for size in (10, 20):
        print(f"\n{size} abstracts a subclass\n{compare(all_records, size).round(1).to_string()}")
