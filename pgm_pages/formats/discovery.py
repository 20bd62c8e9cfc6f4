"""Finding the volumes among files, folders and zips, without parsing them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File, natural_order, stem_of
from pgm_pages.formats.folders import Folder
from pgm_pages.formats.format import Format, PageFormat
from pgm_pages.formats.page_tables import holds_pages
from pgm_pages.formats.registry import (
    DAMAGED,
    DJVU,
    FEATURES,
    IMAGES,
    METS,
    PAGE_FORMATS,
    PDF,
    SCANDATA,
    TEI,
    TEXT,
    TEXT_PAGES,
    ZIP,
    format_named,
    recognise,
)
from pgm_pages.formats.series import in_page_order, shape
from pgm_pages.formats.tables import TABLE_FORMATS
from pgm_pages.formats.usable import LONGEST_LONE_PAGE
from pgm_pages.formats.volumes import Volume

MAX_FOLDER_DEPTH = 64

_FORMATS = (
    "PDF, ALTO, PAGE, hOCR, METS, TEI, DjVu XML, Extracted Features, plain text, or a table with "
    "a `text` column; images need OCR first"
)
_NOT_A_PAGE = re.compile(
    r"(read_?me|licen[cs]e|copying|notes|checksums?|md5(sums?)?|meta(data)?|volume-rights"
    r"|volumes?-not-found|bagit|bag-info|(tag)?manifest-\w+)(\.\w+)?",
    re.I,
)
_NAMED_AS_A_PAGE = re.compile(r"(^|[\W_\d])(p|pg|page|seq|leaf|seite)[\W_]*\d", re.I)
_LARGEST_PAGE = 100_000
"""In bytes. Only a file that is named as a page is taken for one as long as a newspaper's."""
_IMAGE_WORD = re.compile(
    r"(?:^|[\W_])(?:images?|imgs?|scans?|thumb(?:nail)?s?|masters?|access|originals?|default|max"
    r"|min|media|fig(?:ure)?s|covers|jpe?gs?|jp2s?|tiff?s?|pngs?|\d+dpi)(?=$|[\W_])",
    re.I,
)
_SAYS_NOTHING = {"mets", "meta"}


class PassedOver:
    """Counts the files that are part of no volume."""

    def __init__(self) -> None:
        self.files = self.images = 0
        self.first: list[str] = []

    def add(self, file: File) -> None:
        self.files += 1
        self.images += file.suffix in IMAGES
        self.first += [str(file)] * (self.files <= 3)


def find_volumes(
    inputs: PathLike | Iterable[PathLike],
    *,
    format: str | None = None,
    passed_over: PassedOver | None = None,
) -> Iterator[Volume]:
    """Every volume in some files, folders and zips, lazily and always in the same order.

    A volume is named after its file or folder, by its path below the input, and no two share a
    name. What cannot be read becomes a volume that raises when it is read. `format` overrules what
    files are recognised as.
    """
    search = _Search(format_named(format) if format else None, passed_over or PassedOver())
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = list({os.path.realpath(path): os.fspath(path) for path in given}.values())
    runs = search.runs_of_pages(paths)
    followers = {file.path for run in runs.values() for file in run.sources} - set(runs)
    paths = [path for path in paths if path not in followers]
    taken: set[str] = set()
    places = [str(Path(path).parent) if path in runs else path for path in paths]
    for path, name, prefix in zip(paths, *_input_names(places), strict=True):
        before = len(taken)
        file = File(path)
        found = (
            [replace(runs[path], name=name)] if path in runs else search.input(file, name, prefix)
        )
        for volume in found:
            taken.add(unique := _unused(volume, taken))
            yield replace(volume, name=unique, in_given_order=format is not None)
        if len(taken) == before:
            yield _bad(file, name, f"{path} holds no pages: expected {format or _FORMATS}")


