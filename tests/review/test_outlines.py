import numpy as np
import pandas as pd
import pytest

import pgm_pages as pp
from pgm_pages.review import read_corrections


@pytest.fixture(scope="module")
def outliner():
    """A model that has seen outlines."""
    pages = pp.datasets.demo().query("split == 'train'")
    return pp.PageClassifier().fit(pages.assign(start=pages["label"] != pages["label"].shift()))


def spans(session):
    outline = session.workspace.result(0).outline
    return [tuple(row) for row in outline[["level", "first_page", "last_page"]].to_numpy().tolist()]


def test_a_start_is_evidence_as_in_the_library(session_of, outliner, issue, saved):
    session = session_of(issue, outliner)
    session.mark(0, 6, True)
    session.mark(0, 8, False)
    result, starts = session.workspace.result(0), {6: True, 8: False}
    expected = outliner.posterior(issue, starts=starts)
    assert result.marginals == pytest.approx(expected.marginals.to_numpy())
    assert result.marginals != pytest.approx(outliner.predict_proba(issue).to_numpy(), abs=0.01)
    pd.testing.assert_frame_equal(result.outline, outliner.outline(issue, starts=starts))
    assert read_corrections(saved).structure(issue)["start"].dropna().tolist() == [True, False]


def test_without_a_switch_a_start_changes_no_label(session_of, model, issue):
    session = session_of(issue)
    session.mark(0, 4, True, title=" High\ntide ")
    session.mark(0, 4, True, level=2)
    result = session.workspace.result(0)
    assert result.table()["label"].tolist() == model.predict(issue).tolist()
    assert spans(session)[2:4] == [(1, 3, 4), (2, 4, 4)]
    assert result.outline["title"].dropna().tolist() == ["High tide"]


def test_without_a_model_the_outline_is_what_was_given(session_of, issue):
    session = session_of(issue, None, learning=True)
    assert spans(session) == []
    session.mark(0, 2, True)
    session.mark(0, 5, True, level=2)
    session.mark(0, 8, True)
    assert spans(session) == [(1, 2, 7), (2, 5, 7), (1, 8, 10)]


@pytest.mark.parametrize("strict", [True, False])
def test_a_cut_is_kept_wherever_it_is(session_of, model, outliner, issue, strict):
    stack = pd.concat([issue, issue]).assign(page=range(1, 21))
    session = session_of(stack, model.edit(grammar="ergodic") if strict else outliner)
    before, step = spans(session), session.cut(0, 6)
    documents = [row[1:] for row in spans(session) if row[0] == 1]
    assert (documents[0], documents[1][0], documents[-1][1]) == ((1, 5), 6, 20)
    session.undo(step)
    assert spans(session) == before


def test_any_edits_leave_a_tree_that_obeys_them(session_of, outliner, issue, saved):
    saved.write_text("document,page,label,note\n1891-08,3,harbour,torn\n")
    session, random, said = session_of(issue, outliner), np.random.default_rng(0), {}
    for turn in range(30):
        page, start = int(random.integers(1, 11)), bool(random.random() < 0.7)
        given = {"level": int(random.integers(1, 4)), "title": f"t{turn}"} if start else {}
        session.mark(0, page, start, **given)
        said[page] = given.get("title")
        outline = session.workspace.result(0).outline
        titles = outline.drop_duplicates("first_page").set_index("first_page")["title"]
        assert {page: titles.get(page) for page in said} == said
        assert np.diff(outline["level"], prepend=0).max() <= 1
        assert (outline["first_page"] <= outline["last_page"]).all()
    assert session.workspace.result(0).pins == {3: "harbour"}
    assert read_corrections(saved) == session.workspace.annotations
