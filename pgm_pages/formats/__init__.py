"""Reading and writing files: one module a format, each imported only when a file needs it."""

from typing import TYPE_CHECKING, Any

from pgm_pages import lazy

if TYPE_CHECKING:
    from pgm_pages.formats.discovery import find_volumes
    from pgm_pages.formats.labels import map_labels, read_label_map
    from pgm_pages.formats.reading import read_pages
    from pgm_pages.formats.results import write_results
    from pgm_pages.formats.sections import sections_of
    from pgm_pages.formats.tables import read_table, write_table
    from pgm_pages.formats.volumes import Volume

__all__ = [
    "Volume",
    "find_volumes",
    "map_labels",
    "read_label_map",
    "read_pages",
    "read_table",
    "sections_of",
    "write_results",
    "write_table",
]

_HOMES = {
    "Volume": "volumes",
    "find_volumes": "discovery",
    "map_labels": "labels",
    "read_label_map": "labels",
    "read_pages": "reading",
    "read_table": "tables",
    "sections_of": "sections",
    "write_results": "results",
    "write_table": "tables",
}


def __getattr__(name: str) -> Any:
    return lazy.attribute(__name__, _HOMES, name)
