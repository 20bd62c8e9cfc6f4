"""Run after lesson 5, in its notebook: `%run -i solutions/5_category_network.py`."""

# 1. Only a shuffle that changes the first known word, which uses the start probabilities. For more,
# transitions would have to depend on the state that they leave.
orders = ["craters moon telescope", "craters telescope moon", "telescope moon craters"]
same, also_same, other = ranker.log_likelihood(orders)["QB"]
assert np.isclose(same, also_same)
assert not np.isclose(same, other)

# 2. Every word lowers the likelihood, so the shortest text wins. `rank_documents` uses the odds
# against the other categories, in which length largely cancels.
assert lcc.log_likelihood([abstract, "bread"])["QB"].argmax() == 1
assert lcc.rank_documents([abstract, "bread"], "QB").index[0] == 0
