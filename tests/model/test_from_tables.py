"""Models written as textbooks write them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import pgm_pages as pp
from tests.models import umbrella

from_tables = pp.PageClassifier.from_tables
STEPS, WET = np.array([[0.7, 0.3], [0.3, 0.7]]), np.array([[0.9, 0.1], [0.2, 0.8]])


@pytest.mark.parametrize(
    "symbols",
    [(0, 1), (1, -1), (True, False), ("+", "?"), ("very wet", "very"), ("A", "a"), (0.5, 5)],
    ids=str,
)
def test_any_symbols_give_the_umbrellas_numbers(symbols, tmp_path):
    from_tables([0.5, 0.5], STEPS, WET, symbols=symbols).save(tmp_path / "m.pgmp")
    model, days = pp.load(tmp_path / "m.pgmp"), [symbols[n] for n in (0, 0, 1)]
    expected = umbrella().predict_proba(["wet", "wet", "dry"])
    for pages in (days, np.array(days), np.array(days)[:, None], [*map(str, days)]):
        np.testing.assert_allclose(model.predict_proba(pages), expected)
    drawn = model.sample(1, 1, random_state=0)
    assert set(drawn["text"]) == set(map(str, symbols))
    assert len(model.posterior(drawn[:3]).unroll(words=True)[1]) == 3


def test_arrays_follow_the_order_of_their_states():
    model = from_tables([1, 0], [[0.9, 0.1], [0.4, 0.6]], WET, states=["sun", "rain"])
    assert (model.start_["sun"], model.transitions_.loc["rain", "sun"]) == (1, 0.4)
    assert model.emissions_.loc["rain"].tolist() == [0.2, 0.8]
    again = from_tables(model.start_, model.transitions_, model.emissions_)
    assert again.transitions_.equals(model.transitions_)


def test_a_page_may_be_prose_or_counts():
    expected = umbrella().predict_proba(["wet wet dry"])
    for pages in (["Wet, WET; dry."], pd.DataFrame({"counts": [{"wet": 2, "dry": 1}]})):
        np.testing.assert_allclose(umbrella().predict_proba(pages), expected)


@pytest.mark.parametrize("symbol", ["snow", "?", "-1", "wet,snow"])
def test_a_symbol_that_the_model_lacks_is_an_error(symbol):
    model = from_tables([0.5, 0.5], STEPS, WET, symbols=["wet", 1])
    with pytest.raises(pp.InputError, match=r"page 2: .* is not a symbol .* has 'wet', '1'"):
        model.predict(["wet", f"wet {symbol}"])


def test_gaussian_emissions_are_normal_densities():
    model = from_tables(
        {"low": 0.5, "high": 0.5},
        {"low": {"low": 1}, "high": {"high": 1}},
        means={"low": 0, "high": 3},
        variances={"low": 1, "high": 4},
    )
    days = [0.5, -1.0, 2.5]
    expected = (norm.pdf(days).prod() + norm.pdf(days, 3, 2).prod()) / 2
    assert model.posterior(days).log_likelihood == pytest.approx(np.log(expected))
    assert model.posterior([*days, None]).log_likelihood == pytest.approx(np.log(expected))
    assert model.predict(pd.DataFrame({"value": days})).equals(model.predict(days))
    assert (model.means_.loc["high", "value"], model.variances_.loc["high", "value"]) == (3, 4)
    assert "Variances" in pp.views.tables(model).svg()
    two = from_tables([1], [[1]], means=[{"x": 0, "y": 1}], variances=[{"y": 4, "x": 1}])
    post = two.posterior(pd.DataFrame({"text": "", "x": [1], "y": [0]}))
    assert post.log_likelihood == pytest.approx(norm.logpdf(1) + norm.logpdf(0, 1, 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [1]}, "start has 1 entries, for 2"),
        ({"transitions": [0.5, 0.5]}, "must be a mapping or an array"),
        ({"emissions": None}, "or both `means` and `variances`"),
        ({"emissions": WET * np.nan}, "not a probability"),
        ({"symbols": [1, "1"]}, "both written '1'"),
        ({"states": ["a", "a"]}, "same name"),
        ({"means": [0, 1], "variances": [1, 0]}, "variance above 0"),
    ],
)
def test_bad_arrays_are_explained(change, message):
    with pytest.raises(pp.SettingError, match=message):
        from_tables(**{"start": [0.5, 0.5], "transitions": STEPS, "emissions": WET} | change)
