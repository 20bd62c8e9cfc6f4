"""A section's title: a few lines of its first page, or its entry in the contents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from pgm_pages._base.arrays import Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.labels import is_missing
from pgm_pages.features.layout import Columns
from pgm_pages.features.lines import DIGIT, LOWER, OTHER, STOP
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.scaling import Scaler
from pgm_pages.features.section_starts import heading_columns, prominence
from pgm_pages.sources.perceptron import Perceptron
from pgm_pages.sources.training import TrainingSet

FIRST_LINES, MAX_LINES, MAX_CHARACTERS = 5, 5, 400
SAME_TITLE = 0.8
_MIN_EXAMPLES = 20
_LEAST_LOG_ODDS = -5.0
_LEADING_NUMBER = re.compile(
    r"^\W*(?:\w+\W+(?=[\divxlc]+\b))?(?:\d+|[ivxlc]+)\b\W*|^\W*(?:chapter|part|book|appendix)\W+\w+\W*",
    re.IGNORECASE,
)
_LEADERS = re.compile(r"(?:[\s.…·_,-]{2,}|\s)(?:\d{1,4}|[ivxlc]{1,7})\W*$|(?:\s*[.…·]){3,}.*$")


class Title(NamedTuple):
    text: str | None
    heading: int
    """Its row among the features' `headings`, or -1."""


class _Candidates(NamedTuple):
    """Runs of lines, sorted by page."""

    page: Ints
    heading: Ints
    first: Ints
    last: Ints
    listed: Ints
    """1 if the lines are those of the heading's entry in the contents."""


@storable("title chooser")
@dataclass(frozen=True, eq=False)
class TitleChooser:
    """Scores each candidate by how likely it is to be the title that a cataloguer would give."""

    scaler: Scaler
    perceptron: Perceptron

    def __post_init__(self) -> None:
        require(len(self.perceptron.hidden) == len(self.scaler.names), "title chooser")
        require(self.perceptron.output_bias.shape == (2,), "title chooser")

    @classmethod
    def learn(cls, training: TrainingSet) -> Self | None:
        features = training.features
        if "title" not in features.documents.table:
            return None
        titles = features.documents.column("title").tolist()
        pages = [t for t in np.flatnonzero(training.starts == 1) if not is_missing(titles[t])]
        found = _candidates(features, np.array(pages, int))
        likeness = np.array(
            [
                title_likeness(_text(features, found, index), str(titles[page]))
                for index, page in enumerate(found.page)
            ]
        )
        best = np.zeros(len(features))
        np.maximum.at(best, found.page, likeness)
        right = likeness >= np.maximum(SAME_TITLE, best[found.page] - 0.03)
        # A passable title is no example either way.
        clear = right | (likeness < SAME_TITLE)
        if right.sum() < _MIN_EXAMPLES or right[clear].all():
            return None
        columns = _columns(features, found)
        scaler = Scaler.learn(columns)
        inputs, classes = scaler.scores(columns)[clear], right[clear].astype(int)
        return cls(
            scaler,
            Perceptron.fit(inputs, classes, np.ones(len(classes)), np.ones(2), 10, training.seed),
        )

    def titles(self, features: PageFeatures, pages: Ints) -> list[Title]:
        found = _candidates(features, pages)
        titles = dict.fromkeys(pages.tolist(), Title(None, -1))
        if found.page.size:
            odds = np.diff(self.perceptron.scores(self.scaler.scores(_columns(features, found))))[
                :, 0
            ]
            order = np.lexsort((-odds, found.page))
            for index in order[np.diff(found.page[order], prepend=-1) != 0]:
                if odds[index] > _LEAST_LOG_ODDS:
                    titles[found.page[index]] = Title(
                        _text(features, found, index) or None, found.heading[index]
                    )
        return list(titles.values())


def title_likeness(a: str, b: str) -> float:
    """difflib's ratio on letters and digits, with or without either's leading number.

    Below `SAME_TITLE`, it may be given as 0.

    >>> title_likeness("CHAP. IV. The Storm.", "The storm")
    1.0
    """
    best = 0.0
    for x, y in product(_spellings(a), _spellings(b)):
        if 2 * min(len(x), len(y)) >= SAME_TITLE * (len(x) + len(y)):
            best = max(best, 1.0 if x == y else SequenceMatcher(None, x, y).ratio())
    return best


def _spellings(title: str) -> set[str]:
    return {
        re.sub(r"[\W_]", "", text.lower()) for text in (title, _LEADING_NUMBER.sub("", title, 1))
    } - {""}


