import pytest

import pgm_pages as pp

PAGES = pp.datasets.demo()
TRAIN, TEST = (PAGES[PAGES["split"] == split] for split in ("train", "test"))


@pytest.fixture(scope="module", params=["demo_model", "classic"])
def model(request):
    if request.param == "demo_model":
        return pp.datasets.demo_model()
    return pp.PageClassifier.classic().fit(TRAIN)


def test_issues_are_short_labelled_and_marked_as_invented():
    assert list(PAGES) == ["document", "page", "text", "label", "split"]
    assert len(TRAIN) + len(TEST) == len(PAGES)
    assert set(TRAIN["label"]) == set(TEST["label"])
    for _, issue in PAGES.groupby("document"):
        assert 8 <= len(issue) <= 12
        assert issue["page"].tolist() == list(range(1, len(issue) + 1))
        assert issue["split"].nunique() == 1
        assert "invented" in issue["text"].iloc[0]


def test_a_heading_stands_where_a_section_opens_and_nowhere_else():
    opens = PAGES["label"] != PAGES.groupby("document")["label"].shift()
    headed = PAGES["text"].map(lambda text: text.splitlines()[0].isupper())
    assert opens.tolist() == headed.tolist()


def test_changing_the_table_does_not_change_the_next_one():
    changed = pp.datasets.demo()
    changed["label"] = None
    assert pp.datasets.demo()["label"].notna().all()


def test_context_fixes_several_pages_and_breaks_fewer(model):
    pages = pp.evaluate(model, TEST).pages
    alone, in_context = (pages[column] == pages["truth"] for column in ("isolated", "label"))
    assert (in_context & ~alone).sum() > (alone & ~in_context).sum() >= 1


def test_the_path_and_the_marginals_disagree_somewhere(model):
    assert (model.predict(TEST) != model.predict_proba(TEST).idxmax(axis=1)).any()


def test_the_demo_grammar_has_a_category_with_two_states():
    assert {"adverts#1", "adverts#2"} <= set(pp.datasets.demo_model().grammar_.states)
