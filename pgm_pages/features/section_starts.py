"""Numbers that say whether a section starts on a page: its main heading, and the contents."""

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.features.contents import signed_numbers
from pgm_pages.features.context import count_before, page_maxima, shifted
from pgm_pages.features.heading_lines import NUMBERED_PARTS
from pgm_pages.features.layout import Columns
from pgm_pages.features.lines import LOWER, STOP
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.word_kinds import ARABIC, LETTER, PARTS, ROMAN, SPELLED, is_among

_GROUPS = {
    "a chapter": ["chapter"],
    "a part": ["part"],
    "a piece": ["piece"],
    "an issue": ["issue"],
    "an appendix": ["appendix"],
    "a caption": ["caption", "table", "end"],
    "front matter": ["contents", "illustrations", "preface", "thanks", "abstract", "symbols"],
    "an introduction": ["introduction", "conclusion"],
    "back matter": ["glossary", "index", "declaration"],
    "notes or references": ["notes", "bibliography"],
}


def heading_columns(features: PageFeatures) -> Columns:
    """A value for each of the `headings` lines, rather than for each page."""
    return features.derived("heading lines", lambda: _heading_columns(features))


def prominence(features: PageFeatures) -> Floats:
    """For each of the `headings` lines, how much it stands out as the first line of a title."""
    return features.derived("prominence", lambda: _prominence(features))


def _prominence(features: PageFeatures) -> Floats:
    line, headings = heading_columns(features), features.headings
    in_series = np.add(
        line["follows the number before"], line["leads to the next number"], dtype=float
    )
    numbered = is_among(headings.part, NUMBERED_PARTS) & (headings.depth == 1)
    named = (headings.part >= 0) & ~line["names a caption"].astype(bool)
    sparse = line["others of its form per page"] < 0.6
    return np.asarray(
        1.5 * line["is in the contents"] * (1 + 0.5 * line["is on the page that the contents give"])
        - 1.5 * line["is a subsection in the contents"]
        + 2.0 * numbered
        + 0.8 * named
        + 0.7 * in_series * sparse * line["is displayed"]
        + 0.7 * line["is displayed"]
        + 0.7 * line["capitals"]
        + 1.5 / (1 + headings.order)
        - 3.0 * headings.is_head
        - 2.0 * line["repeats the number of the last such heading"]
        - 1.0 * (headings.depth > 1)
    )


def most_prominent(features: PageFeatures) -> Ints:
    """Each page's most prominent row of `headings`, or -1."""

    def compute() -> Ints:
        page, score = features.headings.page, prominence(features)
        top = np.full(len(features), -np.inf)
        np.maximum.at(top, page, score)
        best, rows = np.full(len(features), -1), np.flatnonzero(score == top[page])[::-1]
        best[page[rows]] = rows
        return best

    return features.derived("most prominent", compute)


def start_columns(features: PageFeatures) -> Columns:
    return features.derived("starts", lambda: features.where_text(_start_columns(features)))


def _heading_columns(features: PageFeatures) -> Columns:
    words, headings, series = features.words, features.headings, features.series
    lines, line, page = words.lines, headings.line, headings.page
    entries, alignment = features.entries, features.alignment
    aligned = alignment.entry >= 0

    def of_entry(values: Ints) -> Ints:
        return np.asarray(np.append(values, 0)[alignment.entry])

    promise = of_entry(entries.promise)
    printed = signed_numbers(features.numbers)[page]
    below, above = np.minimum(line + 1, len(lines.page) - 1), line - 1
    has_below, has_above = line + 1 < lines.offsets[page + 1], lines.rank[line] > 0
    columns: Columns = {
        "lines above it": np.log1p(headings.order),
        "is first": headings.order == 0,
        "is a running head": headings.is_head,
        "repeats a line before": headings.repeats,
        "is repeated": headings.repeated,
        "is displayed": words.displayed[line],
        "capitals": lines.capitals[line],
        "words": np.log1p(words.count[line]),
        "is only a number": words.count[line] <= headings.prefix,
        "starts in lower case": lines.opens[line] == LOWER,
        "ends with a stop": lines.closes[line] == STOP,
        "follows a gap": lines.gap[line],
        "follows a full stop": has_above & (lines.closes[above] == STOP),
        "follows a displayed line": has_above & words.displayed[above],
        "a displayed line follows": has_below & words.displayed[below],
        "capitals below": has_below * lines.capitals[below],
        "lower case follows": has_below & (lines.opens[below] == LOWER),
        "has an arabic number": headings.style == ARABIC,
        "has a roman number": headings.style == ROMAN,
        "has a number in words": headings.style == SPELLED,
        "has a letter": headings.style == LETTER,
        "is number 1": (headings.number == 1) & (headings.depth == 1),
        "is numbered as a subsection": headings.depth > 1,
        "follows the number before": series.since > 0,
        "leads to the next number": series.until > 0,
        "pages since the number before": np.log1p(series.since.clip(0)),
        "pages to the next number": np.log1p(series.until.clip(0)),
        "others with its number": np.log(series.namesakes.clip(1)),
        "others of its form per page": np.sqrt(series.density),
        "its form makes a series": series.linked,
        "is in the contents": aligned,
        "is like an entry of the contents": alignment.coverage,
        "words shared with the contents": np.log1p(alignment.mass),
        "is on the page that the contents give": (promise == printed) & (promise != 0),
        "is a subsection in the contents": of_entry(entries.depth) > 1,
        "is numbered in the contents": of_entry(entries.depth) == 1,
        "is a named part in the contents": of_entry(entries.part + 1) > 0,
    }
    columns["repeats the number of the last such heading"] = _repeats_a_number(features)
    for name, parts in _GROUPS.items():
        columns[f"names {name}"] = is_among(headings.part, [PARTS.index(part) for part in parts])
    return columns


