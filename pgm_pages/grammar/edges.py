"""An expert's grammar as a text file of edges.

    # a comment
    START -> title page -> preface, body#1
    preface -> preface, body#1
    body#1 -> body#1, END

A line is a chain of steps, and a comma separates alternatives. `body#1` is a state of the
category `body`. A name in double quotes is taken whole: "a,b", "START", "c#1", "7".
"""

import re
from itertools import pairwise, product
from pathlib import Path

import networkx as nx

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError
from pgm_pages.grammar.graph import END, START, Graph, State

MAX_BYTES = 64 << 20

_ARROW = re.compile(r'\s*(?:-+>|→)\s*(?=(?:[^"]*"[^"]*")*[^"]*$)')
_NAME = re.compile(
    r'\s*(?:"(?P<quoted>[^"]+)"|(?P<bare>[^,"]*?[^,"\s]))(?P<number>#\d+)?\s*(?:,|$)'
)
_MAX_LINE = 10_000


def read_grammar(path: PathLike) -> Graph:
    """Read a file of edges as a graph, for `PageClassifier(grammar=...)`."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a grammar")
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {path} as UTF-8 text: {error}") from error
    graph: Graph = nx.DiGraph()
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        where = f"{path}, line {number}"
        if len(line) > _MAX_LINE:
            raise InputError(f"{where} is over the limit of {_MAX_LINE} characters")
        steps = [_add_states(graph, names, where) for names in _ARROW.split(line)]
        if len(steps) < 2 or not all(steps):
            raise InputError(f"{where}: expected `from -> to`, found {line[:80]!r}")
        for sources, targets in pairwise(steps):
            graph.add_edges_from(product(sources, targets))
    if not graph:
        raise InputError(f"{path} has no edges")
    return graph


def _add_states(graph: Graph, names: str, where: str) -> list[State]:
    states: list[State] = []
    position = 0
    while position < len(names):
        match = _NAME.match(names, position)
        if not match:
            raise InputError(f"{where}: cannot read a state's name in {names[:80]!r}")
        position = match.end()
        bare = match["bare"] or ""
        if bare in ("START", "END"):
            states.append(START if bare == "START" else END)
            continue
        category = match["quoted"] or (int(bare) if re.fullmatch(r"0|[1-9]\d{0,8}", bare) else bare)
        states.append(f"{category}{match['number']}" if match["number"] else category)
        graph.add_node(states[-1], category=category)
    return states
