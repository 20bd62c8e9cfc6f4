"""`pgm-pages network`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import note
from pgm_pages.cli.evidence import document_with_evidence
from pgm_pages.cli.inputs import files_read, load_classifier
from pgm_pages.cli.output import check_output, emit, flat, is_picture
from pgm_pages.errors import PgmPagesWarning, SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.sequence.classifier import PageClassifier
    from pgm_pages.sequence.posterior import Posterior

EXAMPLES = options.examples(
    "pgm-pages network -m missionary --table X_2",
    "pgm-pages network -m missionary --blanket X_2",
    "pgm-pages network -m missionary --separated C_1,C_3 --given X_2 -o trails.svg",
    "pgm-pages network pages.csv -m mine.pgmp -d 1891-06 -o issue.xdsl",
)

_EXPORTS = (".xdsl", ".bif")


def network(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="The document. Without one, a few blank pages."),
    ] = None,
    model: options.Model = options.DEFAULT_MODEL,
    document: options.Document = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The network as .xdsl or .bif, with its evidence beside it; a table or picture.",
        ),
    ] = None,
    format: options.Format = None,
    table: Annotated[
        str | None, typer.Option(metavar="NODE", help="This node's conditional probabilities.")
    ] = None,
    blanket: Annotated[
        str | None, typer.Option(metavar="NODE", help="This node's Markov blanket.")
    ] = None,
    separated: Annotated[
        str | None, typer.Option(metavar="NODE,NODE", help="Whether the two are d-separated.")
    ] = None,
    given: Annotated[
        list[str] | None, typer.Option(metavar="NODE,...", help="What --separated takes as known.")
    ] = None,
    structure: Annotated[
        bool, typer.Option("--structure", help="Draw the model's two-slice template.")
    ] = False,
    words: Annotated[
        bool, typer.Option("--words", help="A node for each word, for a small classic case.")
    ] = False,
    conditioned: Annotated[
        bool | None,
        typer.Option(
            "--conditioned/--unrolled",
            help="The chain with its evidence already in the tables, or the network with evidence "
            "nodes. By default an export is unrolled, unless other programs would underflow on it.",
        ),
    ] = None,
    evidence: options.Evidence = None,
    where: options.Where = None,
    excerpt: options.Excerpt = False,
) -> None:
    """Inspect or export the pgmpy network of one document.

    Lists the nodes, unless something else is asked. For the t-th page, X_t is the state, C_t the
    category, D_t the page's evidence, H_t the evidence on the step into it, and L_t what you know.
    """
    from pgm_pages import views

    questions = [question for question in (table, blanket, separated) if question]
    is_export = output is not None and output.suffix.lower() in _EXPORTS
    if len(questions) + is_export > 1:
        raise SettingError("give one of --table, --blanket, --separated and -o FILE.xdsl or .bif")
    if given and not separated:
        raise SettingError("--given belongs to --separated")
    if (evidence or where or document or words) and not inputs:
        raise SettingError("--evidence, --where, --document and --words need an INPUT")
    if structure and (questions or not is_picture(output)):
        raise SettingError("--structure is a picture: give only -o FILE.svg, .png or .pdf")
    if blanket and is_picture(output):
        raise SettingError(f"this answer cannot be drawn, so it cannot go into {output}")
    if words and conditioned:
        raise SettingError("the conditioned chain has no word nodes")
    read = files_read(inputs, model, evidence)
    check_output(output, read)
    classifier = load_classifier(model)
    with warnings.catch_warnings():
        if inputs:
            rules = classifier.grammar_
            pages, known = document_with_evidence(inputs, document, where, evidence, rules)
        else:
            warnings.simplefilter("ignore", PgmPagesWarning)
            pages, known = _blank_pages(classifier), {}
        posterior = classifier.posterior(pages, known or None, complete=not excerpt)

    if is_export and output:
        _export(posterior, output, conditioned, words, read)
        return
    if is_picture(output) and structure:
        views.structure(classifier).save(output)
    elif is_picture(output) and not questions:
        views.unrolled(posterior).save(output)
    else:
        with warnings.catch_warnings(action="ignore"):  # they are of inference, and none is run
            net, observed = (
                (posterior.to_pgmpy(), {})
                if conditioned
                else classifier.unroll(pages, words, known or None, not excerpt)
            )
        if is_picture(output) and table:
            from pgm_pages.network.export import node_table

            views.tables(node_table(net, table)).save(output)
        elif is_picture(output) and separated:
            views.structure(net, _pair(separated), _nodes(",".join(given or []))).save(output)
        else:
            emit(_answer(net, observed, table, blanket, separated, given or []), output, format)
    if output:
        note(f"Wrote {output}.")


def _blank_pages(model: "PageClassifier") -> "pd.DataFrame":
    """Three, or as many as the grammar's shortest document has."""
    import networkx as nx
    import pandas as pd

    from pgm_pages.grammar import END, START

    rules = model.grammar_
    shortest = nx.shortest_path_length(rules.graph, START, END) - 1 if rules.has_end else 0
    return pd.DataFrame({"text": [""] * max(3, int(shortest))})


def _export(
    posterior: "Posterior", output: Path, conditioned: bool | None, words: bool, read: list[Path]
) -> None:
    from pgm_pages.network.export import export

    written = export(posterior, output, conditioned, words, read)
    note(f"Wrote {written.network} and {written.evidence}.")
    if written.conditioned and conditioned is None:
        note("Its tables hold the evidence already: other programs would underflow on entering it.")


def _answer(
    net: Any,
    observed: dict[Any, Any],
    table: str | None,
    blanket: str | None,
    separated: str | None,
    given: list[str],
) -> "pd.DataFrame":
    import pandas as pd

    from pgm_pages.network import export

    if table:
        return flat(export.node_table(net, table))
    if separated:
        (a, b), known = _pair(separated), _nodes(",".join(given))
        row = a, b, " ".join(known), export.d_separated(net, a, b, known)
        return pd.DataFrame([row], columns=["a", "b", "given", "d_separated"])
    cpds = {cpd.variable: cpd for cpd in net.cpds}
    rows = [
        (
            node,
            " ".join(cpds[node].variables[1:]),
            cpds[node].variable_card,
            str(observed.get(node, "")),
        )
        for node in (export.markov_blanket(net, blanket) if blanket else cpds)
    ]
    return pd.DataFrame(rows, columns=["node", "parents", "states", "observed"])


def _pair(text: str) -> list[str]:
    if len(pair := _nodes(text)) != 2:
        raise SettingError(f"--separated takes two nodes, such as C_1,C_3, not {text!r}")
    return pair


def _nodes(text: str) -> list[str]:
    return text.replace(",", " ").split()
