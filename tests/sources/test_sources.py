"""Sources of evidence: a user's own, what each may read, and their place in the network."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.utils import estimator_checks

import pgm_pages as pp
from pgm_pages.sources import Gaussian, NaiveBayes, Scores, Source, default
from tests.models import labelled, stock_marginals


class Length(Source):
    """How long each category's pages are."""

    reads = "page"

    def fit(self, pages, labels):
        assert "label" not in pages
        self.means = pages["text"].str.len().groupby(labels).mean().to_dict()

    def log_potentials(self, pages):
        length = pages["text"].str.len()
        return pd.DataFrame({name: -abs(length - mean) / 20 for name, mean in self.means.items()})


class Fixed(Source):
    def __init__(self, make):
        self.make = make

    def log_potentials(self, pages):
        return self.make(pages)


@pytest.fixture(scope="module")
def magazine_model(magazine):
    return pp.PageClassifier().fit(magazine[0])


@pytest.fixture(scope="module")
def issue(magazine):
    return magazine[1].query("document == '1891-02'").reset_index(drop=True)


def test_a_users_source_is_weighed_explained_and_saved(demo_train, demo_issue, tmp_path):
    setting = Length()
    model = pp.PageClassifier(sources=[*default(), setting]).fit(demo_train)
    assert not hasattr(setting, "means")
    assert (model.weights_.loc["page", "length"] > 0).all()
    assert "length" in set(model.posterior(demo_issue).explain(3)["source"])
    assert ("length", 0) in model.to_dbn()
    model.save(tmp_path / "m.pgmp")
    loaded = pp.load(tmp_path / "m.pgmp")
    pd.testing.assert_frame_equal(loaded.predict_proba(demo_issue), model.predict_proba(demo_issue))
    assert clone(loaded).fit(demo_train).weights_.equals(model.weights_)


def test_a_source_that_would_need_pickle_says_so(tmp_path):
    source = Fixed(lambda pages: pd.DataFrame({"a": np.zeros(len(pages))}))
    model = pp.PageClassifier.classic(sources=[source]).fit(labelled("ab"))
    with pytest.raises(pp.ModelFileError, match=r"function without pickle.*`make` of Fixed"):
        model.save(tmp_path / "m.pgmp")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda pages: pd.DataFrame({"c": [0, 0]}), "unknown label 'c'"),
        (lambda pages: pd.DataFrame({"a": [0]}), "DataFrame of 2 rows"),
        (lambda pages: pd.DataFrame({"a": [0, None]}), "NaN"),
        (lambda pages: np.zeros((2, 2)), "must return a DataFrame"),
    ],
)
def test_a_wrong_table_names_its_source(make, message):
    model = pp.PageClassifier.classic(sources=[Fixed(make)]).fit(labelled("ab"))
    with pytest.raises(pp.InputError, match=f"source 'fixed'.*{message}"):
        model.predict(["", ""])


def test_a_class_in_place_of_a_source_is_explained():
    with pytest.raises(pp.SettingError, match=r"write NaiveBayes\(\)"):
        pp.PageClassifier(sources=[NaiveBayes]).fit(labelled("ab"))


def test_outside_scores_count_for_what_they_are_worth(magazine, magazine_model):
    random, names = np.random.default_rng(0), list(magazine_model.classes_)
    sources = [*default(), Scores({name: f"p_{name}" for name in names})]

    def accuracy(probabilities):
        train, test = (
            part.join(pd.DataFrame(probabilities(part), part.index, names).add_prefix("p_"))
            for part in magazine
        )
        return pp.PageClassifier(sources=sources).fit(train).score(test)

    assert accuracy(lambda part: 1.0 * (part[["label"]].to_numpy() == names)) >= 0.995
    useless = accuracy(lambda part: random.dirichlet(np.ones(len(names)), len(part)))
    assert useless >= magazine_model.score(magazine[1]) - 0.005


