"""Run after lesson 8, in its notebook: `%run -i solutions/8_your_own_source.py`."""


# 1. Exactly 0: -inf is a hard constraint. It looks at the page before, so it reads the "past".
class ContentsFirst(sources.Source):
    reads = "past"

    def log_potentials(self, pages):
        follows = pages["document"] == pages["document"].shift()
        return pd.DataFrame({"contents": np.where(follows, -np.inf, 0)}, pages.index)


strict = pp.PageClassifier.classic(grammar="none", sources=[FirstWord(), ContentsFirst()])
contents = strict.fit(train).posterior(june).marginals["contents"]
assert contents[1] > contents[2] == 0


# 2. Every path gains 100 a page. The marginals stay, and the normaliser takes it all.
class Louder(FirstWord):
    def log_potentials(self, pages):
        return super().log_potentials(pages) + 100


quiet = alone.posterior(june)
loud = pp.PageClassifier.classic(sources=[Louder()]).fit(train).posterior(june)
assert np.allclose(loud.marginals, quiet.marginals)
assert np.isclose(loud.log_likelihood - quiet.log_likelihood, 100 * len(june))
