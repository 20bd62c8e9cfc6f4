"""The explorer's explanation of a page, and the report's brief one."""

import numpy as np
import pytest

import pgm_pages as pp
from pgm_pages.review import Workspace
from pgm_pages.views.explorer.beliefs import document_view
from pgm_pages.views.explorer.page_view import brief_views, page_view


@pytest.fixture(scope="module", params=["classic", "untied", "default"])
def result(request):
    pages = pp.datasets.demo()
    model = pp.PageClassifier()
    if request.param != "default":
        model = pp.PageClassifier.classic(min_count=2, tied=request.param == "classic")
    workspace = Workspace(model.fit(pages.query("split == 'train'")))
    workspace.add_pages(pages, ["document=1891-08"])
    return workspace.result(0)


def full_views(result):
    return [page_view(result, position) for position in range(len(result.pages))]


@pytest.mark.parametrize("views", [full_views, brief_views])
def test_every_page_is_whole_and_its_rows_add_up_and_have_help(result, views):
    lines = document_view({"index": 0, "name": ""}, result, {})["help"]
    for view, text, beliefs in zip(
        views(result), result.pages.texts.to_pylist(), result.marginals, strict=True
    ):
        assert "".join(p if isinstance(p, str) else p[0] for p in view["text"]) == text
        a, b = beliefs[[view["a"], view["b"]]]
        assert float(view["total"]) == pytest.approx(np.log(a / b) if b else np.inf, abs=1e-3)
        total = sum(float(row[1]) for row in view["rows"])
        assert total == pytest.approx(float(view["total"]), abs=0.01)
        assert all(lines[row[0]] for row in view["rows"])
        assert not {"the", "and", "of", "s"} & set(view["words"])


def test_the_brief_view_marks_words_for_the_same_side(result):
    pairs = [
        (np.sign(full["words"][word]), np.sign(score))
        for full, brief in zip(full_views(result), brief_views(result), strict=True)
        for word, score in brief["words"].items()
        if full["b"] == brief["b"] and abs(full["words"].get(word, 0)) > 0.1
    ]
    assert len(pairs) > 5
    assert all(full == brief for full, brief in pairs)


def test_a_heading_is_marked_as_a_line(result):
    marked = [piece for piece in page_view(result, 4)["text"] if not isinstance(piece, str)]
    assert [piece[0] for piece in marked] == ["THE GARDEN"] * (
        not result.posterior.model.generative
    )