def _candidates(features: PageFeatures, pages: Ints) -> _Candidates:
    """From each of the pages' most prominent lines, a few lines; and its entry in the contents."""
    headings, entries, lines = features.headings, features.entries, features.words.lines
    has_letters = (lines.letters[headings.line] > 0) | (headings.depth > 0)
    rows = np.flatnonzero(np.isin(headings.page, pages) & has_letters)
    rows = rows[np.lexsort((-prominence(features)[rows], headings.page[rows]))]
    rows = rows[
        np.arange(len(rows)) - np.searchsorted(headings.page[rows], headings.page[rows])
        < FIRST_LINES
    ]
    entry = features.alignment.entry[rows]
    heading = np.repeat(np.append(rows, rows[entry >= 0]), MAX_LINES)
    first = np.repeat(np.append(headings.line[rows], entries.line[entry[entry >= 0]]), MAX_LINES)
    limit = np.append(
        lines.offsets[headings.page[rows] + 1] - 1, entries.last_line[entry[entry >= 0]]
    )
    last = first + np.arange(len(first)) % MAX_LINES
    listed = (np.arange(len(first)) >= MAX_LINES * len(rows)).astype(int)
    kept = np.flatnonzero(last <= np.repeat(limit, MAX_LINES))
    kept = kept[lines.end[last[kept]] - lines.start[first[kept]] <= MAX_CHARACTERS]
    kept = kept[np.argsort(headings.page[heading[kept]], kind="stable")]
    return _Candidates(
        headings.page[heading[kept]], heading[kept], first[kept], last[kept], listed[kept]
    )


def _text(features: PageFeatures, found: _Candidates, index: int) -> str:
    def pieces() -> Iterator[str]:
        for line in range(found.first[index], found.last[index] + 1):
            text = features.line_text(line)
            yield (
                text[:-1]
                if features.words.lines.hyphenated[line] and text[-2:-1].isalpha()
                else f"{text} "
            )

    text = "".join(pieces()).strip()
    if found.listed[index]:
        text = (
            _LEADERS.sub("", _LEADERS.sub("", text, 1), 0)
            if ".." in text.replace(" ", "")
            else _LEADERS.sub("", text, 1)
        )
    elif (
        features.headings.skipped[found.heading[index]]
        and not features.headings.depth[found.heading[index]]
    ):
        text = text.partition(" ")[2] or text
    return text.strip(" .,:;")


def _columns(features: PageFeatures, found: _Candidates) -> Columns:
    words, headings = features.words, features.headings
    lines, (page, heading, first, last, listed) = words.lines, found
    span = np.minimum(first + np.arange(MAX_LINES)[:, None], last)
    counted = first + np.arange(MAX_LINES)[:, None] <= last
    following = np.minimum(last + 1, len(lines.page) - 1)
    goes_on = last + 1 < lines.offsets[lines.page[last] + 1]
    count, letters = (
        (values[span] * counted).sum(axis=0) for values in (words.count, lines.letters)
    )
    marks = ((lines.characters[OTHER][span] + lines.characters[DIGIT][span]) * counted).sum(axis=0)
    width = features.layout()["line length"][page]
    entry = features.alignment.entry[heading]
    entries = features.entries
    stops = (
        (words.first + words.count)[entries.last_line] - words.first[entries.line] - entries.prefix
    )
    promised = np.append(stops - (entries.promise != 0), 0)[entry]
    own = count - headings.prefix[heading]
    score = prominence(features)[heading]
    top = np.full(len(features), -np.inf)
    np.maximum.at(top, page, score)
    columns: Columns = {name: values[heading] for name, values in heading_columns(features).items()}
    columns |= {f"{n + 1} lines": last - first == n for n in range(MAX_LINES)}
    return columns | {
        "from the contents": listed,
        "ends its entry": listed * (last == np.append(entries.last_line, -1)[entry]),
        "words in all": np.log1p(count),
        "nothing but a number": own <= 0,
        "as long as its entry": (entry >= 0) * (1 - listed) / (1 + np.abs(own - promised)),
        "shorter than its entry": (entry >= 0) & (own < promised),
        "marks and digits": marks / (letters + marks + 1),
        "letters in a word": np.log1p(letters / (count + 1)),
        "less prominent": top[page] - score,
        "all displayed": words.displayed[span].all(axis=0),
        "fewest capitals": lines.capitals[span].min(axis=0),
        "a stop inside": (
            (lines.closes[span] == STOP) & (span < last) & (words.count[span] > 2)
        ).any(axis=0),
        "a gap inside": (lines.gap[span] * (span > first)).any(axis=0),
        "last line: displayed": words.displayed[last],
        "last line: capitals": lines.capitals[last],
        "last line: width": np.log1p(lines.letters[last]) - width,
        "last line: words": np.log1p(words.count[last]),
        "last line: ends with a stop": lines.closes[last] == STOP,
        "last line: ends with a letter": lines.closes[last] <= LOWER + 1,
        "last line: ends with a short word": np.append(words.word_lengths, 0)[words.word(last, -1)]
        <= 3,
        "last line: starts in lower case": lines.opens[last] == LOWER,
        "last line: after a gap": lines.gap[last],
        "last line: hyphenated": lines.hyphenated[last],
        "last line: case like the one before": np.abs(
            lines.capitals[last] - lines.capitals[np.maximum(last - 1, first)]
        ),
        "next line: exists": goes_on,
        "next line: displayed": goes_on & words.displayed[following],
        "next line: capitals": goes_on * lines.capitals[following],
        "next line: width": goes_on * (np.log1p(lines.letters[following]) - width),
        "next line: starts in lower case": goes_on & (lines.opens[following] == LOWER),
        "next line: starts with a digit": goes_on & (lines.opens[following] == DIGIT),
        "next line: after a gap": goes_on * lines.gap[following],
        "page: lines": features.layout()["lines"][page],
        "page: line length": width,
    }
