"""A document's network for other programs, as XDSL or BIF, and questions about its structure.

pgmpy's own writers will not do. Its XDSL has 16 decimals, which turns the evidence of a real page
into zeros, and its BIF breaks on a name with a comma.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias
from xml.sax.saxutils import quoteattr

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgm_pages._base.arrays import Floats
from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.labels import names_index
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, OutputError
from pgm_pages.grammar import END
from pgm_pages.inference import Evidence, NoPathError, Trellis
from pgm_pages.network.cpds import Parents, Unrolled, network_of
from pgm_pages.network.cpds import observed as observed_child
from pgm_pages.network.trails import require_nodes, trails

Spellings: TypeAlias = dict[str, dict[Hashable, str]]
"""For each node, how the file spells each of its states."""

_LEAST_EVIDENCE = np.log(1e-290)
"""Above this, whatever a reader's products lose to underflow is too small to matter."""
_TOLERANCE = 1e-7
_BIF_KEYWORDS = re.compile("default|discrete|network|probability|property|table|type|variable")


class Posterior(Protocol):
    """What is needed of `PageClassifier.posterior`'s result."""

    @property
    def document(self) -> Documents: ...
    @property
    def known(self) -> Floats | None: ...
    @property
    def unpinned(self) -> Trellis: ...
    @property
    def log_likelihood(self) -> float: ...
    def to_pgmpy(self) -> DiscreteBayesianNetwork: ...
    def unroll(self, words: bool = ..., sources: bool = ..., switch: bool = ...) -> Unrolled: ...


class Exported(NamedTuple):
    network: Path
    evidence: Path
    """JSON with the `evidence` to enter and, under `names`, what each state stands for."""
    conditioned: bool
    """Whether the tables already hold the evidence, as in `posterior.to_pgmpy()`."""


