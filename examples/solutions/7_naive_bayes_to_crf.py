"""Run after lesson 7, in its notebook: `%run -i solutions/7_naive_bayes_to_crf.py`."""

import numpy as np

# 1. It refuses. A CRF models the labels given the pages, and has no distribution over pages. Its
# `log_likelihood` is the log of the normaliser, a score that may even be above 0.
assert len(hmm.sample(random_state=0)) > 0
try:
    crf.sample()
except pp.SettingError:
    assert hmm.posterior(june).log_likelihood < 0 < post.log_likelihood
else:
    raise AssertionError("the CRF wrote an issue")

# 2. Take the word's row from the sum. In Naive Bayes each word is a factor of its own, and no
# other word's factor depends on it.
plain = hmm.posterior(june)
rows = plain.explain(5, "harbour", "garden")
word = rows.loc[rows.query("kind == 'word'")["log_odds"].idxmin()]
after = plain.without(word=word["name"], page=5).marginals.loc[5]
predicted = rows["log_odds"].sum() - word["log_odds"]
assert np.isclose(np.log(after["harbour"] / after["garden"]), predicted)
