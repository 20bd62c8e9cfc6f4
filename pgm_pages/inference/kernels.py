"""The compiled recursions: one forward pass for sums and maxima, and a pass back for each.

Messages are kept as logarithms, each page's shifted so that its largest is 0. A sum is taken on
the ordinary scale, which costs one `exp` per state rather than per edge. With structural zeros
the only surviving path can lie below 1e-308, so a sum that comes out under `TINY` is taken again
in logarithms. Nothing is ever floored.
"""

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, inlined, kernel
from pgm_pages.inference.bands import spread
from pgm_pages.inference.chain import BAND, Edges, Moves

TINY = 1e-200
_INTERLEAVED = 4


@inlined
def _plus(a: float, b: float, maximise: bool) -> float:
    return (a if a > b else b) if maximise else a + b


@inlined
def _times(a: float, b: float, maximise: bool) -> float:
    return a + b if maximise else a * b


@inlined
def _fill(vector: Floats, value: float) -> None:
    for index in range(len(vector)):
        vector[index] = value


@inlined
def _spread(vector: Floats, matrix: Edges, into: Floats, maximise: bool) -> None:
    spread(vector, matrix.offsets, matrix.sources, matrix.values, into, maximise)


@inlined
def _other_parts(vector: Floats, part: Ints, order: Ints, into: Floats, maximise: bool) -> None:
    """For each state, the total over all other parts' states: those before plus those after.

    Subtracting its own part from the grand total would lose the small terms.
    """
    zero = -np.inf if maximise else 0.0
    running, passed, current = zero, zero, -1
    for state in order:
        if part[state] != current:
            passed, current = running, part[state]
        into[state] = passed
        running = _plus(running, vector[state], maximise)
    running, passed, current = zero, zero, -1
    for index in range(len(order) - 1, -1, -1):
        state = order[index]
        if part[state] != current:
            passed, current = running, part[state]
        into[state] = _plus(into[state], passed, maximise)
        running = _plus(running, vector[state], maximise)


@inlined
def _open(vector: Floats, opening: Floats, t: int, part: Ints, order: Ints, maximise: bool) -> None:
    """Multiply each state's entry by the evidence that its part opens on page t."""
    factor, current = 0.0, -1
    for state in order:
        if part[state] != current:
            current = part[state]
            factor = opening[t, current] if maximise else np.exp(opening[t, current])
        vector[state] = _times(vector[state], factor, maximise)


@inlined
def _log_arrival(
    messages: Floats,
    t: int,
    edge: int,
    target: int,
    incoming: Edges,
    part: Ints,
    opening: Floats,
) -> float:
    """The log score of reaching `target` on page t along one edge, before the page's evidence."""
    source = incoming.sources[edge]
    score = messages[t - 1, source] + incoming.values[edge]
    if len(opening) and part[source] != part[target]:
        score += opening[t, part[target]]
    return float(score)


@inlined
def _best_arrival(
    messages: Floats, t: int, target: int, incoming: Edges, part: Ints, opening: Floats
) -> tuple[float, int]:
    """The best log score of reaching `target` on page t, and the edge that gives it."""
    best, chosen = -np.inf, incoming.offsets[target]
    for edge in range(incoming.offsets[target], incoming.offsets[target + 1]):
        score = _log_arrival(messages, t, edge, target, incoming, part, opening)
        if score > best:
            best, chosen = score, edge
    return best, chosen


@inlined
def _exact_arrival(
    messages: Floats, t: int, target: int, incoming: Edges, part: Ints, opening: Floats
) -> float:
    best = _best_arrival(messages, t, target, incoming, part, opening)[0]
    if best == -np.inf:
        return best
    total = 0.0
    for edge in range(incoming.offsets[target], incoming.offsets[target + 1]):
        total += np.exp(_log_arrival(messages, t, edge, target, incoming, part, opening) - best)
    return float(best + np.log(total))


