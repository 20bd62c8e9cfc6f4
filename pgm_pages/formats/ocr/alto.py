"""ALTO, versions 1 to 4, under any namespace."""

import re
from collections.abc import Iterator

from pgm_pages.documents.table import HYPHENS
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, PageFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import rejoin

_BLOCKS = ("TextBlock", "ComposedBlock", "Illustration", "GraphicalElement")
_HYPHENS = frozenset(HYPHENS)
_PUNCTUATION = re.compile(r"[^\w\u0300-\u036f]*$")


def read_pages(source: File) -> list[Page]:
    root = parse(source)
    ns = namespace_of(root)
    references = root.iterfind(f"{ns}ReadingOrder//{ns}ElementRef")
    order = [name for reference in references for name in reference.get("REF", "").split()]
    return [
        Page(
            _text(_lines_in_order(page, order, ns), ns),
            page.get("PAGECLASS"),
            page.get("PRINTED_IMG_NR"),
            page.get("ID"),
        )
        for page in root.iter(f"{ns}Page")
    ] or [Page(_text(list(root.iter(f"{ns}TextLine")), ns))]


def _lines_in_order(page: Element, order: list[str], ns: str) -> list[Element]:
    """By the ReadingOrder, then by IDNEXT, then as in the file."""
    # The schema puts all four margins before the print space.
    areas = sorted(page, key=lambda area: area.tag == f"{ns}BottomMargin")
    blocks = [block for area in areas for block in area.iter(*(ns + name for name in _BLOCKS))]
    lines = [line for area in areas for line in area.iter(f"{ns}TextLine")]
    if any(block.get("IDNEXT") for block in blocks):
        chained = [line for block in _chained(blocks) for line in block.iter(f"{ns}TextLine")]
        lines = list(dict.fromkeys(chained + lines))
    if order:
        rank = {name: index for index, name in enumerate(order)}

        def position(line: Element) -> int:
            around = [line, *line.iterancestors()]
            unlisted = -1 if any(part.tag == f"{ns}TopMargin" for part in around) else len(order)
            return next(
                (rank[part.get("ID")] for part in around if part.get("ID") in rank), unlisted
            )

        lines.sort(key=position)
    return lines


def _chained(blocks: list[Element]) -> Iterator[Element]:
    """The innermost blocks, each chain of IDNEXT standing where its first block does."""
    by_id = {block.get("ID", block): block for block in blocks}
    followers = {by_id.get(block.get("IDNEXT")) for block in blocks}
    waiting = set(blocks)
    stack = [block for block in reversed(blocks) if block not in followers]
    stack = [block for block in stack if block.getparent() not in waiting]
    while stack:
        if (block := stack.pop()) in waiting:
            waiting.remove(block)
            stack.append(by_id.get(block.get("IDNEXT")))
            if block.tag.endswith("ComposedBlock"):
                stack += [part for part in reversed(block) if part not in followers]
            else:
                yield block


def _text(lines: list[Element], ns: str) -> str:
    """A word whose halves are marked stands once, whole, in the place of the first."""
    string, hyphen = f"{ns}String", f"{ns}HYP"
    rows: list[list[str]] = []
    waiting: list[str] = []  # the row that has a first half, at `at`
    first, whole, at = "", None, 0
    for line in lines:
        words: list[str] = []
        last = None
        for last in line.iterchildren(string):
            word, half = last.get("CONTENT", ""), last.get("SUBS_TYPE")
            if half is None and not waiting:
                words.append(word)
                continue
            own = last.get("SUBS_CONTENT")
            if half == "HypPart1":
                first, whole, waiting, at = word.rstrip(HYPHENS), own, words, len(words)
                words.append(whole or first + "-")
                continue
            joined = first + word
            is_second = half == "HypPart2" and (own == whole or not (own and whole))
            if waiting and (is_second or (whole and not words and joined.startswith(whole))):
                waiting[at] = _with_punctuation(whole or own or joined, word)
                waiting = []
            elif (
                not (half == "HypPart2" and own)
                or first
                or (rows and rows[-1][-1][-1:] in _HYPHENS)
            ):
                words.append(word)  # all but the end of a word that the page before has whole
        if not words:
            continue
        if last is not None and waiting is not words:
            if words[-1] in _HYPHENS and len(words) > 1 and last.getprevious().tag == string:
                words[-2:] = [words[-2] + words[-1]]
            elif line[-1].tag == hyphen and words[-1][-1:] not in _HYPHENS:
                words[-1] += "-"
        rows.append(words)
    return rejoin("\n".join([text for words in rows if (text := " ".join(words).strip())]))


def _with_punctuation(word: str, second_half: str) -> str:
    if second_half[-1:].isalnum() or not word[-1:].isalnum():
        return word
    ending = _PUNCTUATION.search(second_half[-8:])
    return word + ending[0] if ending else word


ALTO = PageFormat(
    "alto", ("alto", "xml"), rooted("alto"), read_pages, re.compile(rb"Page\s(?<=[<:]Page\s)")
)
