import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import pgm_pages as pp
from tests.models import enumerate_paths, labelled, path_weights, umbrella

WEEK = ["wet", "wet", "dry", "wet", "wet"]


def test_alone_filtered_and_smoothed():
    post = umbrella().posterior(WEEK)
    assert post.isolated["a"][1] == post.isolated["a"][4] == pytest.approx(9 / 11)
    for page in range(1, 6):
        so_far = umbrella().predict_proba(WEEK[:page]).iloc[-1]
        np.testing.assert_allclose(post.filtered.loc[page], so_far)
    assert post.most_informative() == 3


def test_joints_sections_and_samples_agree_with_enumeration(default_model, demo_issue):
    post = default_model.edit(evidence_weight=0.2).posterior(demo_issue.iloc[2:6], complete=False)
    paths, scores = enumerate_paths(post.trellis)
    labels, weights = post.trellis.chain.category[paths], path_weights(scores)
    expected = np.zeros((len(default_model.classes_),) * 2)
    np.add.at(expected, (labels[:, 3], labels[:, 0]), weights)
    joint = post.joint(6, 3)
    assert joint.variables == ["C_4", "C_1"]
    np.testing.assert_allclose(joint.values, expected, atol=1e-12)
    changes = weights @ (labels[:, 2] != labels[:, 1])
    assert post.section_starts.loc[5].sum() == pytest.approx(changes)
    samples = post.sample(4000, random_state=0)
    assert (samples.loc[5] != samples.loc[4]).mean() == pytest.approx(changes, abs=0.03)
    assert post.to_pgmpy().check_model()


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_explanations_sum_to_the_log_odds(any_model, demo_issue, weight):
    post = any_model.edit(evidence_weight=weight).posterior(demo_issue, complete=False)
    post = post.given({4: dict(zip(any_model.classes_, range(1, 99), strict=False))})
    grammar, joint = any_model.grammar_, post.log_forward + post.log_backward
    for page in post.pages:
        rows = post.explain(page)
        a, b = (grammar.category == grammar.categories.index(rows.attrs[n]) for n in "ab")
        odds = logsumexp(joint.loc[page, a]) - logsumexp(joint.loc[page, b])
        assert rows["log_odds"].sum() == pytest.approx(odds, abs=1e-4)


def test_an_explanation_by_hand():
    rows = umbrella().posterior(["wet", "wet wet dry"]).explain(2, "a", "b").set_index("name")
    assert rows["log_odds"].to_dict() == pytest.approx(
        {
            "wet": 2 * np.log(0.9 / 0.2),
            "dry": np.log(0.1 / 0.8),
            "the pages before": np.log(0.345 / 0.205),
            "the end of the document": 0,
        }
    )


def test_explanations_show_words_not_stems():
    pages = labelled("ab", text={"a": "universities", "b": "ponies"}.get)
    model = pp.PageClassifier.classic(min_count=1, grammar="none").fit(pages)
    assert model.posterior(["ponies"]).explain(1, "b", "a")["name"][0] == "ponies"
    assert model.telling_words(1)["word"].tolist() == ["universities", "ponies"]


def test_infinite_odds_name_the_missing_edge():
    post = pp.PageClassifier.classic().fit(labelled("aab")).posterior([""] * 3)
    top = post.explain(2, "a", "b").iloc[0]
    assert top["log_odds"] == np.inf
    assert "no edge from 'b'" in top["name"]
    assert "no edge from START to 'b'" in post.explain(1, "b", "a")["name"][0]


def test_traces_show_each_term():
    post = umbrella().posterior(["wet", "wet"])
    assert "alpha_2(a) = 0.9 * 0.345 = 0.3105\n    from a: 0.45 * 0.7 = 0.315" in post.trace(2)
    assert "from b: 0.1 * 0.3 = 0.03\n" in post.trace(2, "max")
    assert "0.315  <- best" in post.trace(2, "max")
    assert "beta_1(a) = 0.69\n    to a: 0.7 * 0.9 * 1 = 0.63" in post.trace(1, "backward")
    assert post.back_pointers(2).tolist() == ["a", "a"]


