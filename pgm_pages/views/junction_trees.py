"""The junction tree of the chain, calibrated: a clique for each step, a separator for each page."""

import numpy as np

from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.cards import card, card_height, label_room, top_bars
from pgm_pages.views.palette import ACCENT, INK, state_colours
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Line, Sketch, Text, arrow, stack
from pgm_pages.views.text_metrics import SMALL, distinct_names, text_width
from pgm_pages.views.windows import Window, pages_title, strips, window

PAGES = 4
_CLIQUE, _SEPARATOR, _PITCH, _DROP = 264, 180, 284, 52
_BARS = 4


def junction_tree(posterior: Posterior, pages: Window = None) -> Picture:
    """The tree that `engine="pgmpy"` calibrates, around the least certain page or over `pages`."""
    expect("junction_tree", posterior, Posterior)
    positions = window(posterior, pages, PAGES)
    note = (
        "A clique, above, holds a transition and its later page's evidence. The forward message α "
        "and the backward message β cross each separator, below, once. The bars are then "
        "posteriors: summing either neighbouring clique over its other state gives the separator."
    )
    rows = (_strip(posterior, strip) for strip in strips(positions, PAGES, overlap=1))
    return figure(f"The junction tree, {pages_title(posterior, positions)}", stack(rows, 24), note)


def _strip(posterior: Posterior, positions: range) -> Sketch:
    grammar, trellis, pages = posterior.model.grammar, posterior.trellis, posterior.pages
    marginals, onward = posterior.state_marginals.to_numpy(), trellis.log_onward()
    colours, size = state_colours(grammar), len(grammar.states)
    room = (label_room(_CLIQUE) - text_width(" → ", SMALL)) / 2
    names = list(distinct_names(grammar.states, room, SMALL).values())
    upper, lower = min(_BARS, size**2), min(_BARS - 1, size)
    top, bottom = card_height(upper), card_height(upper) + _DROP
    sketch = Sketch(_PITCH * max(len(positions) - 2, 0) + _CLIQUE, top + 1)

    def separator(t: int, x: float, y: float) -> None:
        bars = top_bars(marginals[t], lower, lambda i: (names[i], colours[i]))
        box = card(f"X_{t + 1}", f"page {pages[t]}", bars, _SEPARATOR, lower, radius=0)
        sketch.add(box._replace(x=x - _SEPARATOR / 2, y=y))
        sketch.height = y + card_height(lower) + 1

    if len(positions) == 1:
        separator(positions[0], _SEPARATOR / 2, 0)
    for place, t in enumerate(positions[1:]):
        left = _PITCH * place
        joint = np.ravel(marginals[t - 1, :, None] * trellis.posterior_step(t, onward))
        bars = top_bars(
            joint, upper, lambda n: (f"{names[n // size]} → {names[n % size]}", colours[n % size])
        )
        clique = card(f"X_{t}, X_{t + 1}", f"to page {pages[t]}", bars, _CLIQUE, upper)
        sketch.add(clique._replace(x=left))
        if place:
            middle = left - (_PITCH - _CLIQUE) / 2
            separator(t - 1, middle, bottom)
            for side in (-1, 1):
                x = middle + 56 * side
                sketch.add(Line([(x, top), (x, bottom)], INK, 1.2))
                # Alpha runs down from the left clique and up into the right one; beta, back.
                for name, way, colour in (("α", -1, ACCENT), ("β", 1, INK)):
                    tail, tip = [top + 10, bottom - 10][:: side * way]
                    sketch.add(arrow((x + 11 * way, tail), (x + 11 * way, tip), colour))
                    sketch.add(Text(x + 23 * way, top + _DROP / 2, name, anchor="middle"))
    return sketch
