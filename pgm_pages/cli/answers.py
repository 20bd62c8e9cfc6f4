"""The answers of `pgm-pages query`: each is a table or a text, and many can be drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pandas as pd

from pgm_pages import views
from pgm_pages.cli.console import note, printable
from pgm_pages.cli.output import emit, emit_text, flat, format_of, is_picture
from pgm_pages.documents.labels import Category
from pgm_pages.errors import SettingError
from pgm_pages.sequence.posterior import Posterior

_CAUSES_ON_A_TERMINAL = 20
_OVER_STATES = {
    "smoothed": "state_marginals",
    "filtered": "state_filtered",
    "isolated": "state_isolated",
}
_TABLES = {
    "smoothed": "marginals",
    "filtered": "filtered",
    "isolated": "isolated",
    "forward": "log_forward",
    "backward": "log_backward",
    "best": "log_best",
    "starts": "section_starts",
}


@dataclass(frozen=True)
class Answer:
    table: pd.DataFrame | None = None
    """Its index is written if it has a name."""
    draw: "Callable[[], views.Picture] | None" = None
    text: str | None = None
    brief: pd.DataFrame | None = None
    """A shorter table, for people."""

    def write(self, output: Path | None, format: str | None, pages: list[int] | None) -> None:
        if is_picture(output):
            if self.draw is None:
                raise SettingError(f"this answer cannot be drawn, so it cannot go into {output}")
            self.draw().save(output)
        elif self.text is not None:
            emit_text((f"{printable(line)}\n" for line in self.text.split("\n")), output)
        elif (table := self.table) is None:
            raise SettingError("this answer is a picture: give -o FILE.svg, .png or .pdf")
        else:
            if self.brief is not None and format_of(output, format) == "table":
                table = self.brief
            if pages and table.index.name == "page":
                table = table[table.index.isin(pages)]
            emit(flat(table) if any(table.index.names) else table, output, format)


def view(posterior: Posterior, name: str, states: bool, pages: list[int] | None) -> Answer:
    match name:
        case "unrolled" | "trellis" | "messages" | "junction-tree":
            return Answer(draw=lambda: getattr(views, name.replace("-", "_"))(posterior, pages))
        case "path":
            return Answer(_path(posterior), lambda: _map(posterior, pages))
        case "informative":
            table = pd.concat([posterior.information, posterior.path, posterior.confidence], axis=1)
            return Answer(table.sort_values("bits", ascending=False, kind="stable"))
        case "likelihood":
            figures = {
                "log_likelihood": [posterior.log_likelihood],
                "path_log_probability": [posterior.path_log_probability],
            }
            return Answer(pd.DataFrame(figures))
    table = getattr(posterior, (_TABLES | _OVER_STATES if states else _TABLES)[name])
    in_the_map = name in ("smoothed", "isolated") and not states
    return Answer(table, (lambda: _map(posterior, pages)) if in_the_map else None)


def explanation(posterior: Posterior, page: int, a: Category, b: Category) -> Answer:
    causes = posterior.explain(page, a, b)
    a, b = causes.attrs["a"], causes.attrs["b"]
    note(f"Page {page}: the log odds of {a} against {b} are {causes['log_odds'].sum():+.3f}.")
    brief, rest = causes[:_CAUSES_ON_A_TERMINAL], causes[_CAUSES_ON_A_TERMINAL:]
    if len(rest):
        others = {
            "kind": "",
            "name": f"{len(rest)} smaller causes",
            "log_odds": rest["log_odds"].sum(),
        }
        brief = pd.concat([brief, pd.DataFrame([others])], ignore_index=True)
    return Answer(causes, lambda: views.explanation(posterior, page, a, b), brief=brief)


def comparison(before: Posterior, after: Posterior, pages: list[int] | None) -> Answer:
    return Answer(before.compare(after), lambda: views.comparison(before, after, pages))


def joint(posterior: Posterior, pages: list[int]) -> Answer:
    """A row for each possible combination of labels, the most probable first."""
    factor = posterior.joint(*pages)
    names = [f"page_{posterior.pages[int(node[2:]) - 1]}" for node in factor.variables]
    index = pd.MultiIndex.from_product(
        [factor.state_names[n] for n in factor.variables], names=names
    )
    table = pd.DataFrame({"probability": factor.values.ravel()}, index)
    table = table[table["probability"] > 0].sort_values("probability", ascending=False)
    return Answer(table, brief=table[table["probability"] >= 0.0005])


def best(posterior: Posterior, k: int) -> Answer:
    """For people, each labelling after the first shows only where it differs from the first."""
    table = posterior.best(k)
    rows = table["labels"].tolist()
    whole = [_runs(posterior.pages, labels) for labels in rows]
    brief = [whole[0], *(f"as 1, but {_runs(posterior.pages, row, rows[0])}" for row in rows[1:])]
    return Answer(table.assign(labels=whole), brief=table.assign(labels=brief))


def _runs(pages: pd.Index, labels: Sequence[Category], unless: Sequence[Category] = ()) -> str:
    """
    >>> _runs(pd.RangeIndex(1, 5), "aabb"), _runs(pd.RangeIndex(1, 5), "aabb", unless="abbb")
    ('1-2 a; 3-4 b', '2 a')
    """
    parts = []
    for (label, same), run in groupby(
        range(len(labels)), lambda t: (labels[t], bool(unless) and labels[t] == unless[t])
    ):
        first, *rest = pages[list(run)]
        if not same:
            parts.append(f"{first}-{rest[-1]} {label}" if rest else f"{first} {label}")
    return "; ".join(parts)


def section(posterior: Posterior, category: str) -> Answer:
    span = posterior.section(category)
    rows = [("present", "", span.present)]
    rows += [(str(part.name), str(n), p) for part in span[1:] for n, p in part[part > 0].items()]
    table = pd.DataFrame(rows, columns=["question", "answer", "probability"])
    return Answer(table, brief=table[(table["probability"] >= 0.0005) | (table.index == 0)])


def _map(posterior: Posterior, pages: list[int] | None) -> "views.Picture":
    """The input's own labels are outlined, if it has any."""
    is_labelled = posterior.document.labels().notna().any()
    return views.posterior_map(posterior, "label" if is_labelled else None, pages)


def _path(posterior: Posterior) -> pd.DataFrame:
    isolated = posterior.isolated.idxmax(axis=1).rename("isolated")
    return pd.concat([posterior.path, posterior.confidence, posterior.state_path, isolated], axis=1)
