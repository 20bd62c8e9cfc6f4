"""The ranker's network for a category, and a text coloured by what its words say for it."""

import re
from collections.abc import Hashable, Iterable
from itertools import islice, pairwise

import numpy as np

from pgm_pages.grammar import END, START, State
from pgm_pages.grammar.graph import Graph
from pgm_pages.ranking.inputs import GENERAL
from pgm_pages.ranking.ranker import CategoryRanker
from pgm_pages.views.arguments import expect
from pgm_pages.views.cards import Bar, card, card_height
from pgm_pages.views.diagrams import Edge, Node, arc_diagram, boundary_node, diagram
from pgm_pages.views.palette import FAINT, INK, MUTED, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import (
    WIDTH,
    Box,
    Group,
    Line,
    Shape,
    Sketch,
    Text,
    arrow,
    flow,
    legend,
    stack,
)
from pgm_pages.views.text_metrics import (
    LARGE,
    SMALL,
    chance,
    counted,
    distinct_names,
    shorten,
    signed,
    text_width,
)

MAX_WORDS = 1000
_ON_RAILS = range(3, 7)
"""Fewer states make a plain diagram, and more do not fit side by side."""
_SIDING = 80
_GAP = 6
_FOR, _AGAINST = "#ffc400", "#9aa3d0"
_CARD, _NARROWEST = 180, 138
_LINE = 27


def category_network(ranker: CategoryRanker, category: Hashable) -> Picture:
    """A category's hidden Markov model: a state for each source, and its likeliest words."""
    expect("category_network", ranker, CategoryRanker)
    category = ranker.model_.matcher.category(category)
    graph, palette = ranker.graph(category), _source_colours(ranker)
    names = distinct_names((state for state in graph if state not in (START, END)), 100)
    on_rails = len(names) in _ON_RAILS
    share = (WIDTH - 2 * _SIDING + _GAP) / len(names) - _GAP
    width = min(_CARD, max(share, _NARROWEST)) if on_rails else _CARD
    words = {state: graph.nodes[state]["words"] for state in names}
    rows, cards = max(map(len, words.values())), []
    for state, table in words.items():
        highest = max(table.values(), default=1)
        bars = [
            Bar(
                shorten(word, width - 54, SMALL),
                p / highest,
                f"{p:.4f}".lstrip("0"),
                palette[state],
            )
            for word, p in table.items()
        ]
        title = shorten(state, width - 14, bold=True)
        cards.append(Sketch(width, card_height(rows), [card(title, "", bars, width, rows)]))
    if on_rails:
        body = _rails(graph, list(names), cards)
    else:
        body = stack([_state_diagram(graph, names, palette), flow(cards, (_GAP, _GAP))], _GAP)
    note = (
        "Each word of a text comes from one of these states, whose likeliest words are listed with "
        "their probabilities. The chance of going to a state is the same from every state, and "
        "the end adds no factor."
    )
    return figure(f"The network of {_heading(ranker, category)}", body, note)


def _state_diagram(graph: Graph, names: dict[State, str], palette: dict[State, str]) -> Sketch:
    position = {state: index for index, state in enumerate([START, *names, END])}
    states = (Node(name, tint(palette[s], 0.25), palette[s]) for s, name in names.items())
    nodes, edges = [boundary_node("START"), *states, boundary_node("END")], []
    for source, target, step in graph.edges(data=True):
        probability = step.get("probability", 0)
        label, weight = chance(probability) if probability else "", 0.8 + 1.6 * probability
        edges.append(Edge(position[source], position[target], label, weight=weight))
    placed = diagram(nodes, edges) if len(names) < _ON_RAILS.start else None
    return placed or arc_diagram(nodes, edges)