def export(
    posterior: Posterior,
    path: PathLike,
    conditioned: bool | None = None,
    words: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Write a network that gives this posterior in pgmpy and in pyAgrum, and its evidence.

    Args:
        posterior: The document's posterior.
        path: Ends in .xdsl or .bif. The evidence goes to this name plus `.evidence.json`.
        conditioned: Whether to write the chain conditioned on all its evidence, rather than the
            unrolled network. By default, only if the unrolled one would underflow in a reader.
        words: Whether the unrolled network has a node for each word.
        inputs: Files that must not be overwritten.
    """
    if conditioned is None and not words:
        conditioned = not _readers_agree(posterior, _format(path), words)
    elif conditioned and words:
        raise InputError("the conditioned chain has no word nodes")
    elif not conditioned and not _readers_agree(posterior, _format(path), words):
        raise InputError(
            f"document {posterior.document.names[0]!r}: programs that read {path} would underflow "
            "on the unrolled network's evidence; export fewer pages, or the conditioned chain"
        )
    observed: dict[Hashable, Any] = {}
    if conditioned:
        network = posterior.to_pgmpy()
    else:
        network, observed = posterior.unroll(words, switch=False)
        if _format(path).symmetric and (opening := posterior.unpinned.evidence.opening) is not None:
            network = _with_symmetric_steps(network, opening)
            observed |= {node: 1 for node in network if node.startswith("O_")}
    about = {
        "document": str(posterior.document.names[0]),
        "pages": posterior.document.numbers.tolist(),
        "conditioned": bool(conditioned),
    }
    beside = write_network(network, path, observed, about, inputs)
    return Exported(Path(path), beside, bool(conditioned))


def write_network(
    network: DiscreteBayesianNetwork,
    path: PathLike,
    observed: Mapping[Any, Any] | None = None,
    about: Mapping[str, Any] | None = None,
    inputs: Iterable[PathLike] = (),
) -> Path:
    """Write a network as it is, to the last digit, and return where its evidence went."""
    kind, beside, inputs = _format(path), Path(f"{path}.evidence.json"), list(inputs)
    by_node = {cpd.variable: cpd for cpd in network.cpds}
    cpds = [by_node[node] for node in nx.topological_sort(network)]
    spelled = {node: _spellings(cpd.state_names[node], kind.spell) for node, cpd in by_node.items()}
    record = {
        **(about or {}),
        "evidence": {node: spelled[node][state] for node, state in (observed or {}).items()},
        "names": {
            node: {spelling: None if name is END else name for name, spelling in names.items()}
            for node, names in spelled.items()
        },
    }
    for cpd in cpds if kind.symmetric else []:
        if not np.array_equal(cpd.values, cpd.values.transpose(0, *range(cpd.values.ndim)[:0:-1])):
            raise OutputError(
                f"XDSL readers disagree on the order of the parents of {cpd.variable}: use .bif"
            )
    with writing(beside, inputs) as evidence, writing(path, inputs) as draft:
        evidence.write_text(json.dumps(record, indent=1, default=str) + "\n", "utf-8")
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in kind.lines(cpds, spelled))
    return beside


def node_table(network: DiscreteBayesianNetwork, node: str) -> pd.DataFrame:
    """P(node | parents), with a row for each setting of the parents."""
    require_nodes(network, [node])
    return factor_table(network.get_cpds(node))


def factor_table(factor: DiscreteFactor) -> pd.DataFrame:
    """A factor with its last variable across, or a conditional table with its own node across."""
    axes = [names_index(factor.state_names[name], str(name)) for name in factor.variables]
    across = 0 if isinstance(factor, TabularCPD) else -1
    columns = axes.pop(across)
    if len(axes) > 1:
        codes = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
        axes = [pd.MultiIndex([*map(list, axes)], codes.tolist(), names=[a.name for a in axes])]
    values = np.moveaxis(factor.values, across, -1).reshape(-1, len(columns))
    return pd.DataFrame(values, axes[0] if axes else pd.Index(["probability"]), columns)


def markov_blanket(network: DiscreteBayesianNetwork, node: str) -> list[str]:
    """The node's parents, its children and their other parents, in the network's order."""
    require_nodes(network, [node])
    blanket = set(network.get_markov_blanket(node))
    return [other for other in network if other in blanket]


def d_separated(
    network: DiscreteBayesianNetwork, a: str, b: str, given: Collection[str] = ()
) -> bool:
    """Whether the arcs alone make two nodes independent, once the `given` ones are observed."""
    return all(trail.blocked_at is not None for trail in trails(network, a, b, given, most=1))


class _Format(NamedTuple):
    lines: Callable[[Sequence[TabularCPD], Spellings], Iterator[str]]
    spell: Callable[[str], str]
    smallest: float
    """The least probability that every reader keeps."""
    symmetric: bool
    """Whether readers differ on the order of a node's parents, so that it must not matter."""


def _format(path: PathLike) -> _Format:
    match Path(path).suffix.lower():
        case ".xdsl":
            # pgmpy takes the last parent to vary fastest, and pyAgrum the first.
            return _Format(_xdsl, _xml_name, float(np.finfo(np.float64).tiny), symmetric=True)
        case ".bif":
            # pyAgrum reads BIF in single precision.
            return _Format(_bif, _bif_name, float(np.finfo(np.float32).tiny), symmetric=False)
    raise OutputError(f"cannot write {path}: the name must end in .xdsl or .bif")


def _with_symmetric_steps(
    network: DiscreteBayesianNetwork, opening: Floats
) -> DiscreteBayesianNetwork:
    """Split the evidence for entering a part: O_t for being in it, H_t against staying."""
    cpds = {cpd.variable: cpd for cpd in network.cpds}
    for t, scores in enumerate(opening[1:], 2):
        step = cpds[f"H_{t}"]
        both: Parents = {parent: step.state_names[parent] for parent in step.variables[1:]}
        here = dict([*both.items()][1:])
        cpds[f"H_{t}"] = observed_child(f"H_{t}", -np.diag(scores), both)
        cpds[f"O_{t}"] = observed_child(f"O_{t}", scores, here)
    return network_of(cpds.values())


def _readers_agree(posterior: Posterior, kind: _Format, words: bool) -> bool:
    """Whether the unrolled network keeps all the paths that matter once small numbers vanish."""

    def as_read(log_likelihoods: Floats) -> Floats:
        scaled = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
        return np.where(scaled < np.log(kind.smallest), -np.inf, log_likelihoods)

    exact = posterior.unpinned
    (page, opening), known = exact.evidence, posterior.known
    scale = 0.0 if words else page.max(axis=1).sum()
    scale += 0.0 if known is None else known.max(axis=1).sum()
    if opening is not None:
        highest, lowest = opening[1:].max(axis=1, initial=0), opening[1:].min(axis=1, initial=0)
        scale += (opening[1:].max(axis=1) - lowest if kind.symmetric else highest).sum()
        if (lowest - highest < np.log(kind.smallest)).any():
            return False
    tables = {name: getattr(exact.chain, name) for name in ("start", "transitions", "end")}
    chain = replace(exact.chain, **{name: p * (p >= kind.smallest) for name, p in tables.items()})
    read = replace(exact, chain=chain, evidence=Evidence(as_read(page), opening))
    try:
        kept = read.given(None if known is None else as_read(known)).sum_product().log_likelihood[0]
    except NoPathError:
        return False
    return bool(posterior.log_likelihood - kept < _TOLERANCE and kept - scale > _LEAST_EVIDENCE)


def _spellings(states: Sequence[Hashable], spell: Callable[[str], str]) -> dict[Hashable, str]:
    """Distinct spellings. A name that the format can hold keeps it, ahead of any look-alike."""
    wanted = {state: spell(str(state)) for state in states}
    chosen: dict[Hashable, str] = {}
    taken: set[str] = set()
    for state in sorted(states, key=lambda state: wanted[state] != state):
        spelling, copy = wanted[state], 1
        while spelling in taken:
            copy += 1
            spelling = f"{wanted[state]}_{copy}"
        chosen[state] = spelling
        taken.add(spelling)
    return {state: chosen[state] for state in states}


def _xml_name(name: str) -> str:
    return "".join(letter if letter.isprintable() else "_" for letter in name) or "_"


def _bif_name(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = re.sub(r"\W", "_", plain)
    if re.fullmatch(r"\d{1,9}|[A-Za-z]\w*", word) and not _BIF_KEYWORDS.fullmatch(word):
        return word
    return f"c_{word}"


def _rows(cpd: TabularCPD) -> Floats:
    return np.asarray(cpd.get_values().T)


def _xdsl(cpds: Sequence[TabularCPD], spelled: Spellings) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<smile version="1.0" id="pages">\n<nodes>'
    for cpd in cpds:
        node, *parents = cpd.variables
        yield f"<cpt id={quoteattr(node)}>"
        yield from (f"  <state id={quoteattr(state)}/>" for state in spelled[node].values())
        if parents:
            yield f"  <parents>{' '.join(parents)}</parents>"
        yield f"  <probabilities>{' '.join(map(repr, _rows(cpd).ravel().tolist()))}</probabilities>"
        yield "</cpt>"
    yield '</nodes>\n<extensions>\n<genie version="1.0" app="pgm-pages" name="pages">'
    for cpd in cpds:
        yield f"  <node id={quoteattr(cpd.variable)}><name>{cpd.variable}</name></node>"
    yield "</genie>\n</extensions>\n</smile>"


def _bif(cpds: Sequence[TabularCPD], spelled: Spellings) -> Iterator[str]:
    yield "network pages {\n}"
    for cpd in cpds:
        states = spelled[cpd.variable].values()
        if len(states) == 1:
            raise OutputError(f"{cpd.variable} has one state, too few for BIF readers: use .xdsl")
        yield f"variable {cpd.variable} {{"
        yield f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};\n}}"
    for cpd in cpds:
        node, *parents = cpd.variables
        yield f"probability ( {node}{' | ' if parents else ''}{', '.join(parents)} ) {{"
        settings = product(*(spelled[parent].values() for parent in parents))
        for setting, row in zip(settings, _rows(cpd).tolist(), strict=True):
            given = f"( {', '.join(setting)} )" if parents else "table"
            yield f"  {given} {', '.join(map(repr, row))};"
        yield "}"