def test_gaussian_is_a_normal_density_that_can_be_drawn_from_and_learned_by_em():
    random = np.random.default_rng(0)
    pages = labelled(*[["a"] * 10 + ["b"] * 10] * 30)
    pages["size"] = np.where(pages["label"] == "a", 0, 4) + random.normal(size=len(pages))
    model = pp.PageClassifier.classic(sources=[Gaussian(["size"])], grammar="ergodic").fit(pages)
    (source,) = model.sources_
    found = model.posterior(pages.head(3), complete=False).potentials["page"].to_numpy()
    expected = norm.logpdf(pages[["size"]].head(3), source.means.T, np.sqrt(source.variances.T))
    np.testing.assert_allclose(found, expected)
    drawn = model.sample(100, random_state=0)
    np.testing.assert_allclose(drawn.groupby("label")["size"].mean(), [0, 4], atol=0.2)
    hidden = clone(model).fit(pages.assign(label=pages["label"].where(pages.index % 7 == 0)))
    assert (np.diff(hidden.history_) > -1e-9).all()
    np.testing.assert_allclose(hidden.sources_[0].means, source.means, atol=0.1)


@pytest.mark.parametrize("name", ["trained", "books", "missionary"])
@pytest.mark.filterwarnings("ignore::pgm_pages.PgmPagesWarning")
def test_isolated_and_filtered_read_no_further_than_they_say(name, magazine_model, issue):
    model = magazine_model if name == "trained" else pp.load(name)
    other = "INDEX.\nAbbot, 12\nAcre, 14\n" * 9
    whole = model.posterior(issue)
    for page in (1, 9, 20):
        alone = model.posterior(
            issue.assign(text=issue["text"].where(issue["page"] == page, other))
        )
        np.testing.assert_allclose(alone.isolated.loc[page], whole.isolated.loc[page], atol=1e-5)
        past = model.posterior(issue.assign(text=issue["text"].where(issue["page"] <= page, other)))
        np.testing.assert_allclose(past.filtered.loc[:page], whole.filtered.loc[:page], atol=1e-5)


def test_the_order_of_the_rows_does_not_matter(magazine, magazine_model, issue):
    shuffled = pp.PageClassifier().fit(magazine[0].sample(frac=1, random_state=1))
    assert shuffled.predict_proba(issue).equals(magazine_model.predict_proba(issue))


def test_few_labels_give_modest_probabilities(magazine):
    pages, gaps = magazine[0], []
    for seed, count in enumerate([8, 16, 32] * 2):
        kept = pages["label"].sample(count, random_state=seed)
        result = pp.evaluate(pp.PageClassifier().fit(pages.assign(label=kept)), magazine[1])
        gaps.append(result.pages["probability"].mean() - result.accuracy)
    assert abs(np.mean(gaps)) < 0.1


def test_a_node_for_each_source_gives_the_same_posterior(default_model, demo_issue):
    pages = demo_issue.head(3)
    network, observed = default_model.unroll(pages, sources=True, complete=False)
    assert {f"{source.name}_2" for source in default_model.sources_} <= set(observed)
    assert "D_1" not in network
    expected = default_model.predict_proba(pages, complete=False)
    np.testing.assert_allclose(stock_marginals(network, observed, 3), expected, atol=1e-5)


def test_without_a_source(default_model, demo_issue):
    post = default_model.posterior(demo_issue)
    less = post.without(source="Logistic")
    assert "logistic" not in set(less.explain(3)["source"])
    gone = post.scores.total().page - less.scores.total().page
    np.testing.assert_allclose(gone, post.potentials["page", "logistic"], atol=1e-6)
    with pytest.raises(pp.InputError, match="unknown source 'magic'"):
        post.without(source="magic")


def test_a_changed_word_table_is_refused(demo_train):
    model = pp.PageClassifier.classic(min_count=2).fit(demo_train)
    network = model.to_dbn()
    table = network.get_cpds(("W", 0))
    table.values[:] = table.values[::-1].copy()
    with pytest.raises(pp.InputError, match=r"table of W_1 has changed.*emissions="):
        model.edit(network=network)


def test_another_models_probabilities_are_likelihoods(default_model, demo_issue):
    beliefs = default_model.predict_proba(demo_issue)
    cells = pd.Series(beliefs.to_dict("records"), beliefs.index)
    expected = default_model.posterior(demo_issue, cells).marginals
    post = default_model.posterior(demo_issue)
    for evidence in (beliefs, post.marginals):
        np.testing.assert_allclose(post.given(evidence).marginals, expected)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_mixin_order,
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_table(check):
    check("PageClassifier", pp.PageClassifier())
