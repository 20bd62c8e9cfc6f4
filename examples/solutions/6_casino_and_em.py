"""Run after lesson 6, in its notebook: `%run -i solutions/6_casino_and_em.py`."""

# 1. To within .03. It searches fewer models than `learned` does, and the true one is among them: a
# maximum of the likelihood fits the sample better than the truth does.
known_dice = from_tables([0.5, 0.5], unsure, casino.emissions_, states=names["states"])
swaps = classic(init=known_dice, frozen=["emissions"], tol=1e-8).fit(rolls)
assert (swaps.transitions_ - casino.transitions_).abs().max(axis=None) < 0.03
assert post.log_likelihood < swaps.history_[-1] < learned.history_[-1]

# 2. The mean is the sum of the marginals, by linearity. The best path avoids every swap that does
# not pay for itself, so it leaves out most short spells: it is not a typical path.
length = post.section("loaded").length
mean = (length * length.index).sum()
assert abs(mean - post.marginals["loaded"].sum()) < 1e-6
assert (post.path == "loaded").sum() < 0.85 * mean