@pytest.mark.parametrize("step", ["forward", "backward", "max"])
def test_a_real_trace_is_short_and_still_adds_up(default_model, demo_issue, step):
    post = default_model.posterior(demo_issue)
    short = post.trace(5, step)
    assert len(short.splitlines()) <= 22 < len(post.trace(5, step, top=None).splitlines())
    for block in short.split("\n\n")[1:-1]:
        head, *lines = block.replace("<- best", "").splitlines()
        terms = [float(line.split()[-1]) for line in lines]
        total = float(head.split()[-1 if step == "backward" else -3])
        assert (max if step == "max" else sum)(terms) == pytest.approx(total, rel=1e-3)


def test_compare_lists_what_evidence_changed():
    before = umbrella().posterior(WEEK)
    changes = before.compare(before.given({3: "a"}))
    assert changes.index[0] == 3
    assert changes.loc[3, ["before", "after"]].tolist() == ["b", "a"]
    assert changes["change"][3] == pytest.approx(1 - 0.3075, abs=1e-4)
    assert before.compare(before).empty


def test_edits_set_a_probability_and_rescale_the_rest(any_model):
    before = any_model.transitions_
    source = before.index[(before > 0).sum(axis=1).argmax()]
    target = before.loc[source].idxmax()
    edited = any_model.edit(transitions={(source, target): 0.125})
    assert edited.transitions_.loc[source, target] == 0.125
    rest = before.loc[source].drop(target) * 0.875 / (1 - before.loc[source, target])
    np.testing.assert_allclose(edited.transitions_.loc[source].drop(target), rest)
    assert not any_model.edit(transitions={(source, target): 0}).grammar_.graph.has_edge(
        source, target
    )
    pd.testing.assert_frame_equal(any_model.transitions_, before)


def test_a_word_edit_moves_the_evidence(any_model, demo_issue):
    row = any_model.emissions_.index[0]
    post = any_model.posterior(demo_issue)
    word = post.explain(3).query("kind == 'word'")["name"].iloc[0]
    edited = any_model.edit(emissions={(row, word): 0.5})
    assert edited.emissions_.loc[row].max() == 0.5
    assert edited.emissions_.loc[row].sum() == pytest.approx(1)
    before, after = (
        m.posterior([word], complete=False).scores.total().page[0] for m in (any_model, edited)
    )
    assert after[0] - after[1] > before[0] - before[1]


def test_a_weight_of_zero_leaves_the_grammar(any_model, demo_issue):
    silent = any_model.edit(evidence_weight=0)
    blank = silent.predict_proba([""] * len(demo_issue))
    np.testing.assert_allclose(silent.predict_proba(demo_issue), blank)


def test_swapping_the_grammar_equals_training_with_it(demo_train):
    merged = pp.PageClassifier.classic().fit(demo_train)
    for kind in ("ergodic", "none"):
        trained = pp.PageClassifier.classic(grammar=kind).fit(demo_train)
        np.testing.assert_allclose(merged.edit(grammar=kind).transitions_, trained.transitions_)
    onward = umbrella().edit(grammar=nx.DiGraph([("a", "a"), ("a", "b"), ("b", "b")]))
    assert onward.predict(["dry dry", "wet"]).tolist() == ["b", "b"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": {("a", "z"): 0.1}}, "'z'"),
        ({"transitions": {("a", "b"): 1.5}}, "from 0 to 1"),
        ({"transitions": {("a", "b"): 0, ("a", "a"): 0}}, "nothing else to rescale"),
        ({"emissions": {("a", "snow"): 0.1}}, "'snow'"),
        ({"grammar": "merged"}, "without training data"),
        ({"evidence_weight": -1}, "evidence_weight"),
    ],
)
def test_bad_edits_are_explained(change, message):
    with pytest.raises(pp.PgmPagesError, match=message):
        umbrella().edit(**change)


def test_samples_follow_the_tables():
    pages = umbrella().sample(200, words_per_page=5, random_state=0)
    pd.testing.assert_frame_equal(pages, umbrella().sample(200, 5, 0))
    learned = pp.PageClassifier.classic(grammar="ergodic", language=None).fit(pages)
    np.testing.assert_allclose(learned.emissions_[["wet", "dry"]], umbrella().emissions_, atol=0.02)
    np.testing.assert_allclose(learned.transitions_ / 0.95, umbrella().transitions_, atol=0.03)


def test_only_generative_models_sample(default_model):
    with pytest.raises(pp.SettingError, match="generative"):
        default_model.sample()
