"""Numbers that place a page in its document: its neighbours, its number, the headings around it."""

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, kernel
from pgm_pages.documents.table import Documents
from pgm_pages.features.heading_lines import HEAD_LIKENESS, HEAD_LINES, TOP_LINES
from pgm_pages.features.layout import Columns
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.word_kinds import ARABIC, PARTS, ROMAN

_COMPARED = ["words", "lines", "capitals", "digits", "line length", "full stops"]
_OF_NEIGHBOURS = [
    "words",
    "blank",
    "capitals",
    "lines to a number",
    "ends with a stop",
    "starts in lower case",
]
_LANDMARKS = {
    "chapter": ["chapter", "part"],
    "contents": ["contents", "illustrations"],
    "preface": ["preface", "thanks"],
    "introduction": ["introduction"],
    "abstract": ["abstract"],
    "conclusion": ["conclusion"],
    "appendix": ["appendix"],
    "notes": ["notes", "glossary"],
    "bibliography": ["bibliography"],
    "index": ["index"],
    "end": ["end"],
}


def shifted(values: np.ndarray, documents: Documents, step: int) -> np.ndarray:
    """Each page gets the values of the page `step` pages on, or 0 beyond its document."""
    other = (np.arange(len(documents)) + step).clip(0, len(documents) - 1)
    inside = documents.document[other] == documents.document
    inside &= other - np.arange(len(documents)) == step
    return np.asarray((values[other].T * inside).T)


def window_means(values: Floats, documents: Documents, windows: list[tuple[int, int]]) -> Floats:
    """For each window (a, b), the mean over the pages of t's document from t + a up to t + b."""
    means = np.empty((len(windows), *values.shape), np.float32)
    _window_means(
        np.ascontiguousarray(values, np.float32), documents.offsets, np.array(windows), means
    )
    return means


@kernel
def _window_means(values: Floats, offsets: Ints, windows: Ints, means: Floats) -> None:
    for document in range(len(offsets) - 1):
        first, pages = offsets[document], offsets[document + 1] - offsets[document]
        sums = np.zeros((pages + 1, values.shape[1]))
        for t in range(pages):
            for column in range(values.shape[1]):
                sums[t + 1, column] = sums[t, column] + values[first + t, column]
        for window in range(len(windows)):
            for t in range(pages):
                low = min(max(t + windows[window, 0], 0), pages)
                high = min(max(t + windows[window, 1], 0), pages)
                share = 1 / max(high - low, 1)
                for column in range(values.shape[1]):
                    total = sums[high, column] - sums[low, column]
                    means[window, first + t, column] = share * total


def document_medians(values: Floats, documents: Documents) -> Floats:
    """(pages, columns): the median of each page's document, ignoring NaN."""
    firsts, columns = documents.offsets[:-1], np.arange(values.shape[1])
    # Each column in order within each document, with NaN last.
    order = values.argsort(axis=0)
    order = order[documents.document[order].argsort(axis=0, kind="stable"), columns]
    known = np.add.reduceat(~np.isnan(values), firsts, dtype=int)
    middles = firsts[:, None] + np.array([(known - 1).clip(0), known]) // 2
    return np.asarray(values[order[middles, columns], columns].mean(axis=0)[documents.document])


def pages_since(marked: Bools, documents: Documents) -> Floats:
    """How far back the last marked page of the document is: 0 on one, and infinite with none."""
    here = np.arange(len(documents))
    last = np.maximum.accumulate(np.where(marked, here, -1), axis=-1)
    return np.where(last >= documents.offsets[documents.document], here - last, np.inf)


def count_before(marked: Bools | Floats, documents: Documents) -> tuple[Floats, Floats]:
    """The document's total up to and including each page, and after it."""
    sums = np.cumulative_sum(marked, dtype=float, include_initial=True)
    first, stop = documents.offsets[documents.document], documents.offsets[documents.document + 1]
    return sums[1:] - sums[first], sums[stop] - sums[1:]


def page_maxima(values: Floats | Ints | Bools, page: Ints, pages: int) -> Floats:
    """The largest of each page's values, or 0."""
    maxima = np.zeros(pages, np.float32)
    np.maximum.at(maxima, page, values.astype(np.float32))
    return maxima


def context_columns(features: PageFeatures) -> Columns:
    def compute() -> Columns:
        by_line = _numbering(features) | _running_heads(features) | _landmarks(features)
        return _place(features) | _neighbours(features) | features.where_text(by_line)

    return features.derived("context", compute)


def against_document(columns: Columns, documents: Documents) -> Columns:
    values = np.array([*columns.values()], float).T
    differences = (values - document_medians(values, documents)).T
    return {f"{n}, against the document": d for n, d in zip(columns, differences, strict=True)}


