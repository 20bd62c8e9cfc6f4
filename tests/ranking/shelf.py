"""A small invented catalogue."""

import numpy as np
import pandas as pd

TOPICS = {
    "QA": "algebra theorem proof integers primes matrices topology equations",
    "QB": "planets comets orbits galaxies telescope stars eclipse nebula",
    "SB": "orchards pruning seedlings compost harvest gardens roses weeds",
    "NA": "cathedrals arches facades columns vaults towers masonry domes",
}
COMMON = "the book of study and introduces readers history methods new survey chapters in"


def records(abstracts=8, seed=0):
    """Abstracts that mix common words, their own topic's and others'; and short headings."""
    random = np.random.default_rng(seed)
    everything = " ".join(TOPICS.values()).split()
    rows = []
    for category, topic in TOPICS.items():
        for _ in range(abstracts):
            drawn = [(COMMON.split(), 14), (topic.split(), 4), (everything, 4)]
            words = np.concatenate([random.choice(pool, size) for pool, size in drawn])
            rows.append((" ".join(random.permutation(words)), category, "abstracts"))
        for _ in range(5):
            rows.append(("; ".join(random.choice(topic.split(), 2)), category, "headings"))
    return pd.DataFrame(rows, columns=["text", "category", "source"])


def abstracts(count, seed):
    return records(count, seed).query("source == 'abstracts'")
