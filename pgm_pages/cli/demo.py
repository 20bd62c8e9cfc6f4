"""`pgm-pages demo`."""

import textwrap
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import counted, note
from pgm_pages.cli.output import check_output, emit, format_of
from pgm_pages.errors import OutputError, SettingError

if TYPE_CHECKING:
    import pandas as pd

    from pgm_pages.sequence.classifier import PageClassifier

EXAMPLES = options.examples("pgm-pages demo", "pgm-pages demo --save-pages lantern.csv")

_TITLE = "The Gullwick Lantern, an invented magazine"
_REPORT = "pgm-pages-demo"


def demo(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"The HTML report. By default {_REPORT}.html or, if that exists, a numbered name.",
        ),
    ] = None,
    save_pages: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Also write the pages, to try other commands on."),
    ] = None,
    report: Annotated[bool, typer.Option(help="Write the HTML report.")] = True,
) -> None:
    """See what context does, on a small invented magazine."""
    from pgm_pages import datasets
    from pgm_pages.formats import read_table

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"a report is HTML: end the name {output} in .html")
    check_output(output)
    pages, model = datasets.demo(), datasets.demo_model()
    if save_pages:
        check_output(save_pages, (), lambda path: read_table(path).equals(pages))
        format_of(save_pages)
        emit(pages, save_pages)
    print(*_story(model, pages), sep="\n\n", end="\n\n", flush=True)
    if report:
        _write_report(model, pages[pages["split"] == "test"], output)
    if save_pages:
        note(f"Wrote {save_pages}. Next: pgm-pages train {save_pages} -o lantern.pgmp")
    else:
        note("Next: `pgm-pages explore` to correct these pages, or `pgm-pages classify book.pdf`.")


def _story(model: "PageClassifier", pages: "pd.DataFrame") -> Iterator[str]:
    from pgm_pages.cli.display import rendered, tree
    from pgm_pages.sequence.evaluation import evaluate

    test = pages[pages["split"] == "test"]
    scores = evaluate(model, test)
    rows = scores.pages
    alone, right = rows["isolated"] == rows["truth"], scores.correct
    fixed, broken = rows[right & ~alone], rows[alone & ~right]
    issues = pages.groupby("split")["document"].nunique()
    yield _paragraph(
        f"{_TITLE}. From {issues['train']} labelled issues, a model has just learned the words of "
        f"{len(model.classes_)} kinds of page, and a grammar of the order in which they come. It "
        f"labels {issues['test']} new issues twice: each page alone, and then in context."
    )
    example = fixed.iloc[0]
    shown = rows.assign(effect="")[rows["document"] == example["document"]]
    shown.loc[shown.index.intersection(fixed.index), "effect"] = "fixed"
    shown.loc[shown.index.intersection(broken.index), "effect"] = "broken"
    shown = shown[["page", "truth", "isolated", "label", "probability", "effect"]]
    shown = shown.rename(columns={"isolated": "alone", "label": "in context"})
    yield f"Issue {example['document']}:\n\n" + "".join(rendered([shown])).rstrip()

    issue = test[test["document"] == example["document"]]
    text = issue.loc[issue["page"] == example["page"], "text"].iloc[0]
    yield _paragraph(f'Page {example["page"]} reads: "{" ".join(text.split())}"')
    causes = model.posterior(issue).explain(example["page"], example["label"], example["isolated"])
    around = causes["kind"].isin(["before", "after"])
    words, context = causes["log_odds"][~around].sum(), causes["log_odds"][around].sum()
    yield _paragraph(
        f"In log odds of {example['label']} against {example['isolated']}, its own words give "
        f"{words:+.1f} and the pages around it give {context:+.1f}, so context wins."
    )
    cost = "".join(
        f" Issue {row.document}, page {row.page} is {row.truth}, where the grammar expects "
        f"{row.label}."
        for row in broken.head(1).itertuples()
    )
    yield _paragraph(
        f"Of all {len(rows)} pages, {scores.isolated_accuracy:.0%} are right alone and "
        f"{scores.accuracy:.0%} in context, which fixes {counted(len(fixed), 'page')} and breaks "
        f"{len(broken)}.{cost}"
    )
    sections = tree(model.outline(issue))
    yield (
        f"The outline of issue {example['document']}:\n\n" + "".join(rendered([sections])).rstrip()
    )


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 78)


def _write_report(model: "PageClassifier", pages: "pd.DataFrame", output: Path | None) -> None:
    from pgm_pages.views.explorer import write_report

    names = (Path(f"{_REPORT}{f'-{n}' * (n > 1)}.html") for n in count(1))
    path = output or next(name for name in names if not (name.exists() or name.is_symlink()))
    try:
        write_report(model, pages, path, title=_TITLE)
    except OutputError as error:
        if output:
            raise
        note(f"There is no report: {error}. Choose a place for it with -o.")
    else:
        note(f"Wrote {path}: open it to see every page, and the reasons for its label.")
