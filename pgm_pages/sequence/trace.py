"""One step of the forward, backward or max-product recursion, written out term by term."""

from collections.abc import Iterator
from decimal import MIN_EMIN, Context, Decimal
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from pgm_pages._base.arrays import log
from pgm_pages.errors import SettingError

if TYPE_CHECKING:
    from pgm_pages.sequence.posterior import Posterior

Step: TypeAlias = Literal["forward", "backward", "max"]

_FIVE_DIGITS = Context(prec=5, Emin=MIN_EMIN)


class Trace(str):
    """Text that shows as it is, at a prompt or in a notebook."""

    def __repr__(self) -> str:
        return str(self)


def trace(posterior: "Posterior", t: int, step: Step) -> Trace:
    if step not in ("forward", "backward", "max"):
        raise SettingError(f"unknown step {step!r}: use 'forward', 'backward' or 'max'")
    lines = _backward(posterior, t) if step == "backward" else _forward(posterior, t, step == "max")
    return Trace("\n".join(lines))


def _forward(posterior: "Posterior", t: int, maximise: bool) -> Iterator[str]:
    trellis, states, page = posterior.trellis, posterior.model.grammar.states, posterior.pages[t]
    symbol, combine = ("delta", "max") if maximise else ("alpha", "sum")
    messages = (posterior.log_best if maximise else posterior.log_forward).to_numpy()
    evidence = trellis.log_page()[t]
    if t == 0:
        yield f"{symbol}_{page}(j) = start(j) * P(page {page} | j)"
        for j, state in enumerate(states):
            product = _product(log(trellis.chain.start)[j], evidence[j])
            yield f"{symbol}_{page}({state}) = {product}"
        return
    stepped = " * step(i, j)" if trellis.evidence.opening is not None else ""
    yield (
        f"{symbol}_{page}(j) = P(page {page} | j) * "
        f"{combine}_i {symbol}_{posterior.pages[t - 1]}(i) * P(j | i){stepped}"
    )
    terms = messages[t - 1, :, None] + trellis.log_step(t)
    for j, state in enumerate(states):
        arrival = terms[:, j].max() if maximise else np.logaddexp.reduce(terms[:, j])
        yield f"\n{symbol}_{page}({state}) = {_product(evidence[j], arrival)}"
        for i in np.flatnonzero(terms[:, j] > -np.inf).tolist():
            best = "  <- best" if maximise and i == terms[:, j].argmax() else ""
            factors = messages[t - 1, i], *_step_factors(posterior, t, i, j)
            yield f"    from {states[i]}: {_product(*factors)}{best}"


def _backward(posterior: "Posterior", t: int) -> Iterator[str]:
    trellis, states, page = posterior.trellis, posterior.model.grammar.states, posterior.pages[t]
    messages = posterior.log_backward.to_numpy()
    if t == len(messages) - 1:
        yield f"beta_{page}(i) = end(i)"
        yield from (f"beta_{page}({s}) = {_number(messages[t, i])}" for i, s in enumerate(states))
        return
    after = posterior.pages[t + 1]
    stepped = " * step(i, j)" if trellis.evidence.opening is not None else ""
    yield f"beta_{page}(i) = sum_j P(j | i){stepped} * P(page {after} | j) * beta_{after}(j)"
    evidence = trellis.log_page()[t + 1]
    terms = trellis.log_step(t + 1) + evidence + messages[t + 1]
    for i, state in enumerate(states):
        yield f"\nbeta_{page}({state}) = {_number(messages[t, i])}"
        for j in np.flatnonzero(terms[i] > -np.inf).tolist():
            factors = *_step_factors(posterior, t + 1, i, j), evidence[j], messages[t + 1, j]
            yield f"    to {states[j]}: {_product(*factors)}"


def _step_factors(posterior: "Posterior", t: int, i: int, j: int) -> list[float]:
    chain, opening = posterior.trellis.chain, posterior.trellis.evidence.opening
    transition = np.log(chain.transitions[i, j])
    if opening is None:
        return [transition]
    return [transition, opening[t, chain.category[j]] * chain.changes[i, j]]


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
