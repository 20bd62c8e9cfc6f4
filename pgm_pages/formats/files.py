"""A file on disk or inside a zip: listing, opening, decompressing, and the limits on its size."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple, cast

from pgm_pages.errors import InputError

MAX_BYTES = 2**30
"""The largest file that is read whole. Tables and PDFs are read piece by piece."""
MAX_EXPANSION = 200
"""How many times its own size a compressed file may become, once past `_ALWAYS_ALLOWED`."""
MAX_ZIP_DEPTH = 3

_ALWAYS_ALLOWED = 2**26
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
_DIGITS = re.compile(r"([0-9]+)")
_EXTENSION = re.compile(
    r"(\.(mets|alto|page|tei|hocr|basic))?(\.(?=\d*[a-z])[a-z0-9]{2,7})?(\.gz|\.bz2)?$", re.I
)


@dataclass(frozen=True, slots=True)
class File:
    """A file or a folder. Inside a zip, `path` is the member's name, and the top is ''."""

    path: str
    archive: "File | None" = None

    def __str__(self) -> str:
        return f"{self.archive}/{self.path}".rstrip("/") if self.archive else self.path

    @property
    def name(self) -> str:
        if self.archive and not self.path:
            return self.archive.stem
        return os.path.basename(self.path)  # noqa: PTH119 (a Path costs more than a page's read)

    @property
    def stem(self) -> str:
        return stem_of(self.name)

    @property
    def suffix(self) -> str:
        """In lower case, without its dot or that of compression."""
        name = self.name.lower().removesuffix(".gz").removesuffix(".bz2")
        return name.rpartition(".")[2] if "." in name else ""

    @property
    def parent(self) -> "File":
        return File(os.path.dirname(self.path), self.archive)  # noqa: PTH120

    @property
    def on_disk(self) -> Path:
        """The file itself, or the outermost zip that holds it."""
        return self.archive.on_disk if self.archive else Path(self.path)

    @property
    def is_folder(self) -> bool:
        if self.archive:
            return self.path in _opened(self.archive).folders
        return os.path.isdir(self.path)  # noqa: PTH112

    @property
    def size(self) -> int:
        if self.archive:
            return _opened(self.archive).members[self.path].file_size
        try:
            return os.stat(self.path).st_size  # noqa: PTH116
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror}") from error

    def listing(self) -> tuple[list["File"], list["File"]]:
        """This folder's files and its subfolders, in natural order, without hidden ones."""
        if self.archive:
            children = _opened(self.archive).folders.get(self.path, {})
        else:
            with self._explaining(), os.scandir(self.path or ".") as entries:
                children = {
                    entry.name: entry.is_dir()
                    for entry in entries
                    if entry.is_file() or entry.is_dir() or entry.is_symlink()
                }
        prefix = self.path.rstrip("/") + "/" if self.path else ""
        files: list[File] = []
        folders: list[File] = []
        for name in sorted(children, key=natural_order):
            if not name.startswith((".", "~$", "__MACOSX")):
                (folders if children[name] else files).append(File(prefix + name, self.archive))
        return files, folders

    def lies_in(self, folder: "File") -> bool:
        """Whether this is still inside `folder` once symbolic links are followed."""
        if self.archive:
            return self.archive.lies_in(folder) if folder.archive is None else True
        if self.path.startswith(folder.path) and ".." not in self.path:
            steps = self.path[len(folder.path) :].strip("/").count("/")
            if not any(os.path.islink(self.path.rsplit("/", n)[0]) for n in range(steps + 1)):  # noqa: PTH114
                return True
        top = os.path.realpath(folder.path)
        return os.path.realpath(self.path).startswith(top.rstrip(os.sep) + os.sep)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, decompressed if it is gzip or bzip2."""
        with self._explaining(), ExitStack() as stack:
            if self.archive:
                archive = _opened(self.archive)
                member = archive.members[self.path]
                if member.flag_bits & 1:
                    raise InputError(f"{self} is encrypted: unpack the zip first")
                raw = archive.file.open(member)
            else:
                raw = self._file()
            stream = stack.enter_context(raw)
            start = cast(io.BufferedReader, stream).peek(4)
            if start.startswith(b"\x1f\x8b"):
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
            elif start.startswith(b"BZh") and start[4:7] in (b"1AY", b"\x17rE"):
                stream = stack.enter_context(bz2.BZ2File(stream))
            yield stream

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            encoding = json.detect_encoding(cast(io.BufferedReader, stream).peek(4)[:4])
            yield io.TextIOWrapper(stream, encoding)

    def head(self, size: int) -> bytes:
        if (content := self._uncompressed(size)) is not None:
            return content
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        size = self.size
        if size > MAX_BYTES:
            raise InputError(f"{self} is larger than the limit of {MAX_BYTES >> 20} MiB")
        if (content := self._uncompressed(-1)) is not None:
            return content
        with self.open() as stream:
            if not isinstance(stream, gzip.GzipFile | bz2.BZ2File):
                return stream.read()
            content = stream.read(min(MAX_BYTES, _allowance(size)) + 1)
        if len(content) > min(MAX_BYTES, _allowance(size)):
            raise _too_expansive(self)
        return content

    def text(self) -> str:
        content = self.read()
        with self._explaining():
            text = content.decode(json.detect_encoding(content))
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def _file(self, buffering: int = -1) -> IO[bytes]:
        """A file is opened again for each look at it, and a pipe would lose what the first took."""
        mode = os.stat(self.path).st_mode  # noqa: PTH116
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise InputError(f"{self} is a pipe or a device: save its content as a file")
        return open(self.path, "rb", buffering)  # noqa: PTH123

    def _uncompressed(self, size: int) -> bytes | None:
        """The usual case, at a fraction of the cost of `open`, which also explains any failure."""
        if self.archive:
            return None
        try:
            with self._file(buffering=0) as file:
                content = file.read(size if size < 0 else max(size, 3))
        except OSError:
            return None
        return None if content.startswith((b"\x1f\x8b", b"BZh")) else content

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(
                f"{self} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
            ) from error
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror or error}") from error
        except _DAMAGE as error:
            raise InputError(f"{self} is damaged or cut short ({error})") from error


def stem_of(name: str) -> str:
    """A file's name without its extensions.

    >>> stem_of("K104420.000.xml"), stem_of("pages.jsonl.gz"), stem_of("39015.mets.xml")
    ('K104420.000', 'pages', '39015')
    """
    return _EXTENSION.sub("", name, count=1) or name


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which p2 comes before p10, and p2 before p2a."""
    parts: list[str | int] = list(_DIGITS.split(name.casefold()))
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def check_expansion(archive: zipfile.ZipFile, source: File) -> None:
    if sum(member.file_size for member in archive.infolist()) > _allowance(source.size):
        raise _too_expansive(source)


