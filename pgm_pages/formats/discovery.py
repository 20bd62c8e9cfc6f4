"""Finding the volumes among files, folders and zips, without parsing them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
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
    METS,
    PAGE_FORMATS,
    PDF,
    SCANDATA,
    TEI,
    TEXT,
    ZIP,
    recognise,
)
from pgm_pages.formats.tables import TABLE_FORMATS
from pgm_pages.formats.volumes import LONGEST_LONE_PAGE, Volume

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
_LARGEST_NUMBERED_PAGE = 100_000
_SAYS_NOTHING = {"mets", "meta"}
_NUMBER = re.compile(r"[0-9]+")


def find_volumes(inputs: PathLike | Iterable[PathLike]) -> Iterator[Volume]:
    """Every volume in some files, folders and zips, lazily and always in the same order.

    A volume is named after its file or folder, by its path below the input, and no two share a
    name. Nothing is raised here: what cannot be read becomes a volume that raises when it is read.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = list({os.path.realpath(path): os.fspath(path) for path in given}.values())
    runs = _runs_of_pages(paths)
    followers = {file.path for run in runs.values() for file in run.sources} - set(runs)
    paths = [path for path in paths if path not in followers]
    neighbours = cache(Folder)
    taken: set[str] = set()
    places = [str(Path(path).parent) if path in runs else path for path in paths]
    for path, name, prefix in zip(paths, *_input_names(places), strict=True):
        found = False
        for volume in (
            [replace(runs[path], name=name)]
            if path in runs
            else _in_input(File(path), name, prefix, neighbours)
        ):
            unique = _unused(volume, taken)
            taken.add(unique)
            found = True
            yield replace(volume, name=unique)
        if not found:
            yield _bad(File(path), name, f"{path} holds no pages: expected {_FORMATS}")


def _runs_of_pages(paths: list[str]) -> dict[str, Volume]:
    """A shell makes `book/*.txt` a list of pages. Each such volume, under the first path given."""
    alike = defaultdict(list)
    for file in map(File, paths):
        alike[file.parent, _shape(file)].append(file)
    runs = {}
    for files in (files for files in alike.values() if len(files) > 1):
        format = recognise(files[0])
        if isinstance(format, PageFormat) and not any(
            is_whole_volume(file, format) for file in files
        ):
            in_order = sorted(files, key=lambda file: natural_order(file.name))
            runs[files[0].path] = Volume("", format, tuple(in_order))
    return runs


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


def _in_input(
    source: File, name: str, prefix: str, neighbours: Callable[[File], Folder]
) -> Iterator[Volume]:
    if source.on_disk.is_dir():
        yield from _in_folder(source, name, prefix)
        return
    format = recognise(source)
    try:
        if format == ZIP:
            beside = [
                mets
                for mets in neighbours(source.parent).namesakes(source.stem)
                if recognise(mets) == METS
            ]
            if not beside:
                yield from _in_folder(File("", source), name, prefix)
                return
            source, format = beside[0], METS
        if format is None and not source.suffix and b"\0" not in source.head(4096):
            format = TEXT
        folder = neighbours(source.parent) if format in (METS, DJVU) else None
        yield _of_file(source, format, name, folder)
    except InputError as error:
        yield _bad(source, name, str(error))


