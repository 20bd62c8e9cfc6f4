"""Finding the text of a METS file's pages. Only files inside its own folder are ever opened."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from pgm_pages.errors import InputError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, PageFormat
from pgm_pages.formats.markup import Element, namespace_of
from pgm_pages.formats.ocr import PAGE_FORMATS, page_format, read_file
from pgm_pages.formats.ocr.plain_text import TEXT

XLINK = "{http://www.w3.org/1999/xlink}"

_TEXT_SUFFIXES = ("xml", "alto", "hocr", "html", "xhtml", "htm", "txt")
_TEXT_TYPE = re.compile(r"text/|alto|page\+xml|hocr|application/(xhtml\+)?xml")
_OCR_USE = re.compile(r"full.?text|ocr|alto|page|transcri|^te?xt$", re.I)
_OTHER_USE = re.compile(r"transl|eval|report", re.I)
_EXTENSION = re.compile("[a-z][a-z0-9]{1,6}")
_MAX_DEPTH = 4

_Folders = dict[str, dict[str, File]]
"""Text files by folder, relative to the METS file, and then by name, both case-folded."""


class _Link(NamedTuple):
    href: str
    group: Element
    is_text: bool
    is_plain: bool = False
    area: str | None = None
    """The page's ID, inside a file that holds several."""


class _Layer(NamedTuple):
    """One fileGrp's text: for each page its link, if it has one, and its file, if that is there."""

    use: str
    links: list[_Link | None]
    files: list[File | None]

    @property
    def missing(self) -> list[str]:
        pairs = zip(self.links, self.files, strict=True)
        return [link.href for link, file in pairs if link and not file]

    @property
    def format(self) -> PageFormat | None:
        pairs = zip(self.links, self.files, strict=True)
        return next(
            filter(None, (_format(link, file) for link, file in pairs if link and file)), None
        )


def text_files(mets: File, companions: Sequence[File]) -> list[File]:
    """Every file that reading the METS may open."""
    try:
        return [file for files in _index(mets, companions).values() for file in files.values()]
    except InputError:
        return []


def unlisted_pages(source: File, companions: Sequence[File]) -> list[Page]:
    """The OCR beside a METS file that is only a catalogue record, as the British Library's are."""
    found = defaultdict(list)
    for folder, by_name in _index(source, companions).items():
        for file in by_name.values():
            found[folder, file.suffix].append(file)
    for format in PAGE_FORMATS:
        for files in sorted(found.values(), key=len, reverse=True):
            if any(page_format(file) is format for file in files[:3]):
                pages = ((file, _pages_in(file, format, source)) for file in files)
                return [page._replace(page_id=file.stem) for file, read in pages for page in read]
    return []


def page_texts(
    mets: Element, pages: list[Element], source: File, companions: Sequence[File]
) -> tuple[list[Page], str | None]:
    """Each page's text, and why there is none if the METS came without it."""
    folders = _index(source, companions)
    links = _links(mets, pages if folders else pages[:1])
    declared = list(_declared_layers(links, folders))
    layers = _of_ocr(declared or list(_layers_by_image_name(links, folders)), source)
    if not layers:
        missing = [name for layer in declared for name in layer.missing]
        wanted = f", such as {missing[0]}," if missing else ""
        unfit = f"{source}: none of its pages' text files{wanted} is in its folder"
        return [Page("")] * len(pages), unfit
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


