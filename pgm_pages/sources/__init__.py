"""Sources of evidence: each is one observed child of every page in the network.

`PageClassifier.classic()` has `[NaiveBayes()]`, and `PageClassifier()` has `default()`.
"""

from pgm_pages.sources import inherited as inherited
from pgm_pages.sources import retired as retired
from pgm_pages.sources.base import Contribution, Emission, Potentials, Source
from pgm_pages.sources.blank import Blank
from pgm_pages.sources.context import Context, RestOfDocument, StartContext
from pgm_pages.sources.gaussian import Gaussian
from pgm_pages.sources.headings import HeadingFurtherDown, Headings, NoHeading
from pgm_pages.sources.logistic import Logistic, Opening, StartWords
from pgm_pages.sources.naive_bayes import DampedNaiveBayes, NaiveBayes
from pgm_pages.sources.position import BaseRate, Fragment, Position
from pgm_pages.sources.scores import Scores

__all__ = [
    "BaseRate",
    "Blank",
    "Context",
    "Contribution",
    "DampedNaiveBayes",
    "Emission",
    "Fragment",
    "Gaussian",
    "HeadingFurtherDown",
    "Headings",
    "Logistic",
    "NaiveBayes",
    "NoHeading",
    "Opening",
    "Position",
    "Potentials",
    "RestOfDocument",
    "Scores",
    "Source",
    "StartContext",
    "StartWords",
    "default",
]


def default() -> list[Source]:
    """The sources of `PageClassifier()`. Training leaves out any that it has no examples for."""
    return [
        BaseRate(),
        Logistic(),
        DampedNaiveBayes(),
        Opening(),
        Headings(),
        HeadingFurtherDown(),
        NoHeading(),
        Position("start"),
        Position("end"),
        Fragment(),
        Context(),
        RestOfDocument(),
        StartWords(),
        StartContext(),
    ]