def _in_folder(
    source: File, name: str, prefix: str, above: tuple[str, ...] = (), owned: bool = False
) -> Iterator[Volume]:
    """A folder's volumes. If it is `owned` by a METS file further up, only other METS count."""
    real = str(source) if source.archive else os.path.realpath(source.path)
    if real in above:
        return
    try:
        if len(above) > MAX_FOLDER_DEPTH:
            raise InputError(f"{source}: folders are nested more than {MAX_FOLDER_DEPTH} deep")
        folder = Folder(source)
    except InputError as error:
        yield _bad(
            source.archive if source.archive and not source.path else source, name, str(error)
        )
        return
    volumes, claimed = _packages(folder)
    loose = [] if owned else [file for file in folder.files if file not in claimed]
    zips = [file for file in loose if folder.format(file) == ZIP]
    volumes += _loose_volumes(folder, loose)
    inner, subfolders = folder.folders + zips, set(folder.folders)
    alone = len(volumes) == 1 and all(entry in claimed for entry in inner)
    for volume in sorted(volumes, key=lambda volume: natural_order(volume.sources[0].name)):
        is_folder = volume.name.lower() in {"", *_SAYS_NOTHING}
        is_folder |= alone and volume.format in (METS, DJVU, SCANDATA)
        yield replace(volume, name=name if is_folder else prefix + volume.name)
    for entry in inner:
        is_zip = entry not in subfolders
        title = entry.stem if is_zip else entry.name
        # A zip usually wraps its files in one folder of its own name.
        wraps = source.archive is not None and not source.path and title == source.name
        yield from _in_folder(
            File("", entry) if is_zip else entry,
            name if wraps else prefix + title,
            prefix if wraps else f"{prefix}{title}/",
            (*above, real),
            entry in claimed or (owned and not volumes),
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
        if not _NOT_A_PAGE.fullmatch(file.name):
            by_format[folder.format(file)].append(file)
    whole: list[tuple[File, Format]] = [
        (file, k) for k in (PDF, TEI, FEATURES) for file in by_format[k]
    ]
    whole += [(file, k) for k in TABLE_FORMATS for file in by_format[k] if holds_pages(file, k)]
    runs: list[Volume] = []
    seen: set[str] = set()
    strays = by_format[DAMAGED] + by_format[None]
    for format in PAGE_FORMATS:
        volumes = _whole_volumes(by_format[format], format)
        whole += [(file, format) for file in by_format[format] if file in volumes]
        pages = [file for file in by_format[format] if file not in volumes]
        if not pages or seen >= {file.stem for file in pages}:
            continue
        seen.update(file.stem for file in pages)
        # A broken file named like the pages is one of them: leaving it out would shift the rest.
        shapes = {_shape(file) for file in pages} if strays else set()
        broken = [file for file in strays if _shape(file) in shapes]
        problem = _unrecognised(broken[0]) if broken else None
        strays = [file for file in strays if _shape(file) not in shapes]
        runs.append(
            Volume(
                "" if len(pages + broken) > 1 or not whole else pages[0].stem,
                format,
                tuple(pages + broken),
                problem,
            )
        )
    whole += [(file, DAMAGED) for file in strays if folder.format(file) == DAMAGED]
    stems = Counter(file.stem for file, _ in whole)
    return runs + [
        _of_file(file, format, file.stem if stems[file.stem] == 1 else file.name, folder)
        for file, format in whole
        if not (
            format == PDF and file.stem in seen and len(seen) > 1
        )  # a page's own PDF, as Tesseract writes it
    ]


def _whole_volumes(files: list[File], format: PageFormat) -> set[File]:
    """The files of several pages, except an odd long one among single pages named like it."""
    if not files or not (format == TEXT or is_whole_volume(max(files, key=_size), format)):
        return set()
    long = [file for file in files if is_whole_volume(file, format)]
    every, longs = Counter(map(_shape, files)), Counter(map(_shape, long))
    return {file for file in long if 4 * longs[_shape(file)] > every[_shape(file)]}


def is_whole_volume(file: File, format: PageFormat) -> bool:
    """Whether a file in one of the page formats holds more than one page."""
    try:
        if format == TEXT:
            is_numbered = any(map(str.isdigit, file.stem))
            limit = _LARGEST_NUMBERED_PAGE if is_numbered else LONGEST_LONE_PAGE
            if file.size > limit or "_djvu." in file.name:
                return True
        starts = format.page_start.finditer(file.read()) if format.page_start else ()
    except InputError:
        return False
    return len(list(islice(starts, 2))) == 2


def _shape(file: File) -> str:
    return _NUMBER.sub("0", file.name)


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
