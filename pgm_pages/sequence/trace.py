"""One step of the forward, backward or max-product recursion, written out term by term."""

from collections.abc import Iterator
from decimal import MIN_EMIN, Context, Decimal
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from pgm_pages._base.arrays import Floats, log
from pgm_pages.errors import SettingError, require_whole
from pgm_pages.inference import Trellis

if TYPE_CHECKING:
    from pgm_pages.sequence.posterior import Posterior

Step: TypeAlias = Literal["forward", "backward", "max"]

_FIVE_DIGITS = Context(prec=5, Emin=MIN_EMIN)


class Trace(str):
    """Text that shows as it is, at a prompt or in a notebook."""

    def __repr__(self) -> str:
        return str(self)


def trace(posterior: "Posterior", t: int, step: Step, top: int | None) -> Trace:
    if step not in ("forward", "backward", "max"):
        raise SettingError(f"unknown step {step!r}: use 'forward', 'backward' or 'max'")
    top = len(posterior.model.grammar.states) if top is None else top
    require_whole("top", top, 1)
    if step == "backward":
        return Trace("\n".join(_backward(posterior, t, top)))
    return Trace("\n".join(_forward(posterior, t, step == "max", top)))


def _forward(posterior: "Posterior", t: int, maximise: bool, top: int) -> Iterator[str]:
    trellis, states, page = posterior.trellis, posterior.model.grammar.states, posterior.pages[t]
    symbol, combine = ("delta", "max") if maximise else ("alpha", "sum")
    messages, evidence = trellis.log_forward(maximise), trellis.log_page()[t]
    shown, others = _largest(messages[t], top)
    if t == 0:
        yield f"{symbol}_{page}(j) = start(j) * P(page {page} | j)"
        start = log(trellis.chain.start)
        yield from (
            f"{symbol}_{page}({states[j]}) = {_product(start[j], evidence[j])}" for j in shown
        )
    else:
        yield (
            f"{symbol}_{page}(j) = P(page {page} | j) * "
            f"{combine}_i {symbol}_{posterior.pages[t - 1]}(i) * P(j | i){_stepped(trellis)}"
        )
        terms = messages[t - 1, :, None] + trellis.log_step(t)
        total = np.max if maximise else np.logaddexp.reduce
        for j in shown:
            yield f"\n{symbol}_{page}({states[j]}) = {_product(evidence[j], total(terms[:, j]))}"
            sources, rest = _largest(terms[:, j], top)
            for i in (i for i in sources if terms[i, j] > -np.inf):
                best = "  <- best" if maximise and i == terms[:, j].argmax() else ""
                factors = messages[t - 1, i], *_step_factors(trellis, t, i, j)
                yield f"    from {states[i]}: {_product(*factors)}{best}"
            if rest:
                smaller = _number(total(terms[rest, j]))
                yield f"    {combine} of {len(rest)} smaller terms: {smaller}"
    if others:
        yield f"\nand {len(others)} states with a smaller {symbol}"


def _backward(posterior: "Posterior", t: int, top: int) -> Iterator[str]:
    trellis, states, page = posterior.trellis, posterior.model.grammar.states, posterior.pages[t]
    messages = trellis.log_backward()
    # A large beta is of no interest in a state that the pages so far rule out.
    shown, others = _largest(trellis.log_forward()[t] + messages[t], top)
    if t == len(messages) - 1:
        yield f"beta_{page}(i) = end(i)"
        yield from (f"beta_{page}({states[i]}) = {_number(messages[t, i])}" for i in shown)
    else:
        after, evidence = posterior.pages[t + 1], trellis.log_page()[t + 1]
        yield (
            f"beta_{page}(i) = sum_j P(j | i){_stepped(trellis)} * P(page {after} | j) * "
            f"beta_{after}(j)"
        )
        terms = trellis.log_step(t + 1) + evidence + messages[t + 1]
        for i in shown:
            yield f"\nbeta_{page}({states[i]}) = {_number(messages[t, i])}"
            targets, rest = _largest(terms[i], top)
            for j in (j for j in targets if terms[i, j] > -np.inf):
                factors = *_step_factors(trellis, t + 1, i, j), evidence[j], messages[t + 1, j]
                yield f"    to {states[j]}: {_product(*factors)}"
            if rest:
                total = _number(np.logaddexp.reduce(terms[i, rest]))
                yield f"    sum of {len(rest)} smaller terms: {total}"
    if others:
        yield f"\nand {len(others)} less probable states"


def _largest(logs: Floats, top: int) -> tuple[list[int], list[int]]:
    """The positions to write out, and those of the other terms that are not zero.

    A line for a single other term would be no shorter than the term.
    """
    if len(logs) <= top + 1:
        return list(range(len(logs))), []
    order = [i for i in np.argsort(-logs, stable=True).tolist() if logs[i] > -np.inf]
    return (order, []) if len(order) <= top + 1 else (order[:top], order[top:])


def _stepped(trellis: Trellis) -> str:
    return "" if trellis.evidence.opening is None else " * step(i, j)"


def _step_factors(trellis: Trellis, t: int, i: int, j: int) -> list[float]:
    transition = np.log(trellis.chain.transitions[i, j])
    if trellis.evidence.opening is None:
        return [transition]
    return [transition, trellis.log_entering[t, j] * trellis.chain.changes[i, j]]


def _product(*logs: float) -> str:
    return f"{' * '.join(map(_number, logs))} = {_number(sum(logs))}"


def _number(logarithm: float) -> str:
    """The number with this logarithm, however far below the range of a float.

    >>> _number(np.log(.3105)), _number(-2000.0), _number(-np.inf)
    ('0.3105', '2.5765e-869', '0')
    """
    if abs(logarithm) < 700 or logarithm == -np.inf:
        return f"{np.exp(logarithm):.5g}"
    return f"{Decimal(logarithm).exp(_FIVE_DIGITS):e}"
