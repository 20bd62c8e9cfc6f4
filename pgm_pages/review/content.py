"""What a reviewer gets to read of a page."""

from pgm_pages.documents.labels import as_category, is_missing
from pgm_pages.documents.table import Documents


def page_text(document: Documents, position: int) -> str:
    """The page's text or, where it has only counts, its words from the commonest down."""
    return _shown(document.texts[position].as_py(), document.counts[position].as_py())


def page_texts(document: Documents) -> list[str]:
    return list(map(_shown, document.texts.to_pylist(), document.counts.to_pylist()))


def printed_pages(document: Documents) -> list[str]:
    """The number printed on each page, or ''."""
    if "printed_page" not in document.table:
        return [""] * len(document)
    cells = document.column("printed_page").tolist()
    return ["" if is_missing(cell) else str(as_category(cell)) for cell in cells]


def snippet(text: str, length: int, separator: str) -> str:
    r"""The top of a page.

    >>> snippet("THE  PREFACE.\n\nReader, ", 30, " / ")
    'THE PREFACE. / Reader,'
    """
    lines = (" ".join(line.split()) for line in text[: 8 * length].splitlines())
    joined = separator.join(filter(None, lines))
    return joined if len(joined) <= length else f"{joined[:length]}…"


def _shown(text: str | None, counts: list[tuple[str, float]] | None) -> str:
    if not counts:
        return text or ""
    counts.sort(key=lambda entry: -entry[1])
    return "  ".join(word if n == 1 else f"{word}\u00a0×{n:g}" for word, n in counts if n)