def _of_ocr(layers: list[_Layer], source: File) -> list[_Layer]:
    """The groups that hold the pages' own text, best first: by their USE, or else their format."""
    # An OCR-D workspace has a group for each step; the last is the most complete.
    present = [layer for layer in reversed(layers) if any(layer.files)]
    if len(layers) < 2:
        return present
    readable = [layer for layer in present if layer.format]
    chosen = [layer for layer in readable if _OCR_USE.search(layer.use)]
    chosen = chosen or [layer for layer in readable if layer.format is not TEXT]
    if not (chosen or any(_OCR_USE.search(layer.use) for layer in layers)):
        chosen = readable
    if len(chosen) > 1 and all(layer.format is TEXT for layer in chosen):
        chosen = [layer for layer in chosen if layer.use.upper() == "FULLTEXT"] or chosen
        if len(uses := {layer.use for layer in chosen}) > 1:
            raise InputError(
                f"{source} has plain text in the file groups {listing(sorted(uses))}: give the "
                "pages' own the USE FULLTEXT, or label its folder, with the METS file as --into"
            )
    return sorted(
        chosen or [layer for layer in present if not layer.format],  # reading says what is wrong
        key=lambda layer: (
            layer.use.upper() != "FULLTEXT",
            layer.links.count(None),
            len(layer.missing),
            layer.format is TEXT,
        ),
    )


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
            href = place.get(f"{XLINK}href") or place.get("href") or place.get("LOCREF")
            href = href or file.get("ID", "")
            kind, group = file.get("MIMETYPE", ""), file.getparent()
            suffix = href.lower().rpartition(".")[2]
            is_text = not kind.startswith("image") and bool(
                _TEXT_TYPE.match(kind)
                or suffix in _TEXT_SUFFIXES
                or group.get("USE", "").lower() in ("fulltext", "alto")
            )
            is_plain = kind.startswith("text/plain")
            links[-1].append(_Link(href, group, is_text, is_plain, pointer.get("BEGIN")))
    return links


def _index(mets: File, companions: Sequence[File]) -> _Folders:
    folders: _Folders = defaultdict(dict)

    def add(entry: File, folder: str, depth: int) -> None:
        if entry.is_folder:
            if depth < _MAX_DEPTH:
                inner = posixpath.join(folder, entry.name.casefold())
                for child in (child for children in entry.listing() for child in children):
                    add(child, inner, depth + 1)
        elif (suffix := entry.suffix) in _TEXT_SUFFIXES or not _EXTENSION.fullmatch(suffix):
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
        if _OTHER_USE.search(use := group.get("USE", "")):
            continue
        paths = [_path_of(link.href) if link else ("", "") for link in layer]
        files = [folders.get(folder, {}).get(name) for folder, name in paths]
        if not any(files) and folders:
            # Web addresses and stale paths: take the one folder that has the most of their names.
            hints = {use.casefold(), *(f.rpartition("/")[2] for f, _ in paths)}
            best = max(
                folders,
                key=lambda f: (sum(n in folders[f] for _, n in paths), f in hints, -len(f)),
            )
            files = [folders[best].get(name) for _, name in paths]
        yield _Layer(use, layer, files)


def _layers_by_image_name(links: list[list[_Link]], folders: _Folders) -> Iterator[_Layer]:
    """Goobi lists no text: `00000001.xml` belongs to the page whose image is `00000001.tif`."""
    stems = [[_path_of(link.href)[1].partition(".")[0] for link in page] for page in links]
    for folder in sorted(folders, key=lambda folder: "alto" in folder):
        texts = [item for item in folders[folder].items() if item[1].suffix in _TEXT_SUFFIXES]
        by_stem = {name.partition(".")[0]: file for name, file in texts}
        files = [next((by_stem[s] for s in page if s in by_stem), None) for page in stems]
        if example := next(filter(None, files), None):
            names = [f"{example.parent.name}/{s[0]}.{example.suffix}" if s else "" for s in stems]
            yield _Layer("", [_Link(name, None, True) if name else None for name in names], files)


def _format(link: _Link, file: File) -> PageFormat | None:
    return page_format(file) or (TEXT if link.is_plain else None)


def _pages_in(file: File, format: PageFormat | None, mets: File) -> list[Page]:
    if not file.lies_in(mets.parent):
        raise InputError(f"{mets}: {file} is a link to a file outside its folder")
    return read_file(file, format)


def _read(layer: _Layer, mets: File) -> list[Page]:
    texts = []
    contents: dict[File, list[Page]] = {}
    turns: dict[File, int] = defaultdict(int)
    for link, file in zip(layer.links, layer.files, strict=True):
        if link is None or file is None:
            texts.append(Page(""))
            continue
        if file not in contents:
            contents[file] = _pages_in(file, _format(link, file), mets)
        pages = contents[file]
        named = (page for page in pages if link.area and page.page_id == link.area)
        texts.append(next(named, pages[turns[file] % len(pages)]))
        turns[file] += 1
    return texts
