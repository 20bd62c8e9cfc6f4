"""Pictures of pages: rendered from a PDF, or read from the scans among the input's own files."""

import html
import io
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image, ImageOps

from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import PageFormat
from pgm_pages.formats.markup import parse
from pgm_pages.formats.registry import METS, PDF
from pgm_pages.formats.structured import pdf
from pgm_pages.formats.volumes import Volume

_SUFFIXES = ("jpg", "jpeg", "png", "webp", "gif", "tif", "tiff", "jp2")
"""Of several files of one page, the first of these is shown."""
_DECODERS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "JPEG2000")
_IMAGE_FOLDER = re.compile(
    r"(?i)(.*?)[\W_]?(?:images?|img|jpe?gs?|pngs?|tiff?s?|jp2|masters?|default|max)"
)
_TEXT_FOLDER = re.compile(r"(?i)[\W_]?(?:alto|h?ocr|page|xml|txt|(?:full)?texts?)$")
_NAMED = re.compile(
    r"""<(?:\w+:)?fileName>([^<]*)"""
    r"""|\bimageFilename=["']([^"']*)"""
    r"""|(?:title=["']|;\s*)image\s+(?:["']|&quot;)?(.*?)(?:["';]|&quot;)"""
)


class PageImages:
    """The images of one volume's pages. No file outside the `roots`, which are folders, is read."""

    def __init__(self, volume: Volume, pages: Documents, roots: Sequence[Path]) -> None:
        self._volume, self._pages, self._roots = volume, pages, roots
        self._folders: dict[File, dict[str, File]] = {}

    def __bool__(self) -> bool:
        """Whether there are any, judging by a few pages."""
        sample = {len(self._pages) * part // 4 for part in range(4)}
        return self._volume.format == PDF or any(map(self._file, sample))

    def jpeg(self, position: int, pixels: int) -> bytes:
        """A page, at most so many pixels high and wide."""
        if self._volume.format == PDF:
            image = _rendered(self._volume.sources[0], position, pixels)
        elif file := self._file(position):
            image = _decoded(file, pixels)
        else:
            raise InputError("This page has no image.")
        content = io.BytesIO()
        image.save(content, "JPEG", quality=80)
        return content.getvalue()

    def _file(self, position: int) -> File | None:
        with suppress(InputError):
            for beside, name in self._names(position):
                for folder in self._places(beside.parent, name):
                    file = self._images_in(folder).get(_key(posixpath.basename(name)))
                    if file and any(map(file.on_disk.resolve().is_relative_to, self._roots)):
                        return file
        return None

    def _names(self, position: int) -> Iterator[tuple[File, str]]:
        """The paths by which a page's image may go, each with the file that gives it."""
        volume, pages = self._volume, self._pages
        page_id = pages.column("page_id").iloc[position] if "page_id" in pages.table else None
        if volume.format == METS:
            yield from ((volume.sources[0], name) for name in self._linked.get(page_id, ()))
        elif not isinstance(volume.format, PageFormat):
            return
        elif own := self._by_stem.get(page_id, volume.sources[0] if len(pages) == 1 else None):
            yield from ((own, name) for name in _named_in(own)[:1])
            yield own, f"{own.stem}.{own.suffix}"
        elif len(self._all_named) == len(pages):
            yield self._all_named[position]

    def _places(self, home: File, name: str) -> Iterator[File]:
        """Where the path leads, from the file's folder or the one above; then the usual places."""
        above = File(_joined(home.path, ".."), home.archive)
        if (path := posixpath.dirname(name)) and "://" not in path:
            yield from (File(_joined(base.path, path), home.archive) for base in (home, above))
        yield home
        for base in (home, above):
            with suppress(InputError):
                files, folders = base.listing()
                archives = [File("", file) for file in files if file.suffix == "zip"]
                for folder in (*folders, *archives):
                    match = _IMAGE_FOLDER.fullmatch(folder.name)
                    # Beside "vol1_alto" or "alto", only "vol1_jpg" or "jpg" is the same volume's.
                    if match and (base is home or match[1] == _TEXT_FOLDER.sub("", home.name)):
                        yield from (folder, *folder.listing()[1][: bool(folder.archive)])

    def _images_in(self, folder: File) -> dict[str, File]:
        if folder not in self._folders:
            files: list[File] = []
            with suppress(InputError):
                files = [file for file in folder.listing()[0] if file.suffix in _SUFFIXES]
            files.sort(key=lambda file: -_SUFFIXES.index(file.suffix))
            self._folders[folder] = {_key(file.name): file for file in files}
        return self._folders[folder]

    @cached_property
    def _by_stem(self) -> dict[str | None, File]:
        return {file.stem: file for file in self._volume.sources}

    @cached_property
    def _all_named(self) -> list[tuple[File, str]]:
        return [(file, name) for file in self._volume.sources for name in _named_in(file)]

    @cached_property
    def _linked(self) -> dict[str | None, list[str]]:
        """The files of each division of a METS file, by its ID: thumbnails last."""
        mets, paths = parse(self._volume.sources[0]), {}
        for place in mets.iter("{*}FLocat"):
            links = (link for key, link in place.items() if key.endswith(("href", "LOCREF")))
            paths[place.getparent().get("ID")] = _path(unquote(next(links, "")))
        return {
            div.get("ID"): sorted(
                (
                    paths[key]
                    for key in div.xpath("*[local-name()='fptr']//@FILEID")
                    if key in paths
                ),
                key=lambda path: bool(re.search("(?i)thumb|\\bmin/", path)),
            )
            for div in mets.iter("{*}div")
            if div.get("ID")
        }


def _named_in(file: File) -> list[str]:
    """The images that an ALTO, PAGE or hOCR file names."""
    found = [] if file.suffix == "txt" else _NAMED.findall(file.read().decode(errors="replace"))
    return [_path(html.unescape("".join(groups))) for groups in found]


def _path(link: str) -> str:
    return re.sub("^file:(//)?", "", link.strip().replace("\\", "/"))


def _key(name: str) -> str:
    return name.rpartition(".")[0].casefold() or name.casefold()


def _joined(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _decoded(file: File, pixels: int) -> Image.Image:
    try:
        image: Image.Image = Image.open(io.BytesIO(file.read()), formats=_DECODERS)
        image.draft(None, (pixels // 2, pixels // 2))
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        image = ImageOps.exif_transpose(image).convert("L" if image.mode in "1L" else "RGB")
        image.thumbnail((pixels, pixels))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} is not an image that can be shown") from error
    return image


def _rendered(file: File, position: int, pixels: int) -> Image.Image:
    import pypdfium2

    try:
        with (
            pdf.PDFIUM,
            closing(pypdfium2.PdfDocument(pdf.file_or_bytes(file))) as document,
            closing(document[position]) as page,
            closing(page.render(pixels / max(*page.get_size(), 1))) as bitmap,
        ):
            image: Image.Image = bitmap.to_pil().convert("RGB")
    except (pypdfium2.PdfiumError, OSError) as error:
        raise InputError(f"cannot draw page {position + 1} of {file}: {error}") from error
    return image
