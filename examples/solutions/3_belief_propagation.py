"""Run after lesson 3, in its notebook: `%run -i solutions/3_belief_propagation.py`."""

# 1. Three states: a is likeliest on both pages, but never follows itself. With two, the sequences
# ab and ba would each need over half the probability.
odd = pp.PageClassifier.from_tables(
    [0.4, 0.3, 0.3], [[0, 0.5, 0.5], [1, 0, 0], [1, 0, 0]], [[1], [1], [1]], states=["a", "b", "c"]
)
assert odd.predict_proba(["", ""]).idxmax(axis=1).tolist() == ["a", "a"]
assert odd.transitions_.loc["a", "a"] == 0

# 2. Page 7 becomes `story`, since no edge leads back to the garden. It would ask about page 7,
# whose posterior has the highest entropy.
assert post.compare(post.given({6: "story"})).loc[7, "after"] == "story"
assert post.most_informative() == 7