def _place(features: PageFeatures) -> Columns:
    documents = features.documents
    before, after = count_before(np.ones(len(documents)), documents)
    full_before, full_after = count_before(features.length >= 100, documents)
    return {
        "pages from the start": np.log(before),
        "pages to the end": np.log1p(after),
        "share of the document before": before / (before + after),
        "near the start": 1 / before,
        "near the end": 1 / (1 + after),
        "full pages before": np.log1p(full_before),
        "full pages after": np.log1p(full_after),
        "no full page before": full_before == 0,
        "no full page after": full_after == 0,
    }


def _neighbours(features: PageFeatures) -> Columns:
    documents, layout = features.documents, features.layout()
    columns = against_document({name: layout[name] for name in _COMPARED}, documents)
    names = [*_OF_NEIGHBOURS, "words, against the document"]
    values = np.column_stack([(layout | columns)[name] for name in names])
    for step, side in [(-1, "page before"), (1, "next page")]:
        moved = shifted(values, documents, step).T
        columns |= {f"{name} ({side})": v for name, v in zip(names, moved, strict=True)}
    for step, side in [(-2, "two pages before"), (2, "two pages on")]:
        columns[f"words ({side})"] = shifted(values[:, 0], documents, step)
    return columns


def _numbering(features: PageFeatures) -> Columns:
    documents, numbers = features.documents, features.numbers
    read, arabic = numbers.line >= 0, numbers.style == ARABIC
    before, after = count_before(read & arabic, documents)
    roman_before, roman_after = count_before(read & (numbers.style == ROMAN), documents)
    restarts = arabic & (numbers.number == 1)
    return {
        "an arabic page number": arabic,
        "a roman page number": numbers.style == ROMAN,
        "its number is printed": read,
        "its number is printed (next page)": shifted(read, documents, 1),
        "its number is printed (page before)": shifted(read, documents, -1),
        "its number is at the top": read & (numbers.line < features.words.lines.offsets[:-1] + 3),
        "an odd page number": numbers.number % 2,
        "page number": np.log1p(numbers.number * arabic),
        "page 1": restarts,
        "an inserted leaf": numbers.inserted,
        "share of pages with a printed number": (before + after)
        / documents.lengths[documents.document],
        "before the numbered pages": (before == 0) & (after > 0),
        "after the numbered pages": (before > 0) & (after == 0) & ~read,
        "among the roman pages": (roman_before > 0) & (roman_after > 0),
        "the numbers have restarted": count_before(restarts, documents)[0] > 1,
    }


def _running_heads(features: PageFeatures) -> Columns:
    headings, pages = features.headings, len(features)
    top = features.words.lines.rank[headings.line] < HEAD_LINES
    repeats, repeated = (
        page_maxima(likeness[top], headings.page[top], pages)
        for likeness in (headings.repeats, headings.repeated)
    )
    sums = count_before(repeats >= HEAD_LIKENESS, features.documents)
    return {
        "repeats a running head": repeats,
        "its head is repeated": repeated,
        "repeats a running head (next page)": shifted(repeats, features.documents, 1),
        "its head is repeated (page before)": shifted(repeated, features.documents, -1),
        "share of pages with a running head": sum(sums)
        / features.documents.lengths[features.documents.document],
    }


def _landmarks(features: PageFeatures) -> Columns:
    """The headings that name a part: which came last, how long ago, and how many are to come."""
    documents, headings, words = features.documents, features.headings, features.words
    landmark = np.full(len(PARTS) + 1, -1)
    for index, parts in enumerate(_LANDMARKS.values()):
        landmark[[PARTS.index(part) for part in parts]] = index
    brief = words.count[headings.line] <= headings.prefix + 4
    usable = words.displayed[headings.line] & (brief | (headings.depth > 0))
    usable &= (headings.order < TOP_LINES) | (words.lines.capitals[headings.line] > 0.6)
    usable &= ~features.is_contents[headings.page] | (landmark[headings.part] == 1)
    marked = np.zeros((len(_LANDMARKS) + 1, len(documents)), bool)
    marked[landmark[headings.part[usable]], headings.page[usable]] = True
    marked[1] |= features.is_contents
    since = pages_since(marked[:-1], documents)
    latest = (since == since.min(axis=0)) & np.isfinite(since)
    columns: Columns = {"looks like the contents": features.is_contents}
    for index, name in enumerate(_LANDMARKS):
        columns[f"soon after a heading for {name}"] = 1 / np.sqrt(1 + since[index])
        columns[f"the last heading was for {name}"] = latest[index]
    for name in ("chapter", "contents", "introduction", "appendix", "bibliography"):
        before, after = count_before(marked[list(_LANDMARKS).index(name)], documents)
        columns[f"a heading for {name} is to come"] = after > 0
        columns[f"share of the headings for {name} that are past"] = before / (before + after + 1)
    return columns
