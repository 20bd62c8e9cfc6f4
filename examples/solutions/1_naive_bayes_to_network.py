"""Run after lesson 1, in its notebook: `%run -i solutions/1_naive_bayes_to_network.py`."""

# 1. Dependent, independent, dependent. X_5 lies on the trail between the two pages. C_5 hangs off
# it, and a category may have several states.
connected = [network.is_dconnected("D_4", "D_6", given) for given in ([], ["X_5"], ["C_5"])]
assert connected == [True, False, True]

# 2. Three copies outweigh the context. Words are assumed independent given the category.
for copies, label in (2, "harbour"), (3, "garden"):
    text = june["text"].mask(june["page"] == 5, " ".join([june["text"][5]] * copies))
    assert model.predict(june.assign(text=text))[5] == label
