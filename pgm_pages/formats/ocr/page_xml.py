"""PRImA PAGE XML, as OCR-D, Transkribus, eScriptorium and Aletheia write it."""

import re
from collections import Counter
from collections.abc import Iterator
from math import dist, inf

from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, PageFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import rejoin

_POINT = re.compile(r"(\d+)(?:\.\d*)?,(\d+)")
_CUSTOM_INDEX = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")


def read_pages(source: File) -> list[Page]:
    root = parse(source)
    ns = namespace_of(root)
    return [_page(page, root.get("pcGtsId"), ns) for page in root.iterchildren(f"{ns}Page")]


def _page(page: Element, name: str | None, ns: str) -> Page:
    texts, printed_page, initial = [], None, ""
    for region in _regions_in_order(page, ns):
        text = _region_text(region, ns)
        if _is_initial(region):
            initial += text
        elif text:
            texts.append(initial + text)
            initial = ""
            if region.get("type") == "page-number":
                printed_page = printed_page or text
    return Page(
        rejoin("\n".join(filter(None, [*texts, initial]))), page.get("type"), printed_page, name
    )


def _regions_in_order(page: Element, ns: str) -> list[Element]:
    """Text regions in reading order. Those that it leaves out follow, but a header leads, and a
    drop capital precedes the paragraph that starts nearest to it.
    """
    order = page.find(f"{ns}ReadingOrder")
    names = [] if order is None else list(_references(order))
    rank = {name: index for index, name in enumerate(dict.fromkeys(names))}

    def position(region: Element) -> int:
        for element in (region, *region.iterancestors()):
            if element.get("id") in rank:
                return rank[element.get("id")]
        return -1 if rank and region.get("type") == "header" else len(rank)

    regions = list(page.iter(f"{ns}TextRegion", f"{ns}TableCell"))
    ordered = sorted(regions, key=position)
    for at, initial in enumerate(regions):
        if _is_initial(initial) and initial.get("id") not in rank:
            others = regions[at + 1 :] + regions[:at]
            paragraphs = [other for other in others if other.get("type") in (None, "paragraph")]
            if distances := [dist(_corner(other), _corner(initial)) for other in paragraphs]:
                ordered.remove(initial)
                ordered.insert(ordered.index(paragraphs[distances.index(min(distances))]), initial)
    return ordered


def _is_initial(region: Element) -> bool:
    return region.get("type") == "drop-capital" or "type:drop-capital" in region.get("custom", "")


def _corner(region: Element) -> tuple[float, float]:
    """The top left of a region."""
    points = _POINT.findall("".join(region.xpath("*[local-name()='Coords']/@points"))) or [(0, 0)]
    return min(float(x) for x, _ in points), min(float(y) for _, y in points)


def _references(group: Element) -> Iterator[str]:
    for member in sorted(group, key=_index):
        if member.get("regionRef"):
            yield member.get("regionRef")
        yield from _references(member)


def _region_text(region: Element, ns: str) -> str:
    lines = sorted(region.iterchildren(f"{ns}TextLine"), key=_index)
    texts = [text for line in lines if (text := _text(line, ns))]
    if not texts and region.find(f"{ns}TextRegion") is not None:
        return ""  # its text is that of the regions inside it
    own = _own_text(region, ns)
    rows = [row.strip() for row in own.split("\n")]
    if len(rows) == len(texts):
        # Lines may be stored in any order, which the region's own text has right.
        corrected = iter((Counter(texts) - Counter(rows)).elements())
        texts = [row if row in texts else next(corrected, row) for row in rows]
    return "\n".join(texts) or own


def _text(line: Element, ns: str) -> str:
    return _own_text(line, ns) or " ".join(
        text
        for word in line.iterchildren(f"{ns}Word")
        if (
            text := _own_text(word, ns)
            or "".join(_own_text(glyph, ns) for glyph in word.iterchildren(f"{ns}Glyph"))
        )
    )


def _own_text(element: Element, ns: str) -> str:
    """The version with the lowest index. Versions follow the words or lines, which may be many."""
    tag, best = f"{ns}TextEquiv", None
    child = element[-1] if len(element) else None
    while child is not None:
        if child.tag == tag:
            best = child if best is None or _index(child) <= _index(best) else best
        elif best is not None:
            break
        child = child.getprevious()
    if best is None or not len(best):
        return ""
    text: str = best[-1].text or best[0].text or ""  # Unicode stands after PlainText
    return text.strip()


def _index(element: Element) -> float:
    index = element.get("index")
    if index is None:
        custom = element.get("custom")
        custom = custom and _CUSTOM_INDEX.search(custom)
        index = custom[1] if custom else ""
    return float(index) if index.isdecimal() else inf


PAGE = PageFormat("page", ("xml",), rooted("pcgts"), read_pages)