@kernel
def forward(
    log_start: Floats,
    moves: Moves,
    incoming: Edges,
    part: Ints,
    column: Ints,
    page: Floats,
    opening: Floats,
    offsets: Ints,
    maximise: bool,
    messages: Floats,
    shifts: Floats,
    beliefs: Floats,
    arrivals: Floats,
) -> int:
    """alpha_t(j) = page_t(j) * sum_i alpha_t-1(i) A(i, j) step_t(i, j), or the max over i.

    Fills `messages` and `shifts`, and for sums what `smooth` needs: `beliefs`, which is
    exp(messages), and `arrivals`, the sums over i (under `TINY`, their negative logarithms).
    Returns the first page that no path reaches, or -1.
    """
    states = len(log_start)
    previous, leaving, arriving = np.empty(states), np.empty(states), np.empty(states + BAND)
    for document in range(len(offsets) - 1):
        for t in range(offsets[document], offsets[document + 1]):
            if t == offsets[document]:
                for j in range(states):
                    arriving[j] = log_start[j]
            else:
                _fill(arriving, -np.inf if maximise else 0.0)
                if len(moves.floor):
                    for i in range(states):
                        leaving[i] = _times(previous[i], moves.floor[i], maximise)
                    _other_parts(leaving, part, moves.by_part, arriving, maximise)
                _spread(previous, moves.across, arriving, maximise)
                if len(opening):
                    _open(arriving, opening, t, part, moves.by_part, maximise)
                _spread(previous, moves.within, arriving, maximise)
                if not maximise:
                    for j in range(states):
                        if arriving[j] >= TINY:
                            arrivals[t, j] = arriving[j]
                            arriving[j] = np.log(arriving[j])
                        else:
                            exact = _exact_arrival(messages, t, j, incoming, part, opening)
                            arrivals[t, j] = arriving[j] = exact
            top = -np.inf
            for j in range(states):
                arriving[j] += page[t, np.uint64(column[j])]
                top = _plus(top, arriving[j], True)
            if top == -np.inf:
                return t
            shifts[t] = top
            for j in range(states):
                messages[t, j] = previous[j] = arriving[j] - top
            if not maximise:
                for j in range(states):
                    beliefs[t, j] = previous[j] = np.exp(previous[j])
    return -1


@kernel
def smooth(
    moves: Moves,
    incoming: Edges,
    transitions: Floats,
    part: Ints,
    opening: Floats,
    offsets: Ints,
    messages: Floats,
    arrivals: Floats,
    beliefs: Floats,
    transition_counts: Floats,
    stays: Floats,
) -> None:
    """gamma_t-1(i) = sum_j gamma_t(j) P(X_t-1 = i | X_t = j, the pages before t).

    Turns `beliefs` into posteriors in place, given those of each document's last page. Every
    term is a probability, so no backward message has to be kept in range. Unless they are empty,
    `transition_counts` gets the expected steps, and `stays` P(pages t - 1 and t are in part k).
    """
    states = len(part)
    ratio, entering, exact = np.empty(states), np.empty(states), np.empty(states)
    staying, leaving = np.empty(states + BAND), np.empty(states + BAND)
    tally = len(transition_counts) > 0
    for document in range(len(offsets) - 1):
        for t in range(offsets[document + 1] - 1, offsets[document], -1):
            for j in range(states):
                exact[j] = 0.0
                entering[j] = ratio[j] = beliefs[t, j] / arrivals[t, j] if arrivals[t, j] > 0 else 0
            if len(opening):
                _open(entering, opening, t, part, moves.by_part, False)
            for j in range(states):
                if beliefs[t, j] == 0 or (arrivals[t, j] > 0 and not tally):
                    continue
                for edge in range(incoming.offsets[j], incoming.offsets[j + 1]):
                    i = incoming.sources[edge]
                    opens = part[i] != part[j]
                    if arrivals[t, j] > 0:
                        onward = entering[j] if opens else ratio[j]
                        flow = beliefs[t - 1, i] * transitions[i, j] * onward
                    else:
                        score = _log_arrival(messages, t, edge, j, incoming, part, opening)
                        flow = beliefs[t, j] * np.exp(score - arrivals[t, j])
                        exact[i] += flow
                        if len(stays) and not opens:
                            stays[t, part[j]] += flow
                    if tally:
                        transition_counts[i, j] += flow
            _fill(staying, 0.0)
            _fill(leaving, 0.0)
            if len(moves.floor):
                _other_parts(entering, part, moves.by_part, leaving, False)
                for i in range(states):
                    leaving[i] *= moves.floor[i]
            _spread(entering, moves.across, leaving, False)
            _spread(ratio, moves.within, staying, False)
            if len(stays):
                for i in range(states):
                    stays[t, part[i]] += beliefs[t - 1, i] * staying[i]
            for i in range(states):
                beliefs[t - 1, i] = beliefs[t - 1, i] * (staying[i] + leaving[i]) + exact[i]


@kernel
def trace_back(
    incoming: Edges, part: Ints, opening: Floats, offsets: Ints, messages: Floats, path: Ints
) -> None:
    """Complete `path` from each document's last state. Finding the T back-pointers that are
    used is cheaper than storing all T x S. Each waits for the last, so documents take turns."""
    for first in range(0, len(offsets) - 1, _INTERLEAVED):
        group = range(first, min(first + _INTERLEAVED, len(offsets) - 1))
        longest = 0
        for document in group:
            longest = max(longest, offsets[document + 1] - offsets[document])
        for back in range(1, longest):
            for document in group:
                t = offsets[document + 1] - back
                if t > offsets[document]:
                    edge = _best_arrival(messages, t, path[t], incoming, part, opening)[1]
                    path[t - 1] = incoming.sources[edge]
