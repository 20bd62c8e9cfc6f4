"""A document's own contents pages, aligned in order with the headings that they promise."""

from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, kernel
from pgm_pages.documents.table import Documents
from pgm_pages.features.heading_lines import NUMBERED_PARTS, TOP_LINES, HeadingLines, numbering
from pgm_pages.features.line_words import LineWords
from pgm_pages.features.lines import DIGIT
from pgm_pages.features.printed import PageNumbers
from pgm_pages.features.word_kinds import NO_NUMBER, PARTS, ROMAN, is_among

TITLE_WORDS = 8
MIN_COVERAGE = 0.5

_SLACK, _MAX_ENTRIES_OF_A_WORD, _MAX_ENTRIES_OF_A_TITLE = 2, 40, 40


class Entries(NamedTuple):
    """The lines of the contents pages."""

    line: Ints
    part: Ints
    number: Ints
    depth: Ints
    prefix: Ints
    """As in `HeadingLines`; from the line before, if that has nothing else."""
    promise: Ints
    """The page number at its end, or a few lines on; negative if roman, and 0 if there is none."""
    last_line: Ints
    """Where that number stands."""


class Alignment(NamedTuple):
    """For each heading line."""

    entry: Ints
    """The entry that it is aligned with, or -1."""
    coverage: Floats
    """The share of that entry's words that it has, or else of the nearest entry's."""
    mass: Floats
    """How much those words tell, in nats."""


def ascending(words: LineWords, final: Ints) -> Floats:
    """For each page, how many of its lines' final numbers rise gently from the one before."""
    rows = np.flatnonzero(final > 0)
    rise, page = np.diff(final[rows]), words.lines.page[rows]
    gentle = (rise >= 0) & (rise < 100) & (np.diff(page) == 0)
    return np.bincount(page[1:], gentle, len(words.lines.offsets) - 1).astype(float)


def contents_pages(documents: Documents, words: LineWords, headings: HeadingLines) -> Bools:
    """Pages that say that they are the contents, or list rising page numbers or chapters."""
    pages, lines, final = len(documents), words.lines, words.final_numbers

    def named(*parts: str) -> Bools:
        rows = is_among(headings.part, [PARTS.index(part) for part in parts])
        rows &= (lines.rank[headings.line] < TOP_LINES) & (headings.depth == 0)
        return np.bincount(headings.page[rows], minlength=pages) > 0

    rising, numbers = ascending(words, final), lines.total(final > 0)
    chapters = np.bincount(headings.page, is_among(headings.part, NUMBERED_PARTS[:3]), pages)
    wordy = lines.total(lines.letters) > 3 * lines.total(lines.characters[DIGIT])
    listing = (rising >= 0.7 * numbers - 1) & (rising >= 3) & wordy
    found = named("contents") | (named("table") & listing)
    found |= (listing & (rising >= 0.3 * np.diff(lines.offsets))) | (chapters >= 5)
    goes_on = (listing | (chapters >= 3))[1:] & (np.diff(documents.document) == 0)
    for _ in range(12):
        found[1:] |= found[:-1] & goes_on
    return np.asarray(found & (named("contents") | ~named("illustrations", "index")))


def contents_entries(words: LineWords, is_contents: Bools) -> Entries:
    lines = words.lines
    line = np.flatnonzero(is_contents[lines.page] & (words.count > 0))
    part, _, number, depth, prefix = numbering(words, line, np.zeros(len(line), int))
    final = words.final_numbers[line] * ((words.count[line] > prefix) | (part < 0))
    bare = (words.count[line] <= prefix) & ((part >= 0) | (final <= 0))
    after = np.flatnonzero(bare[:-1] & (depth[1:] == 0)) + 1
    for column in (part, number, depth):
        column[after] = column[after - 1]
    final = final * ~bare
    ends = np.append(np.flatnonzero(final), len(line) - 1)
    last = ends[np.searchsorted(ends, np.arange(len(line)))]
    near = (last - np.arange(len(line)) <= 6) & (lines.page[line[last]] == lines.page[line])
    last = np.where(near, last, np.arange(len(line)))
    return Entries(line, part, number, depth, prefix, final[last], line[last])


def signed_numbers(numbers: PageNumbers) -> Ints:
    return np.where(numbers.style == ROMAN, -numbers.number, numbers.number)


