"""EM's learning curve, and how far a model's probabilities can be trusted."""

from pgm_pages.errors import InputError
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.evaluation import CALIBRATION_BINS, Evaluation
from pgm_pages.views.arguments import expect
from pgm_pages.views.axes import Axis, Plot
from pgm_pages.views.palette import ACCENT, MUTED, PAPER, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Box, Group, Line, Text, dot, flow
from pgm_pages.views.text_metrics import SMALL, counted

_MAX_DOTS = 60


def em_curve(model: PageClassifier) -> Picture:
    """EM's objective after each iteration, from `history_`."""
    expect("em_curve", model, PageClassifier)
    history = getattr(model, "history_", [])
    if not history:
        raise InputError("this model has no EM curve: fit a classic one with some labels missing")
    low, high, iterations = min(history), max(history), len(history) - 1
    margin = 0.06 * max(high - low, 1e-3)
    plot = Plot(
        Axis("iteration", 0, max(iterations, 1), 520, whole=True),
        Axis("objective, in nats", low - margin, high + margin, 260),
    )
    points = [plot.point(*step) for step in enumerate(history)]
    plot.add(Line([points[0], *points], ACCENT, 2))
    for step, point in enumerate(points if len(points) <= _MAX_DOTS else []):
        plot.add(Group([dot(*point, 3.5, ACCENT, PAPER)], tip=f"{step}: {history[step]:,.3f}"))
    note = (
        "The objective is the log probability of the pages and the known labels, plus the log "
        "prior that the pseudo-counts stand for. No iteration can lower it."
    )
    title = f"EM gained {history[-1] - history[0]:,.1f} nats in {counted(iterations, 'iteration')}"
    return figure(title, plot.sketch, note)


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