def _allowance(size: int) -> int:
    return max(_ALWAYS_ALLOWED, MAX_EXPANSION * size)


def _too_expansive(source: File) -> InputError:
    return InputError(
        f"{source} expands past the limit of {MAX_EXPANSION} times its size, or "
        f"{MAX_BYTES >> 20} MiB a file: unpack it first if it is genuine"
    )


class _Archive(NamedTuple):
    file: zipfile.ZipFile
    members: dict[str, zipfile.ZipInfo]
    folders: dict[str, dict[str, bool]]
    """For each folder, its children's names and whether each is a folder."""


def _opened(source: File) -> _Archive:
    with source._explaining():
        state = source.on_disk.stat()
        # A forked process must not share its parent's position in the file.
        return _indexed(source, (state.st_ino, state.st_mtime_ns, state.st_size, os.getpid()))


@lru_cache(maxsize=MAX_ZIP_DEPTH)
def _indexed(source: File, _version: tuple[int, ...]) -> _Archive:
    if _depth(source) >= MAX_ZIP_DEPTH:
        raise InputError(f"{source}: zips are nested more than {MAX_ZIP_DEPTH} deep")
    try:
        file = zipfile.ZipFile(io.BytesIO(source.read()) if source.archive else source.path)
    except UnicodeError as error:
        raise zipfile.BadZipFile("a member's name cannot be read") from error
    check_expansion(file, source)
    members: dict[str, zipfile.ZipInfo] = {}
    folders: dict[str, dict[str, bool]] = defaultdict(dict)
    for member in file.infolist():
        name = member.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        if name.endswith("/") or not parts:
            continue
        if members.setdefault("/".join(parts), member) is not member:
            raise InputError(f"{source} holds two files named {name}")
        for depth, part in enumerate(parts):
            folders["/".join(parts[:depth])][part] = depth < len(parts) - 1
    return _Archive(file, members, folders)


def _depth(source: File) -> int:
    return 1 + _depth(source.archive) if source.archive else 0
