"""`pgm-pages grammar`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import note
from pgm_pages.cli.inputs import files_read, load_classifier, one_document, read_inputs
from pgm_pages.cli.output import check_output, emit, emit_text, format_of, is_picture
from pgm_pages.errors import InputError, SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.documents.table import Documents
    from pgm_pages.grammar import Grammar
    from pgm_pages.sequence.classifier import PageClassifier
    from pgm_pages.views import Picture

EXAMPLES = options.examples(
    "pgm-pages grammar -m missionary",
    "pgm-pages grammar -m missionary --words 5",
    "pgm-pages grammar -m missionary -o grammar.svg",
    "pgm-pages grammar pages.csv -m mine.pgmp --where split=test",
    "pgm-pages grammar pages.csv -m mine.pgmp -d 1891-07 -o path.png",
)

_SEEN = 0.05
"""After EM, counts are expectations: below this, only the prior allows the edge."""


def grammar(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="Labelled documents to hold against the grammar."),
    ] = None,
    model: options.Model = options.DEFAULT_MODEL,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A table, or a picture: .svg, .png, .pdf or .dot.",
        ),
    ] = None,
    format: options.Format = None,
    every_edge: Annotated[
        bool, typer.Option("--all", help="List also the edges that only the prior allows.")
    ] = False,
    words: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Each category's N most telling words.")
    ] = None,
    dot: Annotated[bool, typer.Option("--dot", help="Print Graphviz's DOT language.")] = False,
    collapse: Annotated[
        bool | None,
        typer.Option(
            "--collapse/--states",
            help="Draw categories, or states. By default, states if they fit.",
        ),
    ] = None,
    merging: Annotated[
        bool, typer.Option("--merging", help="Draw state merging, step by step, on a short INPUT.")
    ] = False,
    em_curve: Annotated[
        bool, typer.Option("--em-curve", help="Draw EM's objective during training.")
    ] = False,
    document: options.Document = None,
    where: options.Where = None,
    labels: options.Labels = None,
    label_map: options.LabelMap = None,
    excerpt: options.Excerpt = False,
) -> None:
    """Show a model's grammar and its telling words.

    Lists the edges between states, with their training counts and probabilities, or draws them.

    Given labelled documents, it says of each whether the grammar accepts it, and if not, at which
    page it stops and for want of which edge. A picture then has the document's path on top.
    """
    from pgm_pages import views

    drawn = is_picture(output) or (output is not None and output.suffix.lower() in (".dot", ".gv"))
    if sum([words is not None, dot, merging, em_curve]) > 1:
        raise SettingError("give one of --words, --dot, --merging and --em-curve")
    if (merging or em_curve) and not is_picture(output):
        raise SettingError("that is a picture: give -o FILE.svg, .png or .pdf")
    if words is not None and (drawn or inputs):
        raise SettingError("--words is a table, made from the model alone")
    if merging and not inputs:
        raise SettingError("--merging needs an INPUT of a few short labelled documents")
    check_output(output, files_read(inputs, None if merging else model, labels, label_map))
    pages = read_inputs(inputs, where, labels, label_map) if inputs else None
    if pages is not None and document is not None:
        pages = one_document(pages, document)

    if merging and output and pages is not None:
        views.merging(pages).save(output)
    elif em_curve and output:
        views.em_curve(load_classifier(model)).save(output)
    elif drawn and output:
        _picture(load_classifier(model), pages, collapse, excerpt).save(output)
    elif dot:
        emit_text(_picture(load_classifier(model), pages, collapse, excerpt).dot or "", output)
    elif words is not None:
        telling = load_classifier(model).telling_words(words)
        if format_of(output, format) == "table":
            telling = telling.groupby("category", sort=False)["word"].agg(", ".join).reset_index()
        emit(telling, output, format)
    elif pages is not None:
        emit(_verdicts(load_classifier(model).grammar_, pages, excerpt), output, format)
    else:
        emit(_edges(load_classifier(model).grammar_, every_edge), output, format)
    if output:
        note(f"Wrote {output}.")


def _edges(rules: "Grammar", every_edge: bool) -> "pd.DataFrame":
    edges = rules.edges()
    if (edges["count"] % 1 == 0).all():
        edges["count"] = edges["count"].astype(int)
    is_smoothed = (rules.probabilities[:-1, :-1] > 0).all() and rules.counts.any()
    unseen = edges["count"] < _SEEN
    if every_edge or not is_smoothed or not unseen.any():
        return edges
    note(
        f"{unseen.sum():,} more edges are allowed but were not seen in training; --all lists them."
    )
    return edges[~unseen]


def _picture(
    model: "PageClassifier", pages: "pd.DataFrame | None", collapse: bool | None, excerpt: bool
) -> "Picture":
    """On top go the document's labels or, unless it has them all, the best path given those."""
    from pgm_pages import views
    from pgm_pages.documents.table import Documents

    if pages is None:
        return views.grammar(model, collapse=collapse)
    labels = Documents.of(one_document(pages, None)).labels()
    if labels.notna().all() and not excerpt:
        return views.grammar(model, labels.tolist(), collapse)
    posterior = model.posterior(pages, "label" if "label" in pages else None, complete=not excerpt)
    return views.grammar(model, posterior, collapse)


def _verdicts(rules: "Grammar", pages: "pd.DataFrame", excerpt: bool) -> "pd.DataFrame":
    import pandas as pd

    from pgm_pages.documents.table import Documents

    documents = Documents.of(pages)
    if documents.labels().isna().all():
        raise InputError("no page has a `label` to hold against the grammar")
    rows = []
    for index, name in enumerate(documents.names):
        page, reason = _first_obstacle(rules, documents.select([index]), excerpt) or (None, None)
        rows.append((name, reason is None, page, reason))
    table = pd.DataFrame(rows, columns=["document", "accepted", "page", "reason"])
    return table.astype({"page": "Int64"})


def _first_obstacle(
    rules: "Grammar", document: "Documents", excerpt: bool
) -> tuple[int, str] | None:
    from pgm_pages.documents.known import label_evidence
    from pgm_pages.documents.labels import true_labels
    from pgm_pages.inference import Evidence, NoPathError, Trellis
    from pgm_pages.sequence.model import dead_end

    if document.labels().isna().all():
        return None
    labels, names = true_labels(document.labels(), rules.categories)
    evidence = Evidence(label_evidence(labels, len(rules.categories)))
    trellis = Trellis(rules.chain.excerpt if excerpt else rules.chain, evidence, document.offsets)
    try:
        trellis.forward()
    except NoPathError as error:
        page, label = int(document.numbers[error.page]), labels[error.page]
        if label >= len(rules.categories):
            return page, f"the grammar has no state for {names[label]!r}"
        return page, dead_end(rules, trellis, error)
    return None