def _repeats_a_number(features: PageFeatures) -> Bools:
    """Whether "Chapter 3" follows "Chapter 3", as the first running head of a chapter does."""
    headings = features.headings
    named = is_among(headings.part, NUMBERED_PARTS) & (headings.depth == 1)
    rows = np.flatnonzero(named & ~features.is_contents[headings.page])
    form = features.documents.document[headings.page[rows]] * len(PARTS) + headings.part[rows]
    order = np.argsort(form, kind="stable")
    rows, numbered = rows[order], form[order] * 2**10 + headings.number[rows[order]]
    repeats = np.zeros(len(named), bool)
    repeats[rows[1:]] = np.diff(numbered) == 0
    return repeats


def _start_columns(features: PageFeatures) -> Columns:
    documents, headings, pages = features.documents, features.headings, len(features)
    best, by_line = most_prominent(features), heading_columns(features)
    has_heading = np.flatnonzero(best >= 0)
    rows = best[has_heading]

    def of_heading(values: Floats | Ints | Bools) -> Floats:
        found = np.zeros(pages)
        found[has_heading] = values[rows]
        return found

    columns: Columns = {f"the heading: {name}": of_heading(v) for name, v in by_line.items()}
    score = of_heading(prominence(features)).clip(0)
    lengths = documents.lengths[documents.document]

    def share(marked: Floats) -> Floats:
        return np.asarray(np.sqrt(sum(count_before(marked, documents)) / lengths))

    # A section heading is the most prominent kind in its document; lesser kinds are subsections.
    rank = (
        np.lexsort((-score, documents.document)).argsort() - documents.offsets[documents.document]
    )
    first_subsection = (headings.depth == 2) & ~headings.is_head & (headings.order < 30)
    first_subsection &= (
        features.words.kinds.value[features.words.word(headings.line, headings.skipped + 1)] == 1
    )
    return columns | {
        "prominence": score,
        "prominence (page before)": shifted(score, documents, -1),
        "prominence (two pages before)": shifted(score, documents, -2),
        "prominence (next page)": shifted(score, documents, 1),
        "share of pages more prominent": np.sqrt(rank / lengths),
        "a subsection numbered .1": page_maxima(first_subsection, headings.page, pages),
        "share of pages in the contents": share(columns["the heading: is in the contents"] * 1.0),
        "share of pages that name a chapter": share(columns["the heading: names a chapter"] * 1.0),
        "share of pages that name a piece": share(columns["the heading: names a piece"] * 1.0),
        "share of pages that name an issue": share(columns["the heading: names an issue"] * 1.0),
        "share of pages with a subsection": share(
            page_maxima(headings.depth > 1, headings.page, pages)
        ),
        **_promised(features),
        **_listed(features),
    }


def _listed(features: PageFeatures) -> Columns:
    """Whether any line of the page is in the contents, and how its entry ranks among the others."""
    line, headings, documents = heading_columns(features), features.headings, features.documents
    on_time = line["is on the page that the contents give"]
    listed = line["is in the contents"].astype(bool)
    main = listed & ~line["is a subsection in the contents"].astype(bool) & (headings.depth < 2)
    numbered = main & (line["is numbered in the contents"].astype(bool) | (headings.depth == 1))
    kinds = {
        "a main entry": main,
        "a main entry, on its page": main * on_time,
        "a numbered entry": numbered,
        "a numbered entry, on its page": numbered * on_time,
        "a numbered entry in a series": numbered * line["its form makes a series"],
        "a subsection's entry": listed & ~main,
    }
    columns: Columns = {}
    for name, values in kinds.items():
        columns[f"has {name}"] = page_maxima(values, headings.page, len(features))
    for name in ("a main entry", "a numbered entry", "a subsection's entry"):
        total = sum(count_before(columns[f"has {name}"] * 1.0, documents))
        columns[f"pages that have {name}"] = np.log1p(total)
    unlisted = (columns["pages that have a main entry"] > 1.5) & (columns["has a main entry"] == 0)
    return columns | {"the contents list other pages, and not this": unlisted}


def _promised(features: PageFeatures) -> Columns:
    """Whether the contents give a page's printed number, whatever stands on that page."""
    documents, entries = features.documents, features.entries
    printed = signed_numbers(features.numbers)
    keys = documents.document * 2**16 + printed
    promises = documents.document[features.words.lines.page[entries.line]] * 2**16 + entries.promise
    kinds = {"an entry": entries.depth >= 0, "a numbered entry": entries.depth == 1}
    return {
        f"{name} of the contents gives its number": (printed != 0) & np.isin(keys, promises[chosen])
        for name, chosen in kinds.items()
    }
