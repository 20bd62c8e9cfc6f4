"""Finding the text of a METS file's pages. Only files inside its own folder are ever opened."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page
from pgm_pages.formats.markup import Element, namespace_of
from pgm_pages.formats.ocr import page_format, read_file

XLINK = "{http://www.w3.org/1999/xlink}"

_TEXT_SUFFIXES = ("xml", "alto", "hocr", "html", "xhtml", "htm", "txt")
_TEXT_TYPE = re.compile(r"text/|alto|page\+xml|hocr|application/(xhtml\+)?xml")
_TEXT_USE = re.compile(r"fulltext|alto", re.I)
_MAX_DEPTH = 4

_Folders = dict[str, dict[str, File]]
"""Text files by folder, relative to the METS file, and then by name, both case-folded."""


class _Link(NamedTuple):
    href: str
    group: Element
    is_text: bool
    area: str | None = None
    """The page's ID, inside a file that holds several."""


class _Layer(NamedTuple):
    """One fileGrp's text: for each page its link, if it has one, and its file, if that is there."""

    links: list[_Link | None]
    files: list[File | None]

    @property
    def missing(self) -> list[str]:
        return [link.href for link, file in zip(*self, strict=True) if link and not file]


def file_ids(div: Element) -> list[str]:
    ns = namespace_of(div)
    return [name for part in div.iter(f"{ns}fptr", f"{ns}area") if (name := part.get("FILEID"))]


def text_files(mets: File, companions: Sequence[File]) -> list[File]:
    """Every file that reading the METS may open."""
    try:
        return [file for files in _index(mets, companions).values() for file in files.values()]
    except InputError:
        return []


def page_texts(
    mets: Element, pages: list[Element], source: File, companions: Sequence[File]
) -> tuple[list[Page], str | None]:
    """Each page's text, and why there is none if the METS came without it."""
    folders = _index(source, companions)
    links = _links(mets, pages if folders else pages[:1])
    declared = list(_declared_layers(links, folders))
    layers = [layer for layer in declared if any(layer.files)]
    if not layers and not declared:
        layers = list(_layers_by_image_name(links, folders))
    if not layers:
        wanted = f", such as {declared[0].missing[0]}," if declared else ""
        unfit = f"{source}: none of its pages' text files{wanted} is in its folder"
        return [Page("")] * len(pages), unfit
    # An OCR-D workspace has a group for each step; the last is the most complete.
    layers.reverse()
    layers.sort(key=lambda layer: (layer.links.count(None), len(layer.missing)))
    for layer in layers:
        if missing := layer.missing:
            more = f", as are {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(
                f"{source}: the text file {missing[0]} is missing from its folder{more}"
            )
        texts = _read(layer, source)
        if any(page.text for page in texts):
            break
    return texts, None


def _links(mets: Element, pages: list[Element]) -> list[list[_Link]]:
    ns = namespace_of(mets)
    files = {file.get("ID"): file for file in mets.iter(f"{ns}file")}
    pointers, location = (f"{ns}fptr", f"{ns}area"), f"{ns}FLocat"
    links: list[list[_Link]] = []
    for page in pages:
        links.append([])
        for pointer in page.iter(pointers):
            file = files.get(pointer.get("FILEID"))
            if file is None:
                continue
            place = file[0] if len(file) and file[0].tag == location else file
            href = place.get(f"{XLINK}href") or place.get("href") or file.get("ID", "")
            kind, group = file.get("MIMETYPE", ""), file.getparent()
            is_text = not kind.startswith("image") and bool(
                _TEXT_TYPE.match(kind)
                or href.lower().rpartition(".")[2] in _TEXT_SUFFIXES
                or _TEXT_USE.search(group.get("USE", ""))
            )
            links[-1].append(_Link(href, group, is_text, pointer.get("BEGIN")))
    return links


def _index(mets: File, companions: Sequence[File]) -> _Folders:
    folders: _Folders = defaultdict(dict)

    def add(entry: File, folder: str, depth: int) -> None:
        if entry.is_folder:
            if depth < _MAX_DEPTH:
                inner = posixpath.join(folder, entry.name.casefold())
                for child in (child for children in entry.listing() for child in children):
                    add(child, inner, depth + 1)
        elif (suffix := entry.suffix) in _TEXT_SUFFIXES:
            folders[folder][entry.name.casefold()] = entry
        elif suffix == "zip" and not depth and not re.search("_(jp2|tif|jpg|images)", entry.name):
            add(File("", entry), folder, depth)

    for companion in companions:
        add(companion, "", 0)
    return folders


def _path_of(href: str) -> tuple[str, str]:
    """A link's folder and file name."""
    path = unquote(href).replace("\\", "/").casefold().removeprefix("file:").lstrip("/")
    folder, _, name = (posixpath.normpath(path) if "./" in path else path).rpartition("/")
    return folder, name


def _declared_layers(links: list[list[_Link]], folders: _Folders) -> Iterator[_Layer]:
    groups: dict[tuple[Element, int], list[_Link | None]] = {}
    for position, page in enumerate(links):
        seen: dict[Element, int] = defaultdict(int)
        for link in (link for link in page if link.is_text):
            key = link.group, seen[link.group]
            if key not in groups:
                groups[key] = [None] * len(links)
            groups[key][position] = link
            seen[link.group] += 1
    for (group, _), layer in groups.items():
        paths = [_path_of(link.href) if link else ("", "") for link in layer]
        files = [folders.get(folder, {}).get(name) for folder, name in paths]
        if not any(files) and folders:
            # Web addresses and stale paths: take the one folder that has the most of their names.
            hints = {group.get("USE", "").casefold(), *(f.rpartition("/")[2] for f, _ in paths)}
            best = max(
                folders,
                key=lambda f: (sum(n in folders[f] for _, n in paths), f in hints, -len(f)),
            )
            files = [folders[best].get(name) for _, name in paths]
        yield _Layer(layer, files)


def _layers_by_image_name(links: list[list[_Link]], folders: _Folders) -> Iterator[_Layer]:
    """Goobi lists no text: `00000001.xml` belongs to the page whose image is `00000001.tif`."""
    stems = [[_path_of(link.href)[1].partition(".")[0] for link in page] for page in links]
    for folder in sorted(folders, key=lambda folder: "alto" in folder):
        by_stem = {name.partition(".")[0]: file for name, file in folders[folder].items()}
        files = [next((by_stem[s] for s in page if s in by_stem), None) for page in stems]
        if example := next(filter(None, files), None):
            names = [f"{example.parent.name}/{s[0]}.{example.suffix}" if s else "" for s in stems]
            yield _Layer([_Link(name, None, True) if name else None for name in names], files)


def _read(layer: _Layer, mets: File) -> list[Page]:
    texts = []
    contents: dict[File, list[Page]] = {}
    turns: dict[File, int] = defaultdict(int)
    for link, file in zip(layer.links, layer.files, strict=True):
        if link is None or file is None:
            texts.append(Page(""))
            continue
        if file not in contents:
            if not file.lies_in(mets.parent):
                raise InputError(f"{mets}: {link.href} is a link to a file outside its folder")
            contents[file] = read_file(file, page_format(file))
        pages = contents[file]
        named = (page for page in pages if link.area and page.page_id == link.area)
        texts.append(next(named, pages[turns[file] % len(pages)]))
        turns[file] += 1
    return texts
