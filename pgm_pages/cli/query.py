"""`pgm-pages query`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import note
from pgm_pages.cli.evidence import category_named, document_with_evidence
from pgm_pages.cli.inputs import files_read, load_classifier
from pgm_pages.cli.output import check_output
from pgm_pages.errors import SettingError

EXAMPLES = options.examples(
    "pgm-pages query book.pdf --show path",
    "pgm-pages query book.pdf --explain 7",
    "pgm-pages query book.pdf --section index",
    "pgm-pages query book.pdf --evidence 7=preface --compare",
    "pgm-pages query pages.csv -m mine.pgmp -d 1891-06 --show filtered --states",
    "pgm-pages query pages.csv -m mine.pgmp -d 1891-06 --trace 3 --step max",
    "pgm-pages query pages.csv -m mine.pgmp -d 1891-06 --show unrolled --pages 2..6 -o net.svg",
)


class View(StrEnum):
    smoothed = "smoothed"
    filtered = "filtered"
    isolated = "isolated"
    path = "path"
    forward = "forward"
    backward = "backward"
    best = "best"
    starts = "starts"
    informative = "informative"
    likelihood = "likelihood"
    unrolled = "unrolled"
    trellis = "trellis"
    messages = "messages"
    junction_tree = "junction-tree"


class Step(StrEnum):
    forward = "forward"
    backward = "backward"
    max = "max"


def _option(metavar: str, help: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **settings)


def query(
    inputs: options.Inputs,
    model: options.Model = options.DEFAULT_MODEL,
    document: options.Document = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A table, or a picture: .svg, .png or .pdf."
        ),
    ] = None,
    format: options.Format = None,
    show: Annotated[
        View | None, _option("VIEW", "One of the views above.", case_sensitive=False)
    ] = None,
    states: Annotated[
        bool, typer.Option("--states", help="Posteriors over states, instead of categories.")
    ] = False,
    pages: Annotated[
        str | None, _option("FIRST..LAST", "Show only these pages. All still count as evidence.")
    ] = None,
    explain: Annotated[
        int | None, _option("PAGE", "Split the odds of this page's label into their causes.")
    ] = None,
    label: Annotated[
        str | None, _option("CATEGORY", "Explain the odds of this, instead of the page's label.")
    ] = None,
    against: Annotated[
        str | None, _option("CATEGORY", "Explain against this, instead of the strongest rival.")
    ] = None,
    trace: Annotated[
        int | None, _option("PAGE", "Write out the step at this page, term by term.")
    ] = None,
    step: Annotated[
        Step, typer.Option("--step", metavar="STEP", help="Trace forward, backward or max.")
    ] = Step.forward,
    top: Annotated[int, _option("N", "How many states and terms --trace writes out.", min=1)] = 3,
    joint: Annotated[
        str | None, _option("PAGE,...", "The joint posterior of a few pages, from pgmpy.")
    ] = None,
    best: Annotated[
        int | None, _option("K", "The labellings of the K best paths, with their probabilities.")
    ] = None,
    section: Annotated[
        str | None, _option("CATEGORY", "Whether it occurs, its first and last page, its length.")
    ] = None,
    sample: Annotated[
        int | None, _option("N", "Draw N labellings from the posterior.", min=1, max=100_000)
    ] = None,
    seed: Annotated[int | None, _option("N", "Makes --sample repeatable.", min=0)] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="What --evidence, its weight or --without-* changes.")
    ] = False,
    evidence: options.Evidence = None,
    evidence_weight: Annotated[
        float | None, _option("W", "Multiplies the log evidence; 0 leaves only the grammar.")
    ] = None,
    without_word: Annotated[
        list[str] | None, _option("WORD", "As if this word were on no page. Repeatable.")
    ] = None,
    without_source: Annotated[
        list[str] | None, _option("SOURCE", "As if this source had said nothing. Repeatable.")
    ] = None,
    where: options.Where = None,
    excerpt: options.Excerpt = False,
    engine: options.EngineChoice = options.Engine.native,
) -> None:
    """Ask what a model believes about one document, and why.

    \b
    Views for --show:
      smoothed     each page's posterior given the whole document (the default)
      filtered     given the pages up to it
      isolated     given the page alone
      path         the most probable path, beside each page's best label alone
      forward      log alpha, by state; backward is log beta, and best is log delta
      starts       the probability that a section of each category begins on a page
      informative  the pages whose label would tell the most, in bits
      likelihood   the log-likelihood of the document, and of its best path
      unrolled     a picture of the network
      trellis      a picture of max-product, with its back-pointers
      messages     a picture of the forward and backward messages; also junction-tree

    With -o FILE.svg, .png or .pdf, the posteriors, --explain and --compare are drawn too.
    """
    from pgm_pages.cli import answers

    questions = {
        "--show": show,
        "--explain": explain,
        "--trace": trace,
        "--joint": joint,
        "--best": best,
        "--section": section,
        "--sample": sample,
        "--compare": compare or None,
    }
    if len(asked := [name for name, value in questions.items() if value is not None]) > 1:
        raise SettingError(f"ask one question at a time, not {' and '.join(asked)}")
    if (label or against) and explain is None:
        raise SettingError("--label and --against belong to --explain PAGE")
    if compare and not (evidence or without_word or without_source) and evidence_weight is None:
        raise SettingError(
            "--compare needs a change: give --evidence, --evidence-weight, --without-word or "
            "--without-source"
        )
    check_output(output, files_read(inputs, model, evidence))
    classifier = load_classifier(model)
    categories = classifier.grammar_.categories
    table, known = document_with_evidence(inputs, document, where, evidence, classifier.grammar_)
    plain = classifier.posterior(table, engine=engine.value, complete=not excerpt)
    posterior = plain.given(known or None, evidence_weight)
    for source in without_source or ():
        posterior = posterior.without(source=source)
    for word in without_word or ():
        posterior = posterior.without(word=word)
    window = pages and _window(pages, posterior.pages.tolist())

    if explain is not None:
        a, b = (name and category_named(name, categories) for name in (label, against))
        answer = answers.explanation(posterior, explain, a, b)
    elif trace is not None:
        answer = answers.Answer(text=posterior.trace(trace, step.value, top))
    elif joint is not None:
        answer = answers.joint(posterior, _page_numbers(joint))
    elif best is not None:
        answer = answers.best(posterior, best)
    elif section is not None:
        answer = answers.section(posterior, section)
    elif sample is not None:
        answer = answers.Answer(posterior.sample(sample, seed))
    elif compare:
        answer = answers.comparison(plain, posterior, window or None)
    else:
        answer = answers.view(posterior, show or View.smoothed, states, window or None)
    answer.write(output, format, window or None)
    if output:
        note(f"Wrote {output}.")


def _page_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise SettingError(f"{text!r} is not a list of pages, such as 3,7") from None


def _window(text: str, numbers: list[int]) -> list[int]:
    """
    >>> _window("2..3", [1, 2, 3, 4]), _window("3-", [1, 2, 3, 4]), _window("2", [1, 2])
    ([2, 3], [3, 4], [2])
    """
    match = re.fullmatch(r"(\d*)(?:(\.\.|-)(\d*))?", text.strip())
    if not match:
        raise SettingError(f"{text!r} is not a range of pages, such as 3..9")
    first, last = match[1] or numbers[0], (match[3] if match[2] else match[1]) or numbers[-1]
    if not (chosen := [number for number in numbers if int(first) <= number <= int(last)]):
        raise SettingError(f"no page is in {text}: they run from {numbers[0]} to {numbers[-1]}")
    return chosen
