"""The switch B_t, interruptions, outlines and stacks."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import pgm_pages as pp
from pgm_pages.grammar.smoothed import smoothed_grammar, tempered
from pgm_pages.inference import Chain, Evidence, Trellis
from pgm_pages.inference.switch import Switch, start_likelihoods
from tests.models import ENGINES, enumerate_paths, stock_marginals

WORDS = [
    "tide",
    "harbour",
    "lantern",
    "keeper",
    "storm",
    "ferry",
    "island",
    "rope",
    "candle",
    "window",
    "gull",
    "anchor",
]


def novel(seed):
    """A title page, numbered chapters with blanks among them, and an index."""
    random = np.random.default_rng(seed)

    def prose(lines):
        return "\n".join(" ".join(random.choice(WORDS, 9)) for _ in range(lines))

    rows = [("title_page", "A NOVEL\nLONDON", False, None)]
    for number in range(1, random.integers(4, 7)):
        title = f"CHAPTER {number}. THE {' '.join(random.choice(WORDS, 2)).upper()}"
        rows.append(("body", f"{title}\n{prose(6)}", True, title))
        for _ in range(random.integers(2, 5)):
            rows += [("blank", "", False, None)] * (random.random() < 0.3)
            rows.append(("body", prose(8), False, None))
    rows.append(("index", "INDEX\n" + "".join(f"{w}, 12\n" for w in WORDS), True, "INDEX"))
    table = pd.DataFrame(rows, columns=["label", "text", "start", "title"])
    return table.assign(document=f"novel {seed}", page=table.index + 1, level=1)


@pytest.fixture(scope="module")
def model():
    return pp.PageClassifier().fit(pd.concat(map(novel, range(12))))


@pytest.mark.parametrize("seed", range(12))
def test_the_switch_is_summed_out_exactly(seed):
    random, category = np.random.default_rng(seed), np.array([0, 0, 1, 2])
    host = np.array([2, 1, 1, 2]) if seed % 2 else None
    chain = Chain(random.random(4), random.random((4, 4)), random.random(4), category, host)
    evidence, offsets = Evidence(*random.normal(size=(2, 4, 3))), np.array([0, 4])
    switch = Switch(*random.random((2, 3)))
    likelihoods = start_likelihoods(random.normal(size=4), random.choice([-1, -1, 0, 1], 4))

    paths, scores = enumerate_paths(Trellis(chain, evidence, offsets))
    parts = chain.part[paths]
    prior = np.where(np.diff(parts, prepend=-1) != 0, switch.changing[parts], switch.staying[parts])
    settings = np.array(list(product([0, 1], repeat=4)))
    factors = (
        np.where(settings[:, None], prior, 1 - prior) * likelihoods[range(4), settings][:, None]
    )
    joint = np.exp(scores) * factors.prod(axis=2)

    trellis = Trellis(chain, switch.summed_out(chain, evidence, likelihoods, offsets), offsets)
    sums = trellis.sum_product(openings=True)
    assert sums.log_likelihood[0] == pytest.approx(np.log(joint.sum()))
    assert trellis.max_product().states.tolist() == paths[joint.sum(axis=0).argmax()].tolist()
    stays = chain.by_part(sums.marginals) - sums.openings
    found = switch.posterior(stays, sums.openings, likelihoods)[:, 1]
    np.testing.assert_allclose(found, joint.sum(axis=1) @ settings / joint.sum(), atol=1e-12)


def test_a_tempered_grammar_raises_every_path_to_one_power():
    grammar = smoothed_grammar(
        "ergodic", np.array([0, 1, 1, 2, 0, 1]), [*"abc"], np.array([0, 4, 6])
    )
    before, after = (
        enumerate_paths(Trellis(g.chain, Evidence(np.zeros((4, 3))), np.array([0, 4])))[1]
        for g in (grammar, tempered(grammar, 0.4))
    )
    np.testing.assert_allclose(after - logsumexp(after), 0.4 * before - logsumexp(0.4 * before))


@pytest.mark.parametrize("engine", ENGINES)
def test_chapters_and_their_titles_are_found_across_blanks(model, engine):
    pages = novel(100)
    outline, true = model.outline(pages[["text"]], engine=engine), pages[pages["start"]]
    assert outline["first_page"].tolist() == true["page"].tolist()
    assert outline["title"].tolist() == true["title"].tolist()
    assert outline["label"].tolist() == true["label"].tolist()
    assert outline["last_page"].tolist() == [*true["page"][1:] - 1, len(pages)]
    assert pp.evaluate(model, pages).summary()["title_f1"] == 1


def test_a_blank_interrupts_its_part(model):
    assert {data.get("host") for _, data in model.grammar_.graph.nodes(data=True)} == {None, "body"}


def test_starts_can_be_pinned_and_explained(model):
    pages = novel(100)
    inside = int(pages.query("label == 'body' and not start")["page"].iloc[-2])
    second = int(pages.query("start")["page"].iloc[1])
    outline = model.outline(pages, starts={inside: True, second: False}).set_index("first_page")
    assert outline.loc[inside, "probability"] == pytest.approx(1)
    assert second not in outline.index
    post = model.posterior(pages)
    for page in (inside, second):
        rows, p = post.explain(page, start=True), post.start_probabilities[page]
        assert rows["log_odds"].sum() == pytest.approx(np.log(p / (1 - p)), abs=1e-4)
        assert "start context" in set(rows["source"])
        rows = post.explain(page)
        a, b = post.marginals.loc[page, [rows.attrs["a"], rows.attrs["b"]]]
        assert rows["log_odds"].sum() == pytest.approx(np.log(a / b), abs=1e-4)
    with pytest.raises(pp.InputError, match="page 2: a start is true or false, not 'maybe'"):
        model.outline(pages, starts={2: "maybe"})


@pytest.mark.parametrize("sources", [False, True])
def test_stock_pgmpy_agrees_on_the_switch(model, sources):
    from pgmpy.inference import VariableElimination

    weak, pages = model.edit(evidence_weight=0.2), novel(100).iloc[1:5][["text"]]
    post = weak.posterior(pages, starts={2: True})
    network, observed = weak.unroll(pages, sources=sources, starts={2: True})
    np.testing.assert_allclose(stock_marginals(network, observed, 4), post.marginals, atol=1e-6)
    found = VariableElimination(network).query(["B_3"], observed, show_progress=False).values[1]
    assert found == pytest.approx(post.start_probabilities[3], abs=1e-6)
    dynamic = model.to_dbn()
    assert dynamic.check_model()
    assert set(dynamic.predecessors(("B", 1))) == {("P", 0), ("P", 1)}
    np.testing.assert_allclose(model.edit(network=dynamic).transitions_, model.transitions_)


def test_a_model_that_saw_no_outline_gives_its_runs(default_model, demo_issue):
    labels = default_model.predict(demo_issue)
    outline = default_model.outline(demo_issue)
    assert outline["label"].tolist() == labels[labels != labels.shift()].tolist()


def test_a_stack_is_cut_where_the_grammar_ends_and_starts_again(model):
    books = [novel(seed) for seed in (100, 101, 102)]
    outline = model.outline(pd.concat(books)["text"].tolist(), stack=True)
    documents = outline.query("level == 1")
    assert documents["last_page"].tolist() == np.cumsum([*map(len, books)]).tolist()
    assert set(documents["title"]) == {"A NOVEL LONDON"}
    assert len(outline) == 3 + sum(book["start"].sum() for book in books)


def test_starts_alone_in_one_long_stack_teach_its_documents():
    def letters(seed):
        random = np.random.default_rng(seed)
        start = np.append(True, random.random(119) < 0.5)
        texts = [" ".join(random.choice(WORDS, 30)) for _ in start]
        return pd.DataFrame({"text": np.where(start, "Dear Sir,\n", "") + texts, "start": start})

    model, pages = pp.PageClassifier().fit(letters(0)), letters(1)
    outline = model.outline(pages[["text"]], stack=True)
    assert outline["first_page"].tolist() == (pages.index[pages["start"]] + 1).tolist()
    assert set(outline["level"]) == {1}


def test_an_adapted_model_learns_a_category_and_keeps_the_rest(model, tmp_path):
    def with_maps(seed):
        pages = novel(seed)
        pages.loc[[3, 7], ["label", "text", "start"]] = (
            "map",
            "MAP OF THE COAST\nScale 1:500",
            False,
        )
        return pages

    corrected = pd.concat([with_maps(20), with_maps(21)]).query("label != 'index'")
    adapted = pp.PageClassifier(init=model).fit(corrected)
    adapted.save(tmp_path / "adapted.pgmp")
    loaded = pp.load(tmp_path / "adapted.pgmp")
    assert loaded.score(with_maps(22)) == loaded.score(novel(23)) == 1
    assert pp.evaluate(loaded, novel(23)).summary()["title_f1"] == 1


def test_printed_numbers_survive_slips_plates_and_a_restart():
    numbers = ["i", "ii", "iii", "iv", *map(str, range(1, 7)), None, None, *map(str, range(7, 13))]
    texts = [f"{number}\n{'some words here ' * 9}" if number else "" for number in numbers]
    texts[6] = texts[6].replace("3", "8")
    pages = pd.DataFrame({"text": texts}, range(100, 100 + len(texts)))
    expected = pd.Series(numbers, pages.index, "str", "printed_page")
    pd.testing.assert_series_equal(pp.printed_pages(pages), expected)
    own = pages.assign(printed_page=pd.Series({100: "A"}))
    assert pp.printed_pages(own).tolist()[:2] == ["A", "ii"]