def _rails(graph: Graph, states: list[State], cards: list[Sketch]) -> Sketch:
    """All the arrows into a state are alike, so one loop of track can stand for them."""
    row = flow(cards, (_GAP, _GAP), width=np.inf)
    upper, top = 13, 62
    lower = top + row.height + 24
    sketch = Sketch(row.width + 2 * _SIDING, lower + 14, [row.at(_SIDING, top)])
    middles = [_SIDING + (c.width + _GAP) * at + c.width / 2 for at, c in enumerate(cards)]
    for state, x in zip(states, middles, strict=True):
        first, later = (
            graph.get_edge_data(source, state, {}).get("probability", 0)
            for source in (START, state)
        )
        sketch.add(arrow((x, upper), (x, top), INK, 1 + 2 * later), Text(x + 8, 29, chance(later)))
        if chance(first) != chance(later):
            sketch.add(Text(x + 8, 45, f"first: {chance(first)}", SMALL, MUTED))
        sketch.add(arrow((x, top + row.height), (x, lower), MUTED))
    start, end = boundary_node("START"), boundary_node("END")
    back, finish = start.size[0] / 2, sketch.width - end.size[0]
    sketch.add(
        Line([(back, upper), (middles[-1], upper)], INK, 1.2),
        Line([(middles[0], lower), (_SIDING - 16, lower)], MUTED, 1.2),
        arrow((_SIDING - 16, lower), (_SIDING - 16, upper), MUTED),
        Text(_SIDING - 26, (upper + lower) / 2, "next word", SMALL, MUTED, "middle", angle=90),
        arrow((middles[0], lower), (finish, lower), MUTED),
        start.at(back, upper),
        end.at(finish + end.size[0] / 2, lower),
    )
    return sketch


def coloured_text(ranker: CategoryRanker, text: str, category: Hashable) -> Picture:
    """The text, each word shaded by what it says for the category and underlined by its source."""
    expect("coloured_text", ranker, CategoryRanker)
    category = ranker.model_.matcher.category(category)
    spans = ranker.explain_spans(text, category)
    names, palette = distinct_names(ranker.states_), _source_colours(ranker)
    painted = [palette[state] for state in names]
    contributions, sources = spans["contribution"].to_numpy(), spans[list(names)].to_numpy()
    strongest = np.abs(contributions).max(initial=0) or 1.0
    known = {start: row for row, start in enumerate(spans["start"])}
    cuts = np.union1d(spans["start"], spans["end"]).astype(int)
    words = list(islice(re.finditer(r"\S+", text), MAX_WORDS + 1))
    set_words = []
    for word in words[:MAX_WORDS]:
        # Punctuation, or the unknown half of a compound, stays plain beside a known word.
        inside = cuts[cuts.searchsorted(word.start(), "right") : cuts.searchsorted(word.end())]
        pieces = []
        for first, stop in pairwise([word.start(), *inside.tolist(), word.end()]):
            piece, row = shorten(text[first:stop], 400, LARGE), known.get(first)
            if row is None:
                pieces.append(_lettered(piece, MUTED))
            else:
                shares = zip(painted, sources[row], strict=True)
                pieces.append(_marked(piece, contributions[row], strongest, shares))
        set_words.append(flow(pieces, (0, 0)))
    probability = chance(ranker.predict_proba(text).iloc[0].to_dict()[category])
    shades = legend([("speaks for", _FOR), ("speaks against", _AGAINST)])
    keys = flow([shades, legend(zip(names.values(), painted, strict=True))], (60, 4))
    body = stack([flow(set_words, (5, 0)), keys])
    note = (
        "A word's shade is its contribution to the score, the deepest here being "
        f"{strongest:.2f}. Its underline is shared among the sources that may have produced it. "
        "The model ignores the grey words."
    )
    if len(words) > MAX_WORDS:
        note += f" Only the first {counted(MAX_WORDS, 'word')} are shown."
    return figure(f"{_heading(ranker, category)}: probability {probability}", body, note)


def _heading(ranker: CategoryRanker, category: Hashable) -> str:
    caption = ranker.captions_.to_dict()[category]
    return shorten(f"{category} ({caption})" if caption else category, 560)


def _lettered(text: str, colour: str) -> Sketch:
    return Sketch(text_width(text, LARGE), _LINE, [Text(0, 10, text, LARGE, colour)])


def _marked(
    word: str, contribution: float, strongest: float, sources: Iterable[tuple[str, float]]
) -> Sketch:
    plain = _lettered(word, INK)
    shade = tint(_FOR if contribution > 0 else _AGAINST, abs(contribution) / strongest)
    shapes: list[Shape] = [Box(-1, 1, plain.width + 2, 18, shade), *plain.shapes]
    left = 0.0
    for colour, share in sources:
        if share >= 0.01:
            shapes.append(Box(left, 19, share * plain.width, 3, colour))
        left += share * plain.width
    return Sketch(plain.width, _LINE, [Group(shapes, tip=f"{word}: {signed(contribution, 3)}")])


def _source_colours(ranker: CategoryRanker) -> dict[Hashable, str]:
    return colours(state for state in ranker.states_ if state != GENERAL) | {GENERAL: FAINT}
