"""Dublin Core records, as the MARC fields that say the same of a work's subject."""

import pymarc

from pgm_pages.formats.markup import Element

_NAMESPACES = ("{http://purl.org/dc/elements/1.1/}", "{http://purl.org/dc/terms/}")
_TAGS = {
    "title": "245",
    "alternative": "245",
    "description": "520",
    "abstract": "520",
    "tableOfContents": "520",
    "subject": "650",
}


def as_marc(element: Element) -> list[pymarc.Field]:
    """The fields of an element whose children are Dublin Core; none for any other element."""
    values = [
        (child.tag.partition("}")[2], " ".join(child.itertext()))
        for child in element.iterchildren(*(f"{namespace}*" for namespace in _NAMESPACES))
    ]
    fields = [
        pymarc.Field(_TAGS[name], pymarc.Indicators(" ", "0"), [pymarc.Subfield("a", text)])
        for name, text in values
        if name in _TAGS
    ]
    harvested = [
        outer.findtext("{*}header/{*}identifier") for outer in element.iterancestors("{*}record")
    ]
    names = [*harvested, *(text for name, text in values if name == "identifier")]
    return fields and [*(pymarc.Field("001", data=name) for name in names if name), *fields]
