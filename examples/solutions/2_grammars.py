"""Run after lesson 2, in its notebook: `%run -i solutions/2_grammars.py`."""

import networkx as nx

# 1. `contents adverts`, and nothing more. About a fifth of the samples are that issue.
ergodic = pp.PageClassifier.classic(grammar="ergodic", min_count=2).fit(train)
issues = ergodic.sample(1000, words_per_page=0, random_state=0).groupby("document")["label"]
assert 0.15 < (issues.agg(" ".join) == "contents adverts").mean() < 0.25

# 2. Seven pages. A shorter document cannot reach the end, and is refused. With `complete=False` it
# may start and stop in any state.
assert len(nx.shortest_path(missionary.grammar_.graph, pp.START, pp.END)[1:-1]) == 7
try:
    missionary.predict([""] * 6)
except pp.ImpossibleEvidenceError:
    assert len(missionary.predict([""] * 6, complete=False)) == 6
else:
    raise AssertionError("six pages were accepted")
