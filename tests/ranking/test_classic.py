"""The paper's equations, worked with plain loops on a catalogue of five records."""

from math import log

import pandas as pd
import pytest

import pgm_pages as pp

ROWS = [
    ("sun sun moon", "sky", "abstracts"),
    ("moon star", "sky", "abstracts"),
    ("sun", "sky", "headings"),
    ("rose sun leaf leaf", "garden", "abstracts"),
    ("rose leaf", "garden", "headings"),
]
RECORDS = pd.DataFrame(ROWS, columns=["text", "category", "source"])
SOURCES = ["abstracts", "headings"]


def information(text):
    words, records = text.split(), [row[0].split() for row in ROWS]
    average = sum(map(len, records)) / len(records)
    total = 0
    for word in set(words):
        tf, df = words.count(word), sum(word in record for record in records)
        idf = log((len(records) + 0.5) / df) / log(len(records) + 1)
        total += tf / (tf + 0.5 + 1.5 * len(words) / average) * idf
    return total


def shares(rows):
    texts = [[text for text, _, source in rows if source == name] for name in SOURCES]
    means = [sum(map(information, group)) / len(group) for group in texts]
    return [mean / sum(means) for mean in means]


def test_start_and_transitions_are_shares_of_information():
    ranker = pp.CategoryRanker.classic().fit(RECORDS)
    for category in ("sky", "garden"):
        own = [row for row in ROWS if row[1] == category]
        assert ranker.start_.loc[category, SOURCES].tolist() == pytest.approx(shares(ROWS))
        assert ranker.transitions_.loc[category, SOURCES].tolist() == pytest.approx(shares(own))


@pytest.mark.parametrize(
    ("shared", "sun", "rose"),
    [(True, (3 / 10, 2 / 6), (1 / 10, 1 / 6)), (False, (3 / 8, 2 / 2), (1 / 8, 1 / 2))],
)
def test_emissions_add_one(shared, sun, rose):
    ranker = pp.CategoryRanker.classic(transitions=False, shared_vocabulary=shared).fit(RECORDS)
    score = ranker.log_likelihood("sun unheard rose").loc[0, "sky"]
    assert score == pytest.approx(log(sum(sun) / 2) + log(sum(rose) / 2))


def test_only_the_first_known_word_uses_the_start():
    ranker = pp.CategoryRanker.classic().fit(RECORDS)
    start, steps = shares(ROWS), shares(ROWS[:3])
    first = start[0] * 3 / 10 + start[1] * 2 / 6
    second = steps[0] * 1 / 10 + steps[1] * 1 / 6
    scores = ranker.log_likelihood(["", "unheard sun rose"])["sky"]
    assert scores.tolist() == pytest.approx([0, log(first * second)])


def test_posteriors_are_untempered():
    ranker = pp.CategoryRanker.classic(transitions=False).fit(RECORDS)
    sky, garden = (3 / 10 + 2 / 6) / 2, (2 / 9 + 1 / 7) / 2
    assert ranker.predict_proba("sun").loc[0, "sky"] == pytest.approx(sky / (sky + garden))


def test_any_number_of_sources_and_a_category_that_lacks_some():
    extra = pd.DataFrame([("comet", "sky", "captions")], columns=RECORDS.columns)
    ranker = pp.CategoryRanker.classic().fit(pd.concat([RECORDS, extra]))
    assert (ranker.transitions_.loc["sky"] > 0).sum() == 3
    assert ranker.transitions_.loc["garden", "captions"] == 0
