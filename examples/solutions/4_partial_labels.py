"""Run after lesson 4, in its notebook: `%run -i solutions/4_partial_labels.py`."""

import warnings

# 1. The ten contents pages have 300 words between them, against over 2,000 pseudo-counts. Small
# categories are smoothed nearly flat, and EM falls far below its score on long pages.
short = source.sample(documents=10, words_per_page=30, random_state=0)
few = short.assign(label=short.groupby("label").sample(1, random_state=0)["label"])
starved = pp.PageClassifier.classic().fit(few)
assert (short["label"] == "contents").sum() * 30 == 300
assert 10 * starved.emissions_.shape[1] > 2000
assert starved.score(test) < accuracy["ten labels, EM"] - 0.15

# 2. The runs end at different local maxima. Higher ones tend to match the labels better here,
# because the model is true. `n_init` keeps the highest.
runs = []
for seed in range(8):
    with warnings.catch_warnings(action="ignore"):
        clusters = pp.PageClassifier.classic(n_categories=10, random_state=seed)
        clusters.fit(train.drop(columns="label"))
    purity = pd.crosstab(clusters.predict(train), train["label"].to_numpy()).max(axis=1).sum()
    runs.append((clusters.history_[-1], purity / len(train)))
runs = pd.DataFrame(runs, columns=["objective", "purity"])
assert runs["objective"].round().nunique() > 1
assert runs["objective"].corr(runs["purity"]) > 0.5