class _Search:
    def __init__(self, wanted: Format | None, passed_over: PassedOver) -> None:
        self._wanted, self._passed_over = wanted, passed_over
        self._neighbours = cache(Folder)

    def runs_of_pages(self, paths: list[str]) -> dict[str, Volume]:
        """A shell makes `book/*.txt` a list of pages. Each such volume, under its first path."""
        alike = defaultdict(list)
        for file in map(File, paths):
            alike[file.parent, file.suffix].append(file)
        runs = {}
        for files in (files for files in alike.values() if len(files) > 1):
            format = None if files[0].is_folder else self._wanted or recognise(files[0])
            if isinstance(format, PageFormat):
                whole = _whole_volumes(files, format)
                pages = [file for file in files if file not in whole]
                if len(set(map(shape, pages))) < len(pages):
                    runs[pages[0].path] = Volume("", format, in_page_order(pages))
        return runs

    def input(self, file: File, name: str, prefix: str) -> Iterator[Volume]:
        if file.is_folder:
            yield from self._folder(file, name, prefix)
            return
        format = recognise(file)
        try:
            if format == ZIP:
                namesakes = (
                    () if self._wanted else self._neighbours(file.parent).namesakes(file.stem)
                )
                mets = next((other for other in namesakes if recognise(other) == METS), None)
                if mets is None:
                    yield from self._folder(File("", file), name, prefix)
                    return
                file, format = mets, METS
            if format is None and not file.suffix and b"\0" not in file.head(4096):
                format = TEXT
            format = self._wanted or format
            folder = self._neighbours(file.parent) if format in (METS, DJVU) else None
            yield _of_file(file, format, name, folder)
        except InputError as error:
            yield _bad(file, name, str(error))

    def _folder(
        self, source: File, name: str, prefix: str, above: tuple[str, ...] = (), owned: bool = False
    ) -> Iterator[Volume]:
        """A folder's volumes. If it is `owned` by a METS file further up, only other METS count."""
        real = str(source) if source.archive else os.path.realpath(source.path)
        if real in above:
            return
        try:
            if len(above) > MAX_FOLDER_DEPTH:
                raise InputError(f"{source}: folders are nested more than {MAX_FOLDER_DEPTH} deep")
            folder = Folder(source, self._wanted)
        except InputError as error:
            yield _bad(source if source.path else source.archive or source, name, str(error))
            return
        volumes, claimed = _packages(folder)
        loose = [] if owned else [file for file in folder.files if file not in claimed]
        zips = [file for file in loose if folder.format(file) == ZIP]
        volumes += _loose_volumes(folder, loose)
        used = {*zips, *(file for volume in volumes for file in volume.sources)}
        for file in (file for file in loose if file not in used):
            self._passed_over.add(file)
        inner = folder.folders + zips
        alone = len(volumes) == 1 and claimed.issuperset(inner)
        for volume in sorted(volumes, key=lambda volume: natural_order(volume.sources[0].name)):
            is_folder = volume.name.lower() in {"", *_SAYS_NOTHING}
            is_folder |= alone and volume.format in (METS, DJVU, SCANDATA)
            yield replace(volume, name=name if is_folder else prefix + volume.name)
        for entry in inner:
            is_zip = not entry.is_folder
            title = entry.stem if is_zip else entry.name
            # A zip usually wraps its files in one folder of its own name.
            wraps = source.archive is not None and not source.path and title == source.name
            images, is_empty = self._passed_over.images, True
            for volume in self._folder(
                File("", entry) if is_zip else entry,
                name if wraps else prefix + title,
                prefix if wraps else f"{prefix}{title}/",
                (*above, real),
                entry in claimed or (owned and not volumes),
            ):
                is_empty = False
                yield volume
            if is_empty and self._passed_over.images > images + 1 and _is_a_book(entry, folder):
                yield _bad(entry, prefix + title, f"{entry} has only images: run OCR on them")


def _input_names(paths: list[str]) -> tuple[list[str], list[str]]:
    """Each input's name, and what precedes the names of the volumes inside it."""
    absolute = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (links keep names)
    names = [path.name if path.is_dir() else stem_of(path.name) for path in absolute]
    namesakes = defaultdict(list)
    for index, name in enumerate(names):
        if name.lower() in _SAYS_NOTHING:
            absolute[index] = absolute[index].parent
            names[index] = absolute[index].name
        namesakes[names[index]].append(index)
    prefixes = [""] * len(paths)
    for group in (group for group in namesakes.values() if len(group) > 1):
        common = os.path.commonpath([absolute[index].parent for index in group])
        for index in group:
            folder = absolute[index].parent.relative_to(common)
            names[index] = (folder / names[index]).as_posix()
            prefixes[index] = names[index] + "/"
    return names, prefixes


def _unused(volume: Volume, taken: set[str]) -> str:
    """The volume's name, or else as much of its path as sets it apart."""
    if volume.name not in taken:
        return volume.name
    parts = Path(str(volume.sources[0])).parts
    for start in reversed(range(len(parts) - volume.name.count("/"))):
        if (name := Path(*parts[start:]).as_posix()) not in taken:
            return name
    return f"{volume.name} ({len(taken) + 1})"


def _is_a_book(images: File, beside: Folder) -> bool:
    """`images` and `vol1_jpg` may belong to a text nearby, but only the name `vol1` says which."""
    name = _IMAGE_WORD.sub("", images.stem).strip("_-. ")
    others = [beside.source, *beside.namesakes(name)]
    return bool(name) and all(
        other == images or not other.stem.startswith(name) for other in others
    )


