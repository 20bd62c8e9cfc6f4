"""EM's learning curve, and how far a model's probabilities can be trusted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pgm_pages.errors import InputError
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.evaluation import CALIBRATION_BINS, Evaluation
from pgm_pages.views.arguments import expect
from pgm_pages.views.axes import Axis, Plot
from pgm_pages.views.palette import ACCENT, MUTED, PAPER, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Box, Group, Line, Sketch, Text, dot, flow, heading, legend, stack
from pgm_pages.views.text_metrics import SMALL, counted, shorten

_MAX_DOTS, _MAX_CURVES = 40, 6
_PANEL = 212
"""Three fit side by side."""
_PARAMETERS = {
    "transitions": "{0} → {1}",
    "emissions": "P({1} | {0})",
    "means": "{1} in {0}",
    "variances": "{1} in {0}",
}


def em_curve(model: PageClassifier) -> Picture:
    """EM's objective after each iteration, and the parameters of each table that moved the most."""
    expect("em_curve", model, PageClassifier)
    history = getattr(model, "history_", [])
    # A start that has zeros is impossible under the prior.
    objective = pd.Series(history, dtype=float).replace(-np.inf, np.nan).dropna()
    if objective.empty:
        raise InputError("this model has no EM curve: fit a classic one with some labels missing")
    panels = [_curves("Objective, in nats", [("", objective)], len(history) - 1)]
    parameters = model.parameter_history_
    for name, spelling in _PARAMETERS.items():
        if parameters is not None and name in parameters:
            table = pd.DataFrame(parameters[name])
            moved = (table.max() - table.min()).to_numpy()
            most = [at for at in np.argsort(-moved, stable=True)[:_MAX_CURVES] if moved[at] > 0]
            curves = [
                (spelling.format(*table.columns[at]), table.iloc[:, at]) for at in sorted(most)
            ]
            panels += [_curves(name.capitalize(), curves, len(history) - 1)] if curves else []
    note = (
        "The objective is the log probability of the pages and the known labels, plus the log "
        "prior that the pseudo-counts stand for. No iteration can lower it."
    )
    if len(panels) > 1:
        note += f" Of each table, the entries that moved the most are shown, up to {_MAX_CURVES}."
    gain = objective.iloc[-1] - objective.iloc[0]
    title = f"EM gained {gain:,.1f} nats in {counted(len(history) - 1, 'iteration')}"
    if not model.converged_:
        title += ", and has not converged"
    return figure(title, flow(panels, (12, 14)), note)


def _curves(title: str, curves: Sequence[tuple[str, pd.Series]], iterations: int) -> Sketch:
    low, high = min(one.min() for _, one in curves), max(one.max() for _, one in curves)
    margin = 0.06 * max(high - low, 1e-3)
    plot = Plot(
        Axis("iteration", 0, max(iterations, 1), _PANEL, whole=True),
        Axis("", low - margin, high + margin, 210),
    )
    paints = list(colours(range(len(curves))).values()) if curves[0][0] else [ACCENT]
    for (name, values), colour in zip(curves, paints, strict=True):
        points = list(map(plot.point, values.index, values))
        plot.add(Line([points[0], *points], colour, 2))
        for step, point in zip(values.index, points, strict=True):
            if not name and len(points) <= _MAX_DOTS:
                plot.add(Group([dot(*point, 3, colour, PAPER)], tip=f"{step}: {values[step]:,.3f}"))
    names = [(f"{shorten(name, 190)}: {one.iloc[-1]:.3g}") for name, one in curves if name]
    keys = legend(zip(names, paints, strict=False), plot.sketch.width)
    return stack([heading(title), plot.sketch, keys], 2)


def calibration(evaluation: Evaluation) -> Picture:
    """How often the labels are right, against the probability that they were given."""
    expect("calibration", evaluation, Evaluation)
    bins = evaluation.reliability
    stated = Axis("probability of the label", 0, 1, 340)
    curve = Plot(stated, Axis("share of labels that are right", 0, 1, 300))
    curve.add(Line([curve.point(0, 0), curve.point(1, 1)], MUTED, dashed=True))
    points = list(map(curve.point, bins["probability"], bins["accuracy"]))
    curve.add(Line([points[0], *points], ACCENT, 1.6))
    most = bins["pages"].max()
    counts = Plot(stated, Axis("pages", 0, 1.08 * most, 300, whole=True))
    for start, pages, point in zip(bins.index, bins["pages"], points, strict=True):
        mark = dot(*point, 3 + 6 * (pages / most) ** 0.5, ACCENT, PAPER)
        curve.add(Group([mark], tip=counted(pages, "page")))
        left, top = counts.point(start, pages)
        right, bottom = counts.point(start + 1 / CALIBRATION_BINS, 0)
        counts.add(Box(left + 1, top, right - left - 2, bottom - top, tint(ACCENT, 0.75)))
        counts.add(Text((left + right) / 2, top - 8, _compact(pages), SMALL, anchor="middle"))
    note = (
        "Pages are grouped by tenths of probability, and a larger dot is a larger group. On the "
        "dashed line the probabilities are true; under it the model is too sure of itself."
    )
    title = (
        f"Calibration: the probabilities are off by {evaluation.calibration_error:.3f} on average"
    )
    return figure(title, flow([curve.sketch, counts.sketch]), note)


def _compact(number: int) -> str:
    return f"{number}" if number < 10_000 else f"{number / 1000:.0f}k"
