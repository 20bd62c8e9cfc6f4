"""Sources that only models saved in format 1 have. They can be scored, and no longer fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from pgm_pages._base.arrays import Floats, softmax
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.labels import Category
from pgm_pages.features.context import against_document, document_medians, window_means
from pgm_pages.features.extractor import HINGES, FeatureExtractor
from pgm_pages.features.layout import Columns
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.scaling import Scaler
from pgm_pages.sources.base import On, Potentials, Source
from pgm_pages.sources.headings import HeadingFurtherDown, Headings, NoHeading
from pgm_pages.sources.logistic import Logistic, Opening
from pgm_pages.sources.naive_bayes import DampedNaiveBayes
from pgm_pages.sources.position import BaseRate, Fragment, Position, wholeness

_Source = TypeVar("_Source", bound=Source)

_COMPARED = ", against the document"
_SHAPES = """capitals; digits; full stops; commas; dashes; quotation marks; other marks;
    lines from a capital; lines from a digit; lines to a digit; lines to a letter;
    lines in capitals; short lines; lines in alphabetical order; lines; first line; last line;
    first line's capitals; opening capitals; starts in lower case; last line's capitals;
    ends with a stop; line length"""


@storable("comparing extractor")
@dataclass(frozen=True, eq=False)
class ComparingExtractor(FeatureExtractor):
    """Its layout also has some values less the median of their document."""

    def columns(self, features: PageFeatures) -> Columns:
        own = super().columns(features)
        names = [n.removesuffix(_COMPARED) for n in self.scaler.names if n.endswith(_COMPARED)]
        return own | against_document({name: own[name] for name in names}, features.documents)


class Retired(Source, stored_as="retired"):
    """A score that is worked out from the logistic and naive Bayes scores of the whole document."""

    remainder = "document", ""
    logistic: Logistic
    """With the layout that is compared with the document; `alone` is without it."""
    alone: Logistic
    bayes: DampedNaiveBayes
    relative: bool
    """Whether a page is judged by how it differs from its document's median page."""
    sections: Floats
    """(2K + 1, K): from both scores and a constant, to scores corrected on whole sections."""
    shortest: int

    def potentials(self, features: PageFeatures) -> Potentials:
        scores = features.derived((self.logistic, "retired"), lambda: self._scores(features))
        return Potentials(**dict.fromkeys(self.first_weights, scores[self.name]))

    def check(self) -> None:
        size = len(self.categories)
        require(self.sections.shape == (2 * size + 1, size) and self.shortest > 0, "sections")

    def _scores(self, features: PageFeatures) -> dict[str, Floats]:
        documents, prior = features.documents, self.bayes.prior
        logistic, bayes = self.logistic.scores(features), self.bayes.scores(features)
        whole = wholeness(features, self.shortest)[documents.document, None]
        known = (documents.lengths / (documents.lengths + 5))[documents.document, None]
        typical = [
            self.relative * whole * known * document_medians(scores, documents)
            for scores in (logistic, bayes)
        ]
        odds = logistic + np.log(prior) / 2
        (shares,) = window_means(softmax(logistic + np.log(prior)), documents, [(-(2**31), 2**31)])
        before, after = window_means(bayes, documents, [(-5, 0), (0, 5)])
        both = np.hstack([logistic - typical[0], bayes - typical[1]])
        rest = (not self.relative) * whole * np.log((shares + 0.01) / (prior + 0.01))
        return {
            "logistic" + _COMPARED: logistic - typical[0] - self.alone.scores(features),
            "naive Bayes" + _COMPARED: -typical[1],
            "veto": np.minimum(odds - odds.max(axis=1, keepdims=True) + 3, 0),
            "sections": both @ self.sections[:-1] + self.sections[-1],
            "rest of the document": rest,
            "shift in words": after - before,
        }


def named_sources(
    reader: Mapping[str, Any], experts: Mapping[str, Any], categories: list[Category]
) -> Iterator[tuple[Source, list[int]]]:
    """Format 1's evidence as sources, each with its potentials' rows among the old weights."""

    def source(kind: type[_Source], **learned: Any) -> _Source:
        return kind.from_attributes(categories=categories, **learned)

    measures = [f"`{name}`" for name in reader["measures"]]
    names = [*measures, "words", "blank", "variety of words"]
    names += [name + _COMPARED for name in [*measures, "words"]]
    names += [" ".join(name.split()) for name in _SHAPES.split(";")]
    names += [name + _COMPARED for name in ("capitals", "digits", "line length")]
    scaler = Scaler(names, reader["centres"], reader["scales"])
    extractor = ComparingExtractor(reader["vocabulary"], reader["idf"], reader["measures"], scaler)
    page, position = experts["page"], experts["position"]
    own = np.repeat([not name.endswith(_COMPARED) for name in names], HINGES)
    page_only = replace(page, here=page.here | {"layout": page.here["layout"] * own[:, None]})
    alone = source(Logistic, extractor=extractor, linear=page_only)
    words = {"vocabulary": extractor.vocabulary, "probabilities": experts["words"]}
    bayes = source(DampedNaiveBayes, extractor=extractor, prior=experts["prior"], **words)
    lengths = {name: position[name] for name in ("shortest", "longest")}
    shared = {
        "logistic": source(Logistic, extractor=extractor, linear=page),
        "alone": alone,
        "bayes": bayes,
        "shortest": position["shortest"],
    } | {name: experts[name] for name in ("relative", "sections")}

    def retired(name: str, on: On = "page") -> Retired:
        return source(Retired, name=name, first_weights={on: 0.0}, **shared)

    yield source(BaseRate), [0, 11]
    yield alone, [1]
    yield retired("logistic" + _COMPARED), [1]
    yield retired("veto"), [2]
    yield bayes, [3]
    yield retired("naive Bayes" + _COMPARED), [3]
    yield retired("sections"), [4]
    yield retired("rest of the document"), [5]
    for row, (end, table) in enumerate(zip(("start", "end"), position["log_ratios"], strict=True)):
        name = f"distance from the {end}"
        yield source(Position, end=end, name=name, log_ratios=table, **lengths), [6 + row]
    yield source(Fragment, ends=position["ends"], shortest=position["shortest"]), [8]
    yield source(Headings, table=experts["headings"]), [9, 14]
    yield source(HeadingFurtherDown, table=experts["headings"]), [10, 15]
    yield source(Opening, extractor=extractor, linear=experts["opening"], reads="document"), [12]
    yield retired("shift in words", "change"), [13]
    yield source(NoHeading, table=experts["headings"]), [16]