def _packages(folder: Folder) -> tuple[list[Volume], set[File]]:
    """The volumes that span several files, and every file and folder that belongs to one."""
    volumes, claimed = [], set()
    for file in folder.files:
        format = folder.format(file)
        if (
            format == METS
            or (format == DJVU and folder.scandata_of(file))
            or file.name.endswith("_djvu.xml")
        ):
            claimed.add(file)
            if format == METS and folder.is_anchor(file):
                continue
            volume = _of_file(file, format, file.stem.removesuffix("_djvu"), folder)
            volumes.append(volume)
            claimed.update(volume.sources, folder.namesakes(volume.name))
    return volumes, claimed


def _loose_volumes(folder: Folder, files: list[File]) -> list[Volume]:
    """A volume for each file that is one, and one for the files that are its pages."""
    by_format = defaultdict(list)
    for file in files:
        format = folder.format(file)
        is_note = format in (TEXT, TEXT_PAGES) and _NOT_A_PAGE.fullmatch(file.name)
        if not is_note or (file.suffix and _has_several_pages(file, TEXT)):
            by_format[format].append(file)
    whole: list[tuple[File, Format]] = [(f, k) for k in (PDF, TEI, FEATURES) for f in by_format[k]]
    whole += [(file, k) for k in TABLE_FORMATS for file in by_format[k] if holds_pages(file, k)]
    runs: list[Volume] = []
    seen: set[str] = set()
    strays = by_format[DAMAGED] + by_format[None]
    for format in (*PAGE_FORMATS, TEXT_PAGES):
        volumes = _whole_volumes(by_format[format], format)
        whole += [(file, format) for file in by_format[format] if file in volumes]
        pages = [file for file in by_format[format] if file not in volumes]
        if not pages or seen >= {file.stem for file in pages}:
            continue
        seen.update(file.stem for file in pages)
        # A broken file named like the pages is one of them: leaving it out would shift the rest.
        shapes = set(map(shape, pages)) if strays else set()
        broken = [file for file in strays if shape(file) in shapes]
        strays = [file for file in strays if shape(file) not in shapes]
        name = "" if len(pages + broken) > 1 or not whole else pages[0].stem
        problem = _unrecognised(broken[0]) if broken else None
        runs.append(Volume(name, format, in_page_order(pages + broken), problem))
    whole += [(file, DAMAGED) for file in strays if folder.format(file) == DAMAGED]
    stems = Counter(file.stem for file, _ in whole)
    return runs + [
        _of_file(file, format, file.stem if stems[file.stem] == 1 else file.name, folder)
        for file, format in whole
        # Tesseract can write a PDF of each page beside its text.
        if not (format == PDF and file.stem in seen and len(seen) > 1)
    ]


def _whole_volumes(files: list[File], format: PageFormat) -> set[File]:
    """Files that are named alike are all volumes or, if few of them are long, all pages."""
    if not files or not (format == TEXT or _has_several_pages(max(files, key=_size), format)):
        return set()
    long = [
        f for f in files if (format == TEXT and _is_too_long(f)) or _has_several_pages(f, format)
    ]
    if not long:
        return set()
    every, longs = Counter(map(shape, files)), Counter(map(shape, long))
    return {file for file in files if 4 * longs[shape(file)] > every[shape(file)]}


def _is_too_long(text: File) -> bool:
    limit = _LARGEST_PAGE if _NAMED_AS_A_PAGE.search(text.stem) else LONGEST_LONE_PAGE
    return _size(text) > limit or "_djvu." in text.name


def _has_several_pages(file: File, format: PageFormat) -> bool:
    try:
        starts = format.page_start.finditer(file.read()) if format.page_start else ()
    except InputError:
        return False
    return len(list(islice(starts, 2))) == 2


def _of_file(source: File, format: Format | None, name: str, folder: Folder | None) -> Volume:
    if format is None or format in (DAMAGED, SCANDATA):
        return _bad(source, name, _unrecognised(source))
    if folder and format == METS:
        return Volume(name, format, (source, *folder.companions_of(source)))
    if folder and format == DJVU:
        scandata = folder.scandata_of(source)
        sources = (source, scandata) if scandata else (source,)
        return Volume(name.removesuffix("_djvu"), SCANDATA if scandata else DJVU, sources)
    return Volume(name, format, (source,))


def _unrecognised(source: File) -> str:
    try:
        if not source.head(1):
            return f"{source} is empty"
    except InputError as error:
        return str(error)
    return f"{source} is damaged, or in none of the formats: {_FORMATS}"


def _size(source: File) -> int:
    try:
        return source.size
    except InputError:
        return 0


def _bad(source: File, name: str, problem: str) -> Volume:
    return Volume(name, DAMAGED, (source,), problem)