def align(
    documents: Documents,
    words: LineWords,
    headings: HeadingLines,
    entries: Entries,
    numbers: PageNumbers,
    is_contents: Bools,
) -> Alignment:
    """The order-keeping pairing of entries and heading lines with the most agreement."""
    lines, tokens, kinds = words.lines, words.tokens, words.kinds
    size = len(tokens.words)
    # Long words tell more. Frequencies would let one document of a batch change another's result.
    information = (0.7 * words.word_lengths - 1.7).clip(0.3, 5) * (kinds.style[:size] == NO_NUMBER)
    stop = (words.first + words.count)[entries.last_line]
    listed = _title_words(tokens.ids, words.first[entries.line] + entries.prefix, stop, information)
    document = documents.document[lines.page[entries.line]]
    has_contents = np.bincount(document, minlength=len(documents.names)) > 0
    rows = np.flatnonzero(
        has_contents[documents.document[headings.page]]
        & ~is_contents[headings.page]
        & (headings.repeats < 0.7)
    )
    page = headings.page[rows]
    start = words.first[headings.line[rows]] + headings.prefix[rows]
    found = _title_words(tokens.ids, start, tokens.offsets[page + 1], information)

    entry, place = np.nonzero(listed >= 0)
    keys = document[entry] * size + listed[entry, place]
    order = np.argsort(keys, kind="stable")
    totals = np.bincount(entry, information[listed[entry, place]], len(listed)).astype(float)
    pairs, mass = _shared_words(
        found, documents.document[page] * size, keys[order], entry[order], place[order],
        information, totals,
    )  # fmt: skip
    row, entry = pairs
    coverage = mass / totals[entry]
    heading, promise = rows[row], entries.promise[entry]
    printed = signed_numbers(numbers)[page[row]]
    merit = coverage**2 * np.minimum(mass, 8) / 8 + 1.0 * ((promise == printed) & (promise != 0))
    merit += 0.5 * (headings.number[heading] == entries.number[entry]) * (entries.number[entry] > 0)
    merit += 0.3 * (headings.order[heading] < 3) + 0.3 * words.displayed[headings.line[heading]]
    bare = words.count[headings.line[heading]] <= headings.prefix[heading]
    merit -= 0.3 * headings.is_head[heading] + 0.1 * bare
    chosen = _heaviest_chain(row, entry, merit, len(listed))

    result = Alignment(np.full(len(headings.line), -1), *np.zeros((2, len(headings.line))))
    np.maximum.at(result.coverage, heading, coverage)
    result.entry[heading[chosen]] = entry[chosen]
    result.coverage[heading[chosen]], result.mass[heading[chosen]] = coverage[chosen], mass[chosen]
    return result


@kernel
def _title_words(ids: Ints, starts: Ints, stops: Ints, information: Floats) -> Ints:
    """The first words from each start on that are not numbers, padded with -1."""
    titles = np.full((len(starts), TITLE_WORDS), -1, np.int32)
    for row in range(len(starts)):
        taken = 0
        for at in range(starts[row], min(stops[row], starts[row] + 2 * TITLE_WORDS)):
            if information[ids[at]] > 0 and taken < TITLE_WORDS:
                titles[row, taken] = ids[at]
                taken += 1
    return titles


@kernel
def _shared_words(
    titles: Ints,
    bases: Ints,
    keys: Ints,
    entry: Ints,
    place: Ints,
    information: Floats,
    totals: Floats,
) -> tuple[Ints, Floats]:
    """The pairs of a title and an entry that it mostly covers, and the information they share."""
    room = _MAX_ENTRIES_OF_A_TITLE * len(titles)
    pairs, masses, found = np.empty((2, room), np.int64), np.empty(room), 0
    shared, touched = np.zeros(len(totals)), np.empty(len(totals), np.int64)
    leads = np.zeros(len(totals), np.bool_)
    # Where each word's keys start, in the last document so far that lists it.
    starts, indexed = np.zeros(len(information), np.int64), 0
    for row in range(len(titles)):
        while indexed < len(keys) and keys[indexed] < bases[row] + len(information):
            if indexed == 0 or keys[indexed] != keys[indexed - 1]:
                starts[keys[indexed] % len(information)] = indexed
            indexed += 1
        count, limit = 0, found + _MAX_ENTRIES_OF_A_TITLE
        for at in range(TITLE_WORDS):
            if titles[row, at] < 0:
                break
            key = bases[row] + titles[row, at]
            first = starts[titles[row, at]]
            for index in range(first, min(first + _MAX_ENTRIES_OF_A_WORD, len(keys))):
                if keys[index] != key:
                    break
                if abs(place[index] - at) <= _SLACK:
                    if shared[entry[index]] == 0:
                        touched[count] = entry[index]
                        count += 1
                    shared[entry[index]] += information[titles[row, at]]
                    leads[entry[index]] |= at == place[index]
        for other in touched[:count]:
            covered = shared[other] >= MIN_COVERAGE * totals[other] and leads[other]
            if covered and found < limit:
                pairs[0, found], pairs[1, found] = row, other
                masses[found] = min(shared[other], totals[other])
                found += 1
            shared[other], leads[other] = 0.0, False
    return pairs[:, :found], masses[:found]


@kernel
def _heaviest_chain(row: Ints, entry: Ints, merit: Floats, entries: int) -> Ints:
    """The pairs, rising in both `row` and `entry`, of the most merit; the earliest, in a tie."""
    score, before = np.zeros(len(row) + 1), np.full(len(row), -1)
    # A Fenwick tree of the best chain that ends at or before each entry; -1 is the empty chain.
    tree, best, settled = np.full(entries + 1, -1), -1, 0
    for pair in range(len(row)):
        while row[settled] < row[pair]:
            node = entry[settled] + 1
            while node <= entries:
                tree[node] = settled if score[settled] > score[tree[node]] else tree[node]
                node += node & -node
            settled += 1
        node = entry[pair]
        while node > 0:
            before[pair] = tree[node] if score[tree[node]] > score[before[pair]] else before[pair]
            node -= node & -node
        score[pair] = score[before[pair]] + merit[pair]
        best = pair if score[pair] > score[best] else best
    chosen = np.zeros(len(row), np.bool_)
    while best >= 0:
        chosen[best], best = True, before[best]
    return np.flatnonzero(chosen)
