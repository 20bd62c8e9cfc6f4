"""The default model: its parts, and what it promises on awkward input."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import pgm_pages as pp
from pgm_pages.features.lines import DIGIT, UPPER, scan_lines
from pgm_pages.features.matching import candidate_headings, near_matches
from pgm_pages.grammar.smoothed import zoned_states
from pgm_pages.sequence.training.stacking import HeldOut, Stacker
from pgm_pages.sources import solver
from tests.models import labelled

SECTIONS = {"news": "LOCAL NEWS", "sport": "SPORTING PAGES", "letters": "LETTERS TO THE EDITOR"}
FILLER = ["the", "of", "and", "town", "week", "said", "was", "a", "new", "at", "to", "in"]


def gazettes(number, seed, clue=0.0):
    """Issues whose sections come in any order, and differ in their headings but hardly in words."""
    random, rows = np.random.default_rng(seed), []
    for issue in range(number):
        labels = ["cover", *np.repeat(random.permutation([*SECTIONS]), random.integers(2, 6, 3))]
        for page, (label, following) in enumerate(zip(labels, [*labels[1:], None], strict=True), 1):
            words = np.where(random.random((4, 12)) < clue, label, random.choice(FILLER, (4, 12)))
            lines = [" ".join(line) for line in words]
            if following not in (label, None):
                lines.insert(2, SECTIONS[following] + ".")
            rows.append((f"issue {issue}", page, "\n".join(lines), str(label)))
    return pd.DataFrame(rows, columns=["document", "page", "text", "label"])


@pytest.fixture(scope="module")
def model():
    return pp.PageClassifier().fit(gazettes(10, seed=0))


def test_headings_are_learned_and_matched_loosely(model):
    best = model.headings_.drop_duplicates("category").set_index("category")["heading"]
    assert best.to_dict() == SECTIONS
    pages = gazettes(10, seed=1)
    assert model.score(pages) > 0.95
    garbled = pages["text"].str.replace("SPORTING", "S P O R T l N G").str.replace("NEWS", "NEVS")
    assert model.score(pages.assign(text=garbled)) > 0.95


def test_a_heading_is_named_in_the_explanation(model):
    issue = gazettes(1, seed=1)
    rows = model.posterior(issue).explain(2)
    assert (
        SECTIONS[issue["label"][1]] + "."
        in rows.query("kind == 'heading' and log_odds > 0")["name"].tolist()
    )


def test_half_of_the_labels_are_enough():
    pages = gazettes(12, seed=0)
    hidden = pages.assign(
        label=pages["label"].mask(np.random.default_rng(0).random(len(pages)) < 0.5)
    )
    assert pp.PageClassifier().fit(hidden).score(gazettes(10, seed=1)) > 0.95


def test_unlabelled_documents_change_nothing_unless_asked(model):
    extra = gazettes(3, seed=2).assign(label=None, document=lambda t: "extra " + t["document"])
    both, new = pd.concat([extra, gazettes(10, seed=0)]), gazettes(3, seed=1)
    with_extra = pp.PageClassifier().fit(both)
    assert with_extra.choices_["unlabelled documents left out"] == 3
    pd.testing.assert_frame_equal(with_extra.predict_proba(new), model.predict_proba(new))
    assert pp.PageClassifier(em=True).fit(both).score(new) > 0.95


def test_no_document_or_pin_is_impossible(model):
    issue = gazettes(1, seed=1)[["text", "label"]]
    assert model.score(issue.iloc[1:]) > 0.8
    assert model.score(pd.concat([issue, issue])) > 0.9
    assert model.predict_proba(issue.head(1)).sum(axis=None) == pytest.approx(1)
    assert model.predict(issue.head(3), evidence={1: "sport", 2: "cover"}).tolist()[:2] == [
        "sport",
        "cover",
    ]
    assert (model.transitions_ > 0).all(axis=None)


def test_a_loose_page_is_not_taken_for_a_cover():
    model = pp.PageClassifier().fit(gazettes(10, seed=0, clue=0.2))
    pages = gazettes(5, seed=1, clue=0.2)
    assert model.score(pages.assign(document=range(len(pages)))) > 0.8


def test_an_excerpt_of_one_section_keeps_its_evidence(magazine):
    model = pp.PageClassifier().fit(magazine[0])
    receipts = magazine[1].query("label == 'receipts'")
    assert (model.predict(receipts, complete=False) == "receipts").mean() > 0.95


@pytest.mark.parametrize("documents", [1, 2])
def test_very_little_training_data(documents):
    pages = gazettes(documents, seed=0, clue=0.3)
    pages.loc[pages.index[-1], ["text", "label"]] = "buy soap buy soap", "advert"
    model = pp.PageClassifier().fit(pages)
    assert model.score(pages) == 1
    assert model.score(gazettes(3, seed=1, clue=0.3)) > 0.7


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], ["a", None, "b"]])
@pytest.mark.parametrize("grammar", ["auto", "none"])
def test_blank_training_pages(labels, grammar):
    model = pp.PageClassifier(grammar=grammar).fit(labelled(labels, labels))
    np.testing.assert_allclose(model.predict_proba(["x", ""]).sum(axis=1), 1)


def test_a_text_model_takes_counts_and_says_what_it_lacks():
    model, pages = pp.PageClassifier().fit(gazettes(10, 0, clue=0.2)), gazettes(3, 1, clue=0.2)
    counted = pages.assign(counts=[Counter(text.split()) for text in pages.pop("text")])
    with pytest.warns(pp.PgmPagesWarning, match="lacks the evidence of headings"):
        assert model.score(counted) > 0.9


def test_a_foreign_document_is_named_and_not_trusted(model):
    issue = gazettes(1, seed=1)
    foreign = issue.assign(text=issue["text"].str.replace(r"(\w+)", r"\1\1\1", regex=True))
    with pytest.warns(pp.PgmPagesWarning, match="'issue 0' is unlike the training data"):
        doubt = model.classify(foreign)["probability"]
    assert doubt.mean() < 0.8 < model.classify(issue)["probability"].mean()


def test_only_named_measures_are_evidence():
    def measured(seed, number):
        pages = gazettes(number, seed).assign(text="")
        return pages.assign(
            pictures=pages["label"].map({"cover": 1, "news": 10, "sport": 100, "letters": 0})
        )

    model = pp.PageClassifier(measures=["pictures"]).fit(measured(0, 45))
    new = measured(1, 5)
    assert model.score(new) > 0.95
    assert pp.PageClassifier().fit(measured(0, 10)).score(new) < 0.7
    post = model.posterior(new[new["document"] == "issue 0"])
    rows = post.explain(3)
    a, b = post.marginals.loc[3, [rows.attrs["a"], rows.attrs["b"]]]
    assert rows["log_odds"].sum() == pytest.approx(np.log(a / b), abs=1e-4)
    with pytest.raises(pp.InputError, match="no column `pictures`"):
        model.predict(new.drop(columns="pictures"))
    with pytest.raises(pp.InputError, match="page 1: `pictures` is 'many'"):
        model.predict(new.assign(pictures="many"))


def test_lines_are_tallied():
    texts = ["\n  CHAP. I\nalpha 12\r\n" + "ſo long a line, " * 5, ""]
    lines = scan_lines(texts)
    assert lines.offsets.tolist() == [0, 3, 3]
    assert lines.total(lines.characters[UPPER]).tolist() == [5, 0]
    assert (lines.closes == DIGIT).tolist() == [False, True, False]
    spelled = candidate_headings(texts, lines).letters.view("U32").ravel()
    assert spelled.tolist() == ["chapi", "alpha"]


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


@given(st.text("abc", min_size=3, max_size=14), st.text("abc", min_size=4, max_size=11))
def test_near_matches_are_by_edit_distance(line, heading):
    nearest = min(edit_distance(heading, line[:length]) for length in range(len(line) + 1))
    whole = edit_distance(heading, line) <= len(heading) // 5
    expected = [[0, 0, whole]] if nearest <= len(heading) // 5 else []
    assert (
        near_matches(candidate_headings([line], scan_lines([line])), [heading]).tolist() == expected
    )


def test_the_logistic_solver_finds_scikit_learns_optimum(monkeypatch):
    monkeypatch.setattr(solver, "PASSES", 60)
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 6)) / 3
    labels, costs = (x[:, :3] + random.normal(size=(200, 3)) / 3).argmax(axis=1), random.random(200)
    weights = solver.fit_logistic(sparse.csr_array(x), labels, np.zeros((200, 3)), costs, random)
    peer = LogisticRegression(fit_intercept=False, tol=1e-9).fit(x, labels, costs)
    np.testing.assert_allclose(softmax(x @ weights, axis=1), peer.predict_proba(x), atol=2e-3)


def test_the_weights_gradient_is_that_of_their_loss(model):
    random, chain = np.random.default_rng(0), model.grammar_.chain
    stacker = Stacker(model.sources_, np.full(len(model.classes_), 3.0), 3.0)
    shape = stacker.first_weights.shape
    scores = random.normal(size=(shape[0], 7, shape[1])).astype(np.float32)
    fold = HeldOut(scores, np.array([0, 1, -1, 1, 0, 2, 3]), np.array([0, 4, 7]), chain)
    weights, direction = 0.1 * random.normal(size=(2, *shape))
    above, below = (stacker.loss(fold, weights + step * direction)[0] for step in (0.01, -0.01))
    slope = (stacker.loss(fold, weights)[1] * direction).sum()
    assert slope == pytest.approx((above - below) / 0.02, rel=1e-2)


def test_front_and_back_matter_get_their_own_states():
    states, category = zoned_states(np.tile([0, 1, 1, 1, 0], 3), np.arange(0, 16, 5))
    assert states[:5].tolist() == [0, 2, 2, 2, 1]
    assert category.tolist() == [0, 0, 1]


def test_the_magazine(magazine):
    result = pp.evaluate(pp.PageClassifier().fit(magazine[0]), magazine[1])
    assert result.accuracy >= 0.94
    assert result.calibration_error <= 0.03
