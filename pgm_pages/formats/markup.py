"""The one XML parser. It opens no DTD, external entity or address that a file names."""

from functools import cache
from html.entities import name2codepoint
from typing import Any, TypeAlias

from lxml import etree

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File

Element: TypeAlias = Any


class _NothingExternal(etree.Resolver):
    def __init__(self, declarations: str) -> None:
        self.declarations = declarations

    def resolve(self, _url: str, _public_id: str, context: Any) -> Any:  # type: ignore[override]
        return self.resolve_string(self.declarations, context, base_url=None)


def parse(
    source: File, content: bytes | None = None, *, keep: str = "elements", entities: bool = False
) -> Element:
    """A file's root element.

    `keep` is "elements", "all text" where the blanks between elements matter, or "everything".
    libxml2 limits nesting to 256 levels, and how far entities may expand.
    """
    content = source.read() if content is None else content
    try:
        return etree.fromstring(content.lstrip(), _parser(keep, entities))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source} is not well-formed XML: {error.msg}") from error


def namespace_of(element: Element) -> str:
    """The prefix, braces included, that the element's relatives have in their tags."""
    tag: str = element.tag
    return tag[: tag.find("}") + 1]


def whole_number(text: str | None) -> int | None:
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 16 else None


@cache
def _parser(keep: str, entities: bool) -> etree.XMLParser:
    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        collect_ids=False,
        remove_blank_text=keep == "elements",
        remove_comments=keep != "everything",
        remove_pis=keep != "everything",
        strip_cdata=keep != "everything",
    )
    # Older TEI leaves names such as &mdash; to its DTD: HTML's stand in for it.
    names = name2codepoint.items() if entities else ()
    declarations = "".join(f'<!ENTITY {name} "&#{code};">' for name, code in names if code > 127)
    parser.resolvers.add(_NothingExternal(declarations or " "))
    return parser
